"""Serving a site's files on loopback."""

import os
from collections.abc import Callable
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from urllib.parse import quote, unquote

from jolli_server.errors import BadInput, JolliError

HOST = "127.0.0.1"


class Made(NamedTuple):
    """A file that is not on disk."""

    body: bytes
    version: str = ""


class Server(ThreadingHTTPServer):
    request_queue_size = 64
    find: Callable[[str], Path | Made | None]
    """Gives a file by its name in the site."""

    def __init__(self, port: int) -> None:
        try:
            super().__init__((HOST, port), _Files)
        except OSError:
            raise BadInput(f"Port {port} is in use, or not allowed.", "Choose another with --port.") from None
        self.url = f"http://{HOST}:{self.server_port}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that leaves in the middle of an answer is no news."""


class _Files(SimpleHTTPRequestHandler):
    server: Server

    def send_head(self) -> BinaryIO | None:
        # A page elsewhere must not read the site by pointing its own name at this address.
        if self.headers.get("Host", HOST).partition(":")[0] not in (HOST, "localhost"):
            self.send_error(403)
            return None
        path = unquote(self.path.partition("?")[0])
        name, find = path.removeprefix("/") + "index.html" * path.endswith("/"), self.server.find
        try:
            if found := find(name):
                return self._reply(200, name, found)
            if find(f"{name}/index.html"):
                return self._reply(302, name, Made(b""), Location=quote(f"/{name}/"))
            return self._reply(404, "404.html", find("404.html") or Made(b"Not found"))
        except (JolliError, FileNotFoundError) as error:
            self.send_error(500, explain=str(error))
            return None

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _reply(self, status: int, name: str, file: Path | Made, **headers: str) -> BinaryIO:
        body = file.open("rb") if isinstance(file, Path) else BytesIO(file.body)
        headers |= {"Content-Type": self.guess_type(name), "Content-Length": str(body.seek(0, os.SEEK_END))}
        headers |= {"X-Version": file.version} if isinstance(file, Made) else {}
        self.send_response(status)
        for header, value in (headers | {"Cache-Control": "no-store"}).items():
            self.send_header(header, value)
        self.end_headers()
        body.seek(0)
        return body
