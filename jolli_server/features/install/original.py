"""Taking over from the original Jolli, so that one commit is not summarised twice. Its memories stay."""

import re
from pathlib import Path

from jolli_server import jsonc, jsonc_edit
from jolli_server.features.hosts import work_trees
from jolli_server.files import write_atomic
from jolli_server.git.repo import Repo

_HOOKS = ("post-commit", "post-rewrite", "prepare-commit-msg", "post-merge", "pre-push")
_BLOCK = re.compile(rb"(?:\r?\n)?# >>> JolliMemory (\S+) hook >>>.*?# <<< JolliMemory \1 hook <<<(?:\r?\n)?", re.DOTALL)


def switch_off(repo: Repo) -> bool:
    """True if it was on."""
    hooked = [_strip(repo, repo.common_dir / "hooks" / name) for name in _HOOKS]
    profiles = [tree.root / ".jolli/jollimemory/profile.json" for tree in work_trees(repo)]
    # Without this mark, its editor extension puts the hooks back.
    marked = [
        _mark(path)
        for path in profiles
        if (path.exists() or (any(hooked) and path.parent.is_dir())) and not repo.is_tracked(path)
    ]
    return any(hooked + marked)


def _strip(repo: Repo, path: Path) -> bool:
    if not path.is_file() or not path.resolve().is_relative_to(repo.common_dir):
        return False
    rest, found = _BLOCK.subn(b"\n", path.read_bytes())
    if found and re.fullmatch(rb"(#!.*)?\s*", rest):
        path.unlink()
    elif found:
        write_atomic(path, rest)
    return bool(found)


def _mark(profile: Path) -> bool:
    if jsonc.read(profile).get("manuallyDisabled") is True:
        return False
    write_atomic(profile, jsonc_edit.set_value(jsonc.read_text(profile), ["manuallyDisabled"], True).encode())
    return True
