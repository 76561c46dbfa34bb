"""Where the themes are kept: a private database, which the search index and the Memory Bank follow."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from jolli_server.features.wiki import themes
from jolli_server.features.wiki.themes import Theme
from jolli_server.store.cache import Cache
from jolli_server.store.standing import EACH, each
from jolli_server.store.workspace import Workspace

if TYPE_CHECKING:
    from sqlite_utils import Database

_COMMONPLACE = 100
"""A sign that this many themes have tells nothing."""
_DECODER = msgspec.json.Decoder(Theme)


def shelf_path(ws: Workspace) -> Path:
    return ws.private.folder / "wiki.db"


def _tables(db: "Database") -> None:
    # `json` is NULL for a theme that has gone. `unread` marks one with entries that no model has seen.
    columns = {"slug": str, "seq": int, "date": str, "unread": int, "json": bytes}
    table = db.create_table("themes", columns, pk="slug")
    for index in (["seq"], ["date"], ["unread", "date"]):
        table.create_index(index)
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

    def latest(self, limit: int, skip: int = 0) -> list[Theme]:
        return self.select("date NOTNULL ORDER BY date DESC LIMIT ? OFFSET ?", limit, skip)

    def count(self, condition: str = "date NOTNULL") -> int:
        return int(self.db.execute(f"SELECT count(*) FROM themes WHERE {condition}").fetchone()[0])

    def holding(self, column: str, value: str) -> list[str]:
        """The slugs of the themes that have an entry with this `hash` or `digest`."""
        return [slug for (slug,) in self.db.execute(f"SELECT DISTINCT slug FROM members WHERE {column} = ?", [value])]

    def alike(self, signs: Mapping[str, float], total: int) -> dict[str, float]:
        sql = f"SELECT slug, typical FROM signs WHERE sign = ? LIMIT {_COMMONPLACE}"
        holders = {sign: self.db.execute(sql, [sign]).fetchall() for sign in signs}
        return themes.likeness({s: b for s, b in signs.items() if len(holders[s]) < _COMMONPLACE}, holders, total)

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
        theme.entries.sort(key=lambda entry: entry.date)
        unread = not theme.digests.issubset(theme.written.basis if theme.written else ())
        row = (theme.entries[-1].date, unread, msgspec.json.encode(theme)) if theme.entries else (None, False, None)
        seq = "SELECT coalesce(max(seq), 0) + 1 FROM themes"
        self.db.execute(f"REPLACE INTO themes VALUES (?, ({seq}), ?, ?, ?)", (theme.slug, *row))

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
