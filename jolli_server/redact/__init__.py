"""Replaces recognisable secrets with a mark. Every rule reads a bounded stretch, so time is linear in the text."""

import functools
from typing import Any, TypeVar

import msgspec

from jolli_server.redact import named, shapes
from jolli_server.redact.text import MARK, Text

T = TypeVar("T")

PASSES = 4
"""Removing one secret can bring another within a rule's reach."""
_SHORT = 40


def redact(text: str) -> str:
    for _ in range(PASSES if text else 0):
        text, before = _once(text), text
        if text == before:
            break
    return text


_redact_short = functools.lru_cache(256)(redact)
"""Most of a record's strings are keys, roles, names and dates that the record before had too."""


def redact_value(value: T) -> T:
    """A copy with every string redacted, through structs, lists, tuples and dicts. A dict's key names its value."""
    result: Any = value
    if isinstance(value, str):
        result = _redact_short(value) if len(value) <= _SHORT else redact(value)
    elif isinstance(value, msgspec.Struct):
        fields = {name: redact_value(getattr(value, name)) for name in value.__struct_fields__}
        result = msgspec.structs.replace(value, **fields)
    elif isinstance(value, list | tuple | set | frozenset):
        result = type(value)(map(redact_value, value))
    elif isinstance(value, dict):
        result = {redact_value(k): MARK if named.is_pair(k, v) else redact_value(v) for k, v in value.items()}
    return result  # type: ignore[no-any-return]


def _once(original: str) -> str:
    text = Text(original)
    pieces: list[str] = []
    done = 0
    for start, end in sorted([*shapes.find(text), *named.find(text)]):
        if start > done or not pieces:
            pieces += [original[done:start], MARK]
        done = max(done, end)
    return "".join([*pieces, original[done:]])
