"""Bringing memories in from the original Jolli's stores, or from a Memory Bank."""

import contextlib
import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from jolli_server.context import config_dir
from jolli_server.errors import Cancelled, JolliError, NotARepository, NotFound
from jolli_server.records import Record, Shape
from jolli_server.render import count
from jolli_server.store import bank
from jolli_server.store.workspace import Workspace

BRANCH = "refs/heads/jollimemory/summaries/v3"
_STATE = "import.json"
_SHOWN = 100


class ImportResult(Shape):
    message: str
    imported: int
    """Memories that are new here, or have changed."""
    sources: list[str]
    skipped: list[str]
    """The first 100 things that could not be read, each with the reason."""
    warning: str
    """Says so if the original's branch holds raw transcripts."""


class _State(Record):
    tip: str = ""
    folders: list[str] = []
    stores: list[int] = []
    """Stamps of the database and the Memory Bank."""
    refs: list[int] = []
    """Stamps of the files where git may keep the branch's tip."""


def catch_up(ws: Workspace) -> None:
    """Import what the original has that is new. With no change it costs a few `stat` calls, and it never fails."""
    try:
        state = ws.private.load(_STATE, _State) or _State()
        stores, refs = _stores(ws, state.folders), _refs(ws)
        if (stores != state.stores and any(stores)) or (refs != state.refs and state.tip != _tip(ws)):
            for problem in from_original(ws, again=False).skipped:
                _log(ws, f"Not imported: {problem}")
        elif refs != state.refs and ws.private.folder.exists():
            state.refs = refs
            ws.private.save(_STATE, state, durable=False)
    except Cancelled:
        raise
    except NotARepository:
        pass
    except (JolliError, OSError) as error:
        _log(ws, f"Nothing was imported: {error}")


def from_original(ws: Workspace, *, again: bool) -> ImportResult:
    """With `again`, every summary is compared, and not only those that changed."""
    from jolli_server.features.importing import original, sources

    problems: list[str] = []
    folders = sources.in_bank(ws, bank.root(ws))
    state = _State(_tip(ws), list(map(str, folders)), _stores(ws, folders))
    found: list[sources.Source] = [sources.Branch(ws.repo, BRANCH, state.tip)] if state.tip else []
    found += map(sources.Folder, folders)

    def bring_in(*more: sources.Source) -> int:
        found.extend(more)
        with ws.private.lock("import") if found else contextlib.nullcontext():
            return original.bring_in(ws, found, problems, again=again)

    try:
        with contextlib.ExitStack() as stack:
            imported = bring_in(*sources.in_database(ws, _database(ws), stack))
    except sqlite3.Error as error:
        problems.append(str(error))
        state.stores = [] if "locked" in str(error) else state.stores
        found[:] = [source for source in found if not isinstance(source, sources.Database)]
        imported = bring_in()
    if ws.private.folder.exists():
        ws.private.save(_STATE, state, durable=False)
    return _result(ws, imported, [source.name for source in found], problems)


def from_folder(ws: Workspace, folder: Path) -> ImportResult:
    """`folder` is a Memory Bank, ours or the original's, or one repository's folder in it."""
    from jolli_server.features.importing import original, restore, sources

    if not folder.is_dir():
        raise NotFound(f"{folder} is not a folder.", "Check the path.")
    choices = [folder.parent if folder.name == ".jolli" else folder, *sorted(folder.iterdir())]
    if not (related := [choice for choice in choices if sources.is_related(ws.repo, choice)]):
        raise NotFound(
            f"{folder} holds no memory of a commit in this repository.", "Name its Memory Bank, or fetch the commits."
        )
    ours = [choice for choice in related if (choice / bank.MARKER).exists()]
    theirs = [sources.Folder(choice) for choice in related if choice not in ours]
    problems: list[str] = []
    with ws.private.lock("import"):
        imported = sum(restore.restore(ws, choice, problems) for choice in ours)
        imported += original.bring_in(ws, theirs, problems, again=True)
    return _result(ws, imported, list(map(str, related)), problems)


def restore_from(ws: Workspace, folder: Path) -> int:
    """From a folder of our own Memory Bank that is known to be this repository's."""
    from jolli_server.features.importing import restore

    with ws.private.lock("import"):
        return restore.restore(ws, folder, [])


def transcript_warning(ws: Workspace) -> str:
    if not ws.repo.succeeds("cat-file", "-e", f"{BRANCH}:transcripts"):
        return ""
    name = BRANCH.removeprefix("refs/heads/")
    return (
        f"The original Jolli's branch {name} holds raw transcripts, which `git push --all` would publish. "
        f"Once you are content with the import, delete it with `git branch -D {name}`."
    )


def _result(ws: Workspace, imported: int, sources: list[str], problems: list[str]) -> ImportResult:
    if imported:
        ws.index.refresh()
    names = ", ".join(dict.fromkeys(sources))
    message = (
        f"Imported {count(imported, 'memory', 'memories')} from {names}." if imported else f"Nothing new in {names}."
    )
    message = message if sources else "Found no data of the original Jolli for this repository."
    problems = list(dict.fromkeys(problems))
    message += f" Skipped {count(len(problems), 'item')}." * bool(problems)
    return ImportResult(message, imported, sources, problems[:_SHOWN], transcript_warning(ws))


def _database(ws: Workspace) -> Path:
    return config_dir(ws.env) / "jollimemory.db"


def _tip(ws: Workspace) -> str:
    return ws.repo.resolve(BRANCH) or ""


def _stores(ws: Workspace, folders: Iterable[Path | str]) -> list[int]:
    paths = [database := str(_database(ws)), f"{database}-wal", str(bank.root(ws))]
    paths += [f"{folder}/.jolli/{name}" for folder in folders for name in ("summaries", "index.json")]
    return list(map(_stamp, paths))


def _refs(ws: Workspace) -> list[int]:
    return [_stamp(f"{ws.repo.common_dir}/{name}") for name in (BRANCH, "packed-refs", "reftable/tables.list")]


def _stamp(path: str) -> int:
    """An empty file counts as none: merely reading the database leaves an empty log."""
    try:
        stat = os.stat(path)
    except OSError:
        return 0
    return stat.st_mtime_ns + stat.st_size + stat.st_ino if stat.st_size or os.path.isdir(path) else 0


def _log(ws: Workspace, text: str) -> None:
    from jolli_server.store.log import log

    if ws.private.folder.exists():
        log(ws, "warn", text)
