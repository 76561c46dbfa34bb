"""Other programs' SQLite files. Some hold credentials too, so they are queried in place and never copied."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

LOCK_WAIT = 0.1


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[sqlite3.Connection]:
    """Read-only, but not `immutable`, which would miss whatever is still in the write-ahead log."""
    uri = f"{Path(path).absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(uri, timeout=LOCK_WAIT, uri=True, check_same_thread=False)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        raise type(error)(f"{os.fspath(path)}: {error}") from error


def written_since(path: Path, since: float) -> bool:
    return any(file.is_file() and file.stat().st_mtime >= since for file in (path, Path(f"{path}-wal")))
