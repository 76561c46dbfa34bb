from jolli_server.features import sync as feature
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


class SyncParams(Params):
    remote: str = ""
    """The git remote to use from now on. At first it is `origin`, or the only one."""
    dry_run: bool = False
    """Say what would cross, and change nothing on either side."""
    yes: bool = False
    """The user agrees to publish. Needed the first time for each destination, and to withdraw a memory."""
    unattended: bool = False
    """No person is behind this call, so every publication needs `yes`."""


@method("jolli/sync", SyncParams(yes=True))
def sync(workspace: Workspace, params: SyncParams) -> feature.SyncResult:
    """Exchange memories with the team, through `refs/jollimemory/team` on one git remote.

    Only memories of commits that the remote has are published, and never conversation. When the result's `state` is
    `unconfirmed`, show it and call again with `yes`.
    """
    consent: feature.Consent = "given" if params.yes else "none" if params.unattended else "earlier"
    return feature.sync(workspace, params.remote, "preview" if params.dry_run else consent)
