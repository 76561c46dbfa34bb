"""Finding agents' files, and describing them as sessions."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from jolli_server.agents.base import Session
from jolli_server.agents.logs import MISSHAPEN

T = TypeVar("T")


def children(folder: str | os.PathLike[str]) -> list[os.DirEntry[str]]:
    """What a folder holds, by name; nothing if it cannot be listed."""
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def files(folder: str | os.PathLike[str], *suffixes: str) -> Iterator[str]:
    """The files with these endings, at any depth."""
    for entry in children(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from files(entry, *suffixes)
        elif entry.name.endswith(suffixes):
            yield entry.path


def readable(candidates: Iterable[T], describe: Callable[[T], Session | None]) -> Iterator[Session]:
    """The sessions that `describe` wants. One that vanishes or makes no sense does not hide the others."""
    for candidate in candidates:
        try:
            session = describe(candidate)
        except (OSError, *MISSHAPEN):
            continue
        if session:
            yield session


def changed(path: str | os.PathLike[str]) -> tuple[float, str]:
    """A file's `updated` and `stamp`."""
    status = os.stat(path)
    return status.st_mtime, f"{status.st_mtime_ns}:{status.st_size}"
