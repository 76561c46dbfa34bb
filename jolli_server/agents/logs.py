"""Reading JSON that other programs write, and JSON Lines files that they are still appending to."""

import io
import json
import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, TypeVar

import msgspec

T = TypeVar("T")

MISSHAPEN = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
"""What taking apart a record of an unexpected shape raises."""
UNREADABLE = (OSError, sqlite3.Error, *MISSHAPEN)
LINE_LIMIT = 64 << 20
NULL = msgspec.Raw(b"null")
ANY: msgspec.json.Decoder[Any] = msgspec.json.Decoder()


def lines(path: str, position: int = 0) -> Iterator[tuple[int, bytes]]:
    """Each whole line with its byte offset. One that is too long is never held: an unreadable one stands in."""
    with opened(path) as file:
        file.seek(position)
        while line := file.readline(LINE_LIMIT):
            size = len(line)
            if size == LINE_LIMIT and not line.endswith(b"\n"):
                while (rest := file.readline(1 << 20)) and not rest.endswith(b"\n"):
                    size += len(rest)
                line, size = b"{" + rest[-1:], size + len(rest)
            if not line.isspace() and (line.endswith(b"\n") or mapping(line)):
                yield position, line
            position += size


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    if not path.endswith(".zst"):
        with open(path, "rb", buffering=1 << 16) as file:
            yield file
        return
    from jolli_server.packing import zstd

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


def load(path: str | os.PathLike[str]) -> Any:
    with open(path, "rb") as file:
        return loads(file.read())


def mapping(value: object) -> dict[str, Any]:
    """An object that may have been stored as JSON text. Anything else counts as empty."""
    if isinstance(value, str | bytes):
        with suppress(*MISSHAPEN):
            value = loads(value)
    return value if isinstance(value, dict) else {}


def counts(value: object) -> Counter[str]:
    """An object's whole numbers. One that is missing or null is 0."""
    return Counter({name: count for name, count in mapping(value).items() if isinstance(count, int)})


def listed(path: str | os.PathLike[str], key: str = "") -> list[Any]:
    """The list that a JSON file is, or has under a key."""
    try:
        document = load(path)
        items = document.get(key, []) if key else document
        if not isinstance(items, list):
            raise TypeError("expected a list")
    except MISSHAPEN as error:
        raise ValueError(f"{os.fspath(path)} is not in the expected format: {error}") from error
    return items
