"""Which of a host's files we may write, and writing them so that it can be undone."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from jolli_server.context import Env, config_dir
from jolli_server.errors import NotARepository
from jolli_server.features.hosts import entries, skills
from jolli_server.files import locked, write_atomic
from jolli_server.git.repo import Repo
from jolli_server.records import Record

_BOM = "\ufeff"


class Refused(Exception):
    """This file is not ours to write. The message continues a sentence that starts with its path."""


class Before(Record):
    """What removing our entries cannot tell about a file. Never its settings, which may hold secrets."""

    user_scope: bool = False
    blank: str | None = None
    """Its text, if it was there and held nothing."""
    empty: list[entries.Keys] = msgspec.field(default_factory=list)


class Ledger(Record):
    files: dict[str, Before] = msgspec.field(default_factory=dict)
    folders: set[str] = msgspec.field(default_factory=set)
    """Those that we created."""


@contextlib.contextmanager
def ledger(env: Env) -> Iterator[Ledger]:
    """Also the lock on hosts' files, which repositories share."""
    path = config_dir(env) / "hosts.json"
    with locked(path.with_suffix(".lock")):
        try:
            book = msgspec.json.decode(path.read_bytes(), type=Ledger)
        except (FileNotFoundError, msgspec.DecodeError):
            book = Ledger()
        try:
            yield book
        finally:
            book.files = {name: before for name, before in book.files.items() if os.path.exists(name)}
            book.folders = set(filter(os.path.isdir, book.folders))
            if book.files:
                write_atomic(path, msgspec.json.encode(book), 0o600)
            else:
                path.unlink(missing_ok=True)


def read(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def check_writable(env: Env, path: Path) -> None:
    """Git is asked where the file really is: settings are often links into a repository of dotfiles."""
    path = real(path)
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if any((folder / ".git").exists() for folder in path.parents):
        with contextlib.suppress(NotARepository):
            if Repo(nearest if nearest.is_dir() else nearest.parent, env).is_tracked(path):
                raise Refused("is tracked by git")
    if not os.access(nearest, os.W_OK) or not (nearest == path or nearest.is_dir()):
        raise Refused("cannot be written")


def check_hideable(repo: Repo, path: Path, text: str) -> None:
    """Can `info/exclude` keep this file out of `git status`, without hiding any work of the person's?"""
    path = real(path)
    inside = path.is_relative_to(repo.root) and ".git" not in path.relative_to(repo.root).parts
    if not inside or any((repo.root / part / ".git").exists() for part in path.relative_to(repo.root).parents[:-1]):
        raise Refused("leads out of the work tree")
    rule = repo.raw("check-ignore", "-vnz", "--no-index", "--stdin", stdin=bytes(path), check=False, as_user=True)
    pattern = rule.split(b"\0")[2] if rule else b""
    personal = path.name.endswith(".local.json") or entries.mentions_jolli(text) or skills.is_jollis(text)
    if pattern.startswith(b"!") or (path.exists() and not pattern and not personal):
        raise Refused("is meant to be committed")


def write(book: Ledger, path: Path, old: str, new: str, *, user_scope: bool) -> None:
    path = real(path)
    if str(path) not in book.files or not entries.mentions_jolli(old):
        blank = old if path.exists() and _is_blank(old) else None
        empty = entries.empty_containers(old) if path.suffix == ".json" else []
        book.files[str(path)] = Before(user_scope, blank, empty)
    book.folders.update(str(folder) for folder in path.parents if not folder.exists())
    _save(path, new)


def restore(book: Ledger, env: Env, path: Path) -> bool:
    """Take out whatever is ours, then the file and folders if we made them. False if nothing was ours."""
    target = real(path)
    before = book.files.get(str(target), Before())
    # A file that we never wrote is not our problem, even if it cannot be read.
    if not (os.path.isfile(target) and os.access(target, os.R_OK) and b"run-jolli" in target.read_bytes()):
        return False
    old = read(target)
    if path.suffix == ".md":
        new = skills.without_ours(old)
    elif path.suffix == ".toml":
        new = entries.toml_without_ours(old)
    else:
        new = entries.json_without_ours(old, before.empty)
    if new == old:
        return False
    check_writable(env, target)
    if not _is_blank(new):
        _save(target, new)
    elif before.blank is not None:
        _save(target, before.blank)
    else:
        target.unlink()
    book.files.pop(str(target), None)
    for folder in target.parents:
        if str(folder) in book.folders and not any(folder.iterdir()):
            folder.rmdir()
    return True


def _is_blank(text: str) -> bool:
    return "".join(text.split()) in ("", "{}")


def _save(path: Path, text: str) -> None:
    """A new settings file is private, as its host may later keep keys in it."""
    if path.exists():
        write_atomic(path, ((_BOM if path.read_bytes().startswith(_BOM.encode()) else "") + text).encode())
    else:
        write_atomic(path, text.encode(), None if path.suffix == ".md" else 0o600)
