"""Cutting a byte stream into `Content-Length` messages, and finding the next one after rubbish."""

import re
from collections.abc import AsyncIterator
from typing import Protocol

MAX_MESSAGE_BYTES = 16 * 2**20

# Valid JSON never matches, as a string holds no raw line end. So a match inside a body starts the next message.
# A header that was cut short must not swallow the next one.
_HEADER = re.compile(
    rb'content-length:([^\r\n":]{0,40})\r?\n(?:(?!.{0,240}content-length:)[\w-]{1,40}:[^\r\n]{0,200}\r?\n){0,8}\r?\n',
    re.IGNORECASE,
)
_LONGEST_HEADER = 2048


class Reader(Protocol):
    async def read(self, size: int, /) -> bytes: ...


class Writer(Protocol):
    def write(self, data: bytes, /) -> None: ...


async def bodies(reader: Reader) -> AsyncIterator[bytes | None]:
    """Each message's body, until the stream ends. None stands for one that is too large, and is never held."""
    buffer = bytearray()
    length: int | None = None
    scanned = 0
    while True:
        header = _HEADER.search(buffer, scanned)
        if length is not None and (header or len(buffer) >= length):
            # The body stays in the buffer: if its length was overstated, its end is the start of the next header.
            yield bytes(buffer[: min(length, header.start()) if header else length])
            length = None
        if header:
            stated = header[1].strip()
            length, scanned = int(stated) if stated.isdigit() else 0, 0
            del buffer[: header.end()]
            if length > MAX_MESSAGE_BYTES:
                length = None
                yield None
            continue
        if length is None:
            del buffer[:-_LONGEST_HEADER]
        scanned = max(0, len(buffer) - _LONGEST_HEADER)
        if not (chunk := await reader.read(2**16)):
            break
        buffer += chunk
    if length is not None:
        yield bytes(buffer)
