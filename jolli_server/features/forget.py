"""Removing a memory for good: from the history, from every cache and copy here, and under every hash it has had."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

from jolli_server import render
from jolli_server.errors import NotFound
from jolli_server.features import memories, pull_request
from jolli_server.features.search import repository as search
from jolli_server.git import objects
from jolli_server.git.refs import FETCHED
from jolli_server.records import Memory, Shape
from jolli_server.store import bank, history, standing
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
    published = _holds(ws, FETCHED, map(history.folder, relations))
    subjects = {memory.commit_hash: render.subject(memory.commit_message) for memory in revisions}
    affected = [Affected(hash, subjects[hash], relation) for hash, relation in relations.items() if hash in subjects]
    turns = len({turn.key for memory in revisions for turn in memory.turns if turn_file(turn.id) in private})
    what = f"{render.count(len(affected), 'memory', 'memories')} and {render.count(turns, 'turn')} of conversation"
    remains = _remains(ws, relations, published, sharers)
    result = Forgotten(yes, commit, affected, turns, remains, f"Forget {what}? This cannot be undone.", "")
    if not yes:
        result.message = f"This would forget {what}."
        return result

    mirrored = Path(bank.state(ws).folder)
    for name in private:
        ws.private.remove(name)
        (mirrored / ".jolli" / name).unlink(missing_ok=True)
    ws.history.erase(relations)
    ws.repo.git("update-ref", "-d", FETCHED)
    ws.index.scrub()
    for hash in relations if (mirrored / bank.MARKER).exists() else ():
        bank.forget(mirrored, hash)
    search.purge(ws)
    result.message = f"Forgot {what}. {_PRUNE}"
    return result


def find(ws: Workspace, typed: str) -> str:
    """The commit of a memory, or of one already forgotten: a teammate's tombstone only hides what is here."""
    try:
        return memories.find(ws, typed).memory.commit_hash
    except NotFound:
        commit = (typed and "\0" not in typed and ws.repo.resolve(typed)) or typed
        if ws.index.known([commit]):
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
    return {turn_file(id) for id in ids if re.fullmatch("[0-9a-f]{32}", id)}


def _documents(memory: Memory) -> set[str]:
    return {*(f"plan {plan.slug}" for plan in memory.plans), *(f"note {note.id}" for note in memory.notes)}


def _holds(ws: Workspace, ref: str, paths: Iterable[str]) -> bool:
    return bool(ws.repo.resolve(ref)) and any(path.endswith(".json") for path in objects.listing(ws.repo, ref, paths))


def _remains(ws: Workspace, family: Iterable[str], published: bool, sharers: list[str]) -> list[str]:
    said, family = [], set(family)
    if published:
        said.append(
            "It was published to the team. The next `jolli sync` offers to withdraw it, "
            "but the host and teammates may have kept copies."
        )
    for url, described in (ws.private.load(pull_request.PUBLISHED, dict[str, list[str]]) or {}).items():
        if family.intersection(described):
            said.append(f"It was published in {url}. Change that description, and delete its edit history there.")
    if sharers:
        names = ", ".join(hash[:8] for hash in sharers[:10]) + f" and {len(sharers) - 10} more" * (len(sharers) > 10)
        said.append(f"Conversation, plans or notes that it shares with other memories stay with those: {names}.")
    return said
