"""The process that the pre-push hook leaves behind for `syncOnPush`. Its argument is the commit being pushed."""

import os
import sys
import time
from pathlib import Path

from jolli_server.capture import nudge
from jolli_server.context import Context
from jolli_server.errors import JolliError
from jolli_server.features import sync
from jolli_server.store.log import log
from jolli_server.store.workspace import Workspace

PUSH_WAIT = 120


def after_push(ws: Workspace, commit: str) -> None:
    """Git has no hook for the end of a push, but it moves the remote-tracking branch then."""
    if not ws.settings.sync_on_push:
        return
    deadline = time.monotonic() + PUSH_WAIT
    while commit.strip("0") and time.monotonic() < deadline:
        if ws.repo.git("for-each-ref", f"--points-at={commit}", "refs/remotes"):
            break
        time.sleep(0.5)
    try:
        nudge.wait(ws, PUSH_WAIT, stop_on_error=True)
        log(ws, "info", sync.sync(ws, "", "earlier").message)
    except JolliError as error:
        log(ws, "warn", f"syncOnPush: {error}")


if __name__ == "__main__":
    # Away from the terminal, nothing can ask for a password over the user's shoulder.
    if sys.platform != "win32" and os.getpgrp() != os.getpid():
        os.setsid()
    after_push(Workspace(Context(Path().absolute(), dict(os.environ))), sys.argv[1])  # noqa: TID251
