from jolli_server.features import export as feature
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


class ExportParams(Params):
    commit: str | None = None
    """Only this memory: a list position, a hash or a git revision."""
    project: str | None = None
    """The folder's name in `~/Documents/jollimemory`, if not the repository's."""
    output: str | None = None
    """Another folder altogether."""


@method("jolli/export", ExportParams(project="shop"))
def export(workspace: Workspace, params: ExportParams) -> feature.Exported:
    """Write each listed memory as a Markdown file, with an index. No words of a private conversation are included."""
    return feature.export(workspace, params.commit, params.project, params.output)


@method("jolli/healFolder", Params())
def heal_folder(workspace: Workspace, params: Params) -> feature.Healed:
    """Write the Memory Bank's missing files again, with no model. A page that a person edited is left alone."""
    return feature.heal(workspace)
