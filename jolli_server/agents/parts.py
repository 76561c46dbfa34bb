"""The pieces of an entry that every agent records in much the same way."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from jolli_server.agents.base import Call, Edit

OUTPUT_LIMIT = 64_000


def seconds(time: object) -> float:
    """Seconds since the epoch, from ISO 8601 text or from milliseconds."""
    if isinstance(time, int | float):
        return time / 1000
    try:
        return datetime.fromisoformat(str(time)).timestamp()
    except ValueError:
        return 0


def text_of(content: Any) -> str:
    """The words in a string, or in a list of blocks."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else [content]
    texts = (block.get("text") if isinstance(block, dict) else block for block in blocks)
    return "\n".join(text for text in texts if text and isinstance(text, str))


def without(text: str, *tags: str) -> str:
    """Text without the blocks that an agent put into it under these tags."""
    for tag in tags:
        # Stopping at the last closing tag keeps the search linear when tags are left open.
        head, closing, tail = text.rpartition(f"</{tag}>")
        if closing:
            text = re.sub(f"(?s)<{tag}[ >].*?</{tag}>", "", head + closing) + tail
    return text.strip()


def inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].rsplit(f"</{tag}>", 1)[0].strip()


def steps(items: Iterable[object]) -> str:
    return "\n".join(f"- {item}" for item in items)


def finish(call: Call, output: str, *, failed: bool) -> None:
    """Record a call's result. Long output keeps both ends: a commit's id is often the last thing printed."""
    if len(output) > OUTPUT_LIMIT:
        half = OUTPUT_LIMIT // 2
        output = f"{output[:half]}\n…\n{output[3 - half :]}"
    call.output = output
    call.state = "failed" if failed else "ok"


def absolute(path: str, cwd: str) -> str:
    return os.path.normpath(os.path.join(cwd, path))


def diff_edit(path: str, diff: str) -> Edit:
    """The edit in one file's unified diff."""
    return hunk_edit(path, f"\n{diff}".partition("\n@@")[2].split("\n")[1:])


def hunk_edit(path: str, lines: list[str]) -> Edit:
    added, removed = ("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "+-")
    return Edit(path, added, removed)
