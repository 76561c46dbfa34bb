"""Keeps a SQLite connection between requests: opening one and reading its schema costs more than most queries."""

import sqlite3
import sys
from pathlib import Path

from jolli_server.files import stamp

PRAGMAS = "PRAGMA page_size = 16384; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON"
"""For a connection that `is_new`. A page of the usual size would hold one packed memory, and be half empty."""
_MOST = 12


class Connection(sqlite3.Connection):
    path: Path | None
    stamp: tuple[int, int, int]
    """The file's, before it was opened."""
    is_new = True


_IDLE: dict[Path, Connection] = {}


def borrow(path: Path | None) -> Connection:
    """A connection that nobody else is using. With no path it is in memory."""
    if path and (db := _IDLE.pop(path, None)):
        if db.stamp == stamp(path):
            return db
        db.close()
    before = stamp(path) if path else (0, 0, 0)
    db = sqlite3.connect(
        path or ":memory:", timeout=600, isolation_level=None, check_same_thread=False, factory=Connection
    )
    db.path, db.stamp = path, before
    return db


def give_back(db: Connection) -> None:
    """One that has written is closed, which clears away a write-ahead log. Windows could not delete an open file."""
    for path in {db.path, *list(_IDLE)[:-_MOST]}:
        if path and (other := _IDLE.pop(path, None)):
            other.close()
    if db.path and any(db.stamp) and not (db.total_changes or db.in_transaction or sys.platform == "win32"):
        db.is_new, _IDLE[db.path] = False, db
    else:
        db.close()


def discard(path: Path) -> None:
    """Delete a database, with its journal or log."""
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink(missing_ok=True)
