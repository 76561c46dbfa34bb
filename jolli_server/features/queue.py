"""The work that capture still has to do."""

import time

from jolli_server.capture import nudge, schedule
from jolli_server.records import Shape, timestamp
from jolli_server.store.workspace import Workspace


class Waiting(Shape):
    commit_hash: str
    stage: str
    """`draft` until something is stored, then `model`."""
    error: str
    retry_at: str | None
    """Null while there is no error, or one that a person has to mend."""


class QueueStatus(Shape, tag_field="type", tag="status"):
    active: int
    ingest_active: int
    worker_busy: bool
    worker_blocking: bool
    drained: bool
    stale: int
    """Jobs that have failed, and wait to be tried again."""
    waited_ms: int
    jobs: list[Waiting]
    """The first 20."""


def status(ws: Workspace, wait: float = 0) -> QueueStatus:
    started = time.monotonic()
    is_done = nudge.wait(ws, wait) if wait else True
    jobs = schedule.active(ws)
    is_busy = bool(jobs) and nudge.is_busy(ws)
    return QueueStatus(
        active=len(jobs),
        ingest_active=0,
        worker_busy=is_busy,
        worker_blocking=is_busy and any(not job.error for job in jobs),
        drained=is_done and not jobs,
        stale=sum(bool(job.error) for job in jobs),
        waited_ms=int((time.monotonic() - started) * 1000) if wait else 0,
        jobs=[
            Waiting(job.commit, job.stage, job.error, timestamp(job.due) if job.error and job.stuck is None else None)
            for job in jobs[:20]
        ],
    )
