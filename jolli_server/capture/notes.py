"""What git's hooks saw. Each run leaves a file of lines: event and argument, HEAD, work tree, session ids, the
hook's input, and `end`."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from jolli_server.files import write_atomic
from jolli_server.store.workspace import Workspace

_ABANDONED = 600


class HookNote(NamedTuple):
    path: Path
    time: float
    event: str
    argument: str
    head: str
    root: str
    sessions: list[str]
    rewritten: list[list[str]]
    """Pairs of old and new hash."""


def names(ws: Workspace) -> list[str]:
    return sorted(path.name for path in _folder(ws).glob("[!.]*"))


def read(ws: Workspace) -> list[HookNote]:
    """Oldest first, without those that a hook is still writing."""
    notes = []
    for path in (_folder(ws) / name for name in names(ws)):
        try:
            written, lines = path.stat().st_mtime, os.fsdecode(path.read_bytes()).rstrip("\n").split("\n")
        except FileNotFoundError:
            continue
        if len(lines) >= 5 and lines[-1] == "end" and "\0" not in "".join(lines):
            event, _, argument = lines[0].partition(" ")
            pairs = [words[:2] for line in lines[4:-1] if len(words := line.split()) >= 2]
            root = os.path.realpath(lines[2])
            notes.append(HookNote(path, written, event, argument.strip(), lines[1], root, lines[3].split(), pairs))
        elif written < time.time() - _ABANDONED:
            path.unlink(missing_ok=True)
    return sorted(notes, key=lambda note: note.time)


def write(ws: Workspace, event: str, argument: str, head: str, lines: Iterable[str] = ()) -> None:
    """Leave the note that a hook would, for history that we rewrite ourselves."""
    text = "\n".join([f"{event} {argument}", head, str(ws.repo.root), "", *lines, "end\n"])
    ws.private.create()
    write_atomic(_folder(ws) / f"{time.time_ns()}-{os.getpid()}", os.fsencode(text))


def _folder(ws: Workspace) -> Path:
    return ws.private.folder / "notes"
