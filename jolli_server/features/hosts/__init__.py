"""What `enable` writes into coding agents' own settings: hooks, the MCP server and skills."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from jolli_server.context import Env
from jolli_server.errors import BadInput, NotARepository
from jolli_server.features.hosts import disk
from jolli_server.features.hosts.entries import Occupied
from jolli_server.features.hosts.table import Host, Item, Kind, hosts
from jolli_server.git import exclude
from jolli_server.git.repo import Repo
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace

_UNREADABLE = (OSError, ValueError, RecursionError, BadInput)


class HostState(Shape):
    """One kind of entry for one host. For skills, `path` is their folder."""

    agent: str
    title: str
    kind: Kind
    path: str
    installed: bool
    problem: str = ""
    hint: str = ""


def install(ws: Workspace, launcher: Path) -> list[HostState]:
    """Set up each host in every work tree, and take our entries from those switched off. Reports on this work tree."""
    table = hosts(ws.env, launcher)
    active = _active(ws, table)
    trees = work_trees(ws.repo)
    off = [host for host in table if not getattr(ws.settings, host.switch)]
    with disk.ledger(ws.env) as book:
        in_use = {disk.real(path) for _, _, path in _files(active, trees, user_scope=True)}
        _restore(
            book, ws.env, [file for file in _files(off, trees, user_scope=True) if disk.real(file[2]) not in in_use]
        )
        here, *_ = [_apply(tree, active, book) for tree in trees]
    return here


def inspect(ws: Workspace, launcher: Path) -> list[HostState]:
    """The state of each host that `install` would set up. Writes nothing."""
    return _apply(ws.repo, _active(ws, hosts(ws.env, launcher)), None)


def unprepared(ws: Workspace, launcher: Path) -> list[Path]:
    """The linked work trees that lack an entry which `install` would add."""
    items = [(host, item) for host in _active(ws, hosts(ws.env, launcher)) for item in host.items]

    def lacks(tree: Repo) -> bool:
        states = (_place(tree, host, item, None) for host, item in items if not item.places[0].is_absolute())
        return any(not (state.installed or state.problem) for state in states)

    return [tree.root for tree in work_trees(ws.repo) if tree.git_dir != tree.common_dir and lacks(tree)]


def remove(ws: Workspace, launcher: Path, *, last: bool) -> list[HostState]:
    """Reports what held an entry of ours. `last`: no other repository is enabled, so user-scope entries go too."""
    with disk.ledger(ws.env) as book:
        states = _restore(book, ws.env, _files(hosts(ws.env, launcher), work_trees(ws.repo), user_scope=False))
    return states + (remove_user_scope(ws.env, launcher) if last else [])


def remove_user_scope(env: Env, launcher: Path) -> list[HostState]:
    with disk.ledger(env) as book:
        states = _restore(book, env, _files(hosts(env, launcher), [], user_scope=True))
        # A host's home may have been elsewhere in the environment that enabled it.
        for name in [name for name, before in book.files.items() if before.user_scope]:
            with contextlib.suppress(disk.Refused, *_UNREADABLE):
                disk.restore(book, env, Path(name))
    return states


def _active(ws: Workspace, table: list[Host]) -> list[Host]:
    return [host for host in table if host.detected and getattr(ws.settings, host.switch)]


def work_trees(repo: Repo) -> list[Repo]:
    """This one first."""
    trees = [repo]
    for line in map(os.fsdecode, repo.raw("worktree", "list", "--porcelain").splitlines()):
        if line.startswith("worktree ") and (root := Path(line.removeprefix("worktree "))) != repo.root:
            with contextlib.suppress(NotARepository):
                if (tree := Repo(root, repo.env)).common_dir == repo.common_dir and tree.root == root:
                    trees.append(tree)
    return trees


def _files(table: list[Host], trees: list[Repo], *, user_scope: bool) -> list[tuple[Host, Item, Path]]:
    places = [(host, item, place) for host in table for item in host.items for place in item.places]
    return [
        *((host, item, place) for host, item, place in places if user_scope and place.is_absolute()),
        *(
            (host, item, tree.root / place)
            for host, item, place in places
            for tree in trees
            if not place.is_absolute() and disk.real(tree.root / place).is_relative_to(tree.root)
        ),
    ]


def _apply(repo: Repo, active: list[Host], book: disk.Ledger | None) -> list[HostState]:
    return _merged(_place(repo, host, item, book) for host in active for item in host.items)


def _place(repo: Repo, host: Host, item: Item, book: disk.Ledger | None) -> HostState:
    """With no `book`, only say what is there and what stands in the way."""
    refusals = []
    for place in item.places:
        path = repo.root / place
        state = _state(host, item, path)
        try:
            old = disk.read(path)
            new = item.entry.add(old)
            if new != old:
                disk.check_writable(repo.env, path)
                if not place.is_absolute():
                    disk.check_hideable(repo, path, old)
            if book is not None:
                # A user-scope file is in the work tree when the home folder is a repository.
                if (target := disk.real(path)).is_relative_to(repo.root) and not (place.is_absolute() and old):
                    exclude.add(repo, [target.relative_to(repo.root).as_posix()])
                if new != old:
                    disk.write(book, path, old, new, user_scope=place.is_absolute())
            return replace(state, installed=new == old or book is not None, hint=item.hint)
        except disk.Refused as reason:
            refusals.append(f"{path} {reason}")
        except Occupied as what:
            return replace(state, installed=True, hint=f"{path} already has {what}, which was left as it is.")
        except _UNREADABLE as error:
            return replace(state, problem=f"{path} was left alone: {error}. Correct it, then run `jolli enable`.")
    problem = f"{', and '.join(refusals)}, so nothing was added. Add it yourself: see docs/hosts.md."
    return replace(_state(host, item, repo.root / item.places[0]), problem=problem)


def _restore(book: disk.Ledger, env: Env, files: list[tuple[Host, Item, Path]]) -> list[HostState]:
    outcomes: dict[Path, str | None] = {}
    for path in dict.fromkeys(path for _, _, path in files):
        try:
            outcomes[path] = "" if disk.restore(book, env, path) else None
        except disk.Refused as reason:
            outcomes[path] = f"{path} {reason}. Remove Jolli's entry by hand."
        except _UNREADABLE as error:
            outcomes[path] = f"{path} was left alone: {error}. Remove Jolli's entry by hand."
    # Hosts share files, and each file is reported once.
    return _merged(
        replace(_state(host, item, path), installed=bool(problem), problem=problem)
        for host, item, path in sorted(files, key=lambda file: not file[0].detected)
        if (problem := outcomes.pop(path, None)) is not None
    )


def _state(host: Host, item: Item, path: Path) -> HostState:
    return HostState(host.agent, host.title, item.kind, str(path.parents[1] if item.kind == "skills" else path), False)


def _merged(states: Iterable[HostState]) -> list[HostState]:
    """One state for the skills in a folder: that of the one most worth attention."""
    groups: dict[tuple[str, ...], list[HostState]] = {}
    for state in states:
        groups.setdefault((state.title, state.kind, state.path), []).append(state)
    return [max(group, key=lambda s: (bool(s.problem), not s.installed, bool(s.hint))) for group in groups.values()]
