"""Tells, without running git, whether anything that an editor shows may have changed."""

from jolli_server import settings
from jolli_server.errors import JolliError
from jolli_server.files import stamp
from jolli_server.git import refs
from jolli_server.store.workspace import Workspace

_PRIVATE = ("hook.sh", "queue", "choices.json")


def marker(ws: Workspace) -> object:
    """Differs once refs, memories, the queue, working memory, git's index or the settings do."""
    paths = [settings.path(ws.env)]
    try:
        paths += [ws.repo.git_dir / "index", *(ws.private.folder / name for name in _PRIVATE)]
        return refs.marker(ws.repo)[0], *map(stamp, paths)
    except (JolliError, OSError):
        return stamp(paths[0])
