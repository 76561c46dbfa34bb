"""The repositories that this user has enabled, for work that starts outside any one of them."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from jolli_server.context import Env, config_dir
from jolli_server.errors import NotARepository
from jolli_server.files import locked, write_atomic
from jolli_server.git.repo import Repo
from jolli_server.store.private import Private

_FILE = "repositories.json"


def enabled(env: Env) -> list[Path]:
    """A work tree of each listed repository that is still there and enabled."""
    return list({common: root for root, common in reversed(_present(env))}.values())


def around(env: Env, folder: Path) -> list[Path]:
    """A work tree of each enabled repository at, above or below a folder. One that was moved is listed again."""
    folder, found = Path(os.path.realpath(folder)), {}
    with contextlib.suppress(NotARepository):
        repo = Repo(folder, env)
        if Private(repo.common_dir).enabled:
            found[repo.common_dir] = repo.root
            with contextlib.suppress(OSError):
                add(env, repo)
    for root, common in _present(env):
        if folder.is_relative_to(root) or root.is_relative_to(folder):
            found.setdefault(common, root)
    return list(found.values())


def add(env: Env, repo: Repo) -> None:
    if _read(env).get(str(repo.root)) != str(repo.common_dir):
        with _editing(env) as listed:
            listed[str(repo.root)] = str(repo.common_dir)


def remove(env: Env, repo: Repo) -> None:
    if str(repo.common_dir) in _read(env).values():
        with _editing(env) as listed:
            for root in [root for root, common in listed.items() if common == str(repo.common_dir)]:
                del listed[root]


def _present(env: Env) -> list[tuple[Path, Path]]:
    pairs = [(Path(root), Path(common)) for root, common in _read(env).items()]
    return [(root, common) for root, common in pairs if os.path.isdir(root) and Private(common).enabled]


def _read(env: Env) -> dict[str, str]:
    """Each work tree, with its common git folder."""
    try:
        return msgspec.json.decode((config_dir(env) / _FILE).read_bytes(), type=dict[str, str])
    except (FileNotFoundError, ValueError):
        return {}


@contextlib.contextmanager
def _editing(env: Env) -> Iterator[dict[str, str]]:
    path = config_dir(env) / _FILE
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(path.with_suffix(".lock")):
        yield (listed := _read(env))
        write_atomic(path, msgspec.json.encode(listed), 0o600)
