"""Zensical, in a process of its own and a temporary project. The process stays, so a further build starts at once."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from jolli_server.context import Env
from jolli_server.errors import JolliError


class Engine:
    def __init__(self, folder: Path, process: "subprocess.Popen[bytes]") -> None:
        self._folder, self._process = folder, process
        self._busy = threading.Lock()

    @contextmanager
    def built(self, files: Mapping[str, str | Path]) -> Iterator[dict[str, Path]]:
        """Takes text to write or a file to copy, by name. Gives the site's files, which last until the block ends."""
        with self._busy:
            for name in ("docs", "site"):
                shutil.rmtree(self._folder / name, ignore_errors=True)
            for name, content in files.items():
                (path := self._folder / name).parent.mkdir(parents=True, exist_ok=True)
                if isinstance(content, str):
                    path.write_bytes(content.encode(errors="replace"))
                else:
                    shutil.copyfile(content, path)
            self._build()
            site = self._folder / "site"
            yield {path.relative_to(site).as_posix(): path for path in site.rglob("*") if path.is_file()}

    def _build(self) -> None:
        assert self._process.stdin and self._process.stdout
        if self._process.poll() is None:
            self._process.stdin.write(b"\n")
        if self._process.stdout.read(1) != b"+":
            said = (self._folder / ".log").read_text(encoding="utf-8", errors="replace").strip()
            raise JolliError(f"The site engine failed. {said[-2000:]}")


@contextmanager
def running(env: Env, *, verbose: bool) -> Iterator[Engine]:
    with tempfile.TemporaryDirectory(prefix="jolli-site-", ignore_cleanup_errors=True) as name:
        folder, command, pipe = Path(name).resolve(), [sys.executable, "-P", "-m", __name__], subprocess.PIPE
        shutil.copytree(Path(__file__).parent / "theme", folder / "theme")
        with (
            open(folder / ".log", "wb") as log,
            subprocess.Popen(
                command, bufsize=0, cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=None if verbose else log
            ) as process,
        ):
            try:
                yield Engine(folder, process)
            finally:
                process.kill()


def _build_when_asked() -> None:
    """A byte in asks for a build, and a byte out says how it went. The input ends when the parent does."""
    import zensical

    answers = os.dup(1)
    os.dup2(2, 1)
    while os.read(0, 1):
        try:
            zensical.build(os.path.abspath("mkdocs.yml"), {"clean": True, "strict": False})
            os.write(answers, b"+")
        except Exception as error:
            print(error, file=sys.stderr, flush=True)
            os.write(answers, b"-")


if __name__ == "__main__":
    _build_when_asked()
