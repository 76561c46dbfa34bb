"""Folds changed memories into themes, with no model."""

from jolli_server import render
from jolli_server.features.wiki import themes
from jolli_server.features.wiki.shelf import Shelf
from jolli_server.features.wiki.themes import Entry, Theme
from jolli_server.store.index import Stored, is_afresh
from jolli_server.store.standing import EACH, each
from jolli_server.store.workspace import Workspace

_ALIKE = 0.3
_BATCH = 250


def fold(ws: Workspace, shelf: Shelf) -> Shelf:
    """In short transactions, so that a long history keeps no reader waiting, and can be interrupted."""
    if ws.index.has_changes(shelf.value("memories")):
        with shelf.writing():
            _enqueue(ws, shelf)
    total = shelf.db.execute("SELECT count(*) FROM waiting").fetchone()[0]
    for done in range(0, total, _BATCH):
        if total > _BATCH:
            ws.ctx.progress("Folding memories into the wiki", done, total)
        with shelf.writing():
            commits = [c for (c,) in shelf.db.execute("SELECT hash FROM waiting ORDER BY position LIMIT ?", [_BATCH])]
            found = ws.index.many(commits)
            _Batch(shelf).take({commit: found.get(commit) for commit in commits})
            shelf.db.execute(f"DELETE FROM waiting WHERE hash IN {EACH}", [each(commits)])
            if len(found) < len(commits):
                shelf.new_epoch()
                shelf.set_value("forgot", "yes")
    return shelf


def _enqueue(ws: Workspace, shelf: Shelf) -> None:
    """Oldest first, so that a rebuild finds the themes that grew commit by commit. What has gone comes last, so that
    its theme is still there for its rewrite to join.
    """
    cursor = before = shelf.value("memories")
    for after, commit, stored in ws.index.changes(before):
        cursor = after
        position = themes.position(stored.memory) if stored and stored.status not in themes.GONE else "~"
        shelf.db.execute("REPLACE INTO waiting VALUES (?, ?)", [commit, position])
    if is_afresh(before, cursor):
        shelf.db.execute("INSERT OR IGNORE INTO waiting SELECT hash, '~' FROM members")
    shelf.set_value("memories", cursor)


class _Batch:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self.total = shelf.count()
        self.open: dict[str, Theme] = {}

    def take(self, changes: dict[str, Stored | None]) -> None:
        fresh = 0
        for commit, stored in changes.items():
            entries = {entry.digest: entry for entry in themes.entries(stored)}
            homes = {digest: self.shelf.holding("digest", digest) for digest in entries}
            self._withdraw(commit)
            for digest, entry in entries.items():
                self._place(entry, homes[digest])
            fresh += not all(homes.values())
        for slug in list(self.open):
            self._settle(self.open[slug].with_only(self.open[slug].entries))
        self.shelf.set_value("fresh", int(self.shelf.value("fresh") or 0) + fresh)

    def _withdraw(self, commit: str) -> None:
        for theme in filter(None, map(self._get, self.shelf.holding("hash", commit))):
            theme.entries = [entry for entry in theme.entries if entry.commit != commit]
            self.shelf.note(theme, [])
        self.shelf.db.execute("DELETE FROM members WHERE hash = ?", [commit])

    def _place(self, entry: Entry, homes: list[str]) -> None:
        if not homes:
            homes = [slug for slug, share in self.shelf.alike(entry.signs, self.total).items() if share >= _ALIKE]
        theme = (homes and self._get(homes[0])) or self._found(entry)
        theme.entries.append(entry)
        self.shelf.note(theme, [entry])

    def _settle(self, theme: Theme) -> None:
        """A slug is somebody's words, and must go when they do."""
        if theme.entries and theme.founder not in theme.digests:
            entries, theme.entries = theme.entries, []
            self.open[theme.slug] = theme
            self.shelf.note(theme, [])
            self.shelf.save(theme)
            written, theme = theme.written, self._found(entries[0])
            theme.entries, theme.written = entries, written
            self.shelf.note(theme, entries)
        self.shelf.save(theme)

    def _found(self, entry: Entry) -> Theme:
        self.total += 1
        base = render.slug(entry.title)
        slugs = (base, f"{base}-{entry.digest[:6]}", f"{base}-{entry.digest}")
        slug = next(slug for slug in slugs if not ((taken := self._peek(slug)) and taken.entries))
        self.open[slug] = Theme(slug, entry.digest, [])
        return self.open[slug]

    def _peek(self, slug: str) -> Theme | None:
        return self.open.get(slug) or self.shelf.get(slug)

    def _get(self, slug: str) -> Theme | None:
        if theme := self._peek(slug):
            self.open[slug] = theme
        return theme
