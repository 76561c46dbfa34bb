"""Compresses what the caches hold, which would otherwise be most of what a memory adds to `.git`."""

import sys
import threading
from typing import TypeVar

import msgspec

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

T = TypeVar("T")


class _Packer(threading.local):
    """Making a compressor costs half as much as using it."""

    def __init__(self) -> None:
        option = zstd.CompressionParameter
        self.compressor = zstd.ZstdCompressor(options={option.compression_level: 1, option.checksum_flag: 1})


_PACKER = _Packer()


def pack(value: object) -> bytes:
    return _PACKER.compressor.compress(msgspec.json.encode(value), zstd.ZstdCompressor.FLUSH_FRAME)


def unpack(packed: bytes, decoder: "msgspec.json.Decoder[T]") -> T:
    """A `msgspec.DecodeError` if it is damaged."""
    try:
        return decoder.decode(zstd.decompress(packed))
    except (zstd.ZstdError, TypeError) as error:
        raise msgspec.DecodeError(str(error)) from None
