"""Where the themes are kept: a private database, which the search index and the Memory Bank follow."""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from jolli_server.features.wiki import pages, themes
from jolli_server.features.wiki.themes import Theme
from jolli_server.packing import pack, unpack
from jolli_server.store.cache import Cache
from jolli_server.store.standing import EACH, each
from jolli_server.store.workspace import Workspace

if TYPE_CHECKING:
    from sqlite_utils import Database

_COMMONPLACE = 100
"""A sign that this many themes have is not worth looking up, and counts only for those found by rarer ones."""
_DECODER = msgspec.json.Decoder(Theme)


def shelf_path(ws: Workspace) -> Path:
    return ws.private.folder / "wiki.db"


def _tables(db: "Database") -> None:
    db.create_table("meta", {"name": str, "value": str}, pk="name")
    # `body` is NULL for a theme that has gone. `unread` marks one with entries that no model has seen.
    columns = {"id": int, "slug": str, "seq": int, "date": str, "unread": int, "heading": bytes, "body": bytes}
    table = db.create_table("themes", columns, pk="id")
    table.create_index(["slug"], unique=True)
    for index in (["seq"], ["date", "slug"], ["unread", "date"]):
        table.create_index(index)
    db.create_table("waiting", {"hash": str, "position": str}, pk="hash").create_index(["position"])
    db.execute("CREATE TABLE members (hash TEXT, digest TEXT, theme INT, PRIMARY KEY (hash, digest)) WITHOUT ROWID")
    db.execute("CREATE INDEX members_by_digest ON members (digest)")
    db.execute("CREATE TABLE signs (sign TEXT, theme INT, typical REAL, PRIMARY KEY (sign, theme)) WITHOUT ROWID")
    db.execute("CREATE INDEX signs_by_theme ON signs (theme)")
    db.execute("INSERT INTO meta VALUES ('epoch', ?)", [os.urandom(8).hex()])


_MIGRATIONS = (_tables,)
"""Only ever added to: what a model wrote would cost money to make again."""


class Shelf(Cache):
    version = len(_MIGRATIONS)

    def prepare(self) -> None:
        import sqlite_utils  # Importing it takes longer than a search, so only a new file pays for it.

        migrations = sqlite_utils.Migrations("cache")
        for step in _MIGRATIONS:
            migrations()(step)
        migrations.apply(sqlite_utils.Database(self.db, execute_plugins=False))

    def get(self, slug: str) -> Theme | None:
        return next(iter(self.select(f"slug IN {EACH}", each([slug]))), None)

    def select(self, condition: str, *values: object) -> list[Theme]:
        rows = self.db.execute(f"SELECT body FROM themes WHERE body NOTNULL AND {condition}", values)
        return [unpack(body, _DECODER) for (body,) in rows]

    def latest(self, limit: int, skip: int = 0) -> list[pages.Heading]:
        sql = "SELECT heading FROM themes WHERE date NOTNULL ORDER BY date DESC, slug DESC LIMIT ? OFFSET ?"
        return [msgspec.json.decode(row[0], type=pages.Heading) for row in self.db.execute(sql, (limit, skip))]

    def count(self, condition: str = "date NOTNULL") -> int:
        return int(self.db.execute(f"SELECT count(*) FROM themes WHERE {condition}").fetchone()[0])

    def holding(self, column: str, value: str) -> list[str]:
        """The slugs of the themes that have an entry with this `hash` or `digest`."""
        sql = f"SELECT DISTINCT slug FROM members CROSS JOIN themes ON id = theme WHERE {column} = ?"
        return [slug for (slug,) in self.db.execute(sql, [value])]

    def alike(self, signs: Mapping[str, float], total: int) -> dict[str, float]:
        """The few themes most like these signs, best first, each with the share of them that it has."""
        holders = f"SELECT count(*) FROM (SELECT 1 FROM signs WHERE sign = value LIMIT {_COMMONPLACE})"
        counts = dict(self.db.execute(f"SELECT value, ({holders}) FROM json_each(?)", [each(signs)]))
        weights = {sign: signs[sign] * math.log(2 + total / (1 + count)) for sign, count in counts.items()}
        rare = {sign: weight for sign, weight in weights.items() if counts[sign] < _COMMONPLACE}
        scores = "SELECT theme, sum(value * typical) FROM json_each(?) CROSS JOIN signs ON sign = key"
        order = "GROUP BY theme ORDER BY 2 DESC, theme LIMIT 4"
        best = dict(self.db.execute(f"{scores} {order}", [json.dumps(rare)]))
        if len(rare) < len(weights):
            sql = f"{scores} WHERE theme IN {EACH} {order}"
            best = dict(self.db.execute(sql, [json.dumps(weights), str(list(best))]))
        slugs = dict(self.db.execute(f"SELECT id, slug FROM themes WHERE id IN {EACH}", [str(list(best))]))
        return {slugs[id]: score / sum(weights.values()) for id, score in best.items()}

    def note(self, theme: Theme, entries: Iterable[themes.Entry]) -> None:
        """Make a theme findable by its signs and by these entries, ahead of `save`."""
        self.db.execute("INSERT OR IGNORE INTO themes (slug) VALUES (?)", [theme.slug])
        (id,) = self.db.execute("SELECT id FROM themes WHERE slug = ?", [theme.slug]).fetchone()
        held = dict(self.db.execute("SELECT sign, typical FROM signs WHERE theme = ?", [id]))
        signs = themes.profile(theme) if len(theme.entries) < themes.FULL else {}
        self.db.executemany("DELETE FROM signs WHERE sign = ? AND theme = ?", [(s, id) for s in held.keys() - signs])
        self.db.executemany(
            "INSERT INTO signs VALUES (?, ?, ?) ON CONFLICT (sign, theme) DO UPDATE SET typical = excluded.typical",
            [(sign, id, typical) for sign, typical in signs.items() if held.get(sign) != typical],
        )
        self.db.executemany("REPLACE INTO members VALUES (?, ?, ?)", [(e.commit, e.digest, id) for e in entries])

    def save(self, theme: Theme) -> None:
        """One that `note` has been told of. A theme with no entries is thereby removed."""
        theme.entries.sort(key=lambda entry: entry.position)
        unread = not theme.digests.issubset(theme.written.basis if theme.written else ())
        row: tuple[object, ...] = (None, False, None, None)
        if theme.entries:
            heading = pages.heading(replace(theme, title=""))
            body = pack(replace(theme, title=heading.title))
            row = (theme.entries[-1].date, unread, msgspec.json.encode(heading), body)
        seq = "SELECT coalesce(max(seq), 0) + 1 FROM themes"
        sql = f"UPDATE themes SET (seq, date, unread, heading, body) = (({seq}), ?, ?, ?, ?) WHERE slug = ?"
        self.db.execute(sql, (*row, theme.slug))

    def new_epoch(self) -> None:
        """Drop even the names of themes that have gone. Followers then compare everything that they hold."""
        self.db.execute("DELETE FROM themes WHERE body ISNULL")
        self.set_value("epoch", os.urandom(8).hex())

    def cursor(self) -> str:
        return f"{self.value('epoch')}:{self.db.execute('SELECT coalesce(max(seq), 0) FROM themes').fetchone()[0]}"

    def changes(self, cursor: str, held: Callable[[], set[str]]) -> Iterator[tuple[str, Theme | None]]:
        """What changed after `cursor`, for a follower that holds the `held` slugs."""
        epoch, _, seq = cursor.partition(":")
        if epoch != self.value("epoch"):
            seq = "0"
            yield from (
                (slug, None) for slug in held() - {slug for (slug,) in self.db.execute("SELECT slug FROM themes")}
            )
        for slug, body in self.db.execute("SELECT slug, body FROM themes WHERE seq > ?", [int(seq)]):
            yield slug, body and unpack(body, _DECODER)
