"""The branches that have memories, and finding one from words."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from jolli_server.features.recall import branches
from jolli_server.features.recall.branches import Branch, State
from jolli_server.features.recall.budget import Room, tokens
from jolli_server.records import Record, Shape
from jolli_server.store.standing import TRUNK
from jolli_server.store.workspace import Workspace

_SHOWN = 10
_ENVELOPE = 50


class Period(Shape):
    start: str
    end: str


class CatalogBranch(Shape):
    branch: str
    state: State
    commit_count: int
    period: Period
    commit_messages: list[str]
    """The subjects of its last ten commits, oldest first."""
    topic_titles: list[str]
    """Its last ten topics."""


class Catalog(Record, tag_field="type", tag="catalog"):
    branches: list[CatalogBranch]
    """The most recently active first."""
    query: str = ""
    """What was asked for, if it named no single branch with memories."""
    matched: bool = False
    """These are only the branches that fit `query`."""
    truncated: bool = False


def choose(ws: Workspace, typed: str, depth: int, budget: int) -> Branch | Catalog:
    """The branch of that name, else the only one that fits those words, else those to choose from."""
    name = typed.strip().removeprefix("refs/heads/") or branches.current(ws)
    if (branch := branches.named(ws, name, depth)).commits:
        return branch
    known, words = branches.names(ws), _words(name)
    # A branch that exists and has no memories must not be answered with another's.
    if typed.strip() and words and name not in ws.index.tips.branches:
        fitting = [other for other in known if _fits(words, other)] or _mentioning(ws, words)
        found = list(islice(_with_memories(ws, fitting), 2))
        if len(found) == 1:
            return branches.named(ws, found[0].name, depth)
        if found:
            return catalog(ws, budget, fitting, name, matched=True)
    return catalog(ws, budget, known, name)


def catalog(ws: Workspace, budget: int, names: Iterable[str], query: str = "", *, matched: bool = False) -> Catalog:
    result = Catalog([], query[:100], matched)
    room = Room(budget - _ENVELOPE - tokens(result))
    for branch in _with_memories(ws, names):
        entry = _entry(ws, branch)
        if not room.take(tokens(entry) + 1):
            result.truncated = True
            entry.commit_messages, entry.topic_titles = [], []
            if not room.take(tokens(entry) + 1):
                break
        result.branches.append(entry)
    return result


def _with_memories(ws: Workspace, names: Iterable[str]) -> Iterator[Branch]:
    """A renamed branch is listed once, under the name that it has now."""
    renamed = []
    listed: set[str] = set()
    for name in names:
        ws.ctx.sleep(0)
        branch = branches.named(ws, name, _SHOWN)
        if branch.state == "renamed":
            renamed.append(branch)
        elif branch.commits:
            listed.update(branch.commits)
            yield branch
    yield from (branch for branch in renamed if not listed.issuperset(branch.commits))


def _entry(ws: Workspace, branch: Branch) -> CatalogBranch:
    count, first = len(branch.commits), branch.commits[-1]
    if branch.state == "trunk" and count == _SHOWN:
        landed = (
            "FROM memories WHERE status = 'current'",
            f"FROM memories WHERE status = 'reverted' AND reach & {TRUNK}",
        )
        count = sum(ws.index.query(f"SELECT count(*) {rows}")[0][0] for rows in landed)
        oldest = (ws.index.query(f"SELECT position, hash {rows} ORDER BY position LIMIT 1") for rows in landed)
        first = min(row for rows in oldest for row in rows)[1]
    found = ws.index.many([first, *reversed(branch.commits[:_SHOWN])])
    latest = [stored.memory for commit, stored in found.items() if commit in branch.commits[:_SHOWN]]
    dates = [stored.memory.commit_date for stored in found.values()]
    titles = [topic.title for memory in latest for topic in memory.topics][-_SHOWN:]
    period = Period(min(dates), max(dates))
    return CatalogBranch(branch.name, branch.state, count, period, [memory.subject for memory in latest], titles)


def _mentioning(ws: Workspace, words: list[str]) -> list[str]:
    """Branches by the subjects, tickets and topic titles of the latest memories. Search looks further."""
    found = [
        memory.branch
        for memory, *_ in ws.index.recent(500)
        if _fits(words, " ".join([memory.subject, memory.ticket_id, *(topic.title for topic in memory.topics)]))
    ]
    return list(dict.fromkeys(filter(None, found)))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _fits(words: list[str], text: str) -> bool:
    text = text.casefold()
    for word in words:
        if word not in text or (len(word) < 3 and word.isascii() and word not in _words(text)):
            return False
    return True
