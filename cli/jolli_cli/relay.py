"""Joins an editor's or agent's standard streams to the resident server, and to another if that one goes away.

Where there is none to be had it starts a server of its own, which it leaves once the repository is enabled.
"""

import _socket
import _thread
import os
import sys

from jolli_server import attach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HANDSHAKE = ("initialize", "initialized", "notifications/initialized")
_LOST = {"code": -32603, "message": "The jolli server stopped before it answered. Try again."}
_LOOK_SECONDS = 0.5
_LARGEST = 32 * 2**20
_BACKLOG = 8
"""Importing `json` takes longer than a handshake and a list of tools, so the first messages wait to be read."""


class Relay:
    """It keeps what a new server has to be told: the handshake, the open documents and the folders to watch."""

    def __init__(self, kind: str, cwd: str, env: attach.Env) -> None:
        self.kind, self.cwd, self.env = kind, cwd, env
        self.lock = _thread.allocate_lock()
        self.unread = bytearray()
        """The start of the client's next message."""
        self.backlog: list[tuple[bytes, bool]] = []
        """Messages that were passed on, each with whether it was the client's."""
        self.state: dict[str, list[bytes]] = {}
        self.unanswered: dict[object, bytes] = {}
        """Each request on its way, with the answer to give if the server never does."""
        self.handshakes: set[object] = set()
        self.muted: set[object] = set()
        """Replayed requests, whose answers the client has had."""
        self.ended = False
        self.child = 0
        self.awaits_enable = False

    def run(self) -> int:
        self.connection = self._resident() or self._own_server()
        _thread.start_new_thread(self._upstream, ())
        while (code := self._downstream()) is None:
            if self.child:
                return os.waitstatus_to_exitcode(os.waitpid(self.child, 0)[1])
            with self.lock:
                self._reconnect()
        return code

    def _upstream(self) -> None:
        while not self.ended:
            try:
                chunk = os.read(0, 2**16)
            except OSError:
                chunk = b""
            with self.lock:
                self.ended = not chunk
                self._send(chunk)
                self.unread += chunk
                while frame := self._cut(self.unread):
                    self._passed(frame, is_clients=True)

    def _downstream(self) -> int | None:
        """The exit code, or None if the server went away. Only whole messages are passed on."""
        buffer = bytearray()
        while True:
            if self.awaits_enable and not buffer:
                self._wait_or_move()
            try:
                chunk = self.connection.recv(2**18)
            except OSError:
                chunk = b""
            if not chunk:
                return int(buffer[1:] or 0) if buffer.startswith(attach.END) else None
            buffer += chunk
            while frame := self._cut(buffer):
                if self.muted and (key := _answered(frame)) in self.muted:
                    self.muted.remove(key)
                else:
                    _write(frame)
                with self.lock:
                    self._passed(frame, is_clients=False)

    def _wait_or_move(self) -> None:
        """Wait for our own server to speak. Between requests, leave it for the resident one if there now may be one."""
        import select

        while self.awaits_enable and not select.select([self.connection], [], [], _LOOK_SECONDS)[0]:
            with self.lock:
                self._take_note()
                if not (self.unanswered or self.ended) and (resident := self._resident()):
                    self.connection.close()
                    _thread.start_new_thread(os.waitpid, (self.child, 0))
                    self.connection, self.child = resident, 0
                    self._replay()

    def _passed(self, frame: bytes, *, is_clients: bool) -> None:
        self.backlog.append((frame, is_clients))
        if len(self.backlog) > _BACKLOG or "json" in sys.modules:
            self._take_note()

    def _take_note(self) -> None:
        while self.backlog:
            frame, is_clients = self.backlog.pop(0)
            if not is_clients:
                self.unanswered.pop(_answered(frame), None)
                continue
            self._note_clients(frame)

    def _note_clients(self, frame: bytes) -> None:
        message = _parsed(frame)
        method, params = str(message.get("method", "")), _fields(message.get("params"))
        uri = str(_fields(params.get("textDocument")).get("uri"))
        if method and "id" in message:
            self.unanswered[repr(message["id"])] = self._encoded(id=message["id"], error=_LOST)
        if method in _HANDSHAKE:
            self.state[method] = [frame]
            self.handshakes |= {repr(message["id"])} if "id" in message else set()
        elif method == "notifications/cancelled":  # MCP leaves it unanswered.
            self.unanswered.pop(repr(params.get("requestId")), None)
        elif method == "textDocument/didOpen":
            self.state[uri] = [frame]
        elif method == "textDocument/didChange":  # Each holds the whole text, so the last is enough.
            self.state[uri] = [*self.state.get(uri, [])[:1], frame]
        elif method == "textDocument/didClose":
            self.state.pop(uri, None)
        elif method.startswith("jolli/") and method != "jolli/why":  # Any call has its folder watched.
            folder = params.get("cwd")
            self.state[f"watch {folder}"] = [self._encoded(method="jolli/queueStatus", params={"cwd": folder})]

    def _reconnect(self) -> None:
        self.connection.close()
        self._take_note()
        for key in self.unanswered.keys() - self.handshakes:
            _write(self.unanswered.pop(key))
        self.connection = self._resident() or self._own_server()
        self._replay()

    def _replay(self) -> None:
        self.muted = self.handshakes - self.unanswered.keys()
        self._send(b"".join(frame for frames in self.state.values() for frame in frames) + self.unread)

    def _resident(self) -> _socket.socket | None:
        private = attach.home_of(self.cwd, self.env)
        self.awaits_enable = not private
        return attach.request(private, self.kind, self.cwd, self.env) if private else None

    def _own_server(self) -> _socket.socket:
        ours, theirs = _socket.socketpair()
        words = ["mcp"] if self.kind == "mcp" else ["serve", "--stdio"]
        command = [sys.executable, "-E", "-P", "-c", "import jolli_cli; jolli_cli.main(alone=True)", *words]
        actions = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), descriptor) for descriptor in (0, 1)]
        self.child = os.posix_spawn(sys.executable, [*command, "--cwd", self.cwd], self.env, file_actions=actions)
        theirs.close()
        return ours

    def _send(self, data: bytes) -> None:
        try:
            self.connection.sendall(data)
            if self.ended:
                self.connection.shutdown(_socket.SHUT_WR)
        except OSError:
            pass  # The other thread finds that out too.

    def _cut(self, buffer: bytearray) -> bytes:
        """Take the first whole message off a buffer."""
        end = _lsp_end(buffer) if self.kind == "lsp" else buffer.find(b"\n") + 1
        if max(end, len(buffer)) > _LARGEST and buffer is self.unread:
            end = len(buffer)  # The server refuses it.
        frame = bytes(buffer[:end]) if end <= len(buffer) else b""
        del buffer[: len(frame)]
        return frame

    def _encoded(self, **fields: object) -> bytes:
        import json

        body = json.dumps({"jsonrpc": "2.0", **fields})
        return (f"Content-Length: {len(body)}\r\n\r\n{body}" if self.kind == "lsp" else f"{body}\n").encode()


def _lsp_end(buffer: bytearray) -> int:
    """Where the first message ends. `lsp_framing` would say, but importing `re` takes longer than a handshake."""
    head, blank, _ = bytes(buffer[:4096]).partition(b"\r\n\r\n")
    if not blank:
        return 4096
    length = head.lower().rpartition(b"content-length:")[2].partition(b"\r")[0].strip()
    start = len(head) + 4
    end = start + (int(length) if length.isdigit() else 0)
    # An overstated length would hold back the next requests, and another server would be sent them again.
    while (gap := buffer.find(b"\r\n\r\n", start, end + 256)) >= 0:
        near = max(start, gap - 256)
        if (header := buffer[near:gap].lower().rfind(b"content-length:")) >= 0:
            return min(end, near + header)
        start = gap + 4
    return end


def _answered(frame: bytes) -> str | None:
    """Which request this message of the server's answers, if any."""
    return None if "method" in (message := _parsed(frame)) else repr(message.get("id"))


def _parsed(frame: bytes) -> "dict[str, Any]":
    import json

    try:
        message = json.loads(frame.partition(b"\r\n\r\n")[2] or frame)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) and not isinstance(message.get("id"), list | dict) else {}


def _fields(value: object) -> "dict[str, Any]":
    return value if isinstance(value, dict) else {}


def _write(data: bytes) -> None:
    view = memoryview(data)
    try:
        while view:
            view = view[os.write(1, view) :]
    except OSError:
        os._exit(0)  # The client has gone.
