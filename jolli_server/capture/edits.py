"""Which of the agents' edits are in a commit. Content decides: touching the same file is not enough."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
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
    added, removed = ("\n".join(file.changed(sign)) for sign in "+-")
    plus, minus, words = marks.lines(added), marks.lines(removed), marks.words(added + "\n" + removed)
    settled, opaque = scene.settled[file.path], file.cut or not (plus or minus)

    def is_new(touch: Touch) -> bool:
        return touch.time >= settled

    def is_in_diff(touch: Touch) -> bool:
        if opaque or not (touch.added or touch.removed):
            return is_new(touch) or not touch.time
        if touch.whole and not plus:
            return is_new(touch) and minus.isdisjoint(touch.added)
        return _overlap(touch.added, plus) or _overlap(touch.removed, minus) or _is_within(touch, words)

    kept = [match for match in candidates if is_new(match.touch) and is_in_diff(match.touch)]
    if older := [match for match in candidates if not is_new(match.touch) and is_in_diff(match.touch)]:
        # An edit from before the file's last commit counts only for what that commit left out.
        before = scene.repo.git("cat-file", "blob", f"{scene.parent}:{file.old_path or file.path}", check=False)
        left_out = (plus - marks.lines(before)).difference(*(match.touch.added for match in kept))
        kept += [match for match in older if _is_left_over(match.touch, left_out, minus, words, before)]
    rest = [match for match in candidates if is_new(match.touch) and not any(match is other for other in kept)]
    return kept + [match._replace(kept=False) for match in rest if _was_replaced(match, kept)]


def _overlap(edit: list[int], diff: set[int]) -> bool:
    """Either may be much the larger: an edit can be one of many, and `git add -p` takes a part of one."""
    shared = len(diff.intersection(edit))
    return shared > 0 and shared >= _SHARE * min(len(edit), len(diff))


def _is_within(touch: Touch, words: set[int]) -> bool:
    return bool(touch.words) and words.issuperset(touch.words)


def _is_left_over(touch: Touch, left_out: set[int], minus: set[int], words: set[int], before: str) -> bool:
    if not touch.added:
        return _overlap(touch.removed, minus) or (not touch.time and not touch.removed)
    is_fragment = _is_within(touch, words) and not marks.words(before).issuperset(touch.words)
    return _overlap(touch.added, left_out) or is_fragment


def _was_replaced(match: Match, kept: list[Match]) -> bool:
    """A dead end is part of the story. An edit that is still waiting for its own commit is not."""
    later = [other for other in kept if other.touch.time >= match.touch.time]
    if any(_overlap(match.touch.added, set(other.touch.removed)) for other in later):
        return True
    path = Path(match.touch.path)
    if not any(other.log is match.log for other in later) or not path.is_file() or path.stat().st_size > _READABLE:
        return False
    now = path.read_text("utf-8", "replace")
    is_there = _overlap(match.touch.added, marks.lines(now)) or _is_within(match.touch, marks.words(now))
    return bool(match.touch.added) and not is_there
