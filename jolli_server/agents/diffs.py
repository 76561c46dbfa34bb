"""Edits, from the ways in which agents write a change down."""

import os
import re
from collections.abc import Iterator

from jolli_server.agents.base import Edit


def absolute(path: str, cwd: str) -> str:
    return os.path.normpath(os.path.join(cwd, path))


def from_unified(path: str, diff: str) -> Edit:
    return from_lines(path, f"\n{diff}".partition("\n@@")[2].split("\n")[1:])


def from_lines(path: str, lines: list[str]) -> Edit:
    added, removed = ("\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "+-")
    return Edit(path, added, removed)


def from_replacement(path: str, old: str, new: str) -> Edit:
    """Models quote unchanged lines around a change, to anchor it. Those are left out."""
    before, after = old.split("\n"), new.split("\n")
    for _ in ("start", "end"):
        same = next(
            (n for n, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), min(len(before), len(after))
        )
        before, after = before[same:][::-1], after[same:][::-1]
    return Edit(path, "\n".join(after), "\n".join(before))


def from_envelope(patch: str, cwd: str) -> Iterator[Edit]:
    """The `*** Begin Patch` format of OpenAI's models."""
    pieces = re.split(r"(?m)^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)", patch)
    for path, body in zip(pieces[1::2], pieces[2::2], strict=True):
        yield from_lines(absolute(path.strip(), cwd), body.split("\n"))
