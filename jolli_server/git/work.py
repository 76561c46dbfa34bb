"""The user's work tree, index and branch: what is changed, what is under way, and where it is pushed."""

import copy
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from jolli_server.git.repo import Repo
from jolli_server.records import Shape

State = Literal["added", "modified", "deleted", "renamed", "untracked", "conflicted"]
IN_UTF8 = "-c", "i18n.commitEncoding=UTF-8"
"""Our messages are, whatever the repository expects."""
_STATES: dict[str, State] = {"U": "conflicted", "?": "untracked", "R": "renamed", "D": "deleted", "A": "added"}
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "BISECT_LOG": "bisect",
}


class Change(Shape):
    path: str
    """From the top of the work tree."""
    old_path: str
    """Empty unless it was renamed."""
    status: State
    staged: bool
    unstaged: bool


def changes(repo: Repo) -> list[Change]:
    output = repo.raw("status", "--porcelain", "-z", "--renames", "--untracked-files=all", "--ignore-submodules=dirty")
    entries, found = iter(output.decode(errors="replace").split("\0")[:-1]), []
    for entry in entries:
        letters = "UU" if entry[:2] in ("AA", "DD") else entry[:2]
        old = next(entries) if "R" in letters else ""
        state: State = next((name for letter, name in _STATES.items() if letter in letters), "modified")
        found.append(Change(entry[3:].rstrip("/"), old, state, letters[0] not in " ?", letters[1] != " "))
    return found


def operation(repo: Repo) -> str:
    """The git command that is waiting to be continued or aborted, if any."""
    if found := next((name for path, name in _OPERATIONS.items() if (repo.git_dir / path).exists()), ""):
        return found
    if repo.resolve("REVERT_HEAD"):
        return "revert"
    return "cherry-pick" if repo.resolve("CHERRY_PICK_HEAD") or (repo.git_dir / "sequencer").exists() else ""


def empty_tree(repo: Repo) -> str:
    return repo.git("hash-object", "-t", "tree", "--stdin", stdin="")


@contextmanager
def scratch_index(repo: Repo, tree: str = "") -> Iterator[Repo]:
    """The same repository with a throwaway copy of its index, reset to `tree` if one is given."""
    with tempfile.TemporaryDirectory(prefix="jolli-") as folder:
        index, scratch = Path(folder, "index"), copy.copy(repo)
        scratch.env = repo.env | {"GIT_INDEX_FILE": str(index)}
        if (repo.git_dir / "index").exists():
            shutil.copy2(repo.git_dir / "index", index)
        if tree:
            scratch.git("read-tree", "--reset", tree)
        yield scratch


def run_hook(repo: Repo, name: str, *args: str) -> tuple[bool, str]:
    """Run the user's hooks of this name as `git commit` would. Returns whether they passed, and what they printed."""
    if repo.version >= (2, 36):
        command = ["hook", "run", "--ignore-missing", name, "--"]
    else:
        found = repo.raw("rev-parse", "--path-format=absolute", "--git-path", f"hooks/{name}", as_user=True).strip()
        if not os.access(found, os.X_OK):
            return True, ""
        command = ["-c", 'alias.jolli-hook=!run() { "$@"; }; run', "jolli-hook", os.fsdecode(found)]
    return run_as_user(repo, *command, *args)


def run_as_user(repo: Repo, *args: str, stdin: bytes | None = None) -> tuple[bool, str]:
    """Whether git succeeded, and all that it and its hooks printed."""
    done = repo.execute(*args, stdin=stdin, as_user=True)
    return done.returncode == 0, (done.stderr + done.stdout).decode(errors="replace").strip()


def push_remote(repo: Repo, branch: str) -> str:
    """The remote that `git push` would choose for this branch, or "" if there is none."""
    remotes = repo.git("remote").split()
    keys = f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote"
    choices = [*map(repo.config, keys), "origin", *remotes * (len(remotes) == 1)]
    return next((name for name in choices if name in remotes), "")
