"""What a work tree's reflog says about the commits made in it. These are hints: content confirms lineage."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from jolli_server.git import commits, refs
from jolli_server.git.refs import ReflogEntry
from jolli_server.git.repo import Repo

_STEP = re.compile(r"(?:rebase|pull)\b[^:]*?(?: \((\w+)\))?: ")
_END = re.compile(r"[^:]*\((finish|abort)\): ")
_MADE = re.compile(r"(commit|cherry-pick|revert|am)(?: \(([\w-]+)\))?:(?! fast-forward$)|(?:merge|pull).*: Merge made")
_PATIENCE = 20
"""For how many moves after a reset a commit may still be a part of what it left."""


class Move(NamedTuple):
    commit: str
    time: int
    action: str
    previous: str
    left: str
    branch: str
    passing: bool
    """A rebase made it on its way, or was aborted, so nobody will ever see it."""


def since(repo: Repo, time: float) -> list[Move]:
    """The commits made here from `time` on, oldest first."""
    count = 64
    while len(entries := refs.reflog(repo, count)) == count and entries[_PATIENCE].time >= time - 1:
        count *= 8
    first = next((at for at, entry in enumerate(entries) if entry.time >= time), None)
    context = [] if first is None else entries[max(0, first - _PATIENCE) :]
    return [move for move in _moves(repo, context) if move.time >= time]


def _moves(repo: Repo, entries: list[ReflogEntry]) -> Iterator[Move]:
    previous, left, made, rebasing = "", "", 0, False
    kept: list[str] = []
    for at, (entry, branch) in enumerate(zip(entries, _branches(repo, entries), strict=True)):
        step = match[1] if (match := _STEP.match(entry.message)) else None
        action = ""
        if step == "start":
            end = next((later for later in entries[at:] if _END.match(later.message)), entries[-1])
            left, made, rebasing = _rebased_tip(repo, end, branch) or previous, 0, True
            kept = commits.between(repo, [end.commit], [entry.commit])
        elif step in ("finish", "abort") or entry.message.startswith("checkout:"):
            left, rebasing = "", False
        elif step:
            action = step if step in ("pick", "squash", "fixup") else "rebase"
        elif match := _MADE.match(entry.message):
            action = match[2] if match[2] in ("amend", "merge", "cherry-pick") else match[1] or "merge"
            made += 1
        elif entry.message.startswith("reset:") and entry.commit != previous and not rebasing:
            # Several resets in a row leave the tip of the first.
            left, made = left if left and not made and repo.is_ancestor(entry.commit, previous) else previous, 0
        if action:
            yield Move(entry.commit, entry.time, action, previous, left, branch, rebasing and entry.commit not in kept)
        previous = entry.commit


def _branches(repo: Repo, entries: list[ReflogEntry]) -> list[str]:
    """The branch at each entry, worked out backwards from the one that is checked out now."""
    branch, names, end = repo.branch(), [], None
    for at, entry in reversed(list(enumerate(entries))):
        names.append(branch)
        if found := re.match(r"checkout: moving from (\S+) to |.*\(finish\): returning to refs/heads/(\S+)", entry[2]):
            branch = found[2] or re.sub("^[0-9a-f]{40,}$", "", found[1])
            end = entry if found[2] else None
        elif end and at and (step := _STEP.match(entry.message)) and step[1] == "start":
            # `git rebase onto branch` leaves no word of the branch that it was run on.
            branch = branch if _rebased_tip(repo, end, branch) in ("", entries[at - 1].commit) else ""
    return names[::-1]


def _rebased_tip(repo: Repo, end: ReflogEntry, branch: str) -> str:
    """`git rebase onto branch` starts from wherever HEAD was, so only the branch's own log has its old tip."""
    log = refs.reflog(repo, 64, f"refs/heads/{branch}") if branch else []
    return next((old.commit for old, new in pairwise(log) if new.commit == end.commit), "")
