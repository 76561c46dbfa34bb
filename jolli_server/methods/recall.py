from jolli_server.errors import BadInput
from jolli_server.features import briefing as briefings
from jolli_server.features.recall import branches, budget, digest, payload, text
from jolli_server.features.recall.branches import Branch
from jolli_server.features.recall.catalog import Catalog, catalog, choose
from jolli_server.features.recall.payload import Recall
from jolli_server.methods.registry import Params, method
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace


class BranchesParams(Params):
    budget: int = budget.DEFAULT
    """The most tokens in the whole result, at four bytes a token."""


class RecallParams(BranchesParams):
    branch: str = ""
    """A branch's name, or words that pick one out. Empty for the current branch."""
    depth: int | None = None
    """Only this many of the newest commits."""
    include_plans: bool = True
    include_transcripts: bool = False


class RecallTextParams(RecallParams):
    full: bool = False
    """Every topic, rather than the key decisions, follow-ups and files."""
    catalog: bool = False
    """List the branches instead."""


class BriefingParams(Params):
    only_if_enabled: bool = False
    """Say nothing in a repository where Jolli is not enabled."""


class Text(Shape):
    markdown: str


class RecallText(Text):
    is_catalog: bool = False
    """No branch was recalled: the text says why, and lists those that can be."""


@method("jolli/recall", RecallParams(branch="webhook", budget=8000))
def recall(ws: Workspace, params: RecallParams) -> Recall | Catalog:
    """A branch's commits with their decisions, plans and notes, whether it is unmerged, merged, renamed or deleted.

    The answer is a catalog when the branch has no memories, or the words fit no branch or several. A tight budget
    cuts whole records, and decisions and follow-ups last.
    """
    found = _choose(ws, params, params.budget // payload.SMALLEST_COMMIT + 1)
    if isinstance(found, Catalog):
        return found
    return payload.fill(ws, found, params.budget, plans=params.include_plans, transcripts=params.include_transcripts)


@method("jolli/recallText", RecallTextParams(branch="webhook", full=True))
def recall_text(ws: Workspace, params: RecallTextParams) -> RecallText:
    """`jolli/recall` as Markdown, to show or to paste into a conversation."""
    whole = params.full or params.include_transcripts
    if params.catalog:
        return RecallText(text.catalog(list_branches.function(ws, params)), is_catalog=True)
    found = _choose(ws, params, params.budget // payload.SMALLEST_COMMIT + 1 if whole else digest.DEPTH)
    if isinstance(found, Catalog):
        return RecallText(text.catalog(found), is_catalog=True)
    if whole:
        return RecallText(
            text.full(ws, found, params.budget, plans=params.include_plans, transcripts=params.include_transcripts)
        )
    return RecallText(text.short(ws, found, params.budget, plans=params.include_plans))


@method("jolli/branches", BranchesParams())
def list_branches(ws: Workspace, params: BranchesParams) -> Catalog:
    """The branches that have memories, deleted ones too, with their latest subjects and topics."""
    budget.check(params.budget)
    return catalog(ws, params.budget, branches.names(ws))


@method("jolli/briefing", BriefingParams())
def briefing(ws: Workspace, params: BriefingParams) -> Text:
    """At most 500 tokens about the current branch, for the start of an agent's session. Empty on a shared branch."""
    return Text("" if params.only_if_enabled and not ws.private.enabled else briefings.briefing(ws))


def _choose(ws: Workspace, params: RecallParams, trunk_depth: int) -> Branch | Catalog:
    budget.check(params.budget)
    if params.depth is not None and params.depth < 1:
        raise BadInput(f"A depth of {params.depth} would leave no commit.", "Give 1 or more.")
    found = choose(ws, params.branch, params.depth or trunk_depth, params.budget)
    return found if isinstance(found, Catalog) else found._replace(commits=found.commits[: params.depth])
