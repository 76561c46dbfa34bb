"""A commit goes to the model by the key, address and proxy of whoever made it, whichever worker gets to it first."""

from jolli_server.capture import schedule
from jolli_server.capture.queue import Job
from jolli_server.context import Context, Env
from jolli_server.store.workspace import Workspace

_MOST = 200
_ENVIRONMENTS: dict[str, Env] = {}
"""By commit. They hold keys, so they stay in this process."""


def note(env: Env) -> None:
    """A git hook names its commit in the environment of the worker that it starts."""
    if commit := env.get("JOLLI_COMMIT"):
        _ENVIRONMENTS.setdefault(commit, env)
        for old in list(_ENVIRONMENTS)[:-_MOST]:
            _ENVIRONMENTS.pop(old, None)


def workspace(ws: Workspace, job: Job) -> Workspace:
    """The worker's own if the committer had no key, or if theirs has failed and may since have been mended."""
    if job.stuck is not None or (job.error and job.tried < schedule.signalled(ws, "hurry")):
        _ENVIRONMENTS.pop(job.commit, None)
    env = _ENVIRONMENTS.get(job.commit, ws.env)
    theirs = Workspace(Context(ws.ctx.cwd, env, ws.ctx.on_progress, ws.ctx.cancelled))
    return Workspace(ws.ctx) if schedule.awaits_key(theirs) else theirs
