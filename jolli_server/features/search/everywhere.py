"""The index of the whole Memory Bank, which follows its files."""

import os
import time
from codecs import BOM_UTF8
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TypeVar

import msgspec

from jolli_server.context import config_dir
from jolli_server.features.search import documents
from jolli_server.features.search.documents import Document, Kind, Results
from jolli_server.features.search.engine import Engine
from jolli_server.features.search.filters import Filters
from jolli_server.features.wiki import pages, publish
from jolli_server.store import bank, connections
from jolli_server.store.workspace import Workspace
from jolli_server.summary import Summary

T = TypeVar("T")


def search(ws: Workspace, query: str, filters: Filters, limit: int) -> Results:
    return run(ws, lambda index: index.search(query, filters, limit))


def run(ws: Workspace, job: Callable[[Engine], T]) -> T:
    return Engine.run(_path(ws), lambda index: job(_follow(ws, index)))


def discard(ws: Workspace) -> None:
    connections.discard(config_dir(ws.env) / "bank/search.db")


def folders(ws: Workspace) -> list[Path]:
    return sorted(marker.parent.parent for marker in bank.root(ws).glob(f"*/{bank.MARKER}"))


def file(ws: Workspace, repo: str, kind: str, key: str) -> Path:
    return bank.root(ws) / repo / (publish.HIDDEN if kind == "topic" else ".jolli/summaries") / f"{key}.json"


def summary(path: Path) -> Summary | None:
    found = _load(path, Summary)
    return found if found and found.commit_hash == path.stem else None


def page(path: Path) -> pages.Page | None:
    found = _load(path, pages.Page)
    return found if found and found.slug == path.stem and found.commits else None


def _follow(ws: Workspace, index: Engine) -> Engine:
    present = {folder.name for folder in folders(ws)}
    for repo in sorted(present | {*filter(None, index.value("repos").split("/"))}):
        _follow_folder(ws, index, repo, "commit", _commit)
        _follow_folder(ws, index, repo, "topic", _topic)
    if index.value("repos") != (names := "/".join(sorted(present))):
        index.set_value("repos", names)
    return index


def _path(ws: Workspace) -> Path:
    folder = config_dir(ws.env) / "bank"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / "search.db"


def _load(path: Path, shape: type[T]) -> T | None:
    """None for a file that is damaged, or is still arriving from another device."""
    try:
        return msgspec.json.decode(path.read_bytes().removeprefix(BOM_UTF8), type=shape)
    except (OSError, ValueError, RecursionError):
        return None


def _topic(path: Path) -> Document | None:
    return pages.document(found) if (found := page(path)) else None


def _commit(path: Path) -> Document | None:
    found = summary(path)
    if not found or found.status == "superseded":
        return None
    document = documents.of_memory(found, found.status, (item for topic in found.topics for item in topic.evidence))
    document.stands_for = next((link.commit for link in found.derived_from if link.kind == "cherry-pick"), "")
    return document


def _follow_folder(
    ws: Workspace, index: Engine, repo: str, kind: Kind, read: Callable[[Path], Document | None]
) -> None:
    """A file is read again if it changed since the last look. Its change time shows that even after a copy."""
    folder = file(ws, repo, kind, "").parent
    name, changed = f"{kind} {folder}", folder.stat().st_ctime if folder.is_dir() else 0
    looked = float(index.value(name) or 0)
    if changed < looked and (changed or not index.keys(repo, kind)):
        return
    now = time.time() - 2  # Some file systems keep times to two seconds.
    files = {
        e.name[:-5]: e.stat().st_ctime for e in (os.scandir(folder) if changed else ()) if e.name.endswith(".json")
    }
    with index.writing():
        held = index.keys(repo, kind)
        stale = iter([key for key, at in files.items() if at >= looked or key not in held])
        while batch := {key: read(folder / f"{key}.json") for key in islice(stale, 250)}:
            index.update(repo, kind, batch)
            ws.ctx.sleep(0)
        if gone := held - files.keys():
            index.update(repo, kind, dict.fromkeys(gone))
            index.scrub()
        index.set_value(name, str(now))
