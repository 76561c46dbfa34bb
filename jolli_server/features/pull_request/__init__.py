"""A branch's memories as a pull request: describing it, and creating or updating it on GitHub."""

from typing import Literal

from jolli_server.errors import BadInput
from jolli_server.features.pull_request import block, github
from jolli_server.features.pull_request.description import branch_commits, describe
from jolli_server.git import work
from jolli_server.git.repo import Repo
from jolli_server.records import Shape
from jolli_server.redact import redact
from jolli_server.store.workspace import Workspace

PUBLISHED = "pull-requests.json"
"""The commits that each pull request has described, by its address."""
_TITLE_LIMIT = 256


class Draft(Shape):
    base: str
    title: str | None
    body: str | None
    draft: bool
    timeout: float


class PullRequest(Shape):
    done: bool
    """False for a preview."""
    action: Literal["create", "update", "unchanged"]
    url: str
    """Empty until it exists."""
    repository: str
    branch: str
    base_branch: str
    title: str
    """An update never changes the title."""
    body: str
    """The text between the markers. Send it back with `title` and `yes` to publish exactly what was previewed."""
    warnings: list[str]
    question: str
    """What to ask before going ahead."""


def publish(ws: Workspace, wanted: Draft, yes: bool) -> PullRequest:
    repo, branch = ws.repo, ws.repo.branch()
    if not branch:
        raise BadInput("No branch is checked out.", "Switch to the branch to propose.")
    github.require(repo)
    remote, name = _pushed(repo, branch)
    target = github.target(repo, remote, name)
    existing = github.find(repo, target, wanted.base)
    base = existing.base_ref_name if existing else wanted.base or target.default_branch
    if base == name and not target.fork:
        raise BadInput(f"{name} is the branch that a pull request would merge into.", "Work on another branch.")

    title, body, warnings = existing.title if existing else wanted.title, wanted.body, []
    if title is None or body is None:
        written = describe(ws, base, wanted.timeout, markers=False, beside=existing.body if existing else "")
        title, warnings = written.title if title is None else title, written.warnings
        body = written.body if body is None else body
        if existing and yes:  # Somebody may have edited it during the wait.
            existing = github.find(repo, target, base)
    title, body = " ".join(redact(title).split()), block.inside(redact(body))
    if not 0 < len(title) <= _TITLE_LIMIT:
        raise BadInput(f"A pull request's title needs 1 to {_TITLE_LIMIT} characters.")
    whole = block.put(existing.body if existing else "", body)

    question = f"Open this pull request on {target.repository}, from {name} into {base}?"
    result = PullRequest(yes, "create", "", target.repository, name, base, title, body, warnings, question)
    if existing:
        result.action, result.url = "unchanged" if whole == existing.body else "update", existing.url
        result.question = f"Replace jolli's part of the description of {existing.url}?"
    if yes and result.action != "unchanged":
        ws.ctx.progress("Publishing")
        if existing:
            github.update(repo, existing, whole)
        else:
            result.url = github.create(repo, target, base, title, whole, wanted.draft)
        _note_published(ws, result.url, base)
    return result


def _pushed(repo: Repo, branch: str) -> tuple[str, str]:
    """The remote and branch that have all of this branch's commits."""
    if not (remote := work.push_remote(repo, branch)):
        raise BadInput("This repository has no remote to open a pull request on.", "Add one, and push the branch.")
    upstream = repo.config(f"branch.{branch}.merge").removeprefix("refs/heads/")
    tip = repo.resolve(f"refs/remotes/{remote}/{branch}")
    if not tip and upstream and repo.resolve(f"refs/remotes/{remote}/{upstream}") == repo.resolve("HEAD"):
        return remote, upstream
    if not tip:  # A single-branch clone keeps no record of its other pushes.
        url = repo.git("remote", "get-url", "--push", "--", remote)
        listed = repo.raw("ls-remote", "--", url, f"refs/heads/{branch}", check=False, as_user=True)
        tip = listed.decode(errors="replace").partition("\t")[0]
    if not tip:
        raise BadInput(f"{branch} is not pushed.", f"Run `git push -u {remote} {branch}` first.")
    if not repo.is_ancestor("HEAD", tip):
        raise BadInput(f"{branch} has commits that are not pushed.", f"Push them to {remote} first.")
    return remote, branch


def _note_published(ws: Workspace, url: str, base: str) -> None:
    """So that `forget` can say where a memory went."""
    with ws.private.lock("pull-requests"):
        known = ws.private.load(PUBLISHED, dict[str, list[str]]) or {}
        known[url] = sorted({*known.get(url, ()), *(commit.hash for commit in branch_commits(ws, base)[1])})
        ws.private.save(PUBLISHED, known)
