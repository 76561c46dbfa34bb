"""A route names who may use it. Here that is enforced, and its handler runs in one transaction."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal, TypeVar
from urllib.parse import parse_qsl

import jinja2
import msgspec
import sqlalchemy as sa
from starlette.convertors import IntegerConvertor, register_url_convertor
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from jolli_server import render
from jolli_space import markup, tokens
from jolli_space.database import Row
from jolli_space.refusal import Refusal
from jolli_space.server import Server

T = TypeVar("T")
Who = Literal["anyone", "member", "admin", "key"]
Handler = Callable[["Call"], Response]

MOST_FORM = 256 * 1024
MOST_BODY = 8 * 1024 * 1024

ROUTES: list[Route] = []

_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("jolli_space.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_PAGES.filters |= {
    "markdown": markup.html,
    "marked": markup.marked,
    "topic": render.topic,
    "size": render.size,
    "counted": render.count,
    "day": lambda micros: datetime.fromtimestamp(micros / 1e6, UTC).date(),
    "repo": lambda url: url.rstrip("/").rpartition("/")[2],
}


class _Id(IntegerConvertor):
    regex = "[0-9]{1,18}"


register_url_convertor("id", _Id())


class Call:
    member: Row
    """Set unless the route is open to anyone."""

    def __init__(self, request: Request, body: bytes, db: sa.Connection) -> None:
        self.request = request
        self.server: Server = request.app.state.server
        self.db = db
        self.path = request.path_params
        self._body = body

    @cached_property
    def visitor(self) -> Row | None:
        """Who is signed in to the pages."""
        return tokens.holder(self.db, self.request.cookies.get(self.cookie, ""), "session")

    @property
    def cookie(self) -> str:
        return "__Host-jolli" if self.server.url.startswith("https:") else "jolli"

    @cached_property
    def fields(self) -> dict[str, str]:
        """A posted form, or else the query."""
        text = self._body.decode(errors="replace") if self.request.method == "POST" else self.request.url.query
        return {name: value.replace("\0", "") for name, value in parse_qsl(text)}

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def number(self, name: str, most: int = 2**62) -> int:
        text = self[name].strip() or "0"
        if not text.isdecimal() or len(text) > 19 or int(text) > most:
            raise Refusal(400, f"“{name}” must be a whole number from 0 to {most:,}.")
        return int(text)

    def json(self, shape: type[T]) -> T:
        return decode(self._body, shape)

    def page(self, name: str, status: int = 200, **values: Any) -> Response:
        return page(name, status, **{"me": self.visitor, "url": self.server.url, "form": self.fields} | values)


def route(rule: str, who: Who, *, most: int = MOST_FORM) -> Callable[[Handler], Handler]:
    """`rule` is a method and a path. `key` takes a bearer key and nothing else; `member` and `admin`, a session."""
    verb, path = rule.split()

    def register(handler: Handler) -> Handler:
        async def endpoint(request: Request) -> Response:
            server: Server = request.app.state.server
            body = await request.body()

            def work(db: sa.Connection) -> Response:
                call = Call(request, body, db)
                return _admit(call, who) or handler(call)

            return await server.database.run(work, write=verb != "GET")

        ROUTES.append(Route(path, endpoint, methods=[verb], name=handler.__name__, max_body_size=most))
        return handler

    return register


def key_holder(db: sa.Connection, request: Request) -> Row:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    key = key.strip() if scheme.lower() == "bearer" else request.headers.get("x-api-key", "")
    if member := tokens.holder(db, key, "key"):
        return member
    raise Refusal(401, "This needs a working key.")


def decode(body: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"The request is not valid: {error}.") from None


def page(name: str, status: int, **values: Any) -> Response:
    return HTMLResponse(_PAGES.get_template(f"{name}.html").render({"tab": name, "q": ""} | values), status)


def json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def go(address: str) -> Response:
    return RedirectResponse(address, 303)


async def refuse(request: Request, error: Exception) -> Response:
    """A refusal, a missing route or a database that is away, as JSON for the API and as a page for people."""
    if isinstance(error, sa.exc.SQLAlchemyError):
        logging.getLogger(__name__).error("Database: %r", type(getattr(error, "orig", error)))
        error = Refusal(503, "The database did not take this request. Try again.")
    assert isinstance(error, Refusal)
    if request.url.path.startswith("/api/"):
        response = json({"error": error.code, "message": error.message}, error.status)
        response.headers.update({"www-authenticate": "Bearer"} if error.status == 401 else {})
        return response
    return page("refusal", error.status, me=None, refusal=error)


def _admit(call: Call, who: Who) -> Response | None:
    request = call.request
    if who == "key":
        call.member = key_holder(call.db, request)
        return None
    if who != "anyone" and not call.visitor:
        here = request.url.path + "?" * bool(request.url.query) + request.url.query
        return call.page("login", 401, next=here if request.method == "GET" else "/", problem="")
    # Browsers name the page that posted a form, and no other site can forge that.
    posted = request.method == "POST" and not request.url.path.startswith("/api/")
    if posted and request.headers.get("origin") not in call.server.origins:
        raise Refusal(403, f"This form did not come from {call.server.url}.")
    if call.visitor:
        call.member = call.visitor
    if who == "admin" and not call.member.admin:
        raise Refusal(403, "Only an admin can do this.")
    return None
