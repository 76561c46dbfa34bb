from jolli_server.features import pending as feature
from jolli_server.features.pending import Pending
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


class PendingParams(Params):
    pass


class ChoiceParams(Params):
    ids: list[str]
    """Ids from `jolli/pending`, or enough of the start of each to tell it apart."""


class PinParams(ChoiceParams):
    pinned: bool = True


@method("jolli/pending", PendingParams())
def pending(workspace: Workspace, params: PendingParams) -> Pending:
    """What the next commit's memory would hold, and why: for the staged changes, or else for all uncommitted ones."""
    return feature.show(workspace)


@method("jolli/leaveOut", ChoiceParams(ids=["3fa85f6457"]))
def leave_out(workspace: Workspace, params: ChoiceParams) -> Pending:
    """Keep conversations, turns, plans, notes or references out of every new memory, until they are pulled in again."""
    return feature.choose(workspace, params.ids, include=False)


@method("jolli/pullIn", ChoiceParams(ids=["3fa85f6457"]))
def pull_in(workspace: Workspace, params: ChoiceParams) -> Pending:
    """Put back what was left out, or send a candidate turn or conversation with the next commit."""
    return feature.choose(workspace, params.ids, include=True)


@method("jolli/pin", PinParams(ids=["retry-gateway-calls-9c1e"]))
def pin(workspace: Workspace, params: PinParams) -> Pending:
    """Pin or unpin plans and notes. A pinned one goes with every commit.

    An id may also be the `slug` of a plan, or the `id` of a note, in a recent memory.
    """
    return feature.pin(workspace, params.ids, pinned=params.pinned)
