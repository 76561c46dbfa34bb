"""Zensical, in a process of its own and a temporary project."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jolli_server.context import Env
from jolli_server.errors import JolliError


class Project:
    def __init__(self, folder: Path, env: Env, *, verbose: bool) -> None:
        self.folder, self.env, self.verbose = folder, env, verbose
        self.output = folder / "site"
        self._staged: dict[str, object] = {}
        shutil.copytree(Path(__file__).parent / "theme", folder / "theme")

    def stage(self, files: dict[str, str | Path]) -> None:
        """Write only what changed, so that the engine rebuilds only that."""
        for name in self._staged.keys() - files.keys():
            (self.folder / name).unlink()
            del self._staged[name]
        for name, content in files.items():
            version = content if isinstance(content, str) else (content, content.stat().st_mtime_ns)
            if self._staged.get(name) != version:
                data = content.encode(errors="replace") if isinstance(content, str) else content.read_bytes()
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_bytes(data)
                self._staged[name] = version

    def build(self) -> None:
        with self.running("build") as engine:
            if engine.wait():
                raise self.failure()

    @contextmanager
    def running(self, *args: str) -> Iterator["subprocess.Popen[bytes]"]:
        with open(self.folder / ".log", "wb") as log:
            output = None if self.verbose else log
            command = [sys.executable, "-P", "-m", __name__, *args]
            pipe = subprocess.PIPE
            engine = subprocess.Popen(command, cwd=self.folder, env=self.env, stdin=pipe, stdout=output, stderr=output)
        with engine:
            try:
                yield engine
            finally:
                engine.kill()

    def failure(self) -> JolliError:
        said = (self.folder / ".log").read_text(encoding="utf-8", errors="replace").strip()
        return JolliError(f"The site engine stopped. {said[-2000:]}")


@contextmanager
def project(env: Env, *, verbose: bool) -> Iterator[Project]:
    with tempfile.TemporaryDirectory(prefix="jolli-site-") as folder:
        yield Project(Path(folder).resolve(), env, verbose=verbose)


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    from zensical.main import cli

    threading.Thread(target=_end_with_parent, daemon=True).start()
    cli()
