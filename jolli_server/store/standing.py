"""Whether a commit is merged, rewritten, reverted or gone. Git decides; the index only caches the answer."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

import msgspec

from jolli_server.git import commits
from jolli_server.git.refs import Tips
from jolli_server.git.repo import Repo
from jolli_server.records import Status

# The bits of `reach`: which refs reach a commit. Each implies the first, and a larger sum is a stronger claim.
ANY, LOCAL, TRUNK = 1, 2, 4

_OLD = 7 * 86_400

EACH = "(SELECT value FROM json_each(?))"


def each(values: Iterable[str]) -> str:
    """The value to bind to EACH, which takes any number of items."""
    return msgspec.json.encode(list(values)).decode()


def update_reach(db: sqlite3.Connection, repo: Repo, before: Tips | None, now: Tips, new: set[str]) -> set[str]:
    """Follow the refs' moves, and place the `new` commits. Returns the commits whose reach changed."""
    changed: set[str] = set()

    def mark(bit: int, hashes: Iterable[str], on: bool) -> None:
        sql = f"SELECT hash FROM memories WHERE hash IN {EACH} AND (reach & {bit} > 0) != {int(on)}"
        rows = db.execute(sql, [each(hashes)]).fetchall()
        db.executemany(f"UPDATE memories SET reach = reach {'+' if on else '-'} {bit} WHERE hash = ?", rows)
        changed.update(hash for (hash,) in rows)

    if not db.execute("SELECT 1 FROM memories").fetchone():
        return changed
    left = before.everything - now.everything if before else set()
    if before is None or len(new) > 500 or len(commits.get(repo, left)) < len(left):
        before, new = None, set()  # Without the old tips there is no difference to take.
        changed.update(hash for (hash,) in db.execute("SELECT hash FROM memories"))
        db.execute("UPDATE memories SET reach = 0")
    present = commits.get(repo, new)
    walks: dict[tuple[frozenset[str], frozenset[str]], list[str]] = {}

    def between(new: set[str], old: set[str]) -> list[str]:
        key = frozenset(new), frozenset(old)
        if key not in walks:
            walks[key] = commits.between(repo, new, old)
        return walks[key]

    for bit, name in ((ANY, "everything"), (LOCAL, "local"), (TRUNK, "landed")):
        tips, old = getattr(now, name), getattr(before, name) if before else set()
        mark(bit, between(tips, old), True)
        mark(bit, between(old, tips), False)
        doubtful = {hash for hash, commit in present.items() if not is_long_in(repo, tips, commit)}
        mark(bit, present.keys() - set(between(doubtful, tips)), True)
    return changed


def is_long_in(repo: Repo, tips: set[str], commit: commits.Commit) -> bool:
    """Is it an old commit that these tips reach? Git would walk all the way down to each one of a backfill."""
    return commit.committed < time.time() - _OLD and commit.hash in _ancestors(repo, frozenset(tips))


def update_status(db: sqlite3.Connection, touched: set[str]) -> set[str]:
    """Work out the status of these commits and their relatives. Returns the commits whose status changed."""
    family, edge, links = set(touched), set(touched), set()
    while edge:
        found = db.execute(f"SELECT * FROM links WHERE hash IN {EACH} OR source IN {EACH}", [each(edge)] * 2).fetchall()
        links.update(found)
        edge = {commit for link in found for commit in link[:2]} - family
        family |= edge
    sql = f"SELECT hash, reach, status FROM memories WHERE status IS NOT NULL AND hash IN {EACH}"
    rows = db.execute(sql, [each(family)]).fetchall()
    graph = _Graph({hash: reach for hash, reach, _ in rows}, links)
    updates = [(status, hash) for hash, _, old in rows if (status := graph.status(hash)) != old]
    db.executemany("UPDATE memories SET status = ? WHERE hash = ?", updates)
    return {hash for _, hash in updates}


@lru_cache(maxsize=3)
def _ancestors(repo: Repo, tips: frozenset[str]) -> frozenset[str]:
    return frozenset(commits.between(repo, tips, []))


class _Graph:
    def __init__(self, reach: dict[str, int], links: set[tuple[str, str, str]]) -> None:
        self.reach = reach
        self.later: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self.earlier: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for commit, source, kind in links:
            self.later[source].append((commit, kind))
            self.earlier[commit].append((source, kind))

    def status(self, commit: str) -> Status:
        reach = self.reach[commit]
        if commit in self.later or commit in self.earlier:
            if self._is_carried(commit, reach):
                return "superseded"
            if not reach and any(map(self.reach.get, self._walk(self.earlier, commit, lambda _: ("revert",)))):
                return "superseded"  # A rewrite that was undone: its source stands again.
            if reach and self._is_reverted(commit, set()):
                return "reverted"
        return "current" if reach & TRUNK else "unmerged" if reach else "dropped"

    def _is_carried(self, commit: str, reach: int) -> bool:
        """While some ref reaches a commit, a cherry-pick leaves it standing, and so does a split that may lack it."""
        copies = ("revert", "cherry-pick") if reach else ("revert",)

        def is_lost(part: str) -> bool:
            return all(self.reach.get(c, 0) < reach for c in [part, *self._walk(self.later, part, lambda _: copies)])

        def skip(source: str) -> tuple[str, ...]:
            parts = [part for part, kind in self.later.get(source, ()) if kind == "split"]
            is_doubtful = (
                parts and reach and (any(map(is_lost, parts)) or (source != commit and self._is_mixed(source)))
            )
            return (*copies, "split") if is_doubtful else copies

        return any(self.reach[other] >= reach for other in self._walk(self.later, commit, skip))

    def _is_mixed(self, commit: str) -> bool:
        """Does it come of a squash? Then a part of it need not hold any of one source."""
        line = [commit, *self._walk(self.earlier, commit, lambda _: ("revert",))]
        return any(kind == "squash" for each in line for _, kind in self.earlier.get(each, ()))

    def _walk(
        self, edges: dict[str, list[tuple[str, str]]], start: str, skip: Callable[[str], tuple[str, ...]]
    ) -> Iterable[str]:
        seen, stack = {start}, [start]
        while stack:
            skipped = skip(top := stack.pop())
            for commit, kind in edges.get(top, ()):
                if kind not in skipped and commit not in seen and commit in self.reach:
                    seen.add(commit)
                    stack.append(commit)
                    yield commit

    def _is_reverted(self, commit: str, seen: set[str]) -> bool:
        """A revert counts once it has come as far as its target, unless it was itself reverted."""
        seen.add(commit)
        return any(
            kind == "revert" and other not in seen and self.reach.get(other, 0) >= self.reach[commit]
            and not self._is_reverted(other, seen)
            for other, kind in self.later.get(commit, ())
        )  # fmt: skip
