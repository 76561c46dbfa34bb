from jolli_server.features import memory_page
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


class MemoryPageParams(Params):
    commit: str = "HEAD"
    """A position in the list, a hash, or any git revision. With `repo`, a full hash."""
    repo: str = ""
    """A hit's `repo`. If this repository lacks the memory, the Memory Bank's copy is shown, with no actions."""


class FileDiffParams(Params):
    commit: str
    file: str
    """From the top of the work tree."""


@method("jolli/memoryPage", MemoryPageParams(commit="HEAD~1"))
def page(workspace: Workspace, params: MemoryPageParams) -> memory_page.MemoryPage:
    """One memory laid out for an editor: its wording, what starts open, and which actions are allowed."""
    return memory_page.page(workspace, params.commit, params.repo)


@method("jolli/fileDiff", FileDiffParams(commit="HEAD", file="src/cart.py"), nudges=False)
def file_diff(workspace: Workspace, params: FileDiffParams) -> memory_page.Sides:
    """A file before and after a commit, for a diff view. A side that is missing is empty.

    One that is binary, or over 5,000,000 bytes, is a line that says so.
    """
    return memory_page.sides(workspace, params.commit, params.file)
