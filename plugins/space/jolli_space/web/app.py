"""The application: every route, and the headers that every response carries."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import resources

import httpx2
import sqlalchemy as sa
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jolli_space.refusal import Refusal, not_found
from jolli_space.server import Server
from jolli_space.web import admin, api, entry, proxy, reading  # noqa: F401  (each adds its routes)
from jolli_space.web.agents import Agents
from jolli_space.web.routing import ROUTES, refuse

_STYLE = resources.files("jolli_space.web").joinpath("style.css").read_bytes()
_HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; img-src data:; base-uri 'none'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


def create(server: Server) -> Starlette:
    agents = Agents(server)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with (
            agents.tools.session_manager.run(),
            httpx2.AsyncClient(timeout=httpx2.Timeout(600, connect=10)) as http,
        ):
            app.state.http = http
            yield

    app = Starlette(
        routes=[*ROUTES, *agents.routes, Route("/style.css", _style)],
        middleware=[Middleware(_Guarded)],
        exception_handlers={Refusal: refuse, sa.exc.SQLAlchemyError: refuse, 404: _missing},
        lifespan=lifespan,
    )
    app.state.server = server
    return app


class _Guarded:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.app(scope, receive, guarded)


async def _style(request: Request) -> Response:
    return Response(_STYLE, media_type="text/css", headers={"cache-control": "max-age=3600"})


async def _missing(request: Request, error: Exception) -> Response:
    return await refuse(request, not_found())
