"""Which Space a repository's memories go to. The server keeps that, by the repository's address."""

import re
from typing import Literal
from urllib.parse import urlsplit

from jolli_server.errors import BadInput, NotFound
from jolli_server.features.space.client import Client, Refused
from jolli_server.features.space.wire import Binding, Space
from jolli_server.git.repo import Repo
from jolli_server.records import Shape


class Bound(Shape):
    type: Literal["bound", "already_bound"]
    space: Space
    repo_url: str
    message: str


def bind(client: Client, repo: Repo, typed: str) -> Bound:
    spaces, url = client.spaces().spaces, repo_url(repo)
    space, name = _choose(spaces, typed.strip()), url.rpartition("/")[2]
    try:
        client.send("POST", "/api/jolli-memory/bindings", Binding(url, name, space.id))
    except Refused as error:
        if error.complaint.error != "binding_already_exists":
            raise
        if (current := error.complaint.jm_space_id) == space.id:
            return Bound("already_bound", space, url, f"{url} already pushes to {space.name}.")
        other = next((each.name for each in spaces if each.id == current), "a Space")
        raise BadInput(f"{url} is already bound to {other}.", "Unbind it on that Space's page first.") from None
    return Bound("bound", space, url, f"{url} now pushes to {space.name}.")


def repo_url(repo: Repo) -> str:
    remote = repo.git("remote", "get-url", "origin", check=False)
    root = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.common_dir
    return canonical(remote) or root.as_uri()


def canonical(remote: str) -> str:
    """One spelling for SSH and HTTPS, with no user or password. Empty for a remote that is a folder."""
    if "://" not in remote and (scp := re.fullmatch(r"([^/\\]{2,}?):(?![^\[]*\])(.*)", remote)):
        remote = f"ssh://{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(remote)
        port = f":{parts.port}" if parts.scheme in ("http", "https") and parts.port not in (None, 80, 443) else ""
    except ValueError:
        return ""
    if not parts.hostname or parts.scheme == "file":
        return ""
    return f"https://{parts.hostname}{port}/{parts.path.strip('/').removesuffix('.git')}"


def _choose(spaces: list[Space], typed: str) -> Space:
    for names in ([s.slug for s in spaces], [s.name.casefold() for s in spaces], [str(s.id) for s in spaces]):
        found = [space for space, name in zip(spaces, names, strict=True) if name == typed.casefold()]
        if len(found) > 1:
            raise BadInput(f"Several Spaces are called `{typed}`.", "Use the id that `jolli spaces` shows.")
        if found:
            return found[0]
    choices = ", ".join(space.slug for space in spaces)
    raise NotFound(f"You have no Space `{typed}`.", f"Choose from: {choices}." if spaces else "Ask an admin for one.")
