"""Takes one job one step further. Each step may be cut short and done again."""

import time

from msgspec.structs import replace

from jolli_server.capture import catalog, model, remember, schedule, summarise
from jolli_server.capture.queue import Job, Queue
from jolli_server.capture.remember import Capture
from jolli_server.git import commits
from jolli_server.records import Memory
from jolli_server.redact import redact_value
from jolli_server.store.index import Stored
from jolli_server.store.workspace import Workspace

FOLLOW = 3600
"""For how many seconds the closing reply of the turn that made a commit is still picked up."""


def first_draft(ws: Workspace, job: Job, past: catalog.Past) -> None:
    queue, capture = Queue(ws.private), _capture(ws, job, past)
    if capture is None:
        return queue.remove(job.commit)
    if stored := ws.index.get(job.commit):  # It was stored, and then the job could not be saved.
        job.links = stored.memory.derived_from
        capture.drafted(stored.memory)
    elif not ws.index.known([job.commit]):
        capture.first()
    stored = ws.index.get(job.commit)
    if stored is None or (job.copy and not job.open and not _awaited(ws, job)):
        return queue.remove(job.commit)
    job.stage, job.error, job.attempts, job.due = "model", "", 0, 0
    return queue.update(job)


def finish(ws: Workspace, job: Job) -> bool:
    """Have the model write the memory, if it still has to. Says whether it was asked."""
    queue, stored, capture = Queue(ws.private), ws.index.get(job.commit), _capture(ws, job)
    if stored is None or capture is None:
        queue.remove(job.commit)
        return False
    provider = model.provider(ws)
    if provider and stored.status == "superseded" and not job.again:
        queue.update(replace(job, stage="parked", error=""))
        return False
    memory, awaited = _refreshed(capture, stored), _awaited(ws, job)
    is_wanted = job.again or (memory.author == "draft" and (not job.copy or bool(awaited)))
    stored = _keep(ws, stored, memory)
    if provider and is_wanted:
        first = None if job.again or not job.copy else _standing(ws, awaited)
        if first or schedule.is_held(ws, job):
            job.due, job.error, job.stuck = time.time() + 0.5, "", None
            if first and first.error:
                job.due, job.error, job.stuck = max(job.due, first.due), first.error, first.stuck
            queue.update(job)
            return False
        _keep(ws, stored, summarise.summarise(ws, provider, stored.memory, capture.files))
    _close(queue, job)
    return bool(provider and is_wanted)


def follow(ws: Workspace, job: Job) -> None:
    stored, capture = ws.index.get(job.commit), _capture(ws, job)
    if stored and capture:
        is_draft = stored.memory.author == "draft"
        _keep(ws, stored, _refreshed(capture, stored) if is_draft else capture.followed(stored.memory))
    job.open &= bool(stored and capture)
    _close(Queue(ws.private), job)


def _capture(ws: Workspace, job: Job, past: catalog.Past | None = None) -> Capture | None:
    commit = commits.get(ws.repo, [job.commit]).get(job.commit)
    if commit:
        job.moment = job.moment or commit.committed + 1
    return Capture(ws, job, commit, past) if commit else None


def _refreshed(capture: Capture, stored: Stored) -> Memory:
    """A draft again, with what has reached the transcript since, and what the model has said of its sources."""
    job = capture.job
    if stored.memory.author != "draft" or not (job.open or job.links or job.again):
        return stored.memory
    job.links = stored.memory.derived_from
    return capture.drafted(stored.memory)


def _keep(ws: Workspace, stored: Stored, memory: Memory) -> Stored:
    memory = replace(memory, generated_at=stored.memory.generated_at, predecessors=stored.memory.predecessors)
    if memory != stored.memory and redact_value(memory) != stored.memory:
        remember.store(ws, memory, stored.revision)
    return ws.index.get(memory.commit_hash) or stored


def _awaited(ws: Workspace, job: Job) -> list[Job]:
    """The jobs of its sources that the model has not answered."""
    sources = (Queue(ws.private).get(link.commit) for link in job.links if link.kind != "revert")
    return [source for source in sources if source and source.stage != "follow"]


def _standing(ws: Workspace, awaited: list[Job]) -> Job | None:
    """A copy lets the model answer for its source, unless that has been rewritten and so never will be asked."""
    found = ws.index.many(job.commit for job in awaited if job.active)
    return next((job for job in awaited if job.commit in found and found[job.commit].status != "superseded"), None)


def _close(queue: Queue, job: Job) -> None:
    if job.open and time.time() < job.moment + FOLLOW:
        queue.update(replace(job, stage="follow", again=False, error="", attempts=0, due=time.time() + 1))
    else:
        queue.remove(job.commit)
