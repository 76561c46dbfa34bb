from jolli_server.errors import BadInput
from jolli_server.features.why import Why, explain
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


class WhyParams(Params):
    file: str
    line: int | None = None
    """Counted from 1. With none, the whole file."""
    end_line: int | None = None
    text: str | None = None
    """The file's content, if it has unsaved edits. Lines are then lines of this."""
    limit: int = 20
    """The most reasons. Those that explain the fewest lines are left out."""


@method("jolli/why", WhyParams(file="src/retry.py", line=12, end_line=20))
def why(ws: Workspace, params: WhyParams) -> Why:
    """The topics that explain some lines, found through blame and lineage. For a file: the decisions alive in it."""
    if params.limit < 1:
        raise BadInput(f"The limit is {params.limit}.", "Give 1 or more.")
    return explain(ws, params.file, params.line, params.end_line, params.text, params.limit)
