from msgspec import field

from jolli_server.features import bank_sync
from jolli_server.features.bank_sync.conflicts import Choice
from jolli_server.methods.registry import method
from jolli_server.methods.sync import PublishParams
from jolli_server.store.workspace import Workspace


class BankSyncParams(PublishParams):
    remote: str = ""
    """The URL or path of a private git repository, to use from now on."""
    transcripts: bool = False
    """Include redacted conversations this time, even if `syncTranscripts` is off."""
    resolve: dict[str, Choice] = field(default_factory=dict)
    """How to settle conflicts first, by their `path`."""
    status: bool = False
    """Only report the state, without reaching the remote."""


@method("jolli/syncMemoryBank", BankSyncParams(resolve={"notes/ideas.md": "mine"}))
def sync_memory_bank(workspace: Workspace, params: BankSyncParams) -> bank_sync.BankSyncResult:
    """Mirror the whole Memory Bank through a private git remote, for one person's devices.

    It needs no repository. Inside one, memories that arrive for it are brought in. A remote that cannot be reached
    gives the state `offline`, not an error.
    """
    if params.status:
        return bank_sync.status(workspace.env)
    return bank_sync.sync(workspace, params.remote, params.consent, params.transcripts, params.resolve)
