"""Finding agents' files, and describing them as sessions."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from jolli_server.agents.base import Scope, Session
from jolli_server.agents.logs import MISSHAPEN, UNREADABLE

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


def gathered(stores: Iterable[Iterable[Session]]) -> Iterator[Session]:
    """The sessions of several stores, once each. A store that cannot be read fails only after the rest are out."""
    seen: set[str] = set()
    failure = None
    for store in stores:
        try:
            for session in store:
                if session.id not in seen:
                    seen.add(session.id)
                    yield session
        except UNREADABLE as error:
            failure = error
    if failure:
        raise failure


def in_file(agent: str, scope: Scope, name: str, path: str, cwd: Callable[[], str], parent: str = "") -> Session | None:
    """The session that a file holds, if it is wanted. Where it ran is looked up only if the file is recent."""
    updated, stamp = changed(path)
    if updated < scope.since:
        return None
    session = Session(agent, name, path, cwd(), updated, stamp, parent)
    return session if scope.wants(session.cwd, name, parent) else None


def changed(path: str | os.PathLike[str]) -> tuple[float, str]:
    """A file's `updated` and `stamp`."""
    status = os.stat(path)
    return status.st_mtime, f"{status.st_mtime_ns}:{status.st_size}"
