from jolli_server.features import clean as cleaning
from jolli_server.features import doctor as doctoring
from jolli_server.features import status as feature
from jolli_server.methods.registry import Params, method
from jolli_server.store.workspace import Workspace


class StatusParams(Params):
    refresh: bool = False
    """Read the agents' sessions again from their start, and try the Memory Bank again."""


class DoctorParams(Params):
    fix: bool = False
    """Put back hooks, agent entries and the launcher, rebuild a wrong index, and try waiting work again."""


class CleanParams(Params):
    dry_run: bool = True


@method("jolli/status", StatusParams())
def status(workspace: Workspace, params: StatusParams) -> feature.RepositoryStatus:
    """The state of capture, the provider, the queue and the agents, with a next step for each problem."""
    return feature.status(workspace, refresh=params.refresh)


@method("jolli/doctor", DoctorParams(fix=True), nudges=False)
def doctor(workspace: Workspace, params: DoctorParams) -> doctoring.Diagnosis:
    """Prove that capture works: run our part of the hook, check the store and index, and look for missed commits."""
    return doctoring.diagnose(workspace, fix=params.fix)


@method("jolli/clean", CleanParams(dry_run=True), nudges=False)
def clean(workspace: Workspace, params: CleanParams) -> cleaning.Cleaned:
    """Remove expired caches and what a crash left. It never removes a memory, a conversation or unfinished work."""
    return cleaning.clean(workspace, dry_run=params.dry_run)
