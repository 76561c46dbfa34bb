from typing import Annotated

from msgspec import Meta, field

from jolli_server.features import backfill as filling
from jolli_server.features import memories, queue
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace
from jolli_server.summary import Summary


class QueueStatusParams(Params):
    wait: bool = False
    """Try failed work again at once, and wait for the queue to empty."""
    timeout_ms: Annotated[int, Meta(ge=0, le=86_400_000)] = 120_000


class BackfillParams(Params):
    last: Annotated[int, Meta(ge=1, le=1_000_000_000)] = 20
    """How many of the user's own commits on this branch to look at."""
    all: bool = False
    hashes: list[str] = field(default_factory=list)
    """These revisions instead, whoever wrote them."""
    dry_run: bool = False


class RegenerateParams(Params):
    commit: str = "HEAD"
    """A position in the list, a hash, or any git revision."""


@method("jolli/queueStatus", QueueStatusParams(wait=True, timeout_ms=30_000))
def queue_status(workspace: Workspace, params: QueueStatusParams) -> queue.QueueStatus:
    """Which memories are still being written, and why any of them waits."""
    return queue.status(workspace, params.wait * params.timeout_ms / 1000)


@method("jolli/backfill", BackfillParams(last=50, dry_run=True))
def backfill(workspace: Workspace, params: BackfillParams) -> filling.Backfill:
    """Give memories to commits from before `enable`, with the sessions that are on disk from each commit's own time."""
    return filling.backfill(workspace, None if params.all else params.last, params.hashes, dry_run=params.dry_run)


@method("jolli/regenerate", RegenerateParams(commit="HEAD~1"))
def regenerate(workspace: Workspace, params: RegenerateParams) -> Summary:
    """Have the model write a memory again, from its saved conversation. What a person wrote in it stays."""
    return memories.show(workspace, filling.regenerate(workspace, memories.find(workspace, params.commit)))
