"""How far the search for new commits has got."""

from jolli_server.capture import notes
from jolli_server.records import Record
from jolli_server.store.workspace import Workspace

FILE = "scan.json"


class Scan(Record):
    since: int
    """When the repository was enabled."""
    local: set[str]
    remote: set[str]
    before: set[str] = set()
    """Commits from the very second of `since` that came before it."""
    cursors: dict[str, int] = {}
    """Up to when each work tree's reflog was read. Its keys are all the places where the repository has been."""
    signature: str = ""


def roots(ws: Workspace) -> list[str]:
    """Where the work trees are and were."""
    scan = ws.private.load(FILE, Scan)
    return list(scan.cursors) if scan else []


def seen(ws: Workspace) -> str:
    """What `now` was at the last search."""
    scan = ws.private.load(FILE, Scan)
    return scan.signature if scan else ""


def now(ws: Workspace) -> str:
    return ws.index.tips.digest + "".join(notes.names(ws))
