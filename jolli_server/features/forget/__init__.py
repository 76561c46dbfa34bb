"""Removing a memory for good: from the history, from every cache and copy here, and under every hash it has had."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from jolli_server import render
from jolli_server.capture import pending, references, shelf
from jolli_server.capture.queue import Queue
from jolli_server.errors import NotFound
from jolli_server.features import bank_sync, memories
from jolli_server.features.forget import elsewhere
from jolli_server.features.search import repository as search
from jolli_server.features.wiki import upkeep as wiki
from jolli_server.records import Memory, Shape
from jolli_server.store import bank, standing
from jolli_server.store.private import turn_file
from jolli_server.store.workspace import Workspace

Relation = Literal["chosen", "source", "successor"]
_Part = tuple[str, str]
"""The kind and name of something that several memories may use."""
_PRUNE = "Git keeps unreachable objects for a while. To drop them now, run `git gc --prune=now`."


class Affected(Shape):
    commit_hash: str
    subject: str
    relation: Relation
    """A source was rewritten or copied into the chosen commit. A successor carries the text of either."""


class Forgotten(Shape):
    done: bool
    """False for a preview."""
    commit_hash: str
    memories: list[Affected]
    turns: int
    """How many private turns of conversation go with them."""
    remains: list[str]
    """Where the text was published, or stays for another reason. Show each sentence."""
    question: str
    """What to ask before going ahead."""
    message: str


def forget(ws: Workspace, commit: str, yes: bool) -> Forgotten:
    """Each step can be repeated, and the memory is listed until its private parts are gone, so a crash hides none."""
    with ExitStack() as held:
        for name in ("sync", "import", "capture") if yes else ():  # Each could be about to write the text again.
            held.enter_context(ws.private.lock(name))
        ws.index.refresh()
        family = _family(ws, commit)
        revisions = [memory for found in ws.history.read(ws.history.tip(), family) for memory in found.by_id.values()]
        own, sharers = _own_parts(ws, revisions, family)
        turns = {turn.key for memory in revisions for turn in memory.turns if ("turn", turn.key) in own}
        attached = {name for kind, name in own if kind == "attachment"}
        shelved = [item for item in shelf.items(ws) if item.id in attached]
        remains = elsewhere.sentences(ws, family, sharers, [item.id for item in shelved if item.pinned])
        if yes:
            _leave_out(ws, turns, [item for item in shelved if not item.pinned])
            _remove(ws, family, [name for kind, name in own if kind == "file"])
    if yes:
        _clear_caches(ws, family)
    subjects = {memory.commit_hash: render.subject(memory.commit_message) for memory in revisions}
    affected = [Affected(hash, subjects[hash], relation) for hash, relation in family.items() if hash in subjects]
    what = f"{render.count(len(affected), 'memory', 'memories')} and {render.count(len(turns), 'turn')} of conversation"
    message = f"Forgot {what}. {_PRUNE}" if yes else f"This would forget {what}."
    return Forgotten(yes, commit, affected, len(turns), remains, f"Forget {what}? This cannot be undone.", message)


def find(ws: Workspace, typed: str) -> str:
    """A commit need not show a memory: one may be queued, or only hidden by a teammate's tombstone."""
    try:
        return memories.find(ws, typed).memory.commit_hash
    except NotFound:
        if commit := (typed.isprintable() and ws.repo.resolve(typed)) or next(iter(ws.index.known([typed])), ""):
            return commit
        raise


def _family(ws: Workspace, commit: str) -> dict[str, Relation]:
    """A sibling in a squash keeps its own memory: none of this text is in it."""

    def closure(start: Iterable[str], step: Callable[[set[str]], Iterable[str]]) -> list[str]:
        found, edge = list(start), set(start)
        while edge := set(step(edge)).difference(found):
            found += sorted(edge)
        return found

    def earlier(hashes: set[str]) -> Iterable[str]:
        stored = ws.history.read(ws.history.tip(), hashes)
        return (link.commit for found in stored for memory in found.by_id.values() for link in memory.sources)

    def later(hashes: set[str]) -> Iterable[str]:
        sql = f"SELECT hash FROM links WHERE kind != 'revert' AND source IN {standing.EACH}"
        return (hash for (hash,) in ws.index.query(sql, standing.each(hashes)))

    sources = closure([commit], earlier)
    return {
        hash: "chosen" if hash == commit else "source" if hash in sources else "successor"
        for hash in closure(sources, later)
    }


def _own_parts(ws: Workspace, revisions: list[Memory], family: Collection[str]) -> tuple[set[_Part], list[str]]:
    """What only these revisions use, and the other commits that share the rest."""
    parts = {part for memory in revisions for part in _parts(memory)}
    own, sharers = set(parts), []
    for _, hash, stored in ws.index.changes("") if parts else ():
        if stored and hash not in family and (shared := parts.intersection(_parts(stored.memory))):
            own -= shared
            sharers.append(hash)
    return own, sharers


def _parts(memory: Memory) -> Iterator[_Part]:
    ids = [*(turn.id for turn in memory.turns), *(item.turn for topic in memory.topics for item in topic.evidence)]
    yield from (("file", turn_file(id)) for id in ids if re.fullmatch("[0-9a-f]{32}", id))  # It may be a teammate's.
    yield from (("file", references.body_file(reference)) for reference in memory.references)
    yield from (("turn", turn.key) for turn in memory.turns)
    yield from (("attachment", plan.slug) for plan in memory.plans)
    yield from (("attachment", note.id) for note in memory.notes)


def _leave_out(ws: Workspace, turns: set[str], shelved: list[shelf.Item]) -> None:
    """The agent's own file still has these turns, and no later commit may take them from there."""
    with pending.changing(ws) as choices:
        choices.left_out |= {pending.item_id("turn", key) for key in turns}
        for item in shelved:
            shelf.remove(ws, item)


def _remove(ws: Workspace, family: Collection[str], files: list[str]) -> None:
    mirrored = Path(bank.state(ws).folder, ".jolli")
    for name in files:
        ws.private.remove(name)
        (mirrored / name).unlink(missing_ok=True)
    ws.history.erase(family)
    for commit in family:
        Queue(ws.private).remove(commit)


def _clear_caches(ws: Workspace, family: Collection[str]) -> None:
    ws.index.scrub()
    with ws.private.lock("bank"):  # Even if `storageMode` no longer asks for a Memory Bank.
        folder = Path(bank.state(ws).folder)
        for commit in family if (folder / bank.MARKER).exists() else ():
            bank.forget(folder, commit)
    bank_sync.drop_copy(ws.env)
    wiki.purge(ws)
    search.purge(ws)
