"""GitHub, through the user's own `gh` and its sign-in."""

import os
import re
import shutil
import subprocess
from typing import NamedTuple, TypeVar

import msgspec

from jolli_server.errors import JolliError
from jolli_server.git.repo import Repo
from jolli_server.records import Record

T = TypeVar("T")

_SECONDS = 120
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_SIGN_IN_NEEDED = 4


class Target(NamedTuple):
    repository: str
    default_branch: str
    branch: str
    fork: str
    """The owner of the fork that holds the branch, or "" if the repository itself does."""


class Named(Record):
    name: str = ""
    login: str = ""


class Repository(Record):
    name_with_owner: str
    default_branch_ref: Named


class Open(Record):
    url: str
    title: str
    body: str
    base_ref_name: str
    is_cross_repository: bool
    head_repository_owner: Named | None


def require(repo: Repo) -> str:
    program = shutil.which("gh", path=repo.env.get("PATH", ""))
    if not program or not os.path.isabs(program):  # Windows looks in the current folder first.
        next_step = "Install it from https://cli.github.com, or paste the output of `jolli pr-description`."
        raise JolliError("GitHub's `gh` program is not on PATH.", next_step)
    return program


def target(repo: Repo, remote: str, branch: str) -> Target:
    chosen = filter(None, [repo.env.get("GH_REPO")])  # `gh pr` goes by it, and `gh repo view` does not.
    fields = ",".join(Repository.__struct_encode_fields__)
    found = _read(repo, Repository, "repo", "view", "--json", fields, "--", *chosen)
    owner = re.search(r"([^/:]+)/[^/]+/?$", repo.git("remote", "get-url", "--", remote))
    # With one remote, another owner in its address means only that the repository has been transferred.
    ours = not owner or found.name_with_owner.lower().startswith(f"{owner[1].lower()}/") or remote == repo.git("remote")
    return Target(found.name_with_owner, found.default_branch_ref.name, branch, owner[1] if owner and not ours else "")


def find(repo: Repo, target: Target, base: str) -> Open | None:
    """The branch's open pull request. Other people's forks may have branches of the same name."""
    options = f"--head={target.branch}", *[f"--base={base}"] * bool(base), "--state=open", "--limit=100"
    for found in _read(repo, list[Open], "pr", "list", *options, "--json", ",".join(Open.__struct_encode_fields__)):
        owner = (found.head_repository_owner or Named()).login.lower()
        if owner == target.fork.lower() if target.fork else not found.is_cross_repository:
            return found
    return None


def create(repo: Repo, target: Target, base: str, title: str, body: str, draft: bool) -> str:
    head = f"{target.fork}:{target.branch}".removeprefix(":")
    options = f"--head={head}", f"--base={base}", f"--title={title}", "--body-file=-", *["--draft"] * draft
    return _run(repo, "pr", "create", *options, stdin=body).strip().rpartition("\n")[2]


def update(repo: Repo, existing: Open, body: str) -> None:
    _run(repo, "pr", "edit", existing.url, "--body-file=-", stdin=body)


def _read(repo: Repo, shape: type[T], *args: str) -> T:
    try:
        return msgspec.json.decode(_run(repo, *args), type=shape)
    except msgspec.DecodeError as error:
        raise JolliError(f"The answer of `gh {args[0]} {args[1]}` cannot be read: {error}.", "Update gh.") from None


def _run(repo: Repo, *args: str, stdin: str = "") -> str:
    env = {name: value for name, value in repo.env.items() if name not in ("GH_FORCE_TTY", "CLICOLOR_FORCE")} | _QUIET
    try:
        done = subprocess.run(
            [require(repo), *args], cwd=repo.root, env=env, input=stdin.encode(), capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise JolliError(f"GitHub did not answer in {_SECONDS} seconds.", "Try again.") from None
    complaint = done.stderr.decode(errors="replace").strip()
    if done.returncode == _SIGN_IN_NEEDED or (done.returncode and "HTTP 401" in complaint):
        raise JolliError("`gh` is not signed in to GitHub.", "Run `gh auth login`.")
    if done.returncode:
        raise JolliError(f"`gh {args[0]} {args[1]}` failed: {complaint}")
    return done.stdout.decode(errors="replace")
