from typing import Annotated

from msgspec import Meta

from jolli_server import render
from jolli_server.errors import BadInput
from jolli_server.features import memories
from jolli_server.methods.registry import Params, method
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace
from jolli_server.summary import Summary

MOST = 1_000_000_000
Count = Annotated[int, Meta(ge=0, le=MOST)]


class SummariesParams(Params):
    count: Count = 10
    skip: Count = 0
    branch: str | None = None
    """Only memories that were made on this branch."""
    range: str | None = None
    """Only the commits of `base..tip`, or all that one revision reaches."""
    current_branch: bool = False
    """Only the commits that HEAD has and the trunk lacks; on the trunk, its history."""


class MemoryParams(Params):
    commit: str = "HEAD"
    """A position in the list (1 is the newest), a hash, or any git revision."""
    transcripts: bool = False


class Shown(Shape):
    summary: Summary
    markdown: str
    transcripts: list[memories.Transcript]
    """If asked for: its private turns that are on this machine. They then end the Markdown too."""


@method("jolli/summaries", SummariesParams(count=20, current_branch=True))
def summaries(workspace: Workspace, params: SummariesParams) -> memories.Summaries:
    """List memories, newest first, over all branches unless one filter is given. A rewritten commit appears once."""
    if sum([params.branch is not None, params.range is not None, params.current_branch]) > 1:
        raise BadInput("`branch`, `range` and `currentBranch` do not combine.", "Give one of them.")
    if params.range is not None:
        return memories.in_range(workspace, memories.commits_in(workspace, params.range), params.count, params.skip)
    if params.current_branch:
        return memories.in_range(workspace, memories.branch_commits(workspace), params.count, params.skip)
    return memories.newest(workspace, params.count, params.skip, params.branch)


@method("jolli/memory", MemoryParams(commit="HEAD~1"))
def memory(workspace: Workspace, params: MemoryParams) -> Shown:
    """One memory, as data and as Markdown, with the words of its evidence wherever the conversation is at hand.

    `children` holds each source once, to a depth of 20 and 200 in all; `derivedFrom` always names every source.
    """
    stored = memories.find(workspace, params.commit)
    shown = memories.show(workspace, stored)
    if not params.transcripts:
        return Shown(shown, render.memory(shown), [])
    turns = memories.transcripts(workspace, stored.memory)
    return Shown(shown, f"{render.memory(shown)}\n{memories.transcript_markdown(turns)}", turns)
