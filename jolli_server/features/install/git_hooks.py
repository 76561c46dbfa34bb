"""Getting git to run `hook.sh`: by config where git can, else from the hooks folder, if that is ours to write."""

import contextlib
import os
from pathlib import Path
from typing import Literal

from jolli_server import settings
from jolli_server.errors import BadInput
from jolli_server.features.hosts import work_trees
from jolli_server.features.install import chain, scripts
from jolli_server.git import exclude
from jolli_server.git.repo import Repo
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace

OTHER_NUDGES = "Commits are captured when an agent's turn ends, an editor looks or a jolli command runs."
_CONFIG_HOOKS = (2, 54)


class GitHooks(Shape):
    kind: Literal["config", "folder"]
    path: str
    """The config file, or the hooks folder."""
    missing: list[str]
    """The events for which git does not run our hook."""
    blocked: list[str] = []
    """Those among them that we may not install."""
    obstacle: str = ""
    """Why not, and what happens instead."""


def install(repo: Repo) -> GitHooks:
    if repo.version >= _CONFIG_HOOKS:
        for event in _unconfigured(repo):
            repo.git("config", "--local", "--replace-all", f"{name(event)}.command", scripts.call(event))
            repo.git("config", "--local", "--replace-all", f"{name(event)}.event", event)
            repo.git("config", "--local", "--unset-all", f"{name(event)}.enabled", check=False)
        _unchain(repo)
        return inspect(repo)
    _unconfigure(repo)
    for tree in work_trees(repo):
        hooks = folder(tree)
        for path in (hooks / event for event in _wanted(repo)):
            if not chain.is_chained(path) and not obstacle(tree, path):
                if not hooks.is_relative_to(tree.common_dir):
                    exclude.add(tree, [p.relative_to(tree.root).as_posix() for p in (path, chain.aside(hooks))])
                chain.add(path)
    return inspect(repo)


def follow_settings(ws: Workspace) -> None:
    """Add the hook that `syncOnPush` needs, once it is on."""
    if ws.private.enabled and ws.settings.sync_on_push and "pre-push" in inspect(ws.repo).missing:
        with ws.private.lock("install"):
            install(ws.repo)


def remove(repo: Repo) -> None:
    _unconfigure(repo)
    _unchain(repo)


def inspect(repo: Repo) -> GitHooks:
    hooks = folder(repo)
    missing = [event for event in _wanted(repo) if not chain.is_chained(hooks / event)]
    if missing and repo.version >= _CONFIG_HOOKS:
        return GitHooks("config", str(repo.common_dir / "config"), _unconfigured(repo))
    reasons = {event: reason for event in missing if (reason := obstacle(repo, hooks / event))}
    instead = OTHER_NUDGES if "post-commit" in reasons else f"Jolli does without its {', '.join(reasons)} hook."
    why = f"{next(iter(reasons.values()))} {instead}" if reasons else ""
    return GitHooks("folder", str(hooks), missing, list(reasons), why)


def name(event: str) -> str:
    return f"hook.jolli-{event}"


def configured(repo: Repo) -> dict[str, str]:
    """Every `hook.*` setting, ours or not."""
    listing = repo.git("config", "-z", "--get-regexp", r"^hook\.", check=False)
    return dict(entry.partition("\n")[::2] for entry in listing.split("\0") if entry)


def folder(repo: Repo) -> Path:
    """Where git looks for hook files, with `core.hooksPath` and links followed."""
    found = os.fsdecode(repo.raw("rev-parse", "--git-path", "hooks", as_user=True)).removesuffix("\n")
    return Path(os.path.realpath(repo.root / found))


def obstacle(repo: Repo, path: Path) -> str:
    """Why this hook file is not ours to write, if it is not."""
    hooks = path.parent
    setting = repo.raw("config", "--show-scope", "core.hooksPath", check=False, as_user=True).decode(errors="replace")
    scope, _, value = setting.strip("\n").partition("\t")
    shared = scope in ("global", "system") and (os.path.isabs(value) or value.startswith("~"))
    if setting and value.lower() in ("", "/dev/null", os.devnull):
        return "core.hooksPath switches git's hooks off."
    if shared or not (hooks.is_relative_to(repo.common_dir) or repo.root in hooks.parents):
        return f"Other repositories may share the hooks folder {hooks}."
    if not hooks.is_relative_to(repo.common_dir):
        if any((repo.root / part / ".git").exists() for part in path.relative_to(repo.root).parents[:-1]):
            return f"The hooks folder {hooks} belongs to another repository."
        if repo.is_tracked(path):
            return f"{path} is tracked by git."
        if os.path.lexists(path) and repo.git("ls-files", "--others", "--exclude-standard", "--", str(path)):
            return f"{path} is meant to be committed."
    if not os.access(next(place for place in (hooks, *hooks.parents) if place.exists()), os.W_OK):
        return f"The hooks folder {hooks} cannot be written."
    return ""


def _wanted(repo: Repo) -> list[str]:
    """Git LFS gives up if it finds a `pre-push` file, and large files are then silently left out of every push."""
    try:
        is_used = settings.load(repo.env).sync_on_push
    except BadInput:
        is_used = False
    return [event for event in scripts.EVENTS if event != "pre-push" or is_used]


def _unconfigured(repo: Repo) -> list[str]:
    found = configured(repo)
    values = {e: [found.get(f"{name(e)}.{key}") for key in ("command", "event", "enabled")] for e in scripts.EVENTS}
    return [event for event, value in values.items() if value != [scripts.call(event), event, None]]


def _unconfigure(repo: Repo) -> None:
    for section in {key.rpartition(".")[0] for key in configured(repo) if key.startswith(name(""))}:
        repo.git("config", "--local", "--remove-section", section, check=False)


def _unchain(repo: Repo) -> None:
    for hooks, tree in ({folder(tree): tree for tree in work_trees(repo)} | {repo.common_dir / "hooks": repo}).items():
        for path in (hooks / event for event in scripts.EVENTS):
            if hooks.is_relative_to(tree.common_dir) or (hooks.is_relative_to(tree.root) and not tree.is_tracked(path)):
                chain.remove(path)
        if tree.root in hooks.parents and not hooks.is_relative_to(tree.common_dir):
            with contextlib.suppress(OSError):
                hooks.rmdir()  # Only if nothing but our files was in it.
