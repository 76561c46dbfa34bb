"""When each job is next tried. Only the worker writes jobs: anyone else who is impatient leaves a signal."""

import time
from collections.abc import Iterator
from typing import Literal

from jolli_server.capture.queue import BACKFILL, Job, Queue, Stage
from jolli_server.errors import JolliError, ModelError
from jolli_server.store.workspace import Workspace

HOLD = 45
"""How many seconds the model waits for the closing reply of the turn that made the commit."""
_LONGEST_PAUSE = 6 * 3600
_KEY_MEMORY = 7 * 86_400

Signal = Literal["retry", "hurry", "keyed"]
"""`retry` makes failed jobs due. `hurry` makes all due, even those that a person has to mend, and ends any hold.
`keyed` says that a worker had its key from the environment."""


def signal(ws: Workspace, name: Signal) -> None:
    ws.private.save(name, time.time(), durable=False)


def signalled(ws: Workspace, name: Signal) -> float:
    return min(ws.private.load(name, float) or 0, time.time())


def times(ws: Workspace) -> list[tuple[float, Job]]:
    """The jobs that time alone will bring on, each with its time. After `disable` they wait for `enable`."""
    if not ws.private.enabled or not (jobs := [job for job in Queue(ws.private).jobs() if job.stage != "parked"]):
        return []
    if awaits_key(ws):
        jobs = [job for job in jobs if job.stage != "model"]
    retry, hurry = signalled(ws, "retry"), signalled(ws, "hurry")
    provider = identity(ws) if any(job.stuck is not None for job in jobs) else None

    def when(job: Job) -> float | None:
        if job.tried < hurry or job.stuck not in (None, provider):
            return 0
        return None if job.stuck is not None else 0 if job.error and job.tried < retry else job.due

    return [(at, job) for job in jobs if (at := when(job)) is not None]


def active(ws: Workspace) -> list[Job]:
    """The jobs that this caller may expect to be done."""
    jobs = [job for job in Queue(ws.private).jobs() if job.active]
    return [job for job in jobs if job.stage == "draft"] if jobs and awaits_key(ws) else jobs


def awaits_key(ws: Workspace) -> bool:
    """An editor or a git GUI often lacks the key that the user's shell has. Summaries then wait for the shell."""
    is_recent = signalled(ws, "keyed") > time.time() - _KEY_MEMORY
    return is_recent and not identity(ws) and ws.settings.ai_provider == "auto"


def due(ws: Workspace, *stages: Stage) -> list[Job]:
    return [job for at, job in times(ws) if at <= time.time() and job.stage in stages]


def in_turn(ws: Workspace, *stages: Stage) -> Iterator[Job]:
    """Some due jobs, the most urgent first. It ends when it is time to look for newer ones.

    So listing the queue takes a small share of the time, however long the queue is.
    """
    began = time.monotonic()
    jobs = sorted(due(ws, *stages), key=_urgency)
    until = began + max(0.25, 20 * (time.monotonic() - began))
    for listed in jobs:
        if job := Queue(ws.private).get(listed.commit):
            yield job
        if time.monotonic() > until and not listed.is_awaited:
            return


def next_time(ws: Workspace) -> float | None:
    """A closing reply is watched for only briefly. After that, the next nudge picks it up."""
    return min((at for at, job in times(ws) if job.active or job.moment > time.time() - HOLD), default=None)


def is_held(ws: Workspace, job: Job) -> bool:
    return job.open and time.time() < job.moment + HOLD and signalled(ws, "hurry") < job.moment - 1


def put_off(ws: Workspace, job: Job, error: Exception) -> None:
    """Each failure triples the pause."""
    job.error = str(error) if isinstance(error, JolliError | OSError) else f"jolli hit a bug ({error!r})."
    job.due = time.time() + max(min(5 * 3 ** min(job.attempts, 9), _LONGEST_PAUSE), getattr(error, "wait", 0))
    job.attempts += 1
    job.stuck = identity(ws) if isinstance(error, ModelError) and not error.retry else None


def _urgency(job: Job) -> tuple[bool, bool, int, bool]:
    """What has failed goes last, but nothing goes before its source: drafts keep their order, and so do copies."""
    is_model = job.stage == "model"
    return is_model, is_model and job.copy, job.attempts * (is_model and not job.copy), job.action == BACKFILL


def identity(ws: Workspace) -> str:
    from jolli_server.capture import model

    try:
        provider = model.provider(ws)
    except JolliError as error:
        return str(error)
    return provider.identity if provider else ""
