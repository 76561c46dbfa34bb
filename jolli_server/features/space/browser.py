"""Signing in with a browser: the server sends it back to a port on loopback, with a code to exchange for a key."""

import html
import secrets
import socket
import threading
import time
from concurrent.futures import Future
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from jolli_server import __version__, space_key
from jolli_server.context import Context
from jolli_server.errors import JolliError, NotSignedIn
from jolli_server.features.space import account
from jolli_server.features.space.client import Client
from jolli_server.features.space.wire import Credentials, Exchange
from jolli_server.llm.replies import quoted

PATIENCE = 600

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">
<title>{0}</title><body style="font: 17px/1.6 system-ui; max-width: 32rem; margin: 20vh auto; padding: 1rem">
<h1>{0}</h1><p>{1}</p><p>You can close this tab.</p>"""

_open: dict[str, "_Attempt"] = {}
"""By state, which only the caller that began the attempt knows."""


def begin(ctx: Context, url: str) -> tuple[str, str]:
    """Start listening. Returns the attempt's id, and the address to open."""
    attempt = _Attempt(Context(ctx.cwd, ctx.env), space_key.origin(url))
    _open[attempt.state] = attempt
    threading.Thread(target=attempt.listen, daemon=True).start()
    query = {
        "cli_callback": f"http://127.0.0.1:{attempt.server_port}/callback",
        "state": attempt.state,
        "client": "cli",
        "client_version": __version__,
        "install_id": secrets.token_hex(16),  # New each time, so it tracks nothing.
        "generate_api_key": "true",
        "device_name": socket.gethostname(),
    }
    return attempt.state, f"{attempt.origin}/login?{urlencode(query)}"


def wait(ctx: Context, id: str) -> account.Account:
    """Cancelling the wait ends the attempt."""
    if not (attempt := _open.get(id)):
        raise NotSignedIn("That sign-in is over.", space_key.SIGN_IN)
    try:
        while not attempt.outcome.done():
            if time.monotonic() > attempt.deadline:
                raise NotSignedIn(f"The browser did not come back in {PATIENCE // 60} minutes.", space_key.SIGN_IN)
            ctx.sleep(0.05)
        return attempt.outcome.result()
    finally:
        attempt.over.set()


class _Attempt(ThreadingHTTPServer):
    timeout = 0.1

    def __init__(self, ctx: Context, origin: str) -> None:
        super().__init__(("127.0.0.1", 0), _Callback)
        self.ctx = ctx
        self.origin = origin
        self.state = secrets.token_hex(32)
        self.deadline = time.monotonic() + PATIENCE
        self.outcome: Future[account.Account] = Future()
        self.claimed = threading.Lock()
        self.over = threading.Event()

    def listen(self) -> None:
        with self:
            while not self.over.is_set() and time.monotonic() < self.deadline:
                self.handle_request()
        del _open[self.state]

    def finish(self, query: dict[str, str]) -> account.Account:
        if error := query.get("error"):
            reason = "You cancelled it." if error == "user_denied" else f"The server said: {quoted(error)}."
            raise NotSignedIn(f"The sign-in did not finish. {reason}")
        given = Credentials(query.get("token", ""), query.get("jolli_api_key", ""))
        if code := query.get("code"):
            client = Client(self.ctx, space_key.Issuer("", self.origin))
            given = client.ask("POST", "/api/auth/cli-exchange", Exchange(code), Credentials)
        if not given.jolli_api_key:
            raise NotSignedIn(f"{self.origin} sent no key.", "Make one there, and use `jolli auth login --with-key`.")
        return account.save(self.ctx, given.jolli_api_key, url=self.origin, token=given.token)


class _Callback(BaseHTTPRequestHandler):
    server: _Attempt
    timeout = 10

    def do_GET(self) -> None:
        attempt, parts = self.server, urlsplit(self.path)
        query = dict(parse_qsl(parts.query))
        ours = parts.path == "/callback" and secrets.compare_digest(
            query.get("state", "").encode(), attempt.state.encode()
        )
        # Any page can send the browser here, so a stranger's request must not end the attempt.
        if not ours or attempt.over.is_set() or not attempt.claimed.acquire(blocking=False):
            return self._reply(400, "Not signed in", "This link does not belong to a sign-in that is waiting.")
        try:
            result = attempt.finish(query)
        except (JolliError, OSError) as error:
            try:
                return self._reply(400, "Not signed in", str(error))
            finally:
                attempt.outcome.set_exception(error)
        try:
            return self._reply(200, "Signed in", result.message)
        finally:
            attempt.outcome.set_result(result)

    def _reply(self, status: int, title: str, text: str) -> None:
        page = _PAGE.format(title, html.escape(text)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, format: str, *args: object) -> None:
        """The request line holds the code."""
