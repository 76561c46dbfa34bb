"""Turning an agent's records into entries, when a later record may complete an earlier one."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import ParamSpec, TypeVar

from jolli_server.agents import tools
from jolli_server.agents.base import Call, Entry, Role, Session
from jolli_server.agents.logs import MISSHAPEN
from jolli_server.records import ModelUsage

T = TypeVar("T")
P = ParamSpec("P")

PATIENCE = 16 << 20
"""How many bytes of log an entry may wait for the record that completes it. This bounds memory."""
_LARGEST = 2**53
"""No real time or count is more than JSON's readers keep exactly."""


def entries(
    session: Session, records: Iterable[tuple[int, T]], take: Callable[[T, "Backlog"], None], start: int = 0
) -> Iterator[Entry]:
    """What `take` makes of each record, given with its position. One that it cannot take apart is `unknown`."""
    backlog = Backlog(session)
    for position, record in records:
        if backlog.queue:
            yield from backlog.ready(start, position - PATIENCE)
        backlog.position = position
        backlog.attempt(take, record, backlog)
    yield from backlog.ready(start, backlog.position)


def seconds(time: object) -> float:
    """Seconds since the epoch, from ISO 8601 text or from milliseconds. 0 for anything else."""
    if isinstance(time, int | float):
        return time / 1000 if 0 < time < _LARGEST else 0
    try:
        return datetime.fromisoformat(str(time)).timestamp()
    except ValueError:
        return 0


class Backlog:
    """Entries in order, without empty ones. A held entry keeps those behind it waiting until it is settled.

    Everything that comes of a record takes that record's position, even if it is filled in later. That is what lets
    a read start at any entry.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.position = 0
        self.queue: OrderedDict[int, tuple[Entry, str | None]] = OrderedDict()
        self.held: dict[str, Entry] = {}
        self._name, self._time = "", 0.0
        self._reported = -1
        self._roles: dict[Role, int] = {}

    def begin(self, time: object, name: object = None) -> None:
        """Start on a record. Its `name` must be unique across conversations; without one, its place names it."""
        self._name, self._time = str(name or f"{self.session.id}:{self.position}"), seconds(time)
        self._roles = {}

    def add(self, role: Role, text: str = "", *, final: bool = False, hold: str | None = None) -> Entry:
        """An entry of the current record. If held, it takes the place of any that waits under the same key."""
        if not isinstance(text, str):
            raise TypeError(role)
        count = self._roles[role] = self._roles.get(role, 0) + 1
        text = text if role == "plan" else text.strip()
        entry = Entry(role, f"{self._name}:{role}{count}", self.position, self._time, text, final=final)
        if hold is not None:
            self.drop(hold)
            self.held[hold] = entry
        self.queue[id(entry)] = entry, hold
        return entry

    def call(self, call: Call, hold: str | None = None, *, plan_file: bool = False) -> Entry:
        """A call, and the plan that it proposes. If it writes to a `plan_file`, `settle` fills that plan in."""
        entry = self.add("tool", hold=hold)
        entry.call = call
        if plan_file and tools.writes(call):
            self.add("plan", hold=f"plan:{hold}")
        elif plan := tools.plan(call):
            self.add("plan", plan)
        return entry

    def settle(self, key: str, call: Call, original: str = "") -> None:
        """A finished call's change to a plan file is a plan, not an edit."""
        if (plan := self.release(f"plan:{key}")) and call.edits:
            plan.text, call.edits = tools.content_after(call, original), []

    def usage(
        self, model: object, fresh: int | None, output: int | None, cached: int | None, hold: str | None = None
    ) -> Entry:
        entry = self.add("usage", hold=hold)
        tokens = [int(count) if count and 0 < count < _LARGEST else 0 for count in (fresh, output, cached)]
        if any(tokens):
            entry.usage = ModelUsage(str(model or ""), *tokens)
        return entry

    def attempt(self, take: Callable[P, None], *args: P.args, **named: P.kwargs) -> None:
        """Take a record, or a part of one. If it makes no sense it is reported, and its neighbours are still read."""
        try:
            take(*args, **named)
        except MISSHAPEN:
            self.unknown("unreadable record")

    def unknown(self, kind: object) -> None:
        """Report a record by its kind. Only the first complaint about each is kept."""
        if self._reported != self.position:
            self._reported = self.position
            text = kind[:80] if kind and isinstance(kind, str) else "untyped record"
            entry = Entry("unknown", f"{self.session.id}:{self.position}:unknown", self.position, 0, text)
            self.queue[id(entry)] = entry, None

    def release(self, key: str) -> Entry | None:
        return self.held.pop(key, None)

    def answered(self, key: str) -> Call | None:
        entry = self.release(key)
        return entry.call if entry else None

    def drop(self, key: str) -> None:
        if entry := self.release(key):
            del self.queue[id(entry)]

    def ready(self, start: int, overdue: int) -> Iterator[Entry]:
        while self.queue:
            entry, key = next(iter(self.queue.values()))
            if key is not None and self.held.get(key) is entry:
                if entry.position > overdue:
                    return
                del self.held[key]
            del self.queue[id(entry)]
            if entry.position >= start and (entry.text or entry.call or entry.usage):
                yield entry
