"""Commits that arrive from elsewhere. One that the host squashed or rebased from ours gets our memories, and no
commit of anybody else's is ever given this user's conversation or model calls."""

import re
from collections.abc import Iterable

from jolli_server.capture import draft
from jolli_server.capture.lineage import DISTINCT, Lineage, reverts
from jolli_server.capture.queue import LANDED, Job, Queue
from jolli_server.git import commits, diff
from jolli_server.git.commits import Commit
from jolli_server.records import Link, LinkKind, Memory
from jolli_server.store.standing import TRUNK
from jolli_server.store.workspace import Workspace

_NEWEST = 2000
"""Of one fetch, older commits are looked at only if their author or message points to ours."""
_UNMISTAKABLE = 20
"""Nobody writes a patch of this many lines twice by chance."""


def arrived(ws: Workspace, hashes: list[str]) -> None:
    """Queue those that may be ours. `hashes` are oldest first, and may be a great many."""
    if not (found := [commit for commit in commits.get(ws.repo, hashes).values() if len(commit.parents) == 1]):
        return
    queue = Queue(ws.private)
    ours = (job.commit for job in queue.jobs() if job.is_awaited and job.action != LANDED)
    waiting = commits.get(ws.repo, ours).values()
    unlanded = [s.memory for s in ws.index.select("status IN ('unmerged', 'dropped') ORDER BY position DESC LIMIT 500")]
    authors = set().union(*map(_author, unlanded), *map(_credited, waiting))
    subjects = {memory.subject for memory in unlanded} | {commit.subject for commit in waiting}
    patches = diff.patch_ids(ws.repo, (commit.hash for commit in found[-_NEWEST:])) if authors else {}
    unstored = {patch for commit in waiting for patch in draft.patches(ws, commit)}
    for commit in found:
        patch = patches.get(commit.hash)
        is_signed = not authors.isdisjoint(_credited(commit)) or any(_mentions(commit, each) for each in subjects)
        is_printed = patch and (patch in unstored or ws.index.matching([f"patch:{patch}", f"range:{patch}"]))
        if is_signed or is_printed or commit.subject.startswith("Revert") or reverts(commit.message):
            queue.add(Job(commit.hash, commit.committed + 1, action=LANDED))


def arrived_before(ws: Workspace, received: Iterable[str]) -> bool:
    """A teammate's memories may come after the commit that the host made of them. Says whether any is unlanded."""
    unlanded = [s.memory for s in ws.index.many(received).values() if s.status in ("unmerged", "dropped")]
    if unlanded:
        since = f"--since={min(memory.commit_date for memory in unlanded)}"
        found = commits.between(ws.repo, ws.index.tips.landed, [], since, f"-n{_NEWEST}", "--topo-order", "--reverse")
        done = ws.index.known(found) | {job.commit for job in Queue(ws.private).jobs()}
        arrived(ws, [commit for commit in found if commit not in done])
    return bool(unlanded)


def links(ws: Workspace, commit: Commit, lineage: Lineage) -> list[Link]:
    """One run of unlanded commits with the same change, and a second sign that it is no coincidence."""
    exact = [(run, signs) for run in lineage.exact() if (signs := _signs(ws, commit, run, lineage, exact=True))]
    found = [pair for pair in exact if not _is_superseded(ws, pair[0][-1])] or exact
    # A step that changes only layout leaves the patch as it was, so a branch and its beginning may both match.
    found = [pair for pair in found if _is_copy(lineage, pair[0])] or found
    found = [(run, signs) for run, signs in found if not any(run[-1] in other[:-1] for other, _ in found)]
    # The same small patch may wait on two branches. Then it takes the subject to tell which of them landed.
    found = [pair for pair in found if "subject" in pair[1]][:1] or found
    if not exact:
        run = [stored.memory for stored in ws.index.many(link.commit for link in lineage.sources()).values()]
        signs = _signs(ws, commit, run, lineage, exact=False)
        found = [(run, signs)] if signs and _covers(lineage, run) else []
    if len({run[-1].branch for run, _ in found}) != 1:
        return lineage.reverted()
    run, signs = found[0]
    evidence = f"{'the same patch' if exact else 'nearly the same change'}, and the same {' and '.join(signs)}"
    kind: LinkKind = "rebase" if _is_copy(lineage, run) else "squash"
    return [Link(memory.commit_hash, kind, evidence, inferred=True) for memory in run]


def _signs(ws: Workspace, commit: Commit, run: list[Memory], lineage: Lineage, *, exact: bool) -> list[str]:
    if not run or any(stored.reach & TRUNK for stored in ws.index.many(m.commit_hash for m in run).values()):
        return []
    checks = {
        "author": any(_author(memory) & _credited(commit) for memory in run),
        "subject": any(_mentions(commit, memory.subject) for memory in run),
        "tree": run[-1].tree_hash == commit.tree,
        "length": exact and len(lineage.change) >= _UNMISTAKABLE,
    }
    # Two people fix the same typo, from the same tree, under the subject that the host suggests.
    is_slight = len(lineage.change) < DISTINCT and sum(len(memory.parents) < 2 for memory in run) < 2
    return [name for name, holds in checks.items() if holds] if checks["author"] or not is_slight else []


def _is_copy(lineage: Lineage, run: list[Memory]) -> bool:
    return len(run) == 1 and lineage.is_same_commit(run[0])


def _is_superseded(ws: Workspace, memory: Memory) -> bool:
    return any(stored.status == "superseded" for stored in ws.index.many([memory.commit_hash]).values())


def _covers(lineage: Lineage, sources: list[Memory]) -> bool:
    """A conflict, or a reviewer's suggestion, changes a few lines on the way in."""
    shared = len(set().union(*map(lineage.change_of, sources)) & lineage.change)
    if lineage.ws.repo.resolve(sources[-1].commit_hash):
        is_most = shared * 2 >= len(lineage.change)
    else:  # Only samples of their lines are left, and their sizes.
        is_most = sum(map(_size, sources)) * 2 >= _size(lineage.memory)
    return shared >= DISTINCT and (is_most or any(map(lineage.is_same_commit, sources)))


def _size(memory: Memory) -> int:
    return memory.diff_stats.insertions + memory.diff_stats.deletions


def _credited(commit: Commit) -> set[str]:
    """The name counts as well as the address, which a host may swap for one of its own."""
    others = re.findall(r"^(?:co-authored-by|author):.*<([^<\n]+)>", commit.message.lower(), re.MULTILINE)
    return {commit.author.lower(), commit.email.lower(), *others} - {""}


def _author(memory: Memory) -> set[str]:
    return {memory.commit_author.lower(), memory.author_email.lower()}


def _mentions(commit: Commit, subject: str) -> bool:
    return len(subject) >= 8 and subject in commit.message
