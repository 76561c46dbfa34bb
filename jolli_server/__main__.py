"""What a nudge runs: capture, for each enabled repository at, above or below this folder."""

import os
import sys

from jolli_server import attach

if __name__ == "__main__":
    if (
        sys.platform != "win32" and os.getpgrp() != os.getpid()
    ):  # macOS has no `setsid` program for the launcher to use.
        os.setsid()
    folder, env = os.getcwd(), dict(os.environ)  # noqa: TID251
    if attach.tell("nudge", folder, env) is None:
        from pathlib import Path

        from jolli_server.context import Context
        from jolli_server.features import capturing

        os.chdir(Path(folder).anchor)  # A worker that waits must not keep a folder in use.
        capturing.nudged(Context(Path(folder), env))
