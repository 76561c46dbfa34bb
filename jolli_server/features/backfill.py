"""Memories for commits from before `enable`, and summaries for those that have only a draft or need a new one."""

from jolli_server import render
from jolli_server.capture import model, nudge, worker
from jolli_server.capture.queue import BACKFILL, Job, Queue
from jolli_server.errors import BadInput, ModelError, NotFound
from jolli_server.git import commits
from jolli_server.git.commits import Commit
from jolli_server.records import Shape
from jolli_server.store.index import Stored
from jolli_server.store.workspace import Workspace

_PATIENCE = 600
"""Seconds to wait for a model. What is left then goes on in the background."""


class Candidate(Shape):
    commit_hash: str
    subject: str


class Backfill(Shape):
    commits: list[Candidate]
    """Those without a memory, or with only a draft when there is a provider. Oldest first."""
    model_calls: int
    """How many calls they take at most."""
    message: str


def backfill(ws: Workspace, last: int | None, revisions: list[str], *, dry_run: bool) -> Backfill:
    """The `last` of the user's commits on this branch (all, if None), or the ones named. It resumes."""
    found = _named(ws, revisions) if revisions else _own(ws, last)
    queue, known = Queue(ws.private), ws.index.known(commit.hash for commit in found)
    queued = {job.commit for job in queue.jobs() if job.active}
    has_model = model.provider(ws) is not None
    stored = ws.index.many(known) if has_model else {}
    drafts = {
        commit for commit, each in stored.items() if each.memory.author == "draft" and each.status != "superseded"
    }
    done = known - queued - drafts
    missing = [commit for commit in found if commit.hash not in done]
    calls = len(missing) * has_model
    listed, many = [Candidate(c.hash, render.subject(c.message)) for c in missing], render.count(len(missing), "commit")
    if not missing:
        return Backfill([], 0, "Every one of those commits has a memory." if found else "You have no commits here.")
    if dry_run:
        cap = ws.settings.max_calls_per_day
        cost = f"up to {render.count(calls, 'model call')}" + f", at most {cap} a day" * (calls > cap)
        return Backfill(listed, calls, f"{many} to remember, with {cost if calls else 'no model calls'}.")
    _require_enabled(ws)
    branch = ws.repo.branch()
    unmerged = set(commits.between(ws.repo, ["HEAD"], ws.index.tips.landed))
    for commit in (commit for commit in missing if commit.hash not in queued):
        where = branch if commit.hash in unmerged else ws.index.tips.trunk
        job = Job(commit.hash, commit.committed + 1, branch=where, action=BACKFILL)
        if commit.hash in drafts:
            job = queue.get(commit.hash) or job  # It may be waiting for a closing reply.
            job.stage, job.copy, job.branch = "model", False, stored[commit.hash].memory.branch
        queue.add(job)
    worker.drafts(ws)
    nudge.wait(ws, _PATIENCE, stop_on_error=True)
    left = [each for commit in missing if (each := queue.get(commit.hash)) and each.active]
    rest = f" {len(left):,} wait for the model, and go on in the background. {left[0].error}".rstrip() if left else ""
    return Backfill(listed, calls, f"Remembered {many}.{rest}")


def regenerate(ws: Workspace, stored: Stored) -> Stored:
    """Ask the model again, with the saved conversation and any of it that was missed. A person's edits stay."""
    _require_enabled(ws)
    if model.provider(ws) is None:
        raise ModelError("No provider is set up to write summaries.", "Choose one with `jolli enable`.", retry=False)
    memory, queue = stored.memory, Queue(ws.private)
    commit = commits.get(ws.repo, [memory.commit_hash]).get(memory.commit_hash)
    if commit is None:
        raise NotFound(f"Git no longer has commit {memory.commit_hash[:8]}, so there is no diff to summarise.")
    job = queue.get(commit.hash) or Job(commit.hash, commit.committed + 1, branch=memory.branch, action=BACKFILL)
    job.stage, job.again = "model", True
    queue.add(job)
    nudge.wait(ws, _PATIENCE, stop_on_error=True)
    if (left := queue.get(commit.hash)) and left.again:
        raise ModelError(left.error or "The model has not answered yet.", "It will be tried again by itself.")
    return ws.index.get(commit.hash) or stored


def _own(ws: Workspace, last: int | None) -> list[Commit]:
    email = ws.repo.config("user.email") or ws.env.get("GIT_AUTHOR_EMAIL", "")
    if not email:
        raise BadInput("Git does not know your email address, so it cannot tell your commits.", "Set `user.email`.")
    options = [
        "--no-merges",
        "--fixed-strings",
        "-i",
        f"--author=<{email}>",
        "--topo-order",
        *[f"-n{last}"] * bool(last),
    ]
    return commits.log(ws.repo, ["HEAD"] if ws.repo.resolve("HEAD") else [], *options)[::-1]


def _named(ws: Workspace, revisions: list[str]) -> list[Commit]:
    hashes = {revision: ws.repo.resolve(revision) for revision in revisions}
    if unknown := [revision for revision, found in hashes.items() if not found]:
        raise NotFound(f"There is no commit `{unknown[0]}`.")
    return sorted(commits.get(ws.repo, filter(None, hashes.values())).values(), key=lambda commit: commit.committed)


def _require_enabled(ws: Workspace) -> None:
    if not ws.private.enabled:
        raise BadInput("Capture is not enabled in this repository.", "Run `jolli enable` first.")
