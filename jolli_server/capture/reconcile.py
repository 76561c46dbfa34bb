"""Finds the user's commits that lack a memory, from hook notes, reflogs and what branches newly reach.

Every nudge ends here, and running it twice changes nothing.
"""

import contextlib
import time
from collections import defaultdict
from pathlib import Path

from jolli_server.capture import landed, moves, notes
from jolli_server.capture.queue import Job, Queue
from jolli_server.capture.scan import FILE, Scan, roots, seen
from jolli_server.errors import NotARepository
from jolli_server.git import commits, refs
from jolli_server.git.commits import Commit
from jolli_server.git.refs import Tips
from jolli_server.git.repo import Repo
from jolli_server.records import Link, LinkKind
from jolli_server.store.workspace import Workspace

_Rewrites = dict[str, dict[str, LinkKind]]


def begin(ws: Workspace) -> None:
    """Capture starts from here. While it is enabled, it keeps its place."""
    if ws.private.enabled and seen(ws):
        return
    tips, now = refs.snapshot(ws.repo)[0], int(time.time())
    before = {move.commit for tree in _open_trees(ws, tips).values() for move in moves.since(tree, now)}
    cursors = dict.fromkeys([*roots(ws), *(tree.root for tree in tips.worktrees)], now)
    ws.private.save(FILE, Scan(now, tips.local, set(tips.remotes.values()), before, cursors, tips.digest))


def reconcile(ws: Workspace) -> int:
    """Queue what is new, and say how many. The caller holds the capture lock."""
    # Tips come first: whatever they reach is in the reflogs by the time those are read.
    started = int(time.time())
    ws.index.refresh()
    tips, scan = ws.index.tips, ws.private.load(FILE, Scan) or _restart(ws)
    trees, names = _open_trees(ws, tips), set(notes.names(ws))
    made = {root: _settled_moves(ws, tree, scan.cursors.get(root, scan.since)) for root, tree in trees.items()}
    busy = {root for root, found in made.items() if found is None}
    noted = [note for note in notes.read(ws) if note.root not in busy and not _is_early(note, names, made)]
    local = {*tips.branches.values(), *(tree.head for tree in tips.worktrees if tree.head and tree.branch)}
    local |= {head for root in trees.keys() - busy if (head := _detached_head(ws, tips, root, trees[root]))}
    if busy:  # Its branch moves a moment before a rebase ends.
        local = scan.local
    reached = commits.between(ws.repo, local, scan.local, "--topo-order", "--reverse")

    jobs: dict[str, Job] = {}
    rewrites: _Rewrites = defaultdict(dict)
    for root in trees.keys() - busy:
        _from_reflog(root, made[root] or [], jobs, rewrites)
        scan.cursors[root] = max(scan.since, started - 5)
    _from_notes(noted, jobs, rewrites)
    queue = Queue(ws.private)
    fetched = commits.between(ws.repo, tips.remotes.values(), scan.remote | scan.local, "--topo-order", "--reverse")
    done = ws.index.known([*jobs, *reached, *fetched]) | {job.commit for job in queue.jobs()} | scan.before
    found = commits.get(ws.repo, [commit for commit in dict.fromkeys([*jobs, *reached]) if commit not in done])
    for commit in _unannounced(ws, scan, [commit for commit in found.values() if commit.hash not in jobs]):
        jobs[commit.hash] = Job(commit.hash, commit.committed + 1)

    new = _parents_first([job for job in jobs.values() if job.commit in found], found, rewrites)
    earlier = set(done)  # Rebases that make the same commits again can name each as the other's source.
    for job in new:
        job.links = _links(ws, job, rewrites, earlier)
        earlier.add(job.commit)
        job.branch = job.branch or _branch(ws, job.commit)
        queue.add(job)
    landed.arrived(ws, [c for c in dict.fromkeys([*fetched, *reached]) if c not in done and c not in jobs])
    scan.local, scan.remote = local, set(tips.remotes.values())
    scan.signature = tips.digest + "".join(sorted(names - {note.path.name for note in noted}))
    ws.private.save(FILE, scan)
    for note in noted:
        note.path.unlink(missing_ok=True)
    return len(new)


def _restart(ws: Workspace) -> Scan:
    """With its place lost, capture looks at everything since `enable`."""
    since = int((ws.private.folder / "hook.sh").stat().st_mtime)
    old = commits.between(ws.repo, ws.index.tips.everything, [], f"--until={since - 1}", "-n200")
    return Scan(since, set(old), set(old))


def _open_trees(ws: Workspace, tips: Tips) -> dict[str, Repo]:
    trees = {}
    for tree in tips.worktrees:
        with contextlib.suppress(NotARepository):
            repo = ws.repo if tree.root == str(ws.repo.root) else Repo(Path(tree.root), ws.env)
            if repo.common_dir == ws.repo.common_dir:
                trees[tree.root] = repo
    return trees


def _detached_head(ws: Workspace, tips: Tips, root: str, tree: Repo) -> str:
    """Unless it has moved on since, as it has if it was the middle of a rebase that has now ended."""
    head = next(each.head for each in tips.worktrees if each.root == root)
    return head if head in tips.branches.values() or head == tree.resolve("HEAD") else ""


def _settled_moves(ws: Workspace, tree: Repo, since: int) -> list[moves.Move] | None:
    """None during a rebase, which may begin while the reflog is being read."""

    def is_rebasing() -> bool:
        if not refs.is_rebasing(tree):
            return False
        # Git keeps a rebase's folder while it runs the hooks that say that it has ended.
        ended = {note.head for note in notes.read(ws) if note.root == str(tree.root) and note.argument == "rebase"}
        return not (tree.branch() and tree.resolve("HEAD") in ended)

    found = None if is_rebasing() else moves.since(tree, since)
    return None if found is None or is_rebasing() else found


def _is_early(note: notes.HookNote, names: set[str], made: dict[str, list[moves.Move] | None]) -> bool:
    """Did its commit come after the reflog was read? Then it waits a round: only the reflog says what made it."""
    told = {note.head, *(new for _, new in note.rewritten)}
    return note.path.name not in names and told.isdisjoint(move.commit for move in made.get(note.root) or ())


def _from_reflog(root: str, made: list[moves.Move], jobs: dict[str, Job], rewrites: _Rewrites) -> None:
    for move in made:
        if move.action == "amend" and move.previous != move.commit:
            rewrites[move.commit][move.previous] = "amend"
        if move.commit not in jobs and not move.passing:
            jobs[move.commit] = Job(
                move.commit, move.time + 1, root=root, branch=move.branch, action=move.action, left=move.left
            )


def _from_notes(noted: list[notes.HookNote], jobs: dict[str, Job], rewrites: _Rewrites) -> None:
    for note in noted:
        kind: LinkKind = "amend" if note.argument == "amend" else "rebase"
        for old, new in note.rewritten if note.event == "post-rewrite" else ():
            if old != new:
                rewrites[new].setdefault(old, kind)
        if note.argument == "squash":
            jobs.setdefault(note.head, Job(note.head, note.time, root=note.root)).action = "squash"
        if note.event in ("post-commit", "post-applypatch"):
            job = jobs.setdefault(note.head, Job(note.head, note.time, root=note.root))
            job.moment, job.sessions = note.time, note.sessions


def _unannounced(ws: Workspace, scan: Scan, found: list[Commit]) -> list[Commit]:
    """Of the commits that no hook or reflog owns up to, those that this user made here, as with plumbing."""
    found = [commit for commit in found if commit.committed >= scan.since]
    me = ws.repo.git("var", "GIT_COMMITTER_IDENT", check=False).lower() if found else ""
    if not (mine := [commit for commit in found if f"<{commit.committer_email.lower()}>" in me]):
        return []
    remotes = ws.index.tips.remotes
    here = set(commits.between(ws.repo, (commit.hash for commit in mine), remotes.values()))
    for name in (name for name, tip in remotes.items() if tip not in scan.remote):
        known = set(scan.remote)
        for entry in refs.reflog(ws.repo, 64, f"refs/remotes/{name}"):
            if entry.message == "update by push":
                here.update(commits.between(ws.repo, [entry.commit], known))
            known.add(entry.commit)
    return [commit for commit in mine if commit.hash in here]


def _parents_first(jobs: list[Job], found: dict[str, Commit], rewrites: _Rewrites) -> list[Job]:
    """By time, but never before a parent or a source. Times are only as fine as a second."""
    waiting = {job.commit: job for job in sorted(jobs, key=lambda job: found[job.commit].committed)}
    ordered = []
    for commit in list(waiting):
        stack = [(commit, waiting.pop(commit))] if commit in waiting else []
        while stack:
            top, job = stack[-1]
            if first := next((c for c in [*found[top].parents, *rewrites.get(top, ())] if c in waiting), None):
                stack.append((first, waiting.pop(first)))
            else:
                ordered.append(job)
                stack.pop()
    return ordered


def _links(ws: Workspace, job: Job, rewrites: _Rewrites, remembered: set[str]) -> list[Link]:
    """Git's own word on its sources, followed through the commits that a rebase made on its way."""
    kinds: dict[str, LinkKind] = {}
    seen, stack = {job.commit}, list(rewrites.get(job.commit, {}).items())
    for old, kind in stack:
        if old not in seen:
            seen.add(old)
            if old in remembered or ws.index.known([old]):
                kinds[old] = kind
            else:
                stack += [(older, kind) for older in rewrites.get(old, ())]
    return [Link(old, "squash" if len(kinds) > 1 else kind, "git reported the rewrite") for old, kind in kinds.items()]


def _branch(ws: Workspace, commit: str) -> str:
    """For a commit that no reflog places."""
    names = ws.repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "--contains", commit, "refs/heads").split()
    return next((name for name in (ws.index.tips.trunk, ws.repo.branch(), *names) if name in names), "")
