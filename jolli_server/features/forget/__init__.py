"""Removing a memory for good: from the history, from every cache and copy here, and under every hash it has had."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

from jolli_server import render
from jolli_server.capture import references
from jolli_server.errors import NotFound
from jolli_server.features import bank_sync, memories
from jolli_server.features.forget import elsewhere
from jolli_server.features.search import repository as search
from jolli_server.features.wiki import upkeep as wiki
from jolli_server.records import Memory, Shape
from jolli_server.store import bank, standing
from jolli_server.store.private import turn_file
from jolli_server.store.workspace import Workspace

_PRUNE = "Git keeps unreachable objects for a while. To drop them now, run `git gc --prune=now`."


class Affected(Shape):
    commit_hash: str
    subject: str
    relation: Literal["chosen", "source", "successor"]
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
    relations = _family(ws, commit)
    stored = {found.commit: found for found in ws.history.read(ws.history.tip(), relations)}
    revisions = [memory for found in stored.values() for memory in found.by_id.values()]
    private, sharers = _private_files(ws, revisions, relations)
    subjects = {memory.commit_hash: render.subject(memory.commit_message) for memory in revisions}
    affected = [Affected(hash, subjects[hash], relation) for hash, relation in relations.items() if hash in subjects]
    turns = len({turn.key for memory in revisions for turn in memory.turns if turn_file(turn.id) in private})
    what = f"{render.count(len(affected), 'memory', 'memories')} and {render.count(turns, 'turn')} of conversation"
    remains = elsewhere.sentences(ws, relations)
    if sharers:
        names = ", ".join(hash[:8] for hash in sharers[:10]) + f" and {len(sharers) - 10} more" * (len(sharers) > 10)
        remains.append(f"What it shares with other memories (turns, plans, notes or references) stays: {names}.")
    result = Forgotten(yes, commit, affected, turns, remains, f"Forget {what}? This cannot be undone.", "")
    if not yes:
        result.message = f"This would forget {what}."
        return result

    mirrored = Path(bank.state(ws).folder)
    for name in private:
        ws.private.remove(name)
        (mirrored / ".jolli" / name).unlink(missing_ok=True)
    with ws.private.lock("sync"), ws.private.lock("import"):  # Either could be about to write the text back.
        ws.history.erase(relations)
    bank_sync.drop_copy(ws.env)
    ws.index.scrub()
    for hash in relations if (mirrored / bank.MARKER).exists() else ():
        bank.forget(mirrored, hash)
    wiki.purge(ws)
    search.purge(ws)
    result.message = f"Forgot {what}. {_PRUNE}"
    return result


def find(ws: Workspace, typed: str) -> str:
    """A commit need not show a memory: one may be queued, or only hidden by a teammate's tombstone."""
    try:
        return memories.find(ws, typed).memory.commit_hash
    except NotFound:
        if commit := (typed.isprintable() and ws.repo.resolve(typed)) or next(iter(ws.index.known([typed])), ""):
            return commit
        raise


def _family(ws: Workspace, commit: str) -> dict[str, Literal["chosen", "source", "successor"]]:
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


def _private_files(ws: Workspace, revisions: list[Memory], family: Iterable[str]) -> tuple[set[str], list[str]]:
    """The private files that only these revisions use, and the other commits that share something with them."""
    files = {name for memory in revisions for name in _files(memory)}
    parts = files.union(*map(_documents, revisions))
    sharers, family = [], set(family)
    for _, hash, stored in ws.index.changes("") if parts else ():
        if stored and hash not in family and (shared := parts & (_files(stored.memory) | _documents(stored.memory))):
            files -= shared
            sharers.append(hash)
    return files, sharers


def _files(memory: Memory) -> set[str]:
    ids = [*(turn.id for turn in memory.turns), *(item.turn for topic in memory.topics for item in topic.evidence)]
    turns = (turn_file(id) for id in ids if re.fullmatch("[0-9a-f]{32}", id))  # A teammate's id may be anything.
    return {*turns, *map(references.body_file, memory.references)}


def _documents(memory: Memory) -> set[str]:
    return {*(f"plan {plan.slug}" for plan in memory.plans), *(f"note {note.id}" for note in memory.notes)}
