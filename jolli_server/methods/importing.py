from jolli_server.features import importing
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


class ImportParams(Params):
    folder: str = ""
    """A Memory Bank, or one repository's folder in it. Without it, the original Jolli's stores are read."""


@method("jolli/import", ImportParams(folder="~/Documents/jolli"), nudges=False)
def import_(workspace: Workspace, params: ImportParams) -> importing.ImportResult:
    """Bring in memories from a Memory Bank, or from the original Jolli's branch, database and Memory Bank.

    The sources are only read, everything is redacted, and a second call adds only what is new. The original's data is
    also imported without being asked for, by any method that reads memories.
    """
    if params.folder:
        return importing.from_folder(workspace, workspace.ctx.path(params.folder))
    return importing.from_original(workspace, again=True)
