"""Where the themes are kept: a private database, which the search index and the Memory Bank follow."""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from jolli_server.features.wiki import pages, themes
from jolli_server.features.wiki.themes import Theme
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
    # `json` is NULL for a theme that has gone. `unread` marks one with entries that no model has seen.
    columns = {"slug": str, "seq": int, "date": str, "unread": int, "heading": bytes, "json": bytes}
    table = db.create_table("themes", columns, pk="slug")
    for index in (["seq"], ["date", "slug"], ["unread", "date"]):
        table.create_index(index)
    db.create_table("waiting", {"hash": str, "position": str}, pk="hash").create_index(["position"])
    members = db.create_table("members", {"hash": str, "digest": str, "slug": str}, pk=("hash", "digest"))
    members.create_index(["digest"])
    db.execute("CREATE TABLE signs (sign TEXT, slug TEXT, typical REAL, PRIMARY KEY (sign, slug)) WITHOUT ROWID")
    db.execute("CREATE INDEX signs_by_slug ON signs (slug)")
    db.execute("INSERT INTO meta VALUES ('epoch', ?)", [os.urandom(8).hex()])


class Shelf(Cache):
    migrations = (_tables,)

    def get(self, slug: str) -> Theme | None:
        return next(iter(self.select(f"slug IN {EACH}", each([slug]))), None)

    def select(self, condition: str, *values: object) -> list[Theme]:
        rows = self.db.execute(f"SELECT json FROM themes WHERE json NOTNULL AND {condition}", values)
        return [_DECODER.decode(content) for (content,) in rows]

    def latest(self, limit: int, skip: int = 0) -> list[pages.Heading]:
        sql = "SELECT heading FROM themes WHERE date NOTNULL ORDER BY date DESC, slug DESC LIMIT ? OFFSET ?"
        return [msgspec.json.decode(row[0], type=pages.Heading) for row in self.db.execute(sql, (limit, skip))]

    def count(self, condition: str = "date NOTNULL") -> int:
        return int(self.db.execute(f"SELECT count(*) FROM themes WHERE {condition}").fetchone()[0])

    def holding(self, column: str, value: str) -> list[str]:
        """The slugs of the themes that have an entry with this `hash` or `digest`."""
        return [slug for (slug,) in self.db.execute(f"SELECT DISTINCT slug FROM members WHERE {column} = ?", [value])]

    def alike(self, signs: Mapping[str, float], total: int) -> dict[str, float]:
        """The few themes most like these signs, best first, each with the share of them that it has."""
        holders = f"SELECT count(*) FROM (SELECT 1 FROM signs WHERE sign = value LIMIT {_COMMONPLACE})"
        counts = dict(self.db.execute(f"SELECT value, ({holders}) FROM json_each(?)", [each(signs)]))
        weights = {sign: signs[sign] * math.log(2 + total / (1 + count)) for sign, count in counts.items()}
        rare = {sign: weight for sign, weight in weights.items() if counts[sign] < _COMMONPLACE}
        scores = "SELECT slug, sum(value * typical) FROM json_each(?) CROSS JOIN signs ON sign = key"
        order = "GROUP BY slug ORDER BY 2 DESC, slug LIMIT 4"
        best = dict(self.db.execute(f"{scores} {order}", [json.dumps(rare)]))
        if len(rare) < len(weights):
            best = dict(self.db.execute(f"{scores} WHERE slug IN {EACH} {order}", [json.dumps(weights), each(best)]))
        return {slug: score / sum(weights.values()) for slug, score in best.items()}

    def note(self, theme: Theme, entries: Iterable[themes.Entry]) -> None:
        """Make a theme findable by its signs and by these entries, ahead of `save`."""
        self.db.execute("DELETE FROM signs WHERE slug = ?", [theme.slug])
        signs = [(sign, theme.slug, typical) for sign, typical in themes.profile(theme).items()]
        self.db.executemany("INSERT INTO signs VALUES (?, ?, ?)", signs)
        self.db.executemany(
            "REPLACE INTO members VALUES (?, ?, ?)", [(e.commit, e.digest, theme.slug) for e in entries]
        )

    def save(self, theme: Theme) -> None:
        """A theme with no entries is thereby removed."""
        theme.entries.sort(key=lambda entry: entry.position)
        unread = not theme.digests.issubset(theme.written.basis if theme.written else ())
        row: tuple[object, ...] = (None, False, None, None)
        if theme.entries:
            row = (theme.entries[-1].date, unread, *map(msgspec.json.encode, (pages.heading(theme), theme)))
        seq = "SELECT coalesce(max(seq), 0) + 1 FROM themes"
        self.db.execute(f"REPLACE INTO themes VALUES (?, ({seq}), ?, ?, ?, ?)", (theme.slug, *row))

    def new_epoch(self) -> None:
        """Drop even the names of themes that have gone. Followers then compare everything that they hold."""
        self.db.execute("DELETE FROM themes WHERE json ISNULL")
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
        for slug, content in self.db.execute("SELECT slug, json FROM themes WHERE seq > ?", [int(seq)]):
            yield slug, content and _DECODER.decode(content)
