"""Requests to a Space server, and what its refusals mean."""

import secrets
from typing import TYPE_CHECKING, TypeVar

import msgspec

from jolli_server import space_key
from jolli_server.context import Context
from jolli_server.errors import NotSignedIn, SpaceError
from jolli_server.features.space.wire import Complaint, Space, Spaces
from jolli_server.llm.endpoint import Endpoint
from jolli_server.llm.replies import quoted
from jolli_server.store.workspace import Workspace

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")

_PAUSES = (0.2, 1.0)
"""Before each further try. Behind a load balancer, the next try reaches another replica."""


class Refused(SpaceError):
    def __init__(self, origin: str, status: int, complaint: Complaint, key: str) -> None:
        detail = quoted(complaint.message or complaint.error, key)
        next_step = "Upgrade jolli." if status == 426 else ""
        super().__init__(f"{origin} answered HTTP {status}{detail and ': '}{detail}.", next_step)
        self.status = status
        self.complaint = complaint


class Client:
    def __init__(self, ctx: Context, issuer: space_key.Issuer, key: str = "") -> None:
        self.ctx = ctx
        self.origin = issuer.origin
        self._key = key
        self._headers = issuer.headers() | ({"authorization": f"Bearer {key}"} if key else {})

    def spaces(self) -> Spaces:
        reply: Spaces | list[Space] = self.ask("GET", "/api/jolli-memory/spaces", None, Spaces | list[Space])  # type: ignore[arg-type]
        return Spaces(reply) if isinstance(reply, list) else reply

    def ask(self, verb: str, path: str, body: object, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(self.send(verb, path, body).content, type=shape)
        except (msgspec.DecodeError, UnicodeError):
            raise SpaceError(f"{self.origin} did not answer as a Space server does.", "Check the address.") from None

    def send(self, verb: str, path: str, body: object = None) -> "httpx2.Response":
        import httpx2

        http = Endpoint(self.origin, self._key, self.ctx.env, "", "").client()
        trace = f"{secrets.token_hex(16)}-{secrets.token_hex(8)}"
        headers = self._headers | {"x-jolli-trace": trace, "content-type": "application/json"}
        content = None if body is None else msgspec.json.encode(body)
        for pause in (*_PAUSES, None):
            try:
                response = http.request(verb, self.origin + path, content=content, headers=headers, timeout=20)
                if response.status_code not in (502, 503, 504) or pause is None:
                    break
            except httpx2.HTTPError as error:
                if pause is None or isinstance(error, httpx2.TimeoutException):
                    reason = quoted(str(error) or type(error).__name__, self._key)
                    raise SpaceError(f"No answer from {self.origin}: {reason}.", "Is the server running?") from None
            self.ctx.sleep(pause)
        if response.is_success:
            return response
        if response.status_code == 401 and self._key:
            raise NotSignedIn(f"{self.origin} does not accept this key. It may have been revoked.", space_key.SIGN_IN)
        try:
            complaint = msgspec.json.decode(response.content, type=Complaint)
        except ValueError:
            complaint = Complaint()
        raise Refused(self.origin, response.status_code, complaint, self._key)


def signed_in(ws: Workspace) -> Client:
    if not (key := ws.settings.jolli_api_key.strip()):
        raise NotSignedIn("Not signed in to Jolli.", space_key.SIGN_IN)
    return Client(ws.ctx, space_key.issuer(key), key)
