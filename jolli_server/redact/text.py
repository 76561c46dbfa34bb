"""The text as rules see it, and what a value looks like."""

import functools
import re

MARK = "[REDACTED]"

Span = tuple[int, int]

_SHAPES = b" " * 48 + b"0" * 10 + b" " * 7 + b"A" * 26 + b" " * 6 + b"a" * 26 + b" " * 133
"""For each byte: whether it is a digit, a capital, a small letter or none of those."""
_ESCAPE = r"\\(?:\\{0,7}[nrt]|\\{0,7}u001[bB]\[[\d;]{0,20}m)"
# Each branch starts with a plain character, which lets the search skip ahead. It reads a value in lower case.
_HINT = r"""(?x)
    redacted | placeholder | change[-_ ]?(?:me|it|this) | replace[-_ ]?(?:me|with|this) | \.\.\. | \*\*\*
  | \$[{(] | \#\{ | <% | \{(?:\{|[\w.\[\]'"()!:]*+\}) | %\(\w++\)
"""
_HINT_WORD = r"[^a-z0-9](?:your|insert|enter|paste|example|dummy|sample|todo|x{3,}+)(?![a-z0-9])"
_STAND_IN = r"""(?ix)
    (?:my|the|a|some|new|old)?[-_ ]?(?:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api[-_ ]?)?key)$
  | your[a-z]*$ | (?s:.*)[-_ ]here$ | <.*>$ | <[a-z]++[-_ ]?[a-z]*+$ | \[[a-z_ -]*\]$ | %(?:[sdrvq]\b|\w+%$)
  | \$(?-i:[A-Z_][A-Z_\d]*|[a-z_][A-Za-z_.:]*|\d)$ | env[(:] | (?:op|vault|arn):
"""


@functools.cache
def rule(pattern: str) -> re.Pattern[str]:
    """Compiled on first use, to keep importing quick."""
    return re.compile(pattern, re.ASCII)


class Text:
    """Three views with the same offsets."""

    def __init__(self, original: str) -> None:
        self.original = original
        self.plain = rule(r"\x1b\[[\d;]{0,20}m").sub(_blank, rule(_ESCAPE).sub(_blank, original))
        """With blanks for colour codes and escaped white space, so that text inside JSON reads as it did outside."""
        self.lower = _lowered(self.plain)


def is_placeholder(value: str) -> bool:
    """It stands for a secret: a hint, a mask, a template or a variable."""
    if not any(map(str.isalnum, value)) or "…" in value or "•••" in value:
        return True
    lower = _lowered(value)
    return bool(rule(_STAND_IN).match(value) or rule(_HINT).search(lower) or rule(_HINT_WORD).search(f" {lower}"))


def is_random(value: str) -> bool:
    """Digits, capitals and small letters alternate more often than they do in names."""
    shape = b" " + value.encode("ascii", "replace").translate(_SHAPES)
    # A run is digits, capitals, or small letters with at most one capital before them.
    starts = b" A", b"aA", b"0A", b" a", b"0a", b"AAa", b" 0", b"a0", b"A0"
    runs = sum(map(shape.count, starts))
    return runs >= 4 and len(shape) - shape.count(b" ") < 3.4 * runs


def _lowered(text: str) -> str:
    """With the same offsets, which `str.lower` does not keep."""
    return text.encode("ascii", "replace").lower().decode()


def _blank(escape: re.Match[str]) -> str:
    return ("\n" if escape[0][-1] == "n" else "").ljust(len(escape[0]))
