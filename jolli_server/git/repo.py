"""Running the git program in a way that the user's settings and a hook's environment cannot change."""

import os
import subprocess
from functools import cached_property
from pathlib import Path
from typing import IO

from jolli_server import attach
from jolli_server.context import Env
from jolli_server.errors import GitError, NotARepository
from jolli_server.files import stamp

# A hook inherits these, and they would point our commands at its index, identity or overrides.
_INHERITED = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_REFLOG_ACTION"),
    *("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE", "GIT_CONFIG_PARAMETERS", "GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS"),
    *("GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),  # Git refuses these beside literal paths.
)
_NEUTRAL = (
    *("color.ui=false", "core.quotePath=false", "log.showSignature=false", "log.follow=false"),
    *("i18n.logOutputEncoding=UTF-8", f"core.hooksPath={os.devnull}", "core.fsmonitor=false"),
)
_QUIET = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1"}
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_DISCOVERY = ("PATH", "HOME", "GIT_CEILING_DIRECTORIES")
_FOUND: dict[tuple[object, ...], tuple[Path, ...]] = {}
"""Asking git where a repository is costs more than most requests do."""


def user_env(env: Env) -> dict[str, str]:
    """The caller's environment, less what ties it to one running git command."""
    return {name: value for name, value in env.items() if name not in _INHERITED}


class Repo:
    """The repository around a folder. `root` is that work tree's top; `common_dir` is shared by all work trees."""

    def __init__(self, folder: Path, env: Env) -> None:
        self.env = user_env(env)
        self.root = folder
        if not folder.is_dir():
            raise NotARepository(f"{folder} is not a folder.", "Check the path.")
        key = folder, _landmarks(folder), *map(self.env.get, _DISCOVERY)
        if not (places := _FOUND.get(key)):
            places = self._discover()
            if len(_FOUND) > 200:
                _FOUND.clear()
            _FOUND[key] = places
        self.root, self.git_dir, self.common_dir = places

    def _discover(self) -> tuple[Path, ...]:
        folder = self.root
        found = self.execute("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
        if found.returncode:
            reason = found.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            if reason.startswith("not a git repository"):
                raise NotARepository(f"{folder} is not in a git repository.", "Run this inside one, or pass --cwd.")
            raise NotARepository(f"Git cannot work in {folder}: {reason}")
        return tuple(map(Path, map(os.fsdecode, found.stdout.splitlines())))

    def __eq__(self, other: object) -> bool:
        """The same work tree, whoever asks: this lets answers about fixed hashes be cached."""
        return isinstance(other, Repo) and self.root == other.root

    def __hash__(self) -> int:
        return hash(self.root)

    @classmethod
    def create(cls, folder: Path, env: Env) -> "Repo":
        """A scratch repository of our own, unless it is there already."""
        repo = cls.__new__(cls)
        repo.env, repo.root = user_env(env), folder
        if not (folder / ".git/HEAD").exists():
            folder.mkdir(parents=True, exist_ok=True)
            repo.git("init", "--quiet", "--template=", "--object-format=sha1")
        return cls(folder, env)

    def git(self, *args: str, stdin: str | None = None, check: bool = True) -> str:
        """Git's output as text, without the last line end. With `check=False`, a failure gives what it printed."""
        output = self.raw(*args, stdin=None if stdin is None else stdin.encode(), check=check)
        return output.decode(errors="replace").removesuffix("\n")

    def raw(self, *args: str, stdin: bytes | None = None, check: bool = True, as_user: bool = False) -> bytes:
        done = self.execute(*args, stdin=stdin, as_user=as_user)
        if check and done.returncode:
            raise GitError(f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def succeeds(self, *args: str) -> bool:
        return self.execute(*args).returncode == 0

    def execute(
        self, *args: str, stdin: bytes | None = None, as_user: bool = False
    ) -> subprocess.CompletedProcess[bytes]:
        with self.start(*args, as_user=as_user) as process:
            stdout, stderr = process.communicate(stdin)
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def start(
        self, *args: str, as_user: bool = False, quiet: bool = False, source: IO[bytes] | None = None
    ) -> subprocess.Popen[bytes]:
        """`as_user` runs git with the user's hooks and settings, and lets it reach the network.

        A caller that reads only the output must be `quiet`, or git stalls once its warnings have filled their pipe.
        """
        options = [] if as_user else [word for setting in _NEUTRAL for word in ("-c", setting)]
        env = self.env if as_user else self.env | _QUIET | _OFFLINE
        pipe, errors = subprocess.PIPE, subprocess.DEVNULL if quiet else subprocess.PIPE
        try:
            return subprocess.Popen(
                ["git", "-C", str(self.root), *options, *args],
                env=env,
                stdin=source or pipe,
                stdout=pipe,
                stderr=errors,
            )
        except FileNotFoundError:
            raise GitError("Git is not on PATH.", "Install git 2.31 or later.") from None

    def resolve(self, revision: str) -> str | None:
        """The full hash of the commit that a person's revision names."""
        return (
            self.git("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}", check=False) or None
        )

    def branch(self) -> str:
        """The branch that is checked out, or "" on a detached HEAD."""
        return self.git("symbolic-ref", "-q", "HEAD", check=False).removeprefix("refs/heads/")

    def config(self, key: str) -> str:
        return self.raw("config", "--get", key, check=False, as_user=True).decode(errors="replace").strip()

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.succeeds("merge-base", "--is-ancestor", older, newer)

    def is_tracked(self, path: Path) -> bool:
        return self.succeeds("ls-files", "--error-unmatch", "--", str(path))

    @cached_property
    def version(self) -> tuple[int, ...]:
        return tuple(int(part) for part in self.git("version").split()[2].split(".")[:2])


def _landmarks(folder: Path) -> object:
    """Differs once git might find another repository from here."""
    try:
        entry, common = attach.locate(str(folder)) or ("", "")
        return entry, common, stamp(entry)[0], stamp(os.path.join(common, "config"))
    except (OSError, ValueError):
        return object()
