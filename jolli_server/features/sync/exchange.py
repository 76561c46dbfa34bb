"""Works out what has to cross between this clone and the team, looking only at what changed since last time."""

import msgspec

from jolli_server import render
from jolli_server.capture import inherit
from jolli_server.features.sync import copies
from jolli_server.features.sync.team import FILE_LIMIT, TOO_LARGE, Team
from jolli_server.records import Memory, Record
from jolli_server.store import history
from jolli_server.store.history import Revisions
from jolli_server.store.workspace import Workspace


class Mark(Record):
    """Both sides' tips when they last agreed, and what was left over. Without it, everything is compared."""

    ours: str = ""
    theirs: str = ""
    waiting: list[str] = []
    """Commits that the remote does not have yet."""
    due: list[str] = []
    """Commits with something to publish or withdraw, which was not agreed to or did not get through."""
    skipped: dict[str, str] = {}


class Exchange(msgspec.Struct):
    mark: Mark
    incoming: dict[str, bytes] = {}
    received: set[str] = set()
    forgotten: list[str] = []
    outgoing: dict[str, bytes] = {}
    published: dict[str, str] = {}
    """Subjects by commit."""
    withdrawn: list[str] = []


def plan(ws: Workspace, team: Team, last: Mark) -> Exchange:
    mark = Mark(ws.history.tip(), team.tip)
    wanted, pushed, unpushed = None, set[str](), set[str]()
    if _comparable(ws, last.ours, mark.ours) and _comparable(ws, last.theirs, mark.theirs):
        paths = set(team.changed(last.theirs))
        wanted = ws.history.changed(last.ours, mark.ours) if last.ours != mark.ours else set()
        pushed = team.has(wanted.union(last.waiting))
        unpushed = wanted.union(last.waiting) - pushed
        wanted |= pushed | set(last.due) | {commit for path in paths if (commit := history.commit_of(path))}
        mark.skipped = {path: why for path, why in last.skipped.items() if path not in paths}
        if not all(map(history.commit_of, paths)):
            wanted, mark.skipped = None, {}
    theirs, skipped = team.read(wanted)
    mark.skipped |= skipped
    ours = {revisions.commit: revisions for revisions in ws.history.read(mark.ours, wanted)}
    result, offers = Exchange(mark), {}
    for commit in sorted(ours.keys() | theirs.keys()):
        mine, other = ours.get(commit, Revisions(commit)), theirs.get(commit, Revisions(commit))
        _take(ws, result, mine, other)
        if files := _offer(result, mine, other, ws.settings.sync_plans):
            offers[commit] = files
    # A memory that is out already may be corrected, even from a clone that lacks its commit.
    pushed |= {commit for commit, other in theirs.items() if other.by_id}
    pushed |= team.has(offers.keys() - pushed - unpushed)
    for commit in sorted(offers.keys() & pushed):
        result.outgoing |= offers[commit]
        result.published[commit] = render.subject(next(iter(ours[commit].by_id.values())).commit_message)
    mark.waiting = sorted((unpushed - ours.keys()) | (offers.keys() - pushed))
    return result


def _comparable(ws: Workspace, old: str, new: str) -> bool:
    return bool(old and new) and (old == new or ws.repo.succeeds("cat-file", "-e", f"{old}^{{tree}}"))


def _take(ws: Workspace, result: Exchange, mine: Revisions, other: Revisions) -> None:
    if mine.forgotten:
        result.withdrawn += [mine.commit] * bool(other.by_id)
    elif other.forgotten:
        result.incoming[f"{history.folder(mine.commit)}/{history.TOMBSTONE}"] = b""
        result.forgotten += [mine.commit] * bool(mine.by_id)
        mine.forgotten = True
    else:
        best = next(iter(mine.heads().values()), None)
        for id, copy in other.by_id.items():
            if mine.keep(id, memory := copies.with_private_parts(copy, best or _inherited(ws, copy))):
                path, content = history.encode(memory)
                result.incoming[path] = content
                result.received.add(mine.commit)


def _inherited(ws: Workspace, copy: Memory) -> Memory | None:
    """A teammate may be the first to see our branch land, and has none of its conversations to pass on."""
    sources = [stored.memory for stored in ws.index.many(link.commit for link in copy.sources).values()]
    return inherit.with_context(copy, sources) if sources else None


def _offer(result: Exchange, mine: Revisions, other: Revisions, plans: bool) -> dict[str, bytes]:
    """Only heads: what a person has edited out of a memory does not leave."""
    files = {}
    for id in mine.heads():
        copy = copies.published(mine, id, plans=plans)
        there = other.by_id.get(id)
        if there is None or len(copy.plans) + len(copy.notes) > len(there.plans) + len(there.notes):
            path, content = history.encode(copy)
            if len(content) > FILE_LIMIT:
                result.mark.skipped[path] = f"{TOO_LARGE}, so not published"
            else:
                files[path] = content
    return files
