"""Putting a built site into a folder, without touching what is not ours."""

import contextlib
import hashlib
import os
import shutil
from pathlib import Path

from jolli_server.context import Env, home
from jolli_server.errors import BadInput
from jolli_server.files import write_atomic
from jolli_site.folder import MANIFEST


def default(root: Path, env: Env) -> Path:
    return home(env) / ".jolli" / "sites" / hashlib.sha256(bytes(root)).hexdigest()[:12] / "out"


def check(target: Path) -> None:
    if target.exists() and not (target / MANIFEST).exists() and any(name[0] != "." for name in os.listdir(target)):
        raise BadInput(f"{target} holds files that `jolli build` did not write.", "Choose a new or empty folder.")


def publish(built: dict[str, Path], target: Path) -> None:
    """Files of the last build that this one lacks are removed. Others, such as `.git` or `CNAME`, stay."""
    manifest = target / MANIFEST
    before = set(manifest.read_text(encoding="utf-8").splitlines()) if manifest.exists() else set()
    now = set(built)
    write_atomic(manifest, "\n".join(sorted(before | now)).encode())
    for name in before - now:
        if (stale := (target / name).resolve()).is_relative_to(target) and stale.is_file():
            stale.unlink()
            with contextlib.suppress(OSError):
                os.removedirs(stale.parent)
    for name, path in built.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target / name)
    write_atomic(manifest, "\n".join(sorted(now)).encode())
