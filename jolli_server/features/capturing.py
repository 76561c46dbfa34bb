"""What a nudge sets going: capture, and what follows each batch of new memories."""

import os
import shutil
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress

from jolli_server import attach
from jolli_server.capture import shelf, worker
from jolli_server.context import Context
from jolli_server.errors import Cancelled, NotARepository
from jolli_server.features.install import git_hooks
from jolli_server.features.search import repository as search
from jolli_server.features.wiki import upkeep as wiki
from jolli_server.git.repo import user_env
from jolli_server.store import bank, repositories
from jolli_server.store.log import log
from jolli_server.store.workspace import Workspace

STEPS: list[Callable[[Workspace], object]] = [
    shelf.tidy,
    bank.mirror,
    wiki.after_capture,
    search.catch_up,
    git_hooks.follow_settings,
]
"""Each is quick when nothing has changed."""
_FULL = 20_000_000


def nudged(ctx: Context, private: str = "") -> None:
    """Capture in each enabled repository at, above or below a folder. `private` names the one that we are server to."""
    env, workers = user_env(ctx.env), []
    for root in repositories.around(env, ctx.cwd):
        is_ours = (home := attach.home_of(str(root), env)) and private and os.path.samefile(home, private)
        if is_ours or attach.tell("work", str(root), env) is None:
            workers.append(
                threading.Thread(target=work, args=[Context(root, env, cancelled=ctx.cancelled)], daemon=True)
            )
            workers[-1].start()
    for thread in workers:
        thread.join()


def work(ctx: Context) -> None:
    """Capture in this repository alone."""
    try:
        if ctx.env.get("JOLLI_PROBE"):  # `jolli doctor` wants to know that a nudge gets this far.
            Workspace(ctx).private.save("probe-answer", True, durable=False)
        else:
            worker.run(ctx, after_capture)
    except (NotARepository, Cancelled):
        pass
    except Exception:
        log(ws := Workspace(ctx), "error", traceback.format_exc())
        if _was_given_room(ws):
            work(ctx)


def after_capture(ws: Workspace) -> None:
    ws.index.refresh()
    for step in STEPS:
        try:
            step(ws)
        except Cancelled:
            raise
        except Exception:
            log(ws, "error", traceback.format_exc())


def _was_given_room(ws: Workspace) -> bool:
    """On a full disk not even the time of the next try can be saved, so one worker stays to watch for room."""
    with suppress(OSError, Cancelled):
        free = shutil.disk_usage(ws.private.folder).free
        with ws.private.lock("room", 0) as is_ours:
            while is_ours and free < _FULL and ws.private.enabled:
                ws.ctx.sleep(2)
                if shutil.disk_usage(ws.private.folder).free > 2 * free:
                    return True
    return False
