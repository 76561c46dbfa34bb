"""Getting at the words in a message, around what the agent wrapped them in."""

import re
from collections.abc import Iterable
from typing import Any


def blocks(content: Any) -> list[dict[str, Any]]:
    """A message's content as a list of blocks, whether it was text, one block or several."""
    listed = content if isinstance(content, list) else [content]
    return [block if isinstance(block, dict) else {"type": "text", "text": block} for block in listed if block]


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    if not content:
        return ""
    return "\n".join([text for block in blocks(content) if (text := block.get("text")) and isinstance(text, str)])


def without(text: str, *tags: str) -> str:
    """Text without the blocks under these tags."""
    for tag in tags:
        # Stopping at the last closing tag keeps the search linear when tags are left open.
        head, closing, tail = text.rpartition(f"</{tag}>")
        if closing:
            text = re.sub(f"(?s)<{tag}(?=[ >]).*?</{tag}>", "", head + closing) + tail
    return text.strip()


def inside(text: str, tag: str) -> str:
    """What a tag holds. Agents do not escape it, so it runs to the last closing tag."""
    opening = re.search(f"<{tag}(?: [^<>]*)?>", text)
    return text[opening.end() :].rsplit(f"</{tag}>", 1)[0].strip() if opening else ""


def steps(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
