"""Writing files so that a crash leaves the old content or the new, and locking between processes."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_PAUSES = (0.005, 0.02, 0.05, 0.1, 0.3, 0.5, 1) if sys.platform == "win32" else ()


def write_atomic(path: Path, data: bytes, mode: int | None = None, *, durable: bool = True) -> None:
    """Replace `path`, through a symbolic link if it is one. With no `mode`, an existing file keeps its own."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode is None and path.exists():
        mode = path.stat().st_mode & 0o777
    temporary = path.with_name(f".{os.getpid()}-{threading.get_ident()}.tmp")
    try:
        with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, mode or 0o666)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if mode is not None:
            temporary.chmod(mode)
        patiently(lambda: temporary.replace(path))
    finally:
        temporary.unlink(missing_ok=True)


def write_changed(path: Path, data: bytes) -> bool:
    """For a file that can be made again. False if it has this content already: replacing it costs far more."""
    if is_new := not path.is_file() or path.read_bytes() != data:
        write_atomic(path, data, durable=False)
    return is_new


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses to replace or delete a file while it is being read, and to open one that is being replaced."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def remove_tree(folder: Path) -> None:
    """As far as it can be. Git's objects are read-only, and Windows does not delete those."""
    import shutil

    for path in folder.rglob("*") if sys.platform == "win32" else ():
        with suppress(OSError):
            path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def stamp(path: str | Path) -> tuple[int, int, int]:
    """A file's inode, size and time of change, or zeros if it is missing."""
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return 0, 0, 0
    return found.st_ino, found.st_size, found.st_mtime_ns


@contextmanager
def locked(path: Path, timeout: float = -1) -> Iterator[bool]:
    """Hold an operating-system lock, which dies with its holder. Yields False if `timeout` seconds were not enough."""
    import filelock

    lock = filelock.FileLock(path)
    try:
        lock.acquire(timeout, poll_interval=0.01)
    except filelock.Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()
