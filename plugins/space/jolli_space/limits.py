"""What an admin can switch and set, and the counters behind rate limits and quotas."""

import time
from typing import NamedTuple

import sqlalchemy as sa

from jolli_space import tables, tokens
from jolli_space.database import put, upsert
from jolli_space.tables import counters


class Options(NamedTuple):
    mcp: int = 1
    quota: int = 200
    """Model calls for each member in a day."""
    default_space: int = 0


class Limit(NamedTuple):
    """At most `most` uses by `who` in each period of `seconds`."""

    who: str
    most: int
    seconds: int

    @property
    def wait(self) -> int:
        return self.seconds - int(time.time()) % self.seconds

    def take(self, db: sa.Connection) -> bool:
        now = int(time.time())
        first = upsert(db, counters).values(name=self._name, used=1, expires=now + self.seconds)
        more = first.on_conflict_do_update(
            index_elements=["name"], set_={"used": counters.c.used + 1}, where=counters.c.used < self.most
        )
        used = db.scalar(more.returning(counters.c.used)) if self.most else None
        if used == 1:
            db.execute(counters.delete().where(counters.c.expires < now))
        return used is not None

    def give_back(self, db: sa.Connection) -> None:
        db.execute(counters.update().where(counters.c.name == self._name).values(used=counters.c.used - 1))

    def used(self, db: sa.Connection) -> int:
        return db.scalar(sa.select(counters.c.used).where(counters.c.name == self._name)) or 0

    @property
    def _name(self) -> str:
        return tokens.digest(self.who, int(time.time()) // self.seconds)


def options(db: sa.Connection) -> Options:
    return Options(**{row.name: row.value for row in db.execute(tables.options.select())})


def set_options(db: sa.Connection, **values: int) -> None:
    for name, value in values.items():
        put(db, tables.options, name=name, value=value)


def quota(db: sa.Connection, member: int) -> Limit:
    return Limit(f"model {member}", options(db).quota, tokens.DAY)
