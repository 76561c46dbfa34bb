"""Commits that arrive from elsewhere. One that the host squashed or rebased from ours gets our memories, and no
commit of anybody else's is ever given this user's conversation or model calls."""

import re
from collections.abc import Iterable

from jolli_server.capture import draft
from jolli_server.capture.lineage import Lineage, reverts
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
    authors = {memory.author_email.lower() for memory in unlanded} | {commit.email.lower() for commit in waiting}
    subjects = {memory.subject for memory in unlanded} | {commit.subject for commit in waiting}
    patches = diff.patch_ids(ws.repo, (commit.hash for commit in found[-_NEWEST:])) if authors else {}
    unstored = {patch for commit in waiting for patch in draft.patches(ws, commit)}
    for commit in found:
        patch = patches.get(commit.hash)
        is_signed = not authors.isdisjoint(_credited(commit)) or any(_mentions(commit, each) for each in subjects)
        is_printed = patch and (patch in unstored or ws.index.matching([f"patch:{patch}", f"range:{patch}"]))
        if is_signed or is_printed or ws.index.known(reverts(commit.message)):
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
    # The same small patch may wait on two branches. Then it takes the subject to tell which of them landed.
    standing = [pair for pair in exact if not _is_superseded(ws, pair[0][-1])] or exact
    found = [pair for pair in standing if "subject" in pair[1]][:1] or standing
    if not exact:
        run = [stored.memory for stored in ws.index.many(link.commit for link in lineage.sources()).values()]
        signs = _signs(ws, commit, run, lineage, exact=False)
        found = [(run, signs)] if signs and _covers(lineage, run) else []
    if len({run[-1].branch for run, _ in found}) != 1:
        return lineage.reverted()
    run, signs = found[0]
    evidence = f"{'the same patch' if exact else 'nearly the same change'}, and the same {' and '.join(signs)}"
    kind: LinkKind = "rebase" if len(run) == 1 and lineage.is_same_commit(run[0]) else "squash"
    return [Link(memory.commit_hash, kind, evidence, inferred=True) for memory in run]


def _signs(ws: Workspace, commit: Commit, run: list[Memory], lineage: Lineage, *, exact: bool) -> list[str]:
    if not run or any(stored.reach & TRUNK for stored in ws.index.many(m.commit_hash for m in run).values()):
        return []
    checks = {
        "author": any(memory.author_email.lower() in _credited(commit) for memory in run),
        "subject": any(_mentions(commit, memory.subject) for memory in run),
        "tree": run[-1].tree_hash == commit.tree,
        "length": exact and len(lineage.change) >= _UNMISTAKABLE,
    }
    return [name for name, holds in checks.items() if holds]


def _is_superseded(ws: Workspace, memory: Memory) -> bool:
    return any(stored.status == "superseded" for stored in ws.index.many([memory.commit_hash]).values())


def _covers(lineage: Lineage, sources: list[Memory]) -> bool:
    """A conflict, or a reviewer's suggestion, changes a few lines on the way in."""
    theirs = set().union(*map(lineage.change_of, sources))
    is_sample = not lineage.ws.repo.resolve(sources[-1].commit_hash)
    shared = len(theirs & lineage.change)
    return shared >= 3 and (is_sample or shared * 2 >= len(lineage.change) or any(map(lineage.is_same_commit, sources)))


def _credited(commit: Commit) -> set[str]:
    return {commit.email.lower(), *re.findall(r"(?m)^co-authored-by:.*<([^<\n]+)>", commit.message.lower())}


def _mentions(commit: Commit, subject: str) -> bool:
    return len(subject) >= 8 and subject in commit.message
