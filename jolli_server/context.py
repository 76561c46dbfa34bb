"""What a caller brings to a request. One process serves many callers, so nothing reads its own environment."""

import sys
import threading
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path

from jolli_server.errors import Cancelled

Env = Mapping[str, str]
Progress = Callable[[str, int | None, int | None], None]

SCRATCH = "jolli-scratch"
_path = lru_cache(Path)
"""Every request asks for these folders several times, and making a `Path` is slow."""


def home(env: Env) -> Path:
    """On Windows only git's own shell has a HOME, which may be elsewhere. The agents go by USERPROFILE."""
    profile = env.get("USERPROFILE") if sys.platform == "win32" else None
    return _path(profile or env.get("HOME") or Path("~").expanduser())


def config_dir(env: Env) -> Path:
    return _path(home(env), ".jolli/jollimemory")


def scratch_dir(env: Env) -> Path:
    """Where provider `local-agent` runs a coding agent. No session that ran here is ever read."""
    return config_dir(env) / SCRATCH


class Context:
    def __init__(
        self, cwd: Path, env: Env, on_progress: Progress | None = None, cancelled: threading.Event | None = None
    ) -> None:
        self.cwd = cwd
        self.env = env
        self.on_progress = on_progress
        self.cancelled = cancelled or threading.Event()

    def progress(self, message: str, done: int | None = None, total: int | None = None) -> None:
        """Tell the caller how far the work is. Long work stops here when it has been cancelled."""
        self.sleep(0)
        if self.on_progress:
            self.on_progress(message, done, total)

    def sleep(self, seconds: float) -> None:
        if self.cancelled.wait(seconds):
            raise Cancelled("Cancelled.")

    def path(self, typed: str) -> Path:
        """A path as the caller means it: `~` is their home, and a relative one starts in their folder."""
        if typed == "~" or typed.startswith(("~/", "~\\")):
            return home(self.env) / typed[2:]
        return self.cwd / typed
