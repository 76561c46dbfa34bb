"""How anything else gets capture going. It imports little, as every command passes through it."""

import subprocess
import sys
import time

from jolli_server import attach
from jolli_server.capture import scan, schedule
from jolli_server.capture.queue import Queue
from jolli_server.git.repo import user_env
from jolli_server.processes import DETACHED
from jolli_server.store.workspace import Workspace

_COURTESY = 3
"""How many seconds a request waits for drafts that are on their way."""


def catch_up(ws: Workspace) -> None:
    """Start the worker if it has anything to do, so that a command straight after a commit finds its memory."""
    if not ws.private.enabled:
        return
    # In the order in which the worker writes them, so that no commit slips between the three.
    seen, jobs, now = scan.seen(ws), schedule.times(ws), scan.now(ws)
    is_behind = seen != now
    if is_behind or (jobs and (min(at for at, _ in jobs) <= time.time() or not is_busy(ws))):
        start(ws)
    if not is_behind and not any(job.is_awaited for _, job in jobs):
        return
    deadline = time.monotonic() + _COURTESY
    while (_is_behind(ws) or any(job.is_awaited for job in schedule.due(ws, "draft"))) and time.monotonic() < deadline:
        ws.ctx.sleep(0.01)
    ws.index.refresh()


def wait(ws: Workspace, timeout: float, *, stop_on_error: bool = False) -> bool:
    """Try everything now, and wait until all is done or nothing more will happen in time. True if all is done."""
    began, deadline, queue, most = time.time(), time.time() + timeout, Queue(ws.private), 0
    is_behind, started = ws.private.enabled and _is_behind(ws), 0.0
    if is_behind or queue.jobs():
        schedule.signal(ws, "hurry")
    while time.time() < deadline:
        jobs = [job for at, job in schedule.times(ws) if not at or (job.active and at < deadline)]
        jobs = [job for job in jobs if not (stop_on_error and job.error and job.tried > began)]
        if not jobs and not is_behind:
            break
        if not started or (time.time() > started + 2 and not is_busy(ws)):
            started = time.time()
            start(ws)
        most = max(most, len(jobs))
        ws.ctx.progress("Writing memories", most - len(jobs), most or None)
        ws.ctx.sleep(max(0.02, len(jobs) / 1000))
        is_behind = is_behind and _is_behind(ws)
    ws.index.refresh()
    return not is_behind and not schedule.active(ws)


def start(ws: Workspace) -> None:
    """A worker that outlives this request: in the resident server, or else in a process of its own."""
    if attach.tell("work", str(ws.repo.root), user_env(ws.env)) is not None:
        return
    command, quiet = [sys.executable, "-E", "-P", "-m", "jolli_server"], subprocess.DEVNULL
    subprocess.Popen(
        command, cwd=ws.repo.root, env=user_env(ws.env), stdin=quiet, stdout=quiet, stderr=quiet, **DETACHED
    )


def is_busy(ws: Workspace) -> bool:
    """Is a worker at work, or waiting for a job's time?"""
    for name in ("timer", "timer-keyless", "model", "capture") if ws.private.folder.exists() else ():
        with ws.private.lock(name, 0) as is_free:
            if not is_free:
                return True
    return False


def _is_behind(ws: Workspace) -> bool:
    ws.index.refresh()
    return scan.seen(ws) != scan.now(ws)
