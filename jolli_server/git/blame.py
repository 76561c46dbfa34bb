"""Which commit wrote each line, across renames, moves, changes of whitespace and ignored revisions."""

import os
import re
from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from jolli_server.errors import GitError
from jolli_server.git import commits
from jolli_server.git.diff import renames, unquote
from jolli_server.git.repo import Repo

_IGNORED = re.compile(r"^[ \t]*([0-9a-f]{40}|[0-9a-f]{64})\b", re.MULTILINE)
_RECORD = re.compile(r"^([0-9a-f]+) \d+ \d+.*\n((?:[^\t\n].*\n)*)\t(.*)", re.MULTILINE)
_FILENAME = re.compile(r"^filename (.*)", re.MULTILINE)


class Origin(NamedTuple):
    commit: str
    """Empty where a shallow clone's history ends: git would blame its first commit for all that came before."""
    path: str
    """The file's name in that commit."""


def origins(repo: Repo, head: str, path: str, text: str) -> list[Origin | None] | None:
    """One for each line of `text`, which is the file as it is now: None for a line that `head` lacks.

    Only the committed file is blamed, so that typing costs no further blame. None if `head` has no such file.
    """
    lists = _text(repo.root / ".git-blame-ignore-revs"), _text(repo.common_dir / "shallow")
    try:
        return _followed(repo, head, path, lists, text)
    except FileNotFoundError:
        old = renames(repo, head).get(path)
        return _followed(repo, head, old, lists, text) if old else None


def squeezed(line: str) -> str:
    return "".join(line.split()).removeprefix("\ufeff")


def matched(old: list[str], new: list[str]) -> list[int | None]:
    """Each new line's place among the old, in linear time. Lines that occur once anchor the equal lines around them."""
    once_before, once_now = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(old) if once_before[line] == 1 == once_now[line]}
    found = [places.get(line) for line in new]
    used = set(found)
    for order, step, edge in ((range(len(new)), 1, -1), (range(len(new) - 1, -1, -1), -1, len(old))):
        last: int | None = edge
        for at in order:
            if found[at] is None and last is not None:
                next_old = last + step
                if 0 <= next_old < len(old) and next_old not in used and old[next_old] == new[at]:
                    found[at] = next_old
                    used.add(next_old)
            last = found[at]
    return found


@lru_cache(maxsize=8)
def _followed(repo: Repo, head: str, path: str, lists: tuple[str, str], text: str) -> list[Origin | None]:
    lines, sources = _blamed(repo, head, path, lists)
    return [None if at is None else sources[at] for at in matched(lines, list(map(squeezed, text.split("\n"))))]


@lru_cache(maxsize=32)
def _blamed(repo: Repo, head: str, path: str, lists: tuple[str, str]) -> tuple[list[str], list[Origin | None]]:
    # Git gives up over a missing list or one odd line in it, so the lists are read here.
    ignored = lists[0] + "\n" + _text(repo.root / os.path.expanduser(repo.config("blame.ignoreRevsFile")))
    skipped = [f"--ignore-rev={commit}" for commit in commits.get(repo, _IGNORED.findall(ignored))]
    options = "--porcelain", "--root", "-w", "-M", "-C", "--no-textconv", "--no-ignore-revs-file", *skipped
    try:
        output = repo.git("blame", *options, head, "--", path)
    except GitError as error:
        if "no such path" in error.message:
            raise FileNotFoundError(path) from None
        raise
    lines: list[str] = []
    sources: list[Origin | None] = []
    latest: dict[str, Origin] = {}
    for commit, header, line in _RECORD.findall(output):
        if name := _FILENAME.search(header):
            latest[commit] = Origin("" if commit in lists[1] else commit, unquote(name[1]))
        lines.append(squeezed(line))
        sources.append(latest[commit])
    return [*lines, ""], [*sources, None]  # The empty line after the last line end.


def _text(path: Path) -> str:
    return path.read_bytes().decode("utf-8-sig", "replace") if path.is_file() else ""
