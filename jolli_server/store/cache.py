"""A SQLite file that is derived from something else. When it is damaged, it starts again."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

import msgspec

from jolli_server.files import locked
from jolli_server.store import connections

if TYPE_CHECKING:
    from sqlite_utils import Database

T = TypeVar("T")

_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT")


class Cache:
    migrations: tuple[Callable[["Database"], None], ...]
    """Only ever added to."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    @classmethod
    def run(cls, path: Path | None, job: Callable[[Self], T]) -> T:
        """Do a job that fills the cache if it is empty. With no path, or a full or read-only disk, it is in memory."""
        for file in [path, path] if path else []:
            try:
                return cls._run(file, job)
            except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
                if not getattr(error, "sqlite_errorname", _DAMAGE[0]).startswith(_DAMAGE):
                    break
                discard(file)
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
            if db.is_new:
                db.execute("PRAGMA secure_delete = ON")
                if db.execute("PRAGMA user_version").fetchone()[0] != len(cls.migrations):
                    with locked(path.with_suffix(".lock")) if path else contextlib.nullcontext():
                        cls._migrate(db)
            result = job(cls(db))
        except BaseException:
            db.close()
            raise
        connections.give_back(db)
        return result

    @classmethod
    def _migrate(cls, db: sqlite3.Connection) -> None:
        """Importing sqlite-utils takes longer than a search, so only a new file pays for it."""
        import sqlite_utils

        migrations = sqlite_utils.Migrations("cache")
        for step in (_meta, *cls.migrations):
            migrations()(step)
        migrations.apply(sqlite_utils.Database(db, execute_plugins=False))
        db.execute(f"PRAGMA user_version = {len(cls.migrations)}")


def discard(path: Path) -> None:
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink(missing_ok=True)


def _meta(db: "Database") -> None:
    db.create_table("meta", {"name": str, "value": str}, pk="name")
