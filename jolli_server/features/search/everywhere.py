"""The index of the whole Memory Bank, which follows its files."""

import os
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import msgspec

from jolli_server.context import config_dir
from jolli_server.features.search import documents, engine
from jolli_server.features.search.documents import Document, Kind, Results
from jolli_server.features.search.engine import Engine
from jolli_server.features.search.filters import Filters
from jolli_server.store import bank
from jolli_server.store.workspace import Workspace
from jolli_server.summary import Summary


def search(ws: Workspace, query: str, filters: Filters, limit: int) -> Results:
    return engine.run(_path(ws), lambda index: follow(ws, index).search(query, filters, limit))


def discard(ws: Workspace) -> None:
    engine.discard(config_dir(ws.env) / "bank/search.db")


def folders(ws: Workspace) -> list[Path]:
    return sorted(marker.parent.parent for marker in bank.root(ws).glob(f"*/{bank.MARKER}"))


def summary(path: Path) -> Summary | None:
    """None for a file that is damaged, or is still arriving from another device."""
    try:
        found = msgspec.json.decode(path.read_bytes().removeprefix(b"\xef\xbb\xbf"), type=Summary)
    except (OSError, ValueError):
        return None
    return found if found.commit_hash == path.stem else None


def follow(ws: Workspace, index: Engine) -> Engine:
    present = {folder.name for folder in folders(ws)}
    for repo in sorted(present | {*filter(None, index.cursor("repos").split("/"))}):
        hidden = bank.root(ws) / repo / ".jolli"
        _follow_folder(ws, index, repo, "commit", hidden / "summaries", _commit)
    if index.cursor("repos") != (names := "/".join(sorted(present))):
        index.set_cursor("repos", names)
    return index


def _path(ws: Workspace) -> Path:
    folder = config_dir(ws.env) / "bank"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / "search.db"


def _commit(path: Path) -> Document | None:
    found = summary(path)
    if not found or found.status == "superseded":
        return None
    return documents.of_memory(found, found.status, (item for topic in found.topics for item in topic.evidence))


def _follow_folder(
    ws: Workspace, index: Engine, repo: str, kind: Kind, folder: Path, read: Callable[[Path], Document | None]
) -> None:
    """A file is read again if it changed since the last look. Its change time shows that even after a copy."""
    name, changed = f"{kind} {folder}", folder.stat().st_ctime if folder.is_dir() else 0
    looked = float(index.cursor(name) or 0)
    if changed < looked and (changed or not index.keys(repo, kind)):
        return
    now = time.time() - 2  # Some file systems keep times to two seconds.
    files = {
        e.name[:-5]: e.stat().st_ctime for e in (os.scandir(folder) if changed else ()) if e.name.endswith(".json")
    }
    with index.writing():
        held = index.keys(repo, kind)
        stale = iter([key for key, at in files.items() if at >= looked or key not in held])
        while batch := {key: read(folder / f"{key}.json") for key in islice(stale, 2000)}:
            index.put(msgspec.structs.replace(document, repo=repo) for document in batch.values() if document)
            for key in (key for key, document in batch.items() if not document):
                index.remove(repo, kind, key)
            ws.ctx.sleep(0)
        if [key for key in held - files.keys() if index.remove(repo, kind, key)]:
            index.scrub()
        index.set_cursor(name, str(now))
