"""The three places where the original Jolli keeps a repository's data. They are only ever read."""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol

import msgspec

from jolli_server import jsonc
from jolli_server.agents import databases
from jolli_server.errors import BadInput
from jolli_server.features.importing.convert import TEXT_LIMIT, decode
from jolli_server.features.space.binding import canonical, repo_url
from jolli_server.git import commits, objects
from jolli_server.git.repo import Repo
from jolli_server.store import bank
from jolli_server.store.workspace import Workspace


class Source(Protocol):
    name: str

    def summaries(self) -> Iterator[tuple[str, bytes]]:
        """Each tree of summaries as JSON, with a label to report it by."""

    def files(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Those that it has of these transcripts, plans, notes and references, by their paths on the branch."""

    def aliases(self) -> dict[str, str]:
        """Commits that were found to have the same content as a remembered one."""


class Branch:
    def __init__(self, repo: Repo, ref: str, tip: str) -> None:
        self.name = f"the branch {ref.removeprefix('refs/heads/')}"
        self.repo = repo
        self.blobs = objects.listing(repo, tip)

    def summaries(self) -> Iterator[tuple[str, bytes]]:
        paths = [path for path in self.blobs if path.startswith("summaries/")]
        return zip(paths, objects.read(self.repo, map(self.blobs.__getitem__, paths)), strict=True)

    def files(self, paths: Iterable[str]) -> dict[str, bytes]:
        found = [path for path in paths if path in self.blobs]
        return dict(zip(found, objects.read(self.repo, map(self.blobs.__getitem__, found)), strict=True))

    def aliases(self) -> dict[str, str]:
        return _aliases(self)


class Folder:
    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self.hidden = Path(os.path.realpath(folder / ".jolli"))

    def summaries(self) -> Iterator[tuple[str, bytes]]:
        return ((str(path), path.read_bytes()) for path in sorted(self.hidden.glob("summaries/*.json")))

    def files(self, paths: Iterable[str]) -> dict[str, bytes]:
        # A summary names these, and must not be able to name a file elsewhere.
        there = (path for path in paths if os.path.isfile(self.hidden / path))
        return {
            p: real.read_bytes() for p in there if (real := (self.hidden / p).resolve()).is_relative_to(self.hidden)
        }

    def aliases(self) -> dict[str, str]:
        return _aliases(self)


class Database:
    def __init__(self, name: str, db: sqlite3.Connection, repo_id: object) -> None:
        self.name, self.db, self.repo_id = name, db, repo_id
        self.texts: dict[str, str] = {}
        for kind, key, source, native, body in self._rows("kind, context_key, source, native_id, body_md", "context"):
            self.texts[f"references/{source}/{native}" if kind == "reference" else f"{kind}s/{key}.md"] = body or ""

    def summaries(self) -> Iterator[tuple[str, bytes]]:
        """A row is one node, with its `children` emptied."""
        nodes, transcripts = dict[str, dict[str, Any]](), dict[str, list[str]]()
        for commit, id in self._rows("commit_hash, transcript_id", "memory_transcripts"):
            transcripts.setdefault(commit, []).append(id)
        rows = self._rows("commit_hash, parent_hash, child_pos, summary_json", "memories")
        for commit, _, _, text in rows:
            try:
                nodes[commit] = decode(text.encode(), dict[str, Any]) | {"children": []}
            except (ValueError, AttributeError):
                yield f"{self.name}: {commit}", b""
            else:
                nodes[commit]["transcripts"] = nodes[commit].get("transcripts") or transcripts.get(commit)
        for commit, parent, _, _ in sorted(rows, key=lambda row: row[2] or 0):
            if commit in nodes and parent in nodes:
                nodes[parent]["children"].append(nodes[commit])
        for commit, parent, _, _ in rows:
            if commit in nodes and parent not in nodes:
                yield f"{self.name}: {commit}", msgspec.json.encode(nodes[commit])

    def files(self, paths: Iterable[str]) -> dict[str, bytes]:
        found, scope = {}, self._scope("transcripts")
        for path in paths:
            if path.startswith("transcripts/"):
                sql = f"SELECT sessions_blob FROM transcripts WHERE {scope} AND transcript_id = :id"
                id = path.removeprefix("transcripts/").removesuffix(".json")
                if row := self.db.execute(sql, {"repo": self.repo_id, "id": id}).fetchone():
                    found[path] = _inflate(row[0])
            elif text := self.texts.get(path) or self.texts.get(path.rpartition("-")[0]):
                found[path] = text.encode()
        return found

    def aliases(self) -> dict[str, str]:
        return dict(self._rows("old_hash, target_hash", "commit_aliases"))

    def _rows(self, columns: str, table: str) -> list[Any]:
        sql = f"SELECT {columns} FROM {table} WHERE {self._scope(table)}"
        return self.db.execute(sql, {"repo": self.repo_id}).fetchall()

    def _scope(self, table: str) -> str:
        """One database serves every repository on the machine."""
        columns = [row[1] for row in self.db.execute(f"PRAGMA table_info({table})")]
        return "repo_id = :repo" if "repo_id" in columns else "1"


def in_database(ws: Workspace, path: Path, stack: ExitStack) -> list[Source]:
    if not path.is_file():
        return []
    db, url = stack.enter_context(databases.opened(path)), repo_url(ws.repo).lower()
    roots = {tree.root for tree in ws.index.tips.worktrees}
    return [
        Database(str(path), db, id)
        for id, root, *urls in db.execute("SELECT id, worktree_root, repo_identity, remote_url FROM repos").fetchall()
        if url in (canonical(each or "").lower() for each in urls) or (root and os.path.realpath(root) in roots)
    ]


def in_bank(ws: Workspace, root: Path) -> list[Path]:
    """The original's folders for this repository. A name is not enough, as two repositories may share one."""
    url, name, found = repo_url(ws.repo).lower(), bank.name_of(ws), []
    for config in sorted(root.glob("*/.jolli/config.json")):
        folder = config.parent.parent
        try:
            said = jsonc.read(config)
        except (BadInput, OSError):
            said = {}
        same_remote = url in (canonical(value).lower() for value in said.values() if isinstance(value, str))
        named = {said.get("repoName") and str(said["repoName"]), folder.name} & {name, url.rpartition("/")[2]}
        if same_remote or (named and is_related(ws.repo, folder)):
            found.append(folder)
    return found


def is_related(repo: Repo, folder: Path) -> bool:
    """A folder of either Memory Bank remembers some commit of this repository."""
    stems = [path.stem for path in folder.glob(".jolli/summaries/*.json")]
    return bool(commits.get(repo, (stem for stem in stems if len(stem) >= 40 and stem.isalnum())))


class _Index(msgspec.Struct, rename="camel"):
    commit_aliases: dict[str, str] = {}


def _aliases(source: Source) -> dict[str, str]:
    try:
        return decode(source.files(["index.json"]).get("index.json", b""), _Index).commit_aliases
    except ValueError:
        return {}


def _inflate(blob: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(blob, TEXT_LIMIT + 1)
    except (zlib.error, TypeError):
        return b""
