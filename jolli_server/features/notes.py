"""Notes: what a person or an agent wants the next commit's memory to hold."""

import hashlib
import time
from collections.abc import Iterable
from pathlib import Path

from jolli_server import render
from jolli_server.capture import pending, plans, shelf, withheld
from jolli_server.errors import BadInput, NotFound
from jolli_server.records import Note, Shape, timestamp
from jolli_server.redact import redact
from jolli_server.store.workspace import Workspace


class WaitingNote(Shape):
    id: str
    title: str
    format: str
    """`snippet` or `markdown`."""
    content: str
    added_at: str
    file: str
    """The Markdown file that it follows, if any."""
    pinned: bool


class Notes(Shape):
    notes: list[WaitingNote]
    """Oldest first."""


def add(ws: Workspace, text: str, file: str, title: str, *, pinned: bool) -> WaitingNote:
    """Adding the same text or file again makes no second note."""
    if not ws.private.enabled:
        raise BadInput("jolli is not enabled here, so no commit would take the note.", "Run `jolli enable` first.")
    if file and text:
        raise BadInput("A note is either text or a file.", "Give one of them.")
    if file:
        file = str(_allowed(ws, ws.ctx.path(file)))
        text = shelf.read_file(Path(file))
    data = text.removeprefix("\ufeff").replace("\r\n", "\n").strip().encode(errors="replace")
    if not data:
        raise BadInput("The note is empty.", "Give some text, or a Markdown file that has some.")
    if len(data) > shelf.LIMIT:
        raise BadInput(f"The note is larger than {shelf.LIMIT:,} bytes.", "Keep the part that matters.")
    content, now = redact(data.decode()), time.time()
    title = plans.title(redact(title.encode(errors="replace").decode()).strip() or content)
    with pending.changing(ws) as choices:
        claim = shelf.claim(ws, now)
        here = (item for item in shelf.waiting(ws) if item.pinned or item.claim.root == claim.root)
        same = next((i for i in here if i.note and i.file == file and (file or i.note.content == content)), None)
        name = f"{render.slug(title)[:24].strip('-')}-{hashlib.sha256(repr(claim).encode()).hexdigest()[:6]}"
        kind, added = "markdown" if file else "snippet", timestamp(now)
        note = Note(same.id if same else name, title, kind, added, added, content)
        item = shelf.Item(claim, note, file=file, pinned=pinned or bool(same and same.pinned))
        choices.left_out.discard(note.id)
        shelf.save(ws, item)
    return _shown(item, note)


def waiting(ws: Workspace) -> Notes:
    return Notes([_shown(item, note) for item in shelf.waiting(ws) if (note := item.current_note())])


def remove(ws: Workspace, typed: str) -> WaitingNote:
    with pending.changing(ws) as choices:
        found = {item.id: (item, item.note) for item in shelf.waiting(ws) if item.note}
        item, note = found[resolve(typed, found, "note that is waiting for a commit", "jolli note list")]
        choices.left_out.discard(item.id)
        shelf.remove(ws, item)
    return _shown(item, note)


def resolve(typed: str, ids: Iterable[str], noun: str, lister: str) -> str:
    """An id, from as much of its start as tells it apart."""
    matches = sorted({id for id in ids if typed.strip() and id.startswith(typed.strip())})
    if not matches:
        raise NotFound(f"`{typed}` names no {noun}.", f"`{lister}` shows their ids.")
    if len(matches) > 1 and matches[0] != typed.strip():
        raise BadInput(f"`{typed}` starts several ids: {', '.join(matches[:5])}.", "Give more of it.")
    return matches[0]


def _allowed(ws: Workspace, path: Path) -> Path:
    path = path.resolve()
    name = path.relative_to(ws.repo.root).as_posix() if path.is_relative_to(ws.repo.root) else path.name
    if (reason := withheld.reasons(ws.settings)(name)) not in ("", "generated"):
        raise BadInput(f"{name} is kept from models ({reason}), so it cannot be a note.", "Add what matters as text.")
    return path


def _shown(item: shelf.Item, note: Note) -> WaitingNote:
    return WaitingNote(note.id, note.title, note.format, note.content, note.added_at, item.file, item.pinned)
