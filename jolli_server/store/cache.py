"""A SQLite file that is derived from something else. When it is damaged, it starts again."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from jolli_server.files import locked
from jolli_server.store import connections

T = TypeVar("T")

_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT")


class Cache:
    version: int
    """Of its tables. A file of any other is given to `prepare`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def prepare(self) -> None:
        """Make the tables, `meta (name, value)` among them, or bring them up to date."""
        raise NotImplementedError

    @classmethod
    def run(cls, path: Path | None, job: Callable[[Self], T]) -> T:
        """Do a job that fills the cache if it is empty. With no path, or a full or read-only disk, it is in memory."""
        for file in [path, path] if path else []:
            try:
                return cls._run(file, job)
            except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
                name = getattr(error, "sqlite_errorname", _DAMAGE[0])
                if name.startswith(_DAMAGE):
                    connections.discard(file)
                elif not name.startswith("SQLITE_BUSY"):  # Whoever is filling it will be done sooner than we could be.
                    break
        return cls._run(None, job)

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    def value(self, name: str) -> str:
        row = self.db.execute("SELECT value FROM meta WHERE name = ?", [name]).fetchone()
        return str(row[0]) if row else ""

    def set_value(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", [name, str(value)])

    @classmethod
    def _run(cls, path: Path | None, job: Callable[[Self], T]) -> T:
        # No write-ahead log: deleted text would linger in it.
        db = connections.borrow(path)
        try:
            cache = cls(db)
            if db.is_new:
                db.executescript(connections.PRAGMAS)
                if not cache._is_prepared():
                    with locked(path.with_suffix(".lock")) if path else contextlib.nullcontext():
                        if not cache._is_prepared():
                            cache.prepare()
                            db.execute(f"PRAGMA user_version = {cls.version}")
            result = job(cache)
        except BaseException:
            db.close()
            raise
        connections.give_back(db)
        return result

    def _is_prepared(self) -> bool:
        return bool(self.db.execute("PRAGMA user_version").fetchone()[0] == self.version)
