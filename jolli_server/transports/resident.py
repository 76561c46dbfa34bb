"""One process for a repository's editors, agents, hooks and commands. `attach` is the other end.

Each connection has a thread of its own, so one that is slow, rude or gone affects no other.
"""

import contextlib
import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from jolli_server import attach
from jolli_server.context import Context
from jolli_server.features import capturing

IDLE_SECONDS = 600
_LARGEST_REQUEST = 4 * 2**20
_GRACE = 10
"""Seconds that requests get to finish when the server has to go."""


class Client(NamedTuple):
    connection: socket.socket
    ctx: Context
    args: list[str]
    files: list[int]
    """The descriptors that it handed over. They are closed when its request ends."""


Handler = Callable[[Client], int]


class Resident:
    def __init__(self, private: str, handlers: Mapping[str, Handler]) -> None:
        self.private = private
        self.handlers = {"lsp": _stream, "mcp": _stream, "nudge": _nothing, "work": _nothing, **handlers}
        self.install = attach.install()
        self.listener = socket.socket(fileno=attach.LISTENER)
        self.address = os.stat(os.path.join(private, attach.SOCKET))
        self.clients: dict[threading.Thread, tuple[str, Client | None]] = {}
        self.last_active = time.monotonic()
        self.leaving = threading.Lock()

    def serve(self, idle_seconds: float) -> None:
        """Until it is idle, replaced or stopped, or its repository is disabled, moved or deleted."""
        for descriptor in (attach.LISTENER, attach.LOCK_HOLDER):
            os.set_inheritable(descriptor, False)
        self.listener.settimeout(0.25)
        while not self.leaving.locked():
            try:
                connection, _ = self.listener.accept()
            except OSError:
                if self._is_homeless() or (not self.clients and time.monotonic() > self.last_active + idle_seconds):
                    self._make_way()
                continue
            thread = threading.Thread(target=self._attend, args=[connection], daemon=True)
            self.clients[thread] = "", None
            thread.start()
        self.listener.close()
        self._dismiss()

    def _attend(self, connection: socket.socket) -> None:
        thread, files = threading.current_thread(), list[int]()
        try:
            with connection:
                kind, install, client = _read_request(connection, files)
                if install != self.install or kind == "stop":
                    return self._meet_other(connection, install, kind)
                if self.leaving.locked() or (kind not in self.handlers and kind != "about"):
                    return connection.sendall(attach.AGAIN if self.leaving.locked() else attach.REFUSED)
                self.clients[thread] = kind, client
                connection.sendall(attach.ACCEPTED)
                answer = self._about() if kind == "about" else b"%d" % self.handlers[kind](client)
                _close(files)
                if not (self.leaving.locked() and self.handlers.get(kind) is _stream):
                    connection.sendall(attach.END + answer)
                with contextlib.suppress(OSError):  # macOS refuses once the client has gone.
                    connection.shutdown(socket.SHUT_RDWR)
            if kind == "nudge":
                capturing.nudged(client.ctx, self.private)
            elif kind == "work":
                capturing.work(client.ctx)
        except (OSError, ValueError):
            pass  # It left, or sent rubbish.
        finally:
            _close(files)
            self.last_active = time.monotonic()
            del self.clients[thread]
        return None

    def _meet_other(self, connection: socket.socket, install: str, kind: str) -> None:
        """Give way to a newer install, or to one that has been written over this one."""
        is_same_place = install.split(" ", 2)[2:] == self.install.split(" ", 2)[2:]
        if kind != "stop" and install < self.install and not is_same_place:
            return connection.sendall(attach.REFUSED)
        self._make_way()
        return connection.sendall(attach.ACCEPTED + attach.END if kind == "stop" else attach.AGAIN)

    def _about(self) -> bytes:
        kinds = Counter(kind for kind, _ in list(self.clients.values()))
        return msgspec.json.encode({"pid": os.getpid(), "editors": kinds["lsp"], "agents": kinds["mcp"]})

    def _is_homeless(self) -> bool:
        try:
            is_ours = os.path.samestat(self.address, os.stat(os.path.join(self.private, attach.SOCKET)))
            return not (is_ours and os.path.exists(os.path.join(self.private, "hook.sh")))
        except OSError:
            return True

    def _make_way(self) -> None:
        """From now on another server may start."""
        if self.leaving.acquire(blocking=False):
            with contextlib.suppress(OSError):
                if os.path.samestat(self.address, os.stat(path := os.path.join(self.private, attach.SOCKET))):
                    os.unlink(path)
            os.close(attach.LOCK_HOLDER)

    def _dismiss(self) -> None:
        """Editors and agents get their answers, and then find another server. Capture goes on where it stopped."""
        deadline, staying = time.monotonic() + _GRACE, list(self.clients.items())
        for _, (kind, client) in staying:
            if client and self.handlers.get(kind) is _nothing:
                client.ctx.cancelled.set()
            elif client and self.handlers.get(kind) is _stream:
                with contextlib.suppress(OSError):
                    client.connection.shutdown(socket.SHUT_RD)
        for thread, (kind, _) in staying:
            thread.join(0.5 if self.handlers.get(kind, _nothing) is _nothing else max(0, deadline - time.monotonic()))


def _read_request(connection: socket.socket, files: list[int]) -> tuple[str, str, Client]:
    connection.settimeout(_GRACE)
    head, received, _, _ = socket.recv_fds(connection, 4, 3)
    files += received
    for descriptor in files:
        os.set_inheritable(descriptor, False)
    size, body = int.from_bytes(head), b""
    while len(body) < size <= _LARGEST_REQUEST and (chunk := connection.recv(size - len(body))):
        body += chunk
    connection.settimeout(None)
    kind, install, cwd, count, *rest = os.fsdecode(body).split("\0")
    env = {name: value for name, _, value in (pair.partition("=") for pair in rest[int(count) :])}
    return kind, install, Client(connection, Context(Path(cwd), env), [kind, *rest[: int(count)]], files)


def _stream(client: Client) -> int:
    import asyncio
    import importlib

    serve = importlib.import_module(f"jolli_server.transports.{client.args[0]}").serve

    async def run() -> int:
        reader, writer = await asyncio.open_unix_connection(sock=client.connection.dup())
        try:
            return int(await serve(reader, writer, client.ctx.cwd, client.ctx.env))
        finally:
            writer.close()
            await writer.wait_closed()

    code = asyncio.run(run())
    client.connection.setblocking(True)
    return code


def _nothing(_client: Client) -> int:
    return 0


def _close(files: list[int]) -> None:
    while files:
        os.close(files.pop())
