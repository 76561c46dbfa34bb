"""Reading JSON that other programs write, and JSON Lines files that they are still appending to."""

import io
import json
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, TypeVar

import msgspec

from jolli_server.agents.base import Entry, Session

T = TypeVar("T")

MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
"""What taking apart a record of an unexpected shape raises."""
PATIENCE = 16 << 20
"""How many bytes of log an entry may wait for the record that completes it. This bounds memory."""
NULL = msgspec.Raw(b"null")
ANY: msgspec.json.Decoder[Any] = msgspec.json.Decoder()


class Backlog:
    """Entries in order, without empty ones. A held entry keeps those behind it waiting until it is settled."""

    def __init__(self) -> None:
        self._queue: OrderedDict[int, tuple[Entry, str | None]] = OrderedDict()
        self._held: dict[str, Entry] = {}

    def add(self, entry: Entry) -> None:
        self._queue[id(entry)] = entry, None

    def hold(self, key: str, entry: Entry) -> None:
        """Add an entry that a later record will complete. It replaces the one held under the same key."""
        self.drop(key)
        self._queue[id(entry)] = entry, key
        self._held[key] = entry

    def release(self, key: str) -> Entry | None:
        return self._held.pop(key, None)

    def drop(self, key: str) -> None:
        if entry := self._held.pop(key, None):
            del self._queue[id(entry)]

    def ready(self, position: float) -> Iterator[Entry]:
        while self._queue:
            entry, key = next(iter(self._queue.values()))
            if key is not None and self._held.get(key) is entry:
                if position - entry.position < PATIENCE:
                    return
                del self._held[key]
            del self._queue[id(entry)]
            if entry.text or entry.call or entry.usage:
                yield entry


def stream(session: Session, position: int, take: Callable[[bytes, int, Backlog], None]) -> Iterator[Entry]:
    """The entries that `take` makes of each line and its byte offset."""
    backlog = Backlog()
    for offset, line in lines(session.path, position):
        yield from backlog.ready(offset)
        try:
            take(line, offset, backlog)
        except MISSHAPEN:
            backlog.add(unknown(session, offset))
    yield from backlog.ready(float("inf"))


def unknown(session: Session, position: int, kind: object = "unreadable record") -> Entry:
    return Entry("unknown", f"{session.id}:unknown:{position}", position, 0, str(kind)[:80] or "untyped record")


def lines(path: str, position: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each whole line with its byte offset."""
    with opened(path) as file:
        file.seek(position)
        for line in file:
            if not line.isspace() and (line.endswith(b"\n") or _is_json(line)):
                yield position, line
            position += len(line)


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    if not path.endswith(".zst"):
        with open(path, "rb", buffering=1 << 16) as file:
            yield file
        return
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with io.BufferedReader(zstd.ZstdFile(path), 1 << 16) as file:
            yield file
    except (zstd.ZstdError, EOFError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error


def decode(data: bytes | str | msgspec.Raw, decoder: msgspec.json.Decoder[T]) -> T:
    try:
        return decoder.decode(data)
    except msgspec.ValidationError:
        raise
    except ValueError:
        # JavaScript writes half a surrogate pair when it cuts a string short, and msgspec refuses those.
        text = data if isinstance(data, str) else bytes(data).decode("utf-8-sig", "replace")
        return decoder.decode(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))


def loads(data: bytes | str | msgspec.Raw) -> Any:
    return decode(data, ANY)


def _is_json(line: bytes) -> bool:
    try:
        return isinstance(loads(line), dict)
    except MISSHAPEN:
        return False
