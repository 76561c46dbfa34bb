"""The text as rules see it, and what a value looks like."""

import functools
import re

MARK = "[REDACTED]"

Span = tuple[int, int]

_ESCAPE = r"\\(?:\\{0,7}[nrt]|\\{0,7}u001[bB]\[[\d;]{0,20}m)"
_PLACEHOLDER = r"""(?ix)
    redacted | placeholder | change[-_ ]?(?:me|it|this) | replace[-_ ]?(?:me|with|this) | \.\.\. | … | \*\*\* | •••
  | (?<![a-z0-9])(?:your|insert|enter|paste|example|dummy|sample|todo|x{3,})(?![a-z0-9]) | [-_ ]here$
  | ^your[a-z]*$ | ^(?:my|the|a|some|new|old)?[-_ ]?(?:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api[-_ ]?)?key)$
  | ^<.*>$ | ^<[a-z]++[-_ ]?[a-z]*+$ | ^\[[a-z_ -]*\]$ | \$\{ | \$\( | \{\{ | \#\{ | <% | \{[\w.\[\]'"()!:]*\}
  | %\(\w+\) | ^%(?:[sdrvq]\b|\w+%$) | ^\$(?-i:[A-Z_][A-Z_\d]*|[a-z_][A-Za-z_.:]*|\d)$ | ^env[(:] | ^(?:op|vault|arn):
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
        self.lower = self.plain.encode("ascii", "replace").lower().decode()


def is_placeholder(value: str) -> bool:
    """It stands for a secret: a hint, a mask, a template or a variable."""
    return not any(map(str.isalnum, value)) or bool(rule(_PLACEHOLDER).search(value))


def is_random(value: str) -> bool:
    """Digits, capitals and small letters alternate more often than they do in names."""
    runs = rule(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(value)
    return len(runs) >= 4 and sum(map(len, runs)) < 3.4 * len(runs)


def _blank(escape: re.Match[str]) -> str:
    return ("\n" if escape[0][-1] == "n" else "").ljust(len(escape[0]))
