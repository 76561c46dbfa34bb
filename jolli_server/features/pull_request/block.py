"""Our block in a pull request's description. Everything outside its markers belongs to people."""

import re

from jolli_server.errors import BadInput

START, END = "<!-- jollimemory-summary-start -->", "<!-- jollimemory-summary-end -->"
LIMIT = 65_536
"""GitHub's, in characters."""

_OURS = rf"{START}(?s:(?!{START}).)*?{END}"
# A fence that a person left open must not be closed by one inside our block.
_BLOCK = re.compile(rf"^```(?>{_OURS}|(?s:.))*?^```|`[^`\n]+`|(?P<ours>{_OURS})", re.MULTILINE)
_MARKER = re.compile(r"<(?=!--\s*jollimemory-summary-)")


def wrap(text: str) -> str:
    return f"{START}\n{text}\n{END}"


def inside(text: str) -> str:
    """Text fit to stand between the markers: without them around it, and with none that works within it."""
    return _MARKER.sub("&lt;", text.strip().removeprefix(START).removesuffix(END).strip())


def put(description: str, text: str) -> str:
    """The description with `text` in its block, which is added at the end if there is none."""
    before, after = _around(description)
    if (excess := size(whole := before + wrap(text) + after) - LIMIT) > 0:
        raise BadInput(f"The description is {excess:,} characters over GitHub's limit of {LIMIT:,}.", "Shorten it.")
    return whole


def room(description: str) -> int:
    return LIMIT - size(wrap("").join(_around(description)))


def size(text: str) -> int:
    """In UTF-16 units, which are never fewer than characters."""
    return len(text.encode("utf-16-le")) // 2


def _around(description: str) -> tuple[str, str]:
    """Markers that a person quotes as code, and a marker without its partner, are their text."""
    if found := next((match for match in _BLOCK.finditer(description) if match["ours"]), None):
        return description[: found.start()], description[found.end() :]
    return description + "\n\n" * bool(description), ""
