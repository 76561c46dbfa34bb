"""What the person chose to leave out of memories, or to pull into the next one."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager

from jolli_server.agents.base import Session
from jolli_server.capture.catalog import WINDOW, Log
from jolli_server.capture.shelf import Claim
from jolli_server.errors import BadInput
from jolli_server.records import Record
from jolli_server.store.workspace import Workspace

PULLED = "pulled in by you"
_FILE = "choices.json"


class Choices(Record):
    """By item id. What is left out stays out until it is put back; what is pulled in goes with one commit."""

    left_out: set[str] = set()
    pulled_in: dict[str, Claim] = {}

    def pulls(self, log: Log, commit: str, moment: float, roots: list[str]) -> Iterator[int]:
        for at, trace in enumerate(log.traces) if self.pulled_in else ():
            if (claim := self.pulled_in.get(item_id("turn", trace.key))) and claim.holds(commit, moment, roots):
                yield at

    def excludes(self, log: Log, at: int) -> bool:
        if not self.left_out:
            return False
        own = item_id("turn", log.traces[at].key)
        if own in self.left_out or own in self.pulled_in:
            return own in self.left_out
        if self.excludes_session(log.session):
            return True
        # A piece that continues a turn is saved with that turn's request.
        first = next((n for n in range(at, -1, -1) if not log.traces[n].continues), 0)
        return item_id("turn", log.traces[first].key) in self.left_out

    def excludes_session(self, session: Session) -> bool:
        return any(session_id(session.agent, name) in self.left_out for name in (session.id, session.parent) if name)


def item_id(kind: str, key: str) -> str:
    """Short enough to type."""
    return hashlib.sha256(f"{kind} {key}".encode(errors="replace")).hexdigest()[:10]


def session_id(agent: str, session: str) -> str:
    return item_id("session", f"{agent} {session}")


def load(ws: Workspace) -> Choices:
    """A damaged file is an error, as taking it for empty would store what it was meant to hold back."""
    path = ws.private.folder / _FILE
    choices = ws.private.load(_FILE, Choices) if path.exists() else Choices()
    if choices is None:
        raise BadInput(f"{path} is damaged.", "Delete it, then choose again with `jolli pending`.")
    return choices


@contextmanager
def changing(ws: Workspace) -> Iterator[Choices]:
    """It also guards the shelf."""
    with ws.private.lock("shelf"):
        yield (choices := load(ws))
        old = time.time() - 2 * WINDOW
        choices.pulled_in = {id: c for id, c in choices.pulled_in.items() if not c.went_with or c.time > old}
        ws.private.save(_FILE, choices)
