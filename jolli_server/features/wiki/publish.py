"""Writes the pages into `_wiki/` in the Memory Bank."""

from pathlib import Path

import msgspec

from jolli_server.features.wiki import pages
from jolli_server.features.wiki.shelf import Shelf
from jolli_server.files import write_changed
from jolli_server.store import bank
from jolli_server.store.workspace import Workspace

HIDDEN = ".jolli/wiki"
"""Each page as JSON, for readers of the Memory Bank that have no repository."""
_LISTED = 300


def folder(ws: Workspace) -> Path | None:
    return None if ws.settings.storage_mode == "orphan" else Path(bank.state(ws).folder) / "_wiki"


def publish(ws: Workspace, shelf: Shelf, *, everything: bool = False) -> tuple[int, list[str]]:
    """Returns how many pages were written, and the names of those left alone because a person has edited them."""
    bank.mirror(ws)  # The pages that ours link to, and the folder itself.
    written, edited = 0, list[str]()
    if not (wiki := folder(ws)) or not (wiki.parent / bank.MARKER).exists():
        return written, edited
    hidden, name = wiki.parent / HIDDEN, f"published {wiki}"
    with shelf.writing():
        cursor = shelf.value(name) if not everything and (wiki / "_index.md").exists() else ""
        if cursor == shelf.cursor():
            return written, edited
        for slug, theme in shelf.changes(cursor, lambda: _held(wiki, hidden)):
            path, data = wiki / pages.file_name(slug), hidden / f"{slug}.json"
            if path.exists() and bank.is_edited(path) and not _shows_forgotten(ws, path):
                edited.append(path.name)
            elif not theme or (path.exists() and bank.is_edited(path)):
                path.unlink(missing_ok=True)
            if not theme:
                data.unlink(missing_ok=True)
                continue
            page = pages.build(theme)
            written += bank.put_page(path, {"type": "wiki", "slug": slug, "title": page.title}, pages.markdown(page))
            write_changed(data, msgspec.json.encode(page))
            ws.ctx.sleep(0)
        contents = pages.contents(shelf.latest(_LISTED), shelf.count())
        if shelf.value("forgot"):
            (wiki / "_index.md").unlink(missing_ok=True)
        bank.put_page(wiki / "_index.md", {"type": "wiki"}, contents)
        shelf.set_value(name, shelf.cursor())
        shelf.set_value("forgot", "")
    return written, edited


def _held(wiki: Path, hidden: Path) -> set[str]:
    files = [*hidden.glob("*.json"), *wiki.glob(pages.file_name("*"))]
    return {path.stem.removeprefix("topic--") for path in files}


def _shows_forgotten(ws: Workspace, path: Path) -> bool:
    """Forgetting outranks a person's edits, as it does for a memory's own page."""
    text = path.read_bytes()
    forgotten = ws.index.query("SELECT hash FROM memories WHERE status ISNULL AND NOT unreadable")
    return any(hash[:8].encode() in text for (hash,) in forgotten)
