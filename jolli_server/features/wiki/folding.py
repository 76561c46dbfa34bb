"""Folds changed memories into themes, with no model."""

from jolli_server import render
from jolli_server.features.wiki import themes
from jolli_server.features.wiki.shelf import Shelf
from jolli_server.features.wiki.themes import Entry, Theme
from jolli_server.store.index import Stored
from jolli_server.store.workspace import Workspace

_ALIKE = 0.33
_BATCH = 1000


def fold(ws: Workspace, shelf: Shelf) -> Shelf:
    """Oldest commit first, so that a rebuild finds the themes that grew commit by commit."""
    if not next(ws.index.changes(shelf.value("memories")), None):
        return shelf
    with shelf.writing():
        cursor, changed = _changes(ws, shelf)
        forgot = False
        for done in range(0, len(changed), _BATCH):
            commits = changed[done : done + _BATCH]
            if len(changed) > 100:
                ws.ctx.progress("Folding memories into the wiki", done, len(changed))
            found, batch = ws.index.many(commits), _Batch(shelf)
            forgot |= len(found) < len(commits)
            batch.take({commit: found.get(commit) for commit in commits})
        if forgot:
            shelf.new_epoch()
            shelf.set_value("forgot", "yes")
        shelf.set_value("memories", cursor)
    return shelf


def _changes(ws: Workspace, shelf: Shelf) -> tuple[str, list[str]]:
    cursor = before = shelf.value("memories")
    dates = {}
    for cursor, commit, stored in ws.index.changes(before):  # noqa: B007
        # What has gone comes last, so that its theme is still there for the rewrite to join.
        standing = stored and stored.status not in ("superseded", "dropped")
        dates[commit] = stored.memory.commit_date + stored.memory.generated_at if stored and standing else "~"
    if cursor.partition(":")[0] != before.partition(":")[0]:  # The memories were read afresh: some may be gone.
        dates = {hash: "~" for (hash,) in shelf.db.execute("SELECT hash FROM members")} | dates
    return cursor, sorted(dates, key=dates.__getitem__)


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
            scores = self.shelf.alike(entry.signs, self.total)
            homes = [
                slug for slug in [max(scores, key=scores.__getitem__, default="")] if scores.get(slug, 0) >= _ALIKE
            ]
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
