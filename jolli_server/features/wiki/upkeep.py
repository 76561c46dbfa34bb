"""Keeping the wiki current: after each commit, on request, and after `forget`."""

from collections.abc import Callable
from typing import TypeVar

from jolli_server import render
from jolli_server.capture import model
from jolli_server.errors import ModelError
from jolli_server.features.wiki import folding, pages, publish, writer
from jolli_server.features.wiki.shelf import Shelf, shelf_path
from jolli_server.llm.base import Provider
from jolli_server.records import Shape
from jolli_server.store import bank, connections
from jolli_server.store.log import log
from jolli_server.store.standing import TRUNK
from jolli_server.store.workspace import Workspace

T = TypeVar("T")

_COMMITS_PER_CALL = 10
_MOST_CALLS = 20
"""In one `compile`, which must leave most of the day's calls for commits."""


class Compiled(Shape):
    pages: int
    written: int
    """How many pages' files changed."""
    folder: str | None
    """Null if the settings ask for no Memory Bank."""
    edited: list[str]
    """Files that were left alone because a person has edited them."""
    model_calls: int
    unread: int
    """Pages with decisions that no model has read."""
    notice: str
    """Why some are unread, or what went wrong."""
    message: str


def read(ws: Workspace, job: Callable[[Shelf], T]) -> T:
    """Do a job on themes that are up to date. This asks no model and writes no page."""
    usable = ws.private.folder.exists()
    return Shelf.run(shelf_path(ws) if usable else None, lambda shelf: job(folding.fold(ws, shelf)))


def compile(ws: Workspace, *, rebuild: bool) -> Compiled:
    if rebuild:
        connections.discard(shelf_path(ws))
    calls, notice = _consult(ws, _MOST_CALLS)
    written, edited = read(ws, lambda shelf: publish.publish(ws, shelf, everything=True))
    total, unread = read(ws, lambda shelf: (shelf.count(), shelf.count("unread = 1")))
    if unread and not notice:
        notice = f"{render.count(unread, 'page')} still to be read by the model. Run `jolli compile` again for more."
    folder = publish.folder(ws)
    notice = bank.state(ws).problem or notice if folder else notice
    asked = f", {render.count(calls, 'model call')}" * bool(calls)
    message = f"The wiki has {render.count(total, 'page')} ({written:,} changed{asked})."
    if not total:
        notice, message = "", "There are no memories to make a wiki from yet."
    return Compiled(total, written, str(folder) if folder else None, edited, calls, unread, notice, message)


def after_capture(ws: Workspace) -> None:
    """A model is asked once for every ten commits that bring something new."""
    if ws.settings.wiki_rebuild == "manual":
        return purge(ws)
    if read(ws, lambda shelf: int(shelf.value("fresh") or 0)) >= _COMMITS_PER_CALL:
        calls, notice = _consult(ws, 1)
        if calls and notice:
            log(ws, "warn", f"Wiki: {notice}")
    read(ws, lambda shelf: publish.publish(ws, shelf))
    return None


def refresh(ws: Workspace) -> None:
    """After an edit or a sync. Somebody is waiting, so it asks no model and starts no wiki."""
    if ws.settings.wiki_rebuild == "auto" and shelf_path(ws).exists():
        read(ws, lambda shelf: publish.publish(ws, shelf))
    else:
        purge(ws)


def purge(ws: Workspace) -> None:
    """Take what was forgotten out of the themes and their pages, with everything that a model wrote from it."""
    published = (folder := publish.folder(ws)) and folder.exists()
    if published or shelf_path(ws).exists():
        read(ws, lambda shelf: published and shelf.value("forgot") and publish.publish(ws, shelf))


def trunk_pages(ws: Workspace) -> list[pages.Page]:
    """Pages of the trunk's memories, newest first. No word in them, even of a slug, is from unmerged work."""
    found: dict[str, pages.Page] = {}
    for theme in read(ws, lambda shelf: shelf.select("1 ORDER BY slug")):
        stored = ws.index.many({entry.commit for entry in theme.entries})
        landed = {commit for commit, memory in stored.items() if memory.reach & TRUNK}
        theme = theme.with_only([entry for entry in theme.entries if entry.commit in landed])
        if theme.entries:
            if theme.founder not in theme.digests:
                theme.slug = f"{render.slug(theme.entries[0].title)}-{theme.entries[0].digest[:6]}"
            found[theme.slug] = pages.build(theme)
    return sorted(found.values(), key=lambda page: page.updated_at, reverse=True)


def _consult(ws: Workspace, most: int) -> tuple[int, str]:
    """Returns the calls made, and why they stopped early. No lock is held while the model writes."""
    calls, passed = 0, set[str]()
    try:
        if not (provider := model.provider(ws)):
            return 0, "No model is set up, so pages are grouped by files and terms, and have no overview."
        read(ws, lambda shelf: shelf.set_value("fresh", 0))
        while calls < most and (asked := read(ws, lambda s: writer.request(s, provider.budget, passed))).themes:
            ws.ctx.progress("Asking the model about the wiki", calls, None)
            calls += 1
            _ask(ws, provider, asked)
            passed.update(theme.slug for theme in asked.themes)
    except ModelError as error:
        return calls, f"Pages were built without the model. {error}"
    return calls, ""


def _ask(ws: Workspace, provider: Provider, asked: writer.Request) -> None:
    reply, _ = model.ask(ws, provider, writer.SYSTEM, asked.text, writer.WikiReply)
    read(ws, lambda shelf: writer.apply(shelf, asked, reply))
