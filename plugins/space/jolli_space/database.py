"""SQLite or PostgreSQL behind one interface. All of the server's state is here, so replicas need nothing else."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from anyio import to_thread
from sqlalchemy.dialects import postgresql, sqlite

from jolli_server.errors import BadInput, JolliError
from jolli_server.files import locked

P = ParamSpec("P")
T = TypeVar("T")
Row = sa.Row[*tuple[Any, ...]]

_MIGRATION_LOCK = 0x6A6F6C6C69
_issuing = threading.Lock()
_last_id = 0


class Database:
    def __init__(self, address: str | Path) -> None:
        """Open an SQLite file or a PostgreSQL URL, and bring its schema up to date."""
        self.engine = _sqlite(address) if isinstance(address, Path) else _postgres(address)
        # SQLite has one writer, and a queue here is fairer than its own sleeping and retrying.
        self._writer = threading.Lock() if isinstance(address, Path) else nullcontext()
        try:
            # SQLite does not wait for another process that is also switching a new file to WAL: it fails.
            with locked(Path(f"{address}.lock")) if isinstance(address, Path) else nullcontext():
                self._migrate()
        except sa.exc.DBAPIError as error:
            raise JolliError(f"The database cannot be used: {' '.join(str(error.orig).split())}") from None
        except CommandError:
            raise JolliError("A newer jolli-space has upgraded this database.", "Upgrade this one too.") from None

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[sa.Connection]:
        with self._writer if write else nullcontext(), self.engine.begin() as db:
            if db.dialect.name == "sqlite":
                db.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            yield db

    async def read(self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **named: P.kwargs) -> T:
        return await self.run(lambda db: work(db, *args, **named), write=False)

    async def write(self, work: Callable[Concatenate[sa.Connection, P], T], *args: P.args, **named: P.kwargs) -> T:
        return await self.run(lambda db: work(db, *args, **named), write=True)

    async def run(self, work: Callable[[sa.Connection], T], *, write: bool) -> T:
        """One transaction, off the event loop. It is committed before anyone hears the result."""

        def transact() -> T:
            with self.transaction(write=write) as db:
                return work(db)

        return await to_thread.run_sync(transact)

    def copy(self, path: Path) -> None:
        if self.engine.dialect.name != "sqlite":
            raise BadInput("This copies an SQLite database.", "Back PostgreSQL up with pg_dump.")
        if path.exists():
            raise BadInput(f"{path} already exists.", "Choose a new name.")
        _create(path)
        try:
            with self.engine.connect() as db:
                db.exec_driver_sql("VACUUM INTO ?", (str(path),))
        except sa.exc.DBAPIError as error:
            path.unlink()
            raise JolliError(f"No copy was made: {error.orig}.") from None

    def _migrate(self) -> None:
        with self.transaction() as db:
            if db.dialect.name == "postgresql":
                db.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config = Config(attributes={"connection": db})
            config.set_main_option("script_location", "jolli_space:migrations")
            command.upgrade(config, "head")


def upsert(db: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)


def put(db: sa.Connection, table: sa.Table, **values: object) -> None:
    """Insert a row, or overwrite the one with its primary key."""
    db.execute(upsert(db, table).values(values).on_conflict_do_update(index_elements=table.primary_key, set_=values))


def new_id() -> int:
    """The time in microseconds. Ids sort by age, but unlike a sequence they do not count what others have written."""
    global _last_id
    with _issuing:
        _last_id = max(_last_id + 1, time.time_ns() // 1000)
        return _last_id


def _create(path: Path) -> None:
    """SQLite itself would let everyone read it."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(0o600)


def _sqlite(path: Path) -> sa.Engine:
    _create(path)
    url, arguments = sa.URL.create("sqlite", database=str(path)), {"isolation_level": None, "timeout": 30}
    engine = sa.create_engine(url, connect_args=arguments, hide_parameters=True, pool_size=10, max_overflow=30)
    pragmas = (
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON"
    )
    sa.event.listen(engine, "connect", lambda connection, _: connection.executescript(pragmas))
    return engine


def _postgres(address: str) -> sa.Engine:
    try:
        url = sa.make_url(address)
        if url.get_backend_name() not in ("postgres", "postgresql"):
            raise ValueError
        # No prepared statements: the best plan for a search depends on its words.
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"prepare_threshold": None, "connect_timeout": 10},
            hide_parameters=True,
            pool_pre_ping=True,
            pool_size=10,
            max_overflow=0,
        )
    except (sa.exc.ArgumentError, ValueError):
        raise BadInput("The database is neither a file's path nor a postgresql:// URL.") from None
    except ImportError:
        raise JolliError("PostgreSQL needs its driver.", "Install `jolli-space[postgres]`.") from None
