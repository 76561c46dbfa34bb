import sqlite3
import sys
from contextlib import closing

import pytest

from jolli_server.features.search.engine import Engine
from jolli_server.store import connections

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps no connection")


def make(path, value):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"PRAGMA journal_mode = WAL; CREATE TABLE t (v); INSERT INTO t VALUES ('{value}')")


def read(path):
    db = connections.borrow(path)
    (value,) = db.execute("SELECT v FROM t").fetchone()
    connections.give_back(db)
    return db, value


def test_a_connection_is_used_again_but_never_by_two_at_once(tmp_path):
    make(path := tmp_path / "a.db", "old")
    kept, _ = read(path)
    assert read(path) == (kept, "old")
    with closing(connections.borrow(path)) as first, closing(connections.borrow(path)) as second:
        assert first is kept and second is not kept


def test_a_kept_connection_sees_another_writer_and_a_replaced_file(tmp_path):
    make(path := tmp_path / "a.db", "old")
    read(path)
    with closing(sqlite3.connect(path)) as other:
        other.executescript("UPDATE t SET v = 'changed'")
    assert read(path)[1] == "changed"
    for file in tmp_path.glob("a.db*"):
        file.unlink()
    make(path, "new")
    assert read(path)[1] == "new"


def test_a_write_leaves_no_log_behind(tmp_path):
    make(path := tmp_path / "a.db", "old")
    writer = connections.borrow(path)
    read(path)
    writer.execute("UPDATE t SET v = 'secret'")
    connections.give_back(writer)
    assert [file.name for file in tmp_path.glob("a.db*")] == ["a.db"]


def test_a_busy_cache_is_waited_for_and_not_built_again_in_memory(tmp_path):
    Engine.run(path := tmp_path / "a.db", lambda cache: cache.set_value("kept", "yes"))

    def job(cache):
        cache.db.execute("PRAGMA busy_timeout = 0")
        try:
            with cache.writing():
                return cache.value("kept")
        finally:
            other.rollback()

    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert Engine.run(path, job) == "yes"
