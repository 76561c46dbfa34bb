"""Removes files that nothing will read again. Memories, conversations, notes and queued work are never among them."""

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

from jolli_server.capture import catalog
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace

_HOUR = 3600


class Leftovers(Shape):
    what: str
    files: int
    bytes: int


class Cleaned(Shape):
    leftovers: list[Leftovers]
    """What went, or with `dryRun` what would."""


def clean(ws: Workspace, *, dry_run: bool) -> Cleaned:
    folder = ws.private.folder
    kinds = {
        "Caches of sessions that ended over 48 hours ago": _older(
            folder.glob(f"{catalog.FOLDER}/*.json"), catalog.WINDOW
        ),
        "Half-written files that a crash left": _older(folder.rglob(".*.tmp"), _HOUR),
        "The previous log": _older(folder.glob("debug.old"), 0),
    }
    if not dry_run:
        for path in (path for sizes in kinds.values() for path in sizes):
            path.unlink(missing_ok=True)
    return Cleaned([Leftovers(what, len(sizes), sum(sizes.values())) for what, sizes in kinds.items() if sizes])


def _older(paths: Iterable[Path], seconds: float) -> dict[Path, int]:
    sizes = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            if (stat := path.stat()).st_mtime <= time.time() - seconds:
                sizes[path] = stat.st_size
    return sizes
