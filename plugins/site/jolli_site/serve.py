"""Serving on loopback: a built site as it is, or a folder as it changes."""

import contextlib
import re
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urljoin

import watchfiles

from jolli_server.errors import BadInput
from jolli_site import folder
from jolli_site.engine import Project

HOST = "127.0.0.1"
_SETTLING = 2
"""Seconds after a change in which a missing file is waited for, because the engine may be writing it again."""


class Server(ThreadingHTTPServer):
    request_queue_size = 64
    site: Path
    live = False
    changed_at = 0.0

    def __init__(self, port: int) -> None:
        try:
            super().__init__((HOST, port), lambda *args: _Files(*args, directory=str(self.site)))
        except OSError:
            raise BadInput(f"Port {port} is in use, or not allowed.", "Choose another with --port.") from None
        self.url = f"http://{HOST}:{self.server_port}/"

    def follow(self, project: Project, root: Path, ready: Callable[[], None], refresh: Callable[[], None]) -> None:
        """The engine only rebuilds. Its own server misses reloads, and drops connections when the sidebar changes."""
        self.site, self.live = project.output, True
        serving = threading.Thread(target=self.serve_forever, daemon=True)
        with project.running("serve", "--dev-addr", f"{HOST}:0") as engine:
            for turn, changed in enumerate(_changes(root)):
                if engine.poll() is not None:
                    raise project.failure()
                # The first turn catches what was saved before the watch began.
                if changed or not turn:
                    refresh()
                    self.changed_at = time.monotonic()
                if not serving.ident and (self.site / "search.json").exists():
                    self.changed_at = time.monotonic()
                    serving.start()
                    ready()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that leaves in the middle of an answer is no news."""


def _changes(root: Path) -> Iterator[object]:
    def matters(_change: object, path: str) -> bool:
        return not any(map(folder.hidden, Path(path).relative_to(root).parts))

    return watchfiles.watch(root, watch_filter=matters, step=20, rust_timeout=100, yield_on_timeout=True)


class _Files(SimpleHTTPRequestHandler):
    server: Server

    def send_head(self) -> BinaryIO | None:
        # A page elsewhere must not read the site by pointing its own name at this address.
        if self.headers.get("Host", HOST).partition(":")[0] not in (HOST, "localhost"):
            self.send_error(403)
            return None
        file = Path(self.translate_path(self.path))
        is_page = self.path.partition("?")[0].endswith("/")
        while True:
            body = _whole_page(file / "index.html") if is_page else None
            if body or (not is_page and file.exists()) or time.monotonic() > self.server.changed_at + _SETTLING:
                break
            time.sleep(0.02)
        if not is_page and file.exists():
            return super().send_head()
        self.send_response(200 if body else 404)
        body = body or _whole_page(self.server.site / "404.html") or b"Not found"
        if self.server.live:
            version = self._version(body)
            self.send_header("X-Version", version)
            body += b'<script data-version="%s">%s</script>' % (version.encode(), _RELOAD)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return BytesIO(body)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _version(self, page: bytes) -> str:
        """Changes with the page and its images."""
        version = zlib.crc32(page)
        for address in re.findall(r'<img [^<>]*src="([^":]+)"', page.decode()):
            with contextlib.suppress(OSError):
                version += Path(self.translate_path(urljoin(self.path, address))).stat().st_mtime_ns
        return str(version)


def _whole_page(file: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        if (body := file.read_bytes()).rstrip().endswith(b"</html>"):
            return body
    return None


_RELOAD = (Path(__file__).parent / "reload.js").read_bytes()
