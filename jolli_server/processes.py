"""Starting other programs, where Windows differs."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from jolli_server.context import Env

DETACHED: dict[str, Any] = {"start_new_session": True}
"""For `Popen`: the process outlives its starter's terminal, and Ctrl-C there does not reach it."""
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}


def shell(env: Env) -> str:
    """Git for Windows has an `sh`, and keeps it off PATH."""
    git = shutil.which("git", path=env.get("PATH", ""))
    places = (folder / "bin/sh.exe" for folder in Path(git or "").parents)
    return next((path.as_posix() for path in places if path.is_absolute() and path.is_file()), "sh")
