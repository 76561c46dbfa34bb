"""Works through the queue. Any number may start: locks leave one drafting, one asking the model and one waiting."""

import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from jolli_server.capture import catalog, committers, reconcile, schedule, steps
from jolli_server.capture.queue import BACKFILL, Job, Queue
from jolli_server.context import Context
from jolli_server.errors import Cancelled, JolliError, ModelError
from jolli_server.store.log import log
from jolli_server.store.workspace import Workspace

After = Callable[[Workspace], None]

_PARKED = 90 * 86_400


def run(ctx: Context, after: After) -> None:
    """Returns when nothing is left that time alone will bring on. `after` follows each batch of memories."""
    ws = Workspace(ctx)
    committers.note(ws.env)
    if ws.env.get("ANTHROPIC_API_KEY"):
        schedule.signal(ws, "keyed")
    once(ws, after)
    while schedule.next_time(ws) is not None:
        with ws.private.lock(_post(ws, "timer"), 0) as is_ours:
            if not is_ours:
                return
            woke = time.time()
            while (at := schedule.next_time(ws)) is not None:
                nap = max(1, 100 * (time.time() - woke))  # A long queue may wait for a day, and is slow to list.
                ctx.sleep(min(nap, 30, max(0.05, at - time.time())))
                if at <= time.time():
                    once(ws := Workspace(ctx), after)  # Settings may have changed.
                woke = time.time()


def once(ws: Workspace, after: After) -> None:
    """Do all that is due now."""
    with ExitStack() as held:
        with ws.private.lock(_post(ws, "next"), 0) as is_next:  # One waiting to look is as good as many.
            if not is_next:
                return
            held.enter_context(ws.private.lock("capture"))
        _draft_all(ws)
    while schedule.due(ws, "model", "follow"):
        with ws.private.lock("model", 0) as is_ours:
            if not is_ours:
                break
            _finish_all(ws)
    after(ws)


def drafts(ws: Workspace) -> None:
    """Find new commits and store their drafts. It never waits for a model."""
    with ws.private.lock("capture"):
        _draft_all(ws)


def _post(ws: Workspace, name: str) -> str:
    """A worker that lacks the key cannot stand in for one that has it."""
    return f"{name}-keyless" if schedule.awaits_key(ws) else name


def _draft_all(ws: Workspace) -> None:
    """A long backfill keeps looking for new commits, and takes those first."""
    step = partial(steps.first_draft, past=catalog.Past(ws))
    done, total, is_backfill = 0, 0, True
    while is_backfill and ws.private.enabled:
        if reconcile.reconcile(ws):
            schedule.signal(ws, "retry")
        total, is_backfill = max(total, done + len(schedule.due(ws, "draft"))), False
        for job in schedule.in_turn(ws, "draft"):
            ws.ctx.progress("Drafting memories", min(done, total), total)
            _attempt(ws, job, step)
            done, is_backfill = done + 1, job.action == BACKFILL
    _review_parked(ws)


def _review_parked(ws: Workspace) -> None:
    queue = Queue(ws.private)
    parked = {job.commit: job for job in queue.jobs() if job.stage == "parked"}
    standing = ws.index.many(parked)
    for job in parked.values():
        if job.commit not in standing or job.tried < time.time() - _PARKED:
            queue.remove(job.commit)
        elif standing[job.commit].status != "superseded":
            job.stage = "model"
            queue.update(job)


def _finish_all(ws: Workspace) -> None:
    """Two failures in a row mean that the provider is at fault, and then the other jobs wait without being tried."""
    failed: list[Job] = []
    while schedule.due(ws, "model", "follow"):
        for job in schedule.in_turn(ws, "model", "follow"):
            if job.stage == "model" and len(failed) == 2 and failed[1].tried > job.tried:
                job.error, job.stuck, job.tried = failed[1].error, failed[1].stuck, time.time()
                job.due = min(each.due for each in failed)
                Queue(ws.private).update(job)
                continue
            step = steps.follow if job.stage == "follow" else steps.finish
            outcome = _attempt(committers.workspace(ws, job), job, step)
            failed = [*failed[-1:], job] if isinstance(outcome, ModelError) else [] if outcome is True else failed


def _attempt(ws: Workspace, job: Job, step: Callable[[Workspace, Job], object]) -> object:
    """What the step returns or raises. A job that fails never holds up another."""
    job.tried, job.stuck = time.time(), None
    try:
        return step(ws, job)
    except Cancelled:
        raise
    except Exception as error:
        schedule.put_off(ws, job, error)
        log(ws, "warn", f"{job.commit[:8]}: {job.error if isinstance(error, JolliError) else traceback.format_exc()}")
        Queue(ws.private).update(job)
        return error
