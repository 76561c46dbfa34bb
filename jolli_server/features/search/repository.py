"""The index of one repository, which follows its memories and its wiki."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from jolli_server.features.search import documents, everywhere
from jolli_server.features.search.documents import Document, Results
from jolli_server.features.search.engine import Engine
from jolli_server.features.search.filters import Filters
from jolli_server.features.wiki import pages, upkeep
from jolli_server.features.wiki.shelf import Shelf, shelf_path
from jolli_server.store import connections
from jolli_server.store.index import Stored, is_afresh
from jolli_server.store.workspace import Workspace

_FILE = "search.db"
_BATCH = 250
_TRANSACTION = 10
"""Batches. FTS5 writes a segment for each transaction, and has to merge them later."""
_LABELS = ("file", "branch", "hash", "category")


def search(ws: Workspace, query: str, filters: Filters, limit: int) -> Results:
    if not _has_memories(ws):
        return Results([])
    return Engine.run(_path(ws), lambda index: _follow(ws, index).search(query, filters, limit))


def catch_up(ws: Workspace) -> None:
    if _has_memories(ws):
        Engine.run(_path(ws), lambda index: _follow(ws, index))


def purge(ws: Workspace) -> None:
    """Delete the indexes that may hold this repository's words, as after `forget`. The next search rebuilds them."""
    connections.discard(ws.private.folder / _FILE)
    everywhere.discard(ws)


def _has_memories(ws: Workspace) -> bool:
    return bool(ws.index.query("SELECT 1 FROM memories LIMIT 1"))


def _path(ws: Workspace) -> Path | None:
    return ws.private.folder / _FILE if ws.private.folder.exists() else None


def _follow(ws: Workspace, index: Engine) -> Engine:
    done = 0
    while ws.index.has_changes(index.value("memories")):
        with index.writing():
            for _ in range(_TRANSACTION):
                done += (taken := _take_batch(ws, index))
                if taken < _BATCH:
                    break
        if done >= _BATCH:
            ws.ctx.progress("Indexing memories", done, max(done, ws.index.count()))
    if index.value("forgot"):
        upkeep.purge(ws)
        everywhere.discard(ws)
    if shelf_path(ws).exists():
        Shelf.run(shelf_path(ws), lambda shelf: _follow_wiki(shelf, index))
    elif index.value("wiki"):
        Shelf.run(None, lambda shelf: _follow_wiki(shelf, index))
        index.set_value("wiki", "")
    if index.value("forgot"):
        index.scrub()
        index.set_value("forgot", "")
    return index


def _follow_wiki(shelf: Shelf, index: Engine) -> None:
    if (now := shelf.cursor()) == index.value("wiki"):
        return
    with index.writing():
        changes = shelf.changes(index.value("wiki"), lambda: index.keys("", "topic"))
        while batch := dict(islice(changes, _BATCH)):
            found = {slug: pages.document(pages.outline(theme)) if theme else None for slug, theme in batch.items()}
            index.update("", "topic", found)
        index.set_value("wiki", now)


def _take_batch(ws: Workspace, index: Engine) -> int:
    cursor = index.value("memories")
    if not (batch := list(islice(ws.index.changes(cursor), _BATCH))):
        return 0
    changed = {commit: stored for _, commit, stored in batch}
    if is_afresh(cursor, batch[0][0]):
        held = index.keys("", "commit")
        changed |= dict.fromkeys(held - ws.index.known(held))
    for stored in [stored for stored in changed.values() if stored and stored.status != "superseded"]:
        for relative in _relatives(ws, stored, _sources):
            changed.setdefault(relative.memory.commit_hash, relative)
    index.update("", "commit", {commit: stored and _document(ws, stored) for commit, stored in changed.items()})
    if not all(changed.values()):
        index.set_value("forgot", "yes")
    index.set_value("memories", batch[-1][0])
    return len(batch)


def _document(ws: Workspace, stored: Stored) -> Document | None:
    document = _whole(ws, stored)
    if stored.status == "superseded" and not _trim(ws, stored, document):
        return None
    if stored.status != "superseded" and not stored.memory.sources:
        return document
    earlier = list(_relatives(ws, stored, _sources))
    document.branches = list(dict.fromkeys([*document.branches, *(other.memory.branch for other in earlier)]))
    if stored.status == "superseded":
        # If the rewrite was undone, it is a source that stands.
        document.stands_for = _standing(chain(_relatives(ws, stored, _successors), earlier))
    elif all(link.kind == "cherry-pick" for link in stored.memory.sources):
        document.stands_for = _standing(reversed(earlier))
    return document


def _trim(ws: Workspace, stored: Stored, document: Document) -> bool:
    """Keep only what no other version says, if anything. So a hundred rebases leave one document."""
    restored = (other for other in _relatives(ws, stored, _sources) if other.status != "superseded")
    for other in chain(_relatives(ws, stored, _successors), restored):
        said = set(chain.from_iterable(_whole(ws, other).passages.values()))
        for field in document.passages.keys() - _LABELS:
            document.passages[field] = [text for text in document.passages[field] if text not in said]
        if not any(texts for field, texts in document.passages.items() if field not in _LABELS):
            return False
    return True


def _standing(versions: Iterable[Stored]) -> str:
    return next((version.memory.commit_hash for version in versions if version.status != "superseded"), "")


def _whole(ws: Workspace, stored: Stored) -> Document:
    evidence = ws.private.reveal(item for topic in stored.memory.topics for item in topic.evidence)
    return documents.of_memory(stored.memory, stored.status, evidence)


def _relatives(ws: Workspace, start: Stored, step: Callable[[Workspace, Stored], Iterable[Stored]]) -> Iterator[Stored]:
    """Nearest first."""
    seen, waiting = {start.memory.commit_hash}, [start]
    for other in (other for stored in waiting for other in step(ws, stored)):
        if other.memory.commit_hash not in seen:
            seen.add(other.memory.commit_hash)
            waiting.append(other)
            yield other


def _sources(ws: Workspace, stored: Stored) -> Iterable[Stored]:
    return ws.index.many(link.commit for link in stored.memory.sources).values() if stored.memory.sources else ()


def _successors(ws: Workspace, stored: Stored) -> Iterable[Stored]:
    return ws.index.successors(stored.memory.commit_hash)
