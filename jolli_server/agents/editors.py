"""Where VS Code and its relatives keep their data, and which folders each of their workspaces has open."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from jolli_server import jsonc
from jolli_server.agents import diffs, logs, places
from jolli_server.agents.base import Scope
from jolli_server.context import Env, home
from jolli_server.errors import JolliError

FAMILY = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")


def user_folders(env: Env, names: tuple[str, ...] = FAMILY) -> list[Path]:
    """The `User` folders that exist, in the places of Linux, macOS and Windows."""
    user = home(env)
    bases = (
        env.get("XDG_CONFIG_HOME") or f"{user}/.config",
        f"{user}/Library/Application Support",
        env.get("APPDATA") or f"{user}/AppData/Roaming",
    )
    return [Path(folder) for base in bases for name in names if os.path.isdir(folder := f"{base}/{name}/User")]


def workspaces(user: Path, scope: Scope) -> Iterator[tuple[Path, str]]:
    """The storage of each workspace that has a folder near a root, with that folder."""
    for storage in places.children(user / "workspaceStorage"):
        with suppress(OSError, JolliError, *logs.MISSHAPEN):
            if cwd := next(filter(scope.covers, _folders(logs.load(Path(storage, "workspace.json")))), ""):
                yield Path(storage), cwd


def local_path(uri: str) -> str:
    """The path in a `file:` URI. A remote window's URI names nothing on this machine."""
    parts = urlsplit(uri)
    path = re.sub("^/(?=[A-Za-z]:)", "", unquote(parts.path))
    return "" if parts.scheme != "file" else f"//{unquote(parts.netloc)}{path}" if parts.netloc else path


def _folders(workspace: dict[str, str]) -> list[str]:
    if "folder" in workspace:
        return [local_path(workspace["folder"])]
    file = Path(local_path(workspace["workspace"]))
    listed = jsonc.read(file)["folders"]
    return [
        diffs.absolute(each["path"], str(file.parent)) if "path" in each else local_path(each["uri"]) for each in listed
    ]
