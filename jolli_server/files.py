"""Writing files so that a crash leaves the old content or the new, and locking between processes."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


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
