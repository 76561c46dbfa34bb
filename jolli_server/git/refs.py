"""Where the branches and work trees are now, and how each HEAD got there."""

import contextlib
import hashlib
import os
import re
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from jolli_server.files import stamp
from jolli_server.git.repo import Repo

MEMORIES = "refs/jollimemory/summaries/v3"
FETCHED = "refs/jollimemory/fetched"
"""The team's memories as `sync` last saw them. Only a cache: it may be deleted at any time."""
_TRUNKS = ("main", "master", "trunk", "develop")


class Worktree(msgspec.Struct):
    root: str
    head: str
    branch: str


class Tips(msgspec.Struct, dict=True):
    branches: dict[str, str]
    remotes: dict[str, str]
    """By `remote/branch`."""
    tags: list[str]
    worktrees: list[Worktree]
    trunk: str
    """The name of the branch that work is merged into."""

    @property
    def local(self) -> set[str]:
        return {*self.branches.values(), *(tree.head for tree in self.worktrees if tree.head)}

    @property
    def everything(self) -> set[str]:
        return {*self.local, *self.remotes.values(), *self.tags}

    @cached_property
    def landed(self) -> set[str]:
        """The trunk's tips, here and on each remote."""
        named = [(name.partition("/")[2], tip) for name, tip in self.remotes.items()]
        return {tip for name, tip in [*self.branches.items(), *named] if name == self.trunk}

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.msgpack.encode(self)).hexdigest()


class ReflogEntry(NamedTuple):
    commit: str
    time: int
    message: str


_SNAPSHOTS: dict[Path, tuple[str, tuple[Tips, str]]] = {}


def snapshot(repo: Repo) -> tuple[Tips, str]:
    """The code's tips, and the tip of the memories ("" before the first). It is shared, so never change it."""
    (now, is_sure), known = marker(repo), _SNAPSHOTS.get(repo.common_dir)
    if known and known[0] == now:
        return known[1]
    taken = _take_snapshot(repo)
    _SNAPSHOTS[repo.common_dir] = now if is_sure else "", taken
    return taken


def marker(repo: Repo) -> tuple[str, bool]:
    """Changes whenever `snapshot` may, and runs no git: it renames a file into a ref's folder to move that ref.

    The flag is false while the last change is so recent that another could follow within one tick of the clock.
    """
    common = str(repo.common_dir)
    paths = [f"{common}/{name}" for name in ("HEAD", "packed-refs", "reftable/tables.list", "config", "worktrees")]
    with contextlib.suppress(OSError), os.scandir(f"{common}/worktrees") as trees:
        paths += [f"{tree.path}/{name}" for tree in trees for name in ("HEAD", "gitdir", "reftable/tables.list")]
    folders = [f"{common}/refs"]
    for folder in folders:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            folders += [entry.path for entry in entries if entry.is_dir()]
    stamps = [stamp(path) for path in paths + folders]
    newest = max(changed for _, _, changed in stamps)
    tick = 30_000_000 if newest % 1_000_000_000 else 2_500_000_000
    return hashlib.sha256(os.fsencode(f"{common} {stamps}")).hexdigest(), time.time_ns() > newest + tick


def reflog(repo: Repo, count: int, ref: str = "HEAD") -> list[ReflogEntry]:
    """The last moves of a ref, oldest first."""
    options = "--walk-reflogs", "--no-notes", "--date=unix", "--format=%H %gd %gs", f"-n{count}"
    output = repo.git("log", *options, ref, "--", check=False)
    found = re.findall(r"^(\w+) \S+?@\{(\d+)\} ?(.*)$", output, re.MULTILINE)
    return [ReflogEntry(commit, int(at), message) for commit, at, message in reversed(found)]


def is_rebasing(repo: Repo) -> bool:
    return (repo.git_dir / "rebase-merge").is_dir() or (repo.git_dir / "rebase-apply" / "rebasing").exists()


def _take_snapshot(repo: Repo) -> tuple[Tips, str]:
    fields = "--format=%(refname) %(objectname) %(symref)"  # Any other field makes git open every ref's commit.
    listing = repo.git("for-each-ref", fields, "refs/heads", "refs/remotes", "refs/tags", MEMORIES)
    tips, memories, default = Tips({}, {}, [], _worktrees(repo), ""), "", {}
    tags = repo.git("show-ref", "--tags", "--dereference", check=False) if "refs/tags/" in listing else ""
    peeled = {ref: tip for tip, ref in re.findall(r"^(\w+) (.+)\^\{\}$", tags, re.MULTILINE)}
    for line in listing.split("\n") if listing else ():
        ref, tip, target = line.split(" ")
        _, kind, name = ref.split("/", 2)
        if ref == MEMORIES:
            memories = tip
        elif "/jollimemory/" in ref:
            continue  # The original Jolli's store is a branch, but holds no code.
        elif kind == "heads":
            tips.branches[name] = tip
        elif kind == "tags":
            tips.tags.append(peeled.get(ref, tip))
        elif target:
            default[name] = target.split("/", 3)[-1]
        else:
            tips.remotes[name] = tip
    known = {*tips.branches, *(name.partition("/")[2] for name in tips.remotes)}
    choices = [default.get("origin/HEAD"), *default.values(), *_TRUNKS]
    alone = next(iter(known)) if len(known) == 1 else ""
    tips.trunk = next((name for name in choices if name and name in known), alone)
    return tips, memories


def _worktrees(repo: Repo) -> list[Worktree]:
    trees = []
    for block in repo.git("worktree", "list", "--porcelain").strip("\n").split("\n\n"):
        fields = dict(line.partition(" ")[::2] for line in block.split("\n"))
        root = fields["worktree"]
        if "bare" in fields:
            continue
        if Path(root) == repo.common_dir:  # For a submodule, git names the git folder in place of the work tree.
            root = os.path.join(root, repo.git("config", "-f", f"{root}/config", "core.worktree", check=False))
            root = str(repo.root) if repo.git_dir == repo.common_dir else root
        head = fields.get("HEAD", "")
        branch = fields.get("branch", "").removeprefix("refs/heads/")
        trees.append(Worktree(os.path.realpath(root), head if head.strip("0") else "", branch))
    return trees
