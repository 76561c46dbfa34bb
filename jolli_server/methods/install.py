from jolli_server.features import install
from jolli_server.features.install.providers import Providers, offer
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


class UninstallParams(Params):
    preview: bool = True
    """Only say what would go."""


@method("jolli/enable", Params(), nudges=False)
def enable(workspace: Workspace, params: Params) -> install.Enabled:
    """Start keeping a memory of each commit: add the git hooks, and the agents' hooks, MCP entries and skills.

    Calling it again repairs whatever is missing.
    """
    return install.enable(workspace)


@method("jolli/providers", Params(), nudges=False)
def providers(workspace: Workspace, params: Params) -> Providers:
    """The providers that a person can choose from on this machine, and what to ask them for each."""
    return offer(workspace.env)


@method("jolli/disable", Params(), nudges=False)
def disable(workspace: Workspace, params: Params) -> install.Disabled:
    """Undo `jolli/enable`. Memories, conversations and unfinished work stay."""
    return install.disable(workspace)


@method("jolli/uninstall", UninstallParams(preview=True), nudges=False)
def uninstall(workspace: Workspace, params: UninstallParams) -> install.Uninstalled:
    """Disable every repository, and remove the launcher and our entries in agents' own settings. Memories stay."""
    return install.uninstall(workspace.ctx, preview=params.preview)
