from typing import Annotated

from msgspec import Meta, field

from jolli_server.features import commit as committing
from jolli_server.features import pull_request
from jolli_server.features import squash as squashing
from jolli_server.features.pull_request.description import Description, describe
from jolli_server.git import work
from jolli_server.methods.registry import Params, method
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace


class Changes(Shape):
    branch: str
    """Empty on a detached HEAD."""
    files: list[work.Change]
    operation: str
    """The git command that is in progress, such as `rebase`, or empty."""


class CommitMessageParams(Params):
    files: list[str] | None = None
    """Checked paths from `jolli/changes`, each as it is in the work tree. Null means what is staged."""
    amend: bool = False


class CommitParams(CommitMessageParams, kw_only=True):
    message: str
    yes: bool = False
    """Go ahead with an amend. A plain commit needs none."""


class SquashParams(Params):
    commits: list[str] = field(default_factory=list)
    """The oldest commit to squash, or all of them. With none and no `count`, the branch's own commits."""
    count: int | None = None
    """How many of the last commits to squash."""
    message: str | None = None
    """Null has one proposed."""
    push: bool = False
    """Then replace the remote's branch of the same name, with a lease."""
    head: str = ""
    """The preview's `head`."""
    yes: bool = False


class BranchParams(Params):
    base_branch: str = ""
    """The branch to merge into, if not the default one."""
    timeout: Annotated[float, Meta(ge=0)] = 120
    """How many seconds to wait for memories that are still being written."""


class DescriptionParams(BranchParams):
    include_markers: bool = True


class CreatePRParams(BranchParams):
    title: str | None = None
    body: str | None = None
    """Null has it written from the memories."""
    draft: bool = False
    yes: bool = False


@method("jolli/changes", Params(), nudges=False)
def changes(workspace: Workspace, params: Params) -> Changes:
    """List the files that differ from the last commit: staged, unstaged and untracked."""
    repo = workspace.repo
    return Changes(repo.branch(), work.changes(repo), work.operation(repo))


@method("jolli/commitMessage", CommitMessageParams(files=["src/cart.py"]))
def commit_message(workspace: Workspace, params: CommitMessageParams) -> committing.Proposal:
    """Propose a message for a commit, in the style of the recent ones. Nothing is staged or committed."""
    return committing.propose(workspace, params.files, params.amend)


@method("jolli/commit", CommitParams(message="Round totals to cents", files=["src/cart.py"]))
def commit(workspace: Workspace, params: CommitParams) -> committing.Committed:
    """Commit, with the person's hooks and signing. With `files`, whatever else is staged stays staged.

    An amend returns a preview until it is sent with `yes`.
    """
    return committing.commit(workspace, params.message, params.files, params.amend, params.yes)


@method("jolli/squash", SquashParams(count=3))
def squash(workspace: Workspace, params: SquashParams) -> squashing.Squash:
    """Make one commit, with one memory, of the last commits. The index and work tree are not touched.

    It returns a preview. To go ahead, send the same params with the preview's `head` and `message`, and `yes`.
    """
    chosen = squashing.select(workspace.repo, params.commits, params.count, params.head)
    return squashing.squash(workspace, chosen, params.message, params.push, params.yes)


@method("jolli/prDescription", DescriptionParams(base_branch="main"))
def pr_description(workspace: Workspace, params: DescriptionParams) -> Description:
    """Write a pull request's title and description from this branch's memories, with no private evidence."""
    return describe(workspace, params.base_branch, params.timeout, markers=params.include_markers)


@method("jolli/createPR", CreatePRParams())
def create_pr(workspace: Workspace, params: CreatePRParams) -> pull_request.PullRequest:
    """Open this branch's pull request through `gh`, or update our block in the one that is open.

    It returns a preview. To go ahead, send the same params with the preview's `title` and `body`, and `yes`.
    """
    wanted = pull_request.Draft(params.base_branch, params.title, params.body, params.draft, params.timeout)
    return pull_request.publish(workspace, wanted, params.yes)
