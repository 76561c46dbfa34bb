"""Switching capture on and off in a repository, and taking Jolli off the machine."""

from jolli_server import attach
from jolli_server.capture import reconcile
from jolli_server.context import Context
from jolli_server.errors import JolliError
from jolli_server.features import hosts, importing, sync
from jolli_server.features.hosts import HostState
from jolli_server.features.install import git_hooks, original, scripts
from jolli_server.features.install.git_hooks import GitHooks
from jolli_server.git import exclude
from jolli_server.records import Shape
from jolli_server.store import repositories
from jolli_server.store.workspace import Workspace


class Enabled(Shape):
    root: str
    already: bool
    """It was enabled before this call."""
    git_hooks: GitHooks
    hosts: list[HostState]
    notes: list[str]
    """What the person should know or do next."""


class Disabled(Shape):
    root: str
    was_enabled: bool
    problems: list[str]
    """What could not be taken out."""


class Uninstalled(Shape):
    repositories: list[str]
    also: list[str]
    """What else goes."""
    kept: list[str]
    problems: list[str]


def enable(ws: Workspace) -> Enabled:
    already, launcher, notes = ws.private.enabled, scripts.launcher_path(ws.env), []
    _ = ws.settings  # A damaged settings file stops us before anything is written.
    repositories.add(ws.env, ws.repo)
    with ws.private.lock("install"):
        scripts.write(launcher, scripts.launcher())
        (ws.private.folder / "notes").mkdir(exist_ok=True)
        reconcile.begin(ws)
        if original.switch_off(ws.repo):
            notes.append("The original Jolli is now switched off here.")
        hooks = git_hooks.install(ws.repo)
        scripts.write(ws.private.folder / "hook.sh", scripts.hook(ws.env))
        states = hosts.install(ws, launcher)
    imported = importing.from_original(ws, again=False)
    notes += [imported.message] * bool(imported.imported or imported.skipped)
    notes += filter(None, [imported.warning, "" if already else sync.join(ws)])
    if hooks.obstacle:
        notes.append(hooks.obstacle)
    notes += dict.fromkeys(filter(None, (state.problem or state.hint for state in states)))
    if not already:
        notes.append("Restart any agent that is running, so that it finds the new tools.")
    return Enabled(str(ws.repo.root), already, hooks, states, notes)


def disable(ws: Workspace) -> Disabled:
    was_enabled = ws.private.enabled
    server = attach.home_of(str(ws.repo.root), {})
    (ws.private.folder / "hook.sh").unlink(missing_ok=True)
    if server and (connection := attach.request(server, "stop", "", {}, start=False)):
        connection.close()
    git_hooks.remove(ws.repo)
    repositories.remove(ws.env, ws.repo)
    states = hosts.remove(ws, scripts.launcher_path(ws.env), last=not repositories.enabled(ws.env))
    exclude.clear(ws.repo)
    return Disabled(str(ws.repo.root), was_enabled, [state.problem for state in states if state.problem])


def uninstall(ctx: Context, *, preview: bool) -> Uninstalled:
    repositories.around(ctx.env, ctx.cwd)  # Lists the repository that we are in, if it was moved.
    roots, launcher = repositories.enabled(ctx.env), scripts.launcher_path(ctx.env)
    also = ["Jolli's entries in your agents' own settings", *[str(launcher)] * launcher.exists()]
    kept = ["Memories and conversations, in each repository", "The Memory Bank", f"Settings, in {launcher.parent}"]
    problems: list[str] = []
    if not preview:
        for root in roots:
            try:
                problems += disable(Workspace(Context(root, ctx.env))).problems
            except (JolliError, OSError) as error:
                problems.append(f"{root}: {error}")
        problems += [state.problem for state in hosts.remove_user_scope(ctx.env, launcher) if state.problem]
        launcher.unlink(missing_ok=True)
    return Uninstalled(sorted(map(str, roots)), also, kept, list(dict.fromkeys(problems)))
