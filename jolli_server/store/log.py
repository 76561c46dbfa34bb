"""The repository's private log, for work that runs with nobody watching."""

import contextlib
import os
from typing import Literal

from jolli_server.errors import BadInput
from jolli_server.records import timestamp
from jolli_server.redact import redact
from jolli_server.store.workspace import Workspace

FILE = "debug.log"
_LIMIT = 1_000_000
_LEVELS = ("debug", "info", "warn", "error")


def log(ws: Workspace, level: Literal["debug", "info", "warn", "error"], text: str) -> None:
    """Never fails, and never holds conversation: say what happened, not what was said."""
    with contextlib.suppress(BadInput):
        if _LEVELS.index(level) < _LEVELS.index(ws.settings.log_level):
            return
    with contextlib.suppress(OSError):
        path = ws.private.create() / FILE
        if path.exists() and path.stat().st_size > _LIMIT:
            path.replace(path.with_suffix(".old"))
        with open(path, "a", encoding="utf-8", errors="replace", opener=lambda p, f: os.open(p, f, 0o600)) as file:
            file.write(f"{timestamp()} {level} {redact(text)}\n")
