"""Checking what a client sent."""

from typing import Any, TypeVar

import msgspec
from pygls import exceptions as rpc

T = TypeVar("T")


def converted(raw: Any, shape: type[T]) -> T:
    try:
        return msgspec.convert({} if raw is None else raw, shape)
    except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
        raise rpc.JsonRpcInvalidParams(f"Invalid params: {error}.") from None
