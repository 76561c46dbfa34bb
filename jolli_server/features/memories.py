"""Finding, listing and showing memories."""

import re
from functools import lru_cache
from typing import Literal

from msgspec.structs import replace

from jolli_server import render, summary
from jolli_server.capture.queue import Queue
from jolli_server.errors import BadInput, NotFound
from jolli_server.features.recall.branches import checked_out
from jolli_server.files import stamp
from jolli_server.git import commits
from jolli_server.git.repo import Repo
from jolli_server.records import Memory, Message, Shape, Status, timestamp
from jolli_server.store.index import LISTED, Stored
from jolli_server.store.workspace import Workspace
from jolli_server.summary import Listed, Summary

MAX_DEPTH, MAX_CHILDREN = 20, 200
_SHORT_HASH = 7
SPEAKERS = {"human": "You", "assistant": "Agent", "tool": "Tool", "plan": "Plan"}


class CommitRow(Shape):
    commit_hash: str
    commit_message: str
    commit_date: str
    has_memory: bool
    state: Literal["writing", "waiting", "missing", "draft", "written"]
    note: str
    """The state in a few words, or how many topics the memory has."""


class Summaries(Shape):
    total: int
    """How many rows there are before `count` and `skip`."""
    memories: list[Listed]
    """Newest first."""
    commits: list[CommitRow] = []
    """For a range: its commits, newest first, with or without a memory."""
    branch: str = ""
    """The branch that is checked out; empty on a detached HEAD."""
    trunk: str = ""


class Transcript(Shape):
    """One private turn."""

    id: str
    agent: str
    session: str
    time: str
    messages: list[Message]


def find(ws: Workspace, typed: str) -> Stored:
    """The memory at a position in the list (1 is the newest), or of a hash or any git revision."""
    typed = typed.strip()
    is_position = bool(re.fullmatch("[0-9]+", typed)) and len(typed) < _SHORT_HASH
    if is_position and int(typed) and (listed := ws.index.recent(1, int(typed) - 1)):
        return listed[0]
    commit = ws.repo.resolve(typed) if typed and "\0" not in typed else None
    if commit and (stored := ws.index.get(commit)):
        return stored
    if commit:
        raise NotFound(f"Commit {commit[:8]} has no memory.", _why_missing(ws, commit))
    # Git may have discarded a rewritten commit that we still remember.
    matches = ws.index.starting_with(typed.lower()) if re.fullmatch("[0-9a-fA-F]{4,64}", typed) else []
    if len(matches) > 1:
        names = ", ".join(match.memory.commit_hash[:12] for match in matches)
        raise BadInput(f"`{typed}` starts several hashes: {names}.", "Give more of it.")
    if matches:
        return matches[0]
    if is_position:
        there = render.count(ws.index.count(), "memory", "memories")
        raise NotFound(f"There is no memory at position {typed}: the list has {there}.", "`jolli view` shows it.")
    raise NotFound(f"`{typed}` names no commit or memory.", "Give a list position, a hash or a git revision.")


def show(ws: Workspace, stored: Stored) -> Summary:
    """With the words of its evidence, its concurrent edits, and its sources as `children`, the nearest first served."""
    top = _revealed(ws, stored.memory, stored.status)
    if job := Queue(ws.private).get(top.commit_hash):
        top.summary_error = job.error
    if stored.rivals:
        heads = ws.history.get(top.commit_hash).heads()
        rivals = [head for id, head in heads.items() if id != stored.revision and head.author == "person"]
        top.concurrent_edits = [_revealed(ws, rival, stored.status) for rival in rivals]
    level, seen = [(top, stored.memory)], {top.commit_hash}
    for _ in range(MAX_DEPTH):
        parents, level = level, []
        for parent, memory in parents:
            wanted = [link.commit for link in memory.sources if link.commit not in seen][: MAX_CHILDREN + 1 - len(seen)]
            seen.update(wanted)
            sources = ws.index.many(wanted).values() if wanted else []
            for source in sorted(sources, key=lambda s: (s.memory.commit_date, s.memory.generated_at), reverse=True):
                parent.children.append(_revealed(ws, source.memory, source.status))
                level.append((parent.children[-1], source.memory))
    return top


def newest(ws: Workspace, count: int, skip: int, branch: str | None) -> Summaries:
    if branch is None:
        total, found = ws.index.count(), ws.index.recent(count, skip)
    else:
        where = f"branch = ? AND +{LISTED}"
        total = ws.index.query(f"SELECT count(*) FROM memories WHERE {where}", branch)[0][0]
        found = ws.index.select(f"{where} ORDER BY position DESC LIMIT ? OFFSET ?", branch, count, skip)
    return Summaries(total, [summary.listed(s.memory, s.status) for s in found], [], *_place(ws))


def in_range(ws: Workspace, hashes: list[str], count: int, skip: int) -> Summaries:
    page = hashes[skip : skip + count]
    found = ws.index.many(page)
    rows = [_row(ws, commit, found.get(commit.hash)) for commit in commits.get(ws.repo, page).values()]
    return Summaries(len(hashes), [summary.listed(s.memory, s.status) for s in found.values()], rows, *_place(ws))


def commits_in(ws: Workspace, typed: str) -> list[str]:
    """`base..tip`, or all that one revision reaches."""
    base, dots, tip = typed.rpartition("..")
    ends = []
    for name in [tip or "HEAD", *[base or "HEAD"] * bool(dots)]:
        if "\0" in name or not (commit := ws.repo.resolve(name)):
            raise NotFound(f"`{name}` names no commit.", "Give a range as `base..tip`.")
        ends.append(commit)
    return _listed(ws.repo, ends[0], frozenset(ends[1:]), stamp(ws.repo.common_dir / "shallow"))


def branch_commits(ws: Workspace) -> list[str]:
    """What HEAD has and the trunk lacks. On the trunk itself, its history."""
    tips, (branch, head) = ws.index.tips, checked_out(ws)
    landed = set() if branch == tips.trunk else tips.landed
    return _listed(ws.repo, head, frozenset(landed), stamp(ws.repo.common_dir / "shallow")) if head else []


def transcripts(ws: Workspace, memory: Memory) -> list[Transcript]:
    """Those of its turns that are on this machine."""
    return [
        Transcript(ref.id, conversation.agent, conversation.session, turn.time, turn.messages)
        for conversation in memory.conversations
        for ref in conversation.turns
        if (turn := ws.private.turn(ref.id))
    ]


def transcript_markdown(turns: list[Transcript]) -> str:
    parts = ["## Transcript", *["*No conversation of this memory is on this machine.*"] * (not turns)]
    for turn in turns:
        parts.append(f"### {render.plain(turn.agent)} {render.code(turn.session[:13])}, {turn.time[:16]}")
        for message in turn.messages:
            parts += [f"**{SPEAKERS[message.role]}**", "\n".join(f"> {line}" for line in message.text.splitlines())]
    return "\n\n".join(parts) + "\n"


@lru_cache(maxsize=4)
def _listed(repo: Repo, tip: str, bases: frozenset[str], _depth: object) -> list[str]:
    """An editor asks again at every change, and on the trunk this walks all of history."""
    return commits.between(repo, [tip], bases, "--date-order")


def _row(ws: Workspace, commit: commits.Commit, stored: Stored | None) -> CommitRow:
    facts = commit.hash, commit.message, timestamp(commit.authored), bool(stored)
    if (job := Queue(ws.private).get(commit.hash)) and job.active:
        return CommitRow(*facts, "waiting", job.error) if job.error else CommitRow(*facts, "writing", "being written")
    if not stored:
        return CommitRow(*facts, "missing", "no memory")
    if stored.memory.author == "draft":
        return CommitRow(*facts, "draft", "draft")
    return CommitRow(*facts, "written", render.count(len(stored.memory.topics), "topic"))


def _revealed(ws: Workspace, memory: Memory, status: Status) -> Summary:
    topics = [replace(topic, evidence=ws.private.reveal(topic.evidence)) for topic in memory.topics]
    return replace(summary.shown(memory, status), topics=topics)


def _why_missing(ws: Workspace, commit: str) -> str:
    if ws.index.known([commit]):
        return "It was forgotten, or this release cannot read it."
    if not ws.private.enabled:
        return "Run `jolli enable` to start keeping memories here."
    return f"If it is new, run `jolli queue-status --wait`; if not, `jolli backfill --hashes {commit[:8]}`."


def _place(ws: Workspace) -> tuple[str, str]:
    return checked_out(ws)[0], ws.index.tips.trunk
