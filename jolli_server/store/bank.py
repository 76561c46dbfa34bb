"""The Memory Bank: a folder of Markdown and JSON that mirrors the memories, for people, grep and other devices."""

import hashlib
import os
import re
import shutil
from itertools import islice
from pathlib import Path

import msgspec

from jolli_server import render, summary
from jolli_server.context import Context, home
from jolli_server.files import write_atomic, write_changed
from jolli_server.records import Memory, Record
from jolli_server.store import history
from jolli_server.store.index import Stored
from jolli_server.store.private import turn_file
from jolli_server.store.workspace import Workspace

MARKER = ".jolli/repository.json"
_STATE = "bank.json"
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|(com|lpt)[\d¹²³])(\.|$)")
"""Names that Windows keeps for itself. The folder may be synced to it from anywhere."""
_SEALED = re.compile(rb"---\r?\nchecksum: (\w+)\r?\n(.*)", re.DOTALL)


class State(Record):
    id: str
    """Tells this repository's folder from that of another with the same name."""
    folder: str = ""
    cursor: str = ""
    transcripts: bool = False
    problem: str = ""


def root(ws: Workspace) -> Path:
    return Context(home(ws.env), ws.env).path(ws.settings.local_folder or "~/Documents/jolli")


def state(ws: Workspace) -> State:
    """With `folder` set to where this repository's memories are, or will be."""
    known = ws.private.load(_STATE, State) or State(_identify(ws))
    if known.folder and Path(known.folder).parent == root(ws) and _is_ours(Path(known.folder), known.id):
        return known
    name = name_of(ws)
    folders = (root(ws) / (name if n == 1 else f"{name}-{n}") for n in range(1, 10_000))
    return State(known.id, str(next(f for f in folders if _is_ours(f, known.id))), problem=known.problem)


def name_of(ws: Workspace) -> str:
    common = ws.repo.common_dir
    return (
        common.parent.name if common.name in (".git", ".bare") else common.name.removesuffix(".git")
    ) or "repository"


def mirror(ws: Workspace, *, everything: bool = False) -> list[Path]:
    """Bring the folder up to date, and return the pages written. A failure is kept for `status`, and tried again."""
    if ws.settings.storage_mode == "orphan":
        return []
    with ws.private.lock("bank"):
        known = state(ws)
        folder, written = Path(known.folder), []
        if everything or known.transcripts != ws.settings.sync_transcripts or not (folder / MARKER).exists():
            known.cursor, known.transcripts = "", ws.settings.sync_transcripts
        try:
            changes = ws.index.changes(known.cursor)
            while batch := list(islice(changes, 2000)):
                _claim(ws, folder, known)
                written += _write(ws, folder, {commit: stored for _, commit, stored in batch})
                known.cursor = batch[-1][0]
            known.problem = ""
        except OSError as error:
            known.problem = f"The Memory Bank cannot be written: {error}"
        ws.private.save(_STATE, known, durable=False)
    return written


def page_path(memory: Memory) -> str:
    branch = re.sub(r'[/\\:*?~^"<>|\x00-\x1f]', "-", memory.branch)[:80]
    branch = branch.encode()[:240].decode(errors="ignore").strip(".-_ ") or "detached"
    return f"{'_' * bool(_DEVICE.match(branch))}{branch}/{render.slug(memory.subject)}-{memory.commit_hash[:8]}.md"


def put_page(path: Path, front_matter: dict[str, object], text: str) -> bool:
    """Write Markdown unless a person has edited the file. A checksum in its front matter tells."""
    lines = "".join(f"{key}: {msgspec.json.encode(value).decode()}\n" for key, value in front_matter.items())
    body = f"{lines}---\n\n{text}".encode()
    content = b"---\nchecksum: %s\n%s" % (_checksum(body), body)
    return not (path.exists() and is_edited(path)) and write_changed(path, content)


def is_edited(path: Path) -> bool:
    return not is_sealed(path.read_bytes())


def is_sealed(content: bytes) -> bool:
    sealed = _SEALED.fullmatch(content)
    return bool(sealed and sealed[1] == _checksum(sealed[2]))


def _write(ws: Workspace, folder: Path, changes: dict[str, Stored | None]) -> list[Path]:
    hidden, written = folder / ".jolli", []
    for revisions in ws.history.read(ws.history.tip(), changes):
        if revisions.forgotten:
            forget(folder, revisions.commit)
        # The revisions in between tell a restore that a head replaces one that was mirrored earlier.
        between = [memory for memory in revisions.by_id.values() if memory.predecessors and not revisions.forgotten]
        for path, content in dict(map(history.encode, [*revisions.heads().values(), *between])).items():
            if not (hidden / path).exists():
                write_atomic(hidden / path, content, durable=False)
    for commit, stored in changes.items():
        if stored is None:
            continue
        memory, shown = stored.memory, summary.shown(stored.memory, stored.status)
        write_changed(hidden / f"summaries/{commit}.json", msgspec.json.format(msgspec.json.encode(shown)))
        for turn in memory.turns if ws.settings.sync_transcripts else ():
            if words := ws.private.turn(turn.id):
                write_changed(hidden / turn_file(turn.id), msgspec.json.encode(words))
        page = folder / page_path(memory)
        facts = {"commitHash": commit, "branch": memory.branch, "author": memory.commit_author}
        facts |= {"date": memory.commit_date, "type": "commit", "commitType": memory.commit_type}
        if stored.status != "superseded":
            written += [page] * put_page(page, facts | msgspec.to_builtins(memory.diff_stats), render.memory(shown))
        elif page.exists() and not is_edited(page):
            page.unlink()
    return written


def forget(folder: Path, commit: str) -> None:
    revisions = folder / ".jolli" / history.folder(commit)
    shutil.rmtree(revisions, ignore_errors=True)
    write_atomic(revisions / history.TOMBSTONE, b"")
    for path in [folder / f".jolli/summaries/{commit}.json", *folder.glob(f"*/*-{commit[:8]}.md")]:
        path.unlink(missing_ok=True)


def _claim(ws: Workspace, folder: Path, known: State) -> None:
    if not (folder / MARKER).exists():
        ws.private.save(_STATE, known)
        write_atomic(folder / MARKER, msgspec.json.encode({"id": known.id, "name": name_of(ws)}))
        if ws.repo.root in folder.resolve().parents:
            write_atomic(folder / ".gitignore", b"*\n")


def _is_ours(folder: Path, id: str) -> bool:
    """True too for a folder that nobody uses. The original Jolli's folders have no marker, and are left alone."""
    if (folder / MARKER).is_file():
        return id.encode() in (folder / MARKER).read_bytes()
    return not folder.exists() or (folder.is_dir() and not any(path.is_file() for path in folder.rglob("*")))


def _identify(ws: Workspace) -> str:
    """Clones of one remote share a folder, on any device."""
    url = re.sub(r"^(\w+://)?([^/@]*@)?|(\.git)?/*$", "", ws.repo.config("remote.origin.url")).replace(":", "/")
    return hashlib.sha256(url.lower().encode() or os.urandom(16)).hexdigest()[:24]


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body.replace(b"\r\n", b"\n")).hexdigest()[:16].encode()
