"""Sends `jolli/changed`. It looks at the disk, so it sees the work of every process, resident or not."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from jolli_server import attach
from jolli_server.context import Context, Env
from jolli_server.features import changed
from jolli_server.store.workspace import Workspace

_PAUSE = 0.3
_MOST = 50


class Watcher:
    def __init__(self, env: Env, notify: Callable[[str, object], None]) -> None:
        self.env, self.notify = env, notify
        self.tasks: dict[Path, asyncio.Task[None]] = {}

    def add(self, folder: Path) -> None:
        if folder not in self.tasks and len(self.tasks) < _MOST:
            self.tasks[folder] = asyncio.create_task(self._watch(folder, self._look(folder)))

    def stop(self) -> None:
        for task in self.tasks.values():
            task.cancel()

    async def _watch(self, folder: Path, seen: object) -> None:
        while True:
            await asyncio.sleep(_PAUSE)
            if seen != (seen := self._look(folder)):
                self.notify("jolli/changed", {"cwd": str(folder)})

    def _look(self, folder: Path) -> object:
        try:
            return attach.locate(str(folder)) and changed.marker(Workspace(Context(folder, self.env)))
        except (OSError, ValueError):
            return None
