"""This process's standard streams as one connection. Threads do the work: asyncio's own pipes take neither files
nor Windows handles."""

import contextlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from jolli_server.transports.threads import in_thread


class Streams:
    def __init__(self, source: int, sink: int, queue: ThreadPoolExecutor) -> None:
        self._source, self._sink, self._queue = source, sink, queue

    async def read(self, size: int) -> bytes:
        return await in_thread(lambda: os.read(self._source, size))

    def write(self, data: bytes) -> None:
        """Queued, so that a client which sends everything before it reads anything cannot deadlock with us."""
        self._queue.submit(self._write_all, memoryview(data))

    def _write_all(self, data: memoryview) -> None:
        while data:
            data = data[os.write(self._sink, data) :]


@contextlib.contextmanager
def claimed() -> Iterator[Streams]:
    """Take stdin and stdout for good, so that no stray print or child process can touch the protocol's bytes."""
    source, sink = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    with ThreadPoolExecutor(1) as queue:
        yield Streams(source, sink, queue)
