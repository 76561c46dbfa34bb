"""A SQLite cache of the current memories and of where git has their commits. It can always be rebuilt."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from jolli_server.git import refs
from jolli_server.packing import pack, unpack
from jolli_server.records import Memory, Status
from jolli_server.store import connections, standing
from jolli_server.store.history import History, Revisions

_FILE = "index-1.db"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS memories (
    hash TEXT PRIMARY KEY, seq INTEGER, position TEXT, branch TEXT, reach INTEGER, status TEXT,
    revision TEXT, rivals INTEGER, unreadable INTEGER
);
CREATE INDEX IF NOT EXISTS by_seq ON memories (seq);
CREATE INDEX IF NOT EXISTS by_position ON memories (position);
CREATE INDEX IF NOT EXISTS by_branch ON memories (branch, position);
CREATE INDEX IF NOT EXISTS by_status ON memories (status, position);
CREATE INDEX IF NOT EXISTS damaged ON memories (unreadable) WHERE unreadable > 0;
CREATE TABLE IF NOT EXISTS bodies (hash TEXT PRIMARY KEY, body BLOB);
CREATE TABLE IF NOT EXISTS links (hash TEXT, source TEXT, kind TEXT, PRIMARY KEY (hash, source)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_source ON links (source);
CREATE TABLE IF NOT EXISTS prints (hash TEXT, print TEXT, PRIMARY KEY (hash, print)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_print ON prints (print);
"""
_SHORT_LOG = "PRAGMA wal_autocheckpoint = 24; PRAGMA journal_size_limit = 0"
"""Closing clears the log away only if no other connection is open."""
LISTED = "status IN ('current', 'unmerged', 'reverted', 'dropped')"
_COUNT = f"SELECT count(*) FROM memories WHERE {LISTED}"
_DECODER = msgspec.json.Decoder(Memory)


class Stored(NamedTuple):
    memory: Memory
    status: Status
    revision: str
    reach: int
    """See `standing`."""
    rivals: int
    """How many concurrent edits stand beside this revision."""


class Index:
    """Up to date when it is made, and after `refresh`.

    `memories.status` is NULL for a commit that was forgotten or cannot be read. `memories.seq` grows whenever a
    memory or its status changes, so that other caches can follow with `changes`.
    """

    tips: refs.Tips

    def __init__(self, history: History) -> None:
        self.history = history
        self._db: connections.Connection | None = None
        self.refresh()

    def __del__(self) -> None:
        if self._db:
            connections.give_back(self._db)

    def get(self, commit: str) -> Stored | None:
        return next(iter(self.select("hash = ?", commit)), None)

    def many(self, commits: Iterable[str]) -> dict[str, Stored]:
        """In the order asked for, less those with no memory."""
        wanted = list(commits)
        found = {s.memory.commit_hash: s for s in self.select(f"hash IN {standing.EACH}", standing.each(wanted))}
        return {commit: found[commit] for commit in wanted if commit in found}

    def known(self, commits: Iterable[str]) -> set[str]:
        """Those that have a memory, or had one that was forgotten."""
        rows = self.query(f"SELECT hash FROM memories WHERE hash IN {standing.EACH}", standing.each(commits))
        return {hash for (hash,) in rows}

    def recent(self, count: int, skip: int = 0) -> list[Stored]:
        """Newest first, over all branches. A rewritten commit appears once."""
        return self.select(f"+{LISTED} ORDER BY position DESC LIMIT ? OFFSET ?", min(count, 2**62), min(skip, 2**62))

    def count(self) -> int:
        return int(self.query(f"SELECT coalesce((SELECT value FROM meta WHERE key = 'count'), ({_COUNT}))")[0][0])

    def starting_with(self, prefix: str) -> list[Stored]:
        return self.select("hash >= ? AND hash < ? LIMIT 5", prefix, prefix + "g")

    def successors(self, commit: str) -> list[Stored]:
        """The memories derived from this commit's."""
        return self.select("hash IN (SELECT hash FROM links WHERE source = ? AND kind != 'revert')", commit)

    def matching(self, prints: Iterable[str]) -> list[Stored]:
        """Memories with any of these `prints`: those with the most first, then the newest."""
        hits = f"SELECT hash FROM prints JOIN memories USING (hash) WHERE print IN {standing.EACH} GROUP BY hash"
        rows = self.query(f"{hits} ORDER BY count(*) DESC, position DESC LIMIT 50", standing.each(prints))
        return list(self.many(hash for (hash,) in rows).values())

    def changes(self, cursor: str) -> Iterator[tuple[str, str, Stored | None]]:
        """Each commit that changed after `cursor` ("" for all), with the cursor that follows it."""
        epoch, seq = self._place(cursor)
        while rows := self.query("SELECT seq, hash FROM memories WHERE seq > ? ORDER BY seq LIMIT 250", seq):
            found = self.many(hash for _, hash in rows)
            for seq, hash in rows:
                yield f"{epoch}:{seq}", hash, found.get(hash)

    def has_changes(self, cursor: str) -> bool:
        return bool(self.query("SELECT 1 FROM memories WHERE seq > ? LIMIT 1", self._place(cursor)[1]))

    def select(self, condition: str, *values: object) -> list[Stored]:
        """Memories by an SQL condition on the `memories` table, which may end in ORDER BY or LIMIT."""
        columns = "body, status, revision, reach, rivals"
        sql = f"SELECT {columns} FROM memories CROSS JOIN bodies USING (hash) WHERE {condition}"

        def read() -> list[Stored]:
            return [Stored(unpack(body, _DECODER), *rest) for body, *rest in self.query(sql, *values)]

        try:
            return read()
        except msgspec.DecodeError:
            self.rebuild()
            return read()

    def query(self, sql: str, *values: object) -> Sequence[Any]:
        try:
            return self._connect().execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            self._recover(error)
            return self._connect().execute(sql, values).fetchall()

    def refresh(self) -> None:
        try:
            self._catch_up()
        except sqlite3.DatabaseError as error:
            if self._db:
                self._db.close()  # Windows does not delete an open file.
            self._recover(error)

    def rebuild(self) -> None:
        self._db = None
        connections.discard(self.history.private.folder / _FILE)
        self._catch_up()

    def scrub(self) -> None:
        """Catch up, and leave no trace of what was deleted in spare pages or the write-ahead log."""
        self.refresh()
        self.query("VACUUM")
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def _place(self, cursor: str) -> tuple[str, int]:
        """The present epoch, and how far into it a cursor is."""
        epoch = self.query("SELECT value FROM meta WHERE key = 'epoch'")[0][0]
        return epoch, int(cursor.partition(":")[2]) if cursor.startswith(f"{epoch}:") else 0

    def _recover(self, error: sqlite3.DatabaseError) -> None:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            self.rebuild()
        else:  # A full disk or a read-only repository: reading must still work.
            self._db = _open(None)
            self._catch_up()

    def _connect(self) -> sqlite3.Connection:
        if self._db is None:
            private = self.history.private
            folder = private.folder
            usable = folder.exists() or (self.history.tip() and os.access(folder.parent, os.W_OK) and private.create())
            self._db = _open(folder / _FILE if usable else None)
        return self._db

    def _catch_up(self) -> None:
        db, repo = self._connect(), self.history.repo
        (at,) = db.execute("SELECT value FROM meta WHERE key = 'at'").fetchone() or [None]
        self.tips, tip = refs.snapshot(repo)
        if at == tip + self.tips.digest:
            return
        with db:
            db.execute("BEGIN IMMEDIATE")
            meta = dict(db.execute("SELECT * FROM meta"))
            if meta.get("at") != at:  # Somebody got here first, and the index must never go back in time.
                self.tips, tip = refs.snapshot(repo)
            touched, new = self._load(db, meta.get("tip", ""), tip)
            before = msgspec.json.decode(meta["tips"], type=refs.Tips) if "tips" in meta else None
            touched |= standing.update_reach(db, repo, before, self.tips, new)
            touched |= standing.update_status(db, touched)
            last = db.execute("SELECT coalesce(max(seq), 0) FROM memories").fetchone()[0]
            db.executemany("UPDATE memories SET seq = ? WHERE hash = ?", enumerate(sorted(touched), last + 1))
            meta |= {"tip": tip, "tips": msgspec.json.encode(self.tips), "at": tip + self.tips.digest}
            meta["count"] = db.execute(_COUNT).fetchone()[0]
            # No change can tell followers of a row that was deleted, so they start again.
            if "epoch" not in meta or len(self.known(touched)) < len(touched):
                meta["epoch"] = os.urandom(8).hex()
            db.executemany("REPLACE INTO meta VALUES (?, ?)", meta.items())

    def _load(self, db: sqlite3.Connection, old: str, tip: str) -> tuple[set[str], set[str]]:
        """Copy what changed in the history. Returns those commits, and the ones among them that are new here."""
        if old == tip:
            return set(), set()
        diffable = old and tip and self.history.repo.succeeds("cat-file", "-e", old)
        changed = self.history.changed(old, tip) if diffable else None
        gone = {hash for (hash,) in db.execute("SELECT hash FROM memories")} if changed is None else set(changed)
        read, new = set(), set()
        for revisions in self.history.read(tip, changed):
            read.add(revisions.commit)
            if _put(db, revisions):
                new.add(revisions.commit)
        for commit in gone - read:
            _put(db, Revisions(commit))
            db.execute("DELETE FROM memories WHERE hash = ?", [commit])
        return read | gone, new


def is_afresh(before: str, after: str) -> bool:
    """Were the memories read again between these cursors? Then some may have gone with no change to say so."""
    return before.partition(":")[0] != after.partition(":")[0]


def identity(email: str, date: str, subject: str) -> str:
    """The print that survives a rebase or cherry-pick with conflicts."""
    return f"by:{email} {date} {subject}"


def _put(db: sqlite3.Connection, revisions: Revisions) -> bool:
    commit, heads = revisions.commit, revisions.heads()
    new = db.execute("INSERT OR IGNORE INTO memories (hash, reach) VALUES (?, 0)", [commit]).rowcount > 0
    if not new:
        for table in ("bodies", "links", "prints"):
            db.execute(f"DELETE FROM {table} WHERE hash = ?", [commit])
    row: tuple[object, ...] = (None, None, None, None, 0)
    if heads:
        revision, memory = next(iter(heads.items()))
        # Commits of one second keep the order in which they were captured.
        first = min(other.generated_at for other in revisions.by_id.values())
        rivals = max(0, sum(head.author == "person" for head in heads.values()) - 1)
        row = ((memory.committed_at or memory.commit_date) + first, memory.branch, "dropped", revision, rivals)
        db.execute("INSERT INTO bodies VALUES (?, ?)", [commit, pack(memory)])
        db.executemany("REPLACE INTO links VALUES (?, ?, ?)", [(commit, s.commit, s.kind) for s in memory.derived_from])
        db.executemany("REPLACE INTO prints VALUES (?, ?)", [(commit, print) for print in _prints(memory)])
    columns = "position, branch, status, revision, rivals, unreadable"
    db.execute(
        f"UPDATE memories SET ({columns}) = (?, ?, ?, ?, ?, ?) WHERE hash = ?", [*row, revisions.unreadable, commit]
    )
    return new


def _prints(memory: Memory) -> list[str]:
    if not (known := memory.fingerprint):
        return []
    patches = [f"patch:{known.patch}"] * bool(known.patch) + [f"range:{known.range_patch}"] * bool(known.range_patch)
    return [identity(memory.author_email, memory.commit_date, memory.subject), *patches, *map(str, known.lines)]


def _open(path: Path | None) -> connections.Connection:
    db = connections.borrow(path)
    try:
        if db.is_new:
            db.executescript(f"{connections.PRAGMAS}; {_SHORT_LOG}")
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'by_print'").fetchone():
                db.executescript(f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_SCHEMA} COMMIT")
    except sqlite3.DatabaseError:
        db.close()
        raise
    return db
