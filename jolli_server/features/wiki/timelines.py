"""How the decisions of one theme came about."""

from jolli_server.errors import BadInput, NotFound
from jolli_server.features.search import repository, words
from jolli_server.features.search.filters import Filters
from jolli_server.features.wiki import pages, themes, upkeep
from jolli_server.features.wiki.decisions import Decision
from jolli_server.features.wiki.shelf import Shelf
from jolli_server.features.wiki.themes import Theme
from jolli_server.records import Record
from jolli_server.store.workspace import Workspace


class Timeline(Record):
    slug: str
    title: str
    timeline: list[Decision]
    overview: str = ""
    earlier: int = 0
    """How many older decisions the limit left out."""
    related: list[pages.Heading] = []
    """Other pages that the words fit."""


def timeline(ws: Workspace, typed: str, limit: int) -> Timeline:
    theme, *others = find(ws, typed)
    page = pages.build(theme)
    shown = page.decisions[-limit:]
    for decision in shown:
        decision.evidence = ws.private.reveal(decision.evidence)
    related = [pages.heading(other) for other in others]
    return Timeline(page.slug, page.title, shown, page.overview, len(page.decisions) - len(shown), related)


def find(ws: Workspace, typed: str) -> list[Theme]:
    """The theme with this slug, or else the few that these words fit, best first."""
    if not (typed := typed.strip().removeprefix("topic:").removeprefix("wiki:").encode(errors="replace").decode()):
        raise BadInput("No theme was named.", "Give a wiki page's slug, or some words.")
    if theme := upkeep.read(ws, lambda shelf: shelf.get(typed)):
        return [theme]
    hits = repository.search(ws, typed, Filters(), 10).hits
    wanted = themes.telling(typed).keys()

    def fitting(shelf: Shelf) -> list[Theme]:
        found: dict[str, Theme] = {}
        for hit in hits:
            commit = hit.superseded_by or hit.hash
            held = list(filter(None, map(shelf.get, [hit.slug] if hit.slug else shelf.holding("hash", commit))))
            # A commit's topics may be on several pages.
            held.sort(key=lambda theme: -len(wanted & _terms(theme, commit)))
            found |= {theme.slug: theme for theme in held}
        return list(found.values())[:4]

    if found := upkeep.read(ws, fitting):
        return found
    raise NotFound(f"No page of the wiki fits {typed!r}.", "Try other words, or `jolli search`.")


def _terms(theme: Theme, commit: str) -> set[str]:
    texts = (f"{entry.title} {entry.decisions}" for entry in theme.entries if entry.commit == commit)
    return {term for text in texts for term in words.terms(text).split()}
