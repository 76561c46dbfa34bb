from msgspec import field

from jolli_server.features import edit as editing
from jolli_server.features import forget as forgetting
from jolli_server.features import memories
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


class MemoryParams(Params, kw_only=True):
    commit: str
    """A hash, any revision that git knows, or a position in the list of memories."""


class EditParams(MemoryParams):
    revision: str = ""
    """The `revision` that the person saw. If the memory has changed since, the edit is refused."""
    recap: str | None = None
    topics: list[editing.TopicEdit] = field(default_factory=list)


class ForgetParams(MemoryParams):
    yes: bool = False


@method("jolli/edit", EditParams(commit="HEAD", topics=[editing.TopicEdit(1, decisions="Cents avoid rounding drift.")]))
def edit(workspace: Workspace, params: EditParams) -> editing.Editable:
    """Correct a memory, and return what can be edited in it. With only `commit`, nothing changes.

    What a person types is redacted. No model rewords it, and it follows the commit through rewrites and sync.
    """
    stored = memories.find(workspace, params.commit)
    return editing.edit(workspace, stored, params.revision, params.recap, params.topics)


@method("jolli/forget", ForgetParams(commit="HEAD"))
def forget(workspace: Workspace, params: ForgetParams) -> forgetting.Forgotten:
    """Remove a memory from this machine for good, under every hash that its change has had.

    It returns a preview. To go ahead, send the preview's `commitHash` as `commit`, and `yes`.
    """
    return forgetting.forget(workspace, forgetting.find(workspace, params.commit), params.yes)
