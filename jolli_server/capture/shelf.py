"""Notes that wait for a commit, and pinned plans and notes: one private file for each."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from jolli_server.errors import BadInput
from jolli_server.records import Note, Plan, Record, timestamp
from jolli_server.redact import redact
from jolli_server.store.workspace import Workspace

LIMIT = 200_000
"""Most bytes in a note."""


class Claim(Record):
    """A wish that something go with the next commit of a work tree."""

    time: float
    root: str
    head: str
    went_with: str = ""

    def holds(self, commit: str, moment: float, roots: list[str]) -> bool:
        """`commit` is empty for one that is not made yet."""
        if self.went_with:
            return self.went_with == commit
        return self.precedes(commit, moment) and (self.root in roots or not os.path.isdir(self.root))

    def precedes(self, commit: str, moment: float) -> bool:
        # Git's times are whole seconds, so the commit made just before is ruled out by its hash.
        return not commit or (int(self.time) <= moment and self.head != commit)


class Item(Record):
    claim: Claim
    note: Note | None = None
    plan: Plan | None = None
    file: str = ""
    """The Markdown file that a note follows."""
    pinned: bool = False

    @property
    def id(self) -> str:
        return self.note.id if self.note else self.plan.slug if self.plan else ""

    def current_note(self) -> Note | None:
        if self.note and self.file:
            with suppress(OSError, BadInput):  # The text as it was added stands in for a file that is gone.
                if (content := redact(read_file(Path(self.file)))) != self.note.content:
                    return replace(self.note, content=content, updated_at=timestamp(os.stat(self.file).st_mtime))
        return self.note


def claim(ws: Workspace, time: float) -> Claim:
    return Claim(time, str(ws.repo.root), ws.repo.resolve("HEAD") or "")


def items(ws: Workspace) -> list[Item]:
    """Oldest first."""
    found = (ws.private.load(f"shelf/{path.name}", Item) for path in (ws.private.folder / "shelf").glob("*.json"))
    return sorted(filter(None, found), key=lambda item: item.claim.time)


def waiting(ws: Workspace) -> list[Item]:
    return [item for item in items(ws) if item.pinned or not item.claim.went_with]


def save(ws: Workspace, item: Item) -> None:
    ws.private.save(_file(item), item)


def remove(ws: Workspace, item: Item) -> None:
    ws.private.remove(_file(item))


def tidy(ws: Workspace) -> None:
    """A note is let go only once the memory that holds it is stored."""
    if any(item.claim.went_with and not item.pinned for item in items(ws)):
        with ws.private.lock("shelf"):
            for item in items(ws):
                if item.claim.went_with and not item.pinned and ws.index.known([item.claim.went_with]):
                    remove(ws, item)


def read_file(path: Path) -> str:
    if not path.is_file():
        raise BadInput(f"{path} is not a file.", "Check the path.")
    if path.stat().st_size > LIMIT:
        raise BadInput(f"{path} is larger than {LIMIT:,} bytes.", "Add the part that matters as text.")
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := path.read_text("utf-8-sig")):
            return text.strip()
    raise BadInput(f"{path} is not UTF-8 text.", "Save it as UTF-8.")


def _file(item: Item) -> str:
    return f"shelf/{hashlib.sha256(item.id.encode()).hexdigest()[:32]}.json"
