"""Which memories belong to a branch. Git says so while it is unmerged; after that, capture's record and lineage do."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from jolli_server.git import commits
from jolli_server.git.repo import Repo
from jolli_server.store.index import Stored
from jolli_server.store.standing import EACH, TRUNK, each
from jolli_server.store.workspace import Workspace

SHARED = ("main", "master", "develop", "development", "staging", "production")
State = Literal["trunk", "unmerged", "merged", "renamed", "deleted"]
# Each recorded branch and its newest memory. It hops from name to name, where GROUP BY would read every row.
_LATEST = """
WITH RECURSIVE seen(name) AS (
    VALUES ('') UNION ALL SELECT (SELECT min(branch) FROM memories WHERE branch > name) FROM seen WHERE name NOT NULL
)
SELECT name, (SELECT max(position) FROM memories WHERE branch = name) FROM seen WHERE name != ''
"""


class Branch(NamedTuple):
    name: str
    state: State
    commits: list[str]
    """Those with a memory, newest first. For the trunk, only as many as were asked for."""


def current(ws: Workspace) -> str:
    """The branch that is checked out, or `HEAD` when there is none."""
    return checked_out(ws)[0] or "HEAD"


def checked_out(ws: Workspace) -> tuple[str, str]:
    """This work tree's branch and commit. Either may be empty."""
    here = (tree for tree in ws.index.tips.worktrees if tree.root == str(ws.repo.root))
    return next(((tree.branch, tree.head) for tree in here), None) or (ws.repo.branch(), ws.repo.resolve("HEAD") or "")


def named(ws: Workspace, name: str, trunk_depth: int) -> Branch:
    tips = ws.index.tips
    tip = checked_out(ws)[1] if name == "HEAD" else tips.branches.get(name) or tips.remotes.get(name)
    if name in tips.remotes and name not in tips.branches:
        name = name.partition("/")[2]
    if name == tips.trunk or (name == "HEAD" and tip in tips.landed):
        return Branch(tips.trunk, "trunk", _trunk(ws, trunk_depth))
    tip = tip or next(iter(_tips_of(ws, [name])), "")

    # Work is merged once it is on the trunk, or on a shared branch that leads there.
    staged = set() if name in SHARED else set(_between(ws, _tips_of(ws, SHARED), tips.landed))
    reached = _between(ws, [tip], tips.landed) if tip and not _has_landed(ws, tip) else ()
    own = _rows(ws, [commit for commit in reached if commit not in staged])

    def merged(row: _Row) -> bool:
        return bool(row.reach & TRUNK) or row.hash in staged

    if own and not all(map(merged, _followed(ws, own) or own)):
        return Branch(name, "unmerged", [row.hash for row in own])
    rows = _followed(ws, own + _select(ws, f"branch IN {EACH}", each([name, *_former_names(ws, name)])))
    standing = [row for row in rows if merged(row) or (not tip and row.reach)]
    if tip or standing:
        return Branch(name, "merged" if all(map(merged, standing)) else "renamed", [row.hash for row in standing])
    return Branch(name, "deleted", _as_last_seen(ws, rows))


def names(ws: Workspace) -> list[str]:
    """Every name that may have memories, the most recently active first."""
    tips = ws.index.tips
    latest = dict(ws.index.query(_LATEST))
    at_tip = {row.hash: row.position for row in _rows(ws, [*tips.branches.values(), *tips.remotes.values()])}
    for name, tip in [*tips.branches.items(), *((n.partition("/")[2], tip) for n, tip in tips.remotes.items())]:
        if tip in at_tip or name in tips.branches:
            latest[name] = max(latest.get(name, ""), at_tip.get(tip, ""))
    return sorted(latest, key=lambda name: (latest[name], name), reverse=True)


def load(ws: Workspace, hashes: list[str]) -> Iterator[Stored]:
    """A page at a time, as a budget may be spent long before the end."""
    for start in range(0, len(hashes), 32):
        yield from ws.index.many(hashes[start : start + 32]).values()


class _Row(NamedTuple):
    position: str
    hash: str
    status: str
    reach: int


def _select(ws: Workspace, condition: str, *values: object) -> list[_Row]:
    sql = f"SELECT position, hash, status, reach FROM memories WHERE +status IS NOT NULL AND {condition}"
    return [_Row(*row) for row in ws.index.query(sql, *values)]


def _rows(ws: Workspace, hashes: list[str]) -> list[_Row]:
    found = {row.hash: row for row in _select(ws, f"hash IN {EACH}", each(hashes))} if hashes else {}
    return [found[commit] for commit in hashes if commit in found]


def _has_landed(ws: Workspace, commit: str) -> bool:
    return any(row.reach & TRUNK for row in _rows(ws, [commit]))


def _trunk(ws: Workspace, depth: int) -> list[str]:
    newest = f"status = ? AND reach & {TRUNK} ORDER BY position DESC LIMIT ?"
    rows = [row for status in ("current", "reverted") for row in _select(ws, newest, status, min(depth, 2**62))]
    return [row.hash for row in sorted(rows, reverse=True)[:depth]]


def _followed(ws: Workspace, rows: list[_Row]) -> list[_Row]:
    """Each rewritten commit gives way to what it became. Newest first."""
    seen = set(rows)
    while rewritten := [row.hash for row in rows if row.status == "superseded"]:
        heirs = f"hash IN (SELECT hash FROM links WHERE source IN {EACH} AND kind != 'revert')"
        rows = [row for row in _select(ws, heirs, each(rewritten)) if row not in seen]
        seen.update(rows)
    return sorted((row for row in seen if row.status != "superseded"), reverse=True)


def _as_last_seen(ws: Workspace, rows: list[_Row]) -> list[str]:
    """A branch that was deleted unmerged: its last commit's ancestry, without what had been dropped before."""
    parents = {commit: stored.memory.parents for commit, stored in ws.index.many(row.hash for row in rows).items()}
    chain, wanted = [], list(parents)[:1]
    while wanted:
        if (commit := wanted.pop()) in parents:
            chain.append(commit)
            wanted += parents.pop(commit) or list(parents)[:1]  # An imported memory may not know its parents.
    return chain


def _former_names(ws: Workspace, name: str) -> list[str]:
    live = ws.index.tips.branches
    return [old for old in _renames(ws.repo, name, live[name]) if old not in live] if name in live else []


@lru_cache(maxsize=1024)
def _renames(repo: Repo, name: str, _tip: str) -> list[str]:
    moves = repo.git("log", "--walk-reflogs", "--format=%gs", f"refs/heads/{name}", "--", check=False)
    return re.findall(r"^Branch: renamed refs/heads/(\S+) to ", moves, re.MULTILINE)


def _tips_of(ws: Workspace, wanted: Iterable[str]) -> list[str]:
    tips, wanted = ws.index.tips, set(wanted)
    local = [tips.branches[name] for name in wanted if name in tips.branches]
    return local + [tip for name, tip in tips.remotes.items() if name.partition("/")[2] in wanted]


def _between(ws: Workspace, new: Iterable[str], old: Iterable[str]) -> list[str]:
    return _walk(ws.repo, frozenset(new), frozenset(old))


@lru_cache(maxsize=256)
def _walk(repo: Repo, new: frozenset[str], old: frozenset[str]) -> list[str]:
    """Hashes fix the answer, so it cannot go stale."""
    return commits.between(repo, new, old, "--topo-order")
