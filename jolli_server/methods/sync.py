from jolli_server.features import sync as feature
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


class PublishParams(Params):
    dry_run: bool = False
    """Say what would cross, and change nothing on either side."""
    yes: bool = False
    """The user agrees to publish. Needed the first time for each destination, and to withdraw a memory."""
    unattended: bool = False
    """No person is behind this call, so every publication needs `yes`."""

    @property
    def consent(self) -> feature.Consent:
        return "preview" if self.dry_run else "given" if self.yes else "none" if self.unattended else "earlier"


class SyncParams(PublishParams):
    remote: str = ""
    """The git remote to use from now on. At first it is `origin`, or the only one."""


@method("jolli/sync", SyncParams(yes=True))
def sync(workspace: Workspace, params: SyncParams) -> feature.SyncResult:
    """Exchange memories with the team, through `refs/jollimemory/team` on one git remote.

    Only memories of commits that the remote has are published, and never conversation. When the result's `state` is
    `unconfirmed`, show it and call again with `yes`.
    """
    return feature.sync(workspace, params.remote, params.consent)
