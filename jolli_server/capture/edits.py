"""Which of the agents' edits are in a commit. Content decides: touching the same file is not enough."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from jolli_server.capture import marks
from jolli_server.capture.catalog import WINDOW, Log, Touch
from jolli_server.git.diff import FileDiff
from jolli_server.git.repo import Repo

_SHARE = 0.3
_READABLE = 2_000_000


class Scene:
    """A change, with where and when it was made. It need not be committed yet."""

    def __init__(self, repo: Repo, files: list[FileDiff], parent: str, roots: list[str], moment: float) -> None:
        self.repo = repo
        self.files = files
        self.parent = parent
        self.roots = roots
        """The places of the work tree that it was made in."""
        self.moment = moment

    @cached_property
    def settled(self) -> dict[str, int]:
        """When each path was last committed before, or 0 if that is long ago."""
        times: dict[str, int] = defaultdict(int)
        options = "-z", "--name-only", "--no-renames", "--format=%x01%ct", f"--since=@{int(self.moment) - 4 * WINDOW}"
        output = self.repo.git("log", *options, "-n300", self.parent, "--", check=False) if self.parent else ""
        for record in reversed(output.split("\x01")[1:]):
            time, *paths = record.split("\0")
            times.update((path.removeprefix("\n"), int(time)) for path in paths)
        return times


class Match(NamedTuple):
    log: Log
    at: int
    path: str
    touch: Touch
    kept: bool
    """False for an attempt that later edits replaced."""


def matches(scene: Scene, logs: list[Log]) -> Iterator[Match]:
    by_path = {
        os.path.normcase(os.path.join(root, os.path.normpath(path))): file
        for root in scene.roots
        for file in scene.files
        for path in filter(None, (file.old_path, file.path))
    }
    touched: dict[str, list[Match]] = defaultdict(list)
    for log in logs:
        for at, trace in enumerate(log.traces):
            for touch in trace.touches:
                if touch.time <= scene.moment and (file := by_path.get(os.path.normcase(touch.path))):
                    touched[file.path].append(Match(log, at, file.path, touch, True))
    for file in scene.files:
        if candidates := touched.get(file.path):
            yield from _in_file(scene, file, candidates)


def _in_file(scene: Scene, file: FileDiff, candidates: list[Match]) -> list[Match]:
    plus, minus = (_Text("\n".join(file.changed(sign))) for sign in "+-")
    settled, opaque = scene.settled[file.path], file.cut or not (plus.lines or minus.lines)
    before = cache(
        lambda: _Text(scene.repo.git("cat-file", "blob", f"{scene.parent}:{file.old_path or file.path}", check=False))
    )

    def is_in_diff(log: Log, touch: Touch) -> bool:
        is_new = touch.time >= settled
        if opaque or not (touch.added or touch.removed):
            return (touch.time or log.guess_time(scene.moment)) >= max(1, settled)
        if touch.whole and not plus.lines:
            return is_new and minus.lines.isdisjoint(touch.added)
        is_fragment = _is_fragment(touch, plus, minus)
        if not (is_fragment or _overlap(touch.added, plus.lines) or _overlap(touch.removed, minus.lines)):
            return False
        if touch.time >= settled + 1 or not settled or not touch.added:
            return True
        # An edit from before the file's last commit counts only for what that commit left out.
        if is_fragment and not before().words.issuperset(touch.new_words):
            return True
        return _overlap(touch.added, plus.lines - before().lines) or (is_new and before().lines.isdisjoint(touch.added))

    found = [match for match in candidates if is_in_diff(match.log, match.touch)]
    kept = [match for match in found if not _was_retyped(match, found, plus, minus)]
    rest = [m for m in candidates if m.touch.time >= settled and not any(m is other for other in kept)]
    uncommitted = [match for match in rest if not _overlap(match.touch.added, minus.lines)]
    return kept + [match._replace(kept=False) for match in uncommitted if _was_replaced(match, kept)]


class _Text:
    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = marks.lines(text)

    @cached_property
    def words(self) -> set[int]:
        return marks.words(self.text)


def _overlap(edit: list[int], diff: set[int]) -> bool:
    """Either may be much the larger: an edit can be one of many, and `git add -p` takes a part of one."""
    shared = len(diff.intersection(edit))
    return shared > 0 and shared >= _SHARE * min(len(edit), len(diff))


def _is_fragment(touch: Touch, plus: _Text, minus: _Text) -> bool:
    is_known = bool(touch.new_words or touch.old_words)
    return is_known and plus.words.issuperset(touch.new_words) and minus.words.issuperset(touch.old_words)


def _was_retyped(match: Match, found: list[Match], plus: _Text, minus: _Text) -> bool:
    """If the same change was made again later, the first went to another branch or was thrown away."""
    added, removed = plus.lines.intersection(match.touch.added), minus.lines.intersection(match.touch.removed)
    rivals = (m.touch for m in found if m.log is not match.log or not added)
    later = [touch for touch in rivals if touch.time > match.touch.time > 0 and not touch.whole]
    again = [(set(touch.added).difference(touch.removed), touch.removed) for touch in later]
    is_covered = not added.difference(*(new for new, _ in again)) and not removed.difference(*(old for _, old in again))
    return bool(added or removed) and is_covered


def _was_replaced(match: Match, kept: list[Match]) -> bool:
    """A dead end is part of the story. An edit that is still waiting for its own commit is not."""
    later = [other for other in kept if other.touch.time >= match.touch.time]
    if any(_overlap(match.touch.added, set(other.touch.removed)) for other in later):
        return True
    path = Path(match.touch.path)
    if not any(other.log is match.log for other in later) or not path.is_file() or path.stat().st_size > _READABLE:
        return False
    now, touch = _Text(path.read_text("utf-8", "replace")), match.touch
    is_there = _overlap(touch.added, now.lines) or (touch.new_words and now.words.issuperset(touch.new_words))
    return bool(touch.added) and not is_there
