"""What each turn of each session did, cached without its text. Only a session's new tail is ever read again."""

import functools
import hashlib
import os
import re
import time
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import NamedTuple

import msgspec

from jolli_server.agents import agents
from jolli_server.agents.base import Agent, Call, Edit, Entry, Scope, Session
from jolli_server.agents.logs import UNREADABLE
from jolli_server.capture import marks
from jolli_server.store.workspace import Workspace

WINDOW = 48 * 3600
PAUSE = 3 * 3600
"""A silence this long ends a discussion."""
FOLDER = "sessions"
_VERSION = 2
"""Raise it when a reader learns something, and every session is read again."""
_ENTRIES = 400
_LINES = 400
_COMMITS = re.compile(r"""\b(?:git|jolli)(?>\s++-[Cc]\s++(?>"[^"]*+"|'[^']*+'|\S)++)*+\s++commit\b""")
_PRINTED = re.compile(r"^\[.{1,250} ([0-9a-f]{7,64})\] ", re.MULTILINE)
_WRITES = re.compile(r"(?<![\d&=-])>|\b(?:sed|perl) +-\w*i|\b(?:tee|mv|cp|rm|touch|patch|apply|chmod|write_text)\b")


class Touch(msgspec.Struct, array_like=True):
    """An edit, as `marks`."""

    path: str
    time: float
    whole: bool
    added: list[int]
    removed: list[int]
    new_words: list[int]
    """For an edit within a line or two, which may not be of whole lines."""
    old_words: list[int]


class Trace(msgspec.Struct, array_like=True):
    """A turn, or one of the pieces into which commits cut it."""

    key: str
    """The id of its first entry."""
    position: int
    start: float
    continues: bool
    entries: int = 0
    answered: bool = False
    closed: bool = False
    touches: list[Touch] = []
    names: set[int] = set()
    committed: float | None = None
    """When it ended in `git commit`."""
    command: set[int] = set()
    printed: list[str] = []
    unknown: set[str] = set()
    plan: str = ""
    """The fullest `plan_kind` among its entries."""

    @property
    def idle(self) -> bool:
        return not self.touches and self.committed is None


class Log(msgspec.Struct, array_like=True):
    version: int
    session: Session
    traces: list[Trace]

    def guess_time(self, moment: float) -> float:
        """For an agent that records no times: when it last wrote, or 0 if that was long after `moment`."""
        return min(self.session.updated, moment) if self.session.updated <= moment + PAUSE else 0


class Catalog(NamedTuple):
    logs: list[Log]
    problems: dict[str, str]
    """Why an agent's store could not be read, by agent."""

    def unknown(self) -> dict[str, list[str]]:
        """The kinds of record that no reader understands, by agent."""
        kinds: dict[str, set[str]] = {}
        for log in self.logs:
            kinds.setdefault(log.session.agent, set()).update(*(trace.unknown for trace in log.traces))
        return {agent: sorted(found) for agent, found in kinds.items() if found}


def load(ws: Workspace, roots: Iterable[str], moment: float, ids: Iterable[str] = ()) -> Catalog:
    """The sessions near these work trees, or with these ids, that were active in the 48 hours before `moment`."""
    scope, catalog = Scope(ws.env, tuple(roots), moment - WINDOW, frozenset(ids)), Catalog([], {})
    for agent in (agent for agent in agents() if getattr(ws.settings, agent.SWITCH)):
        try:
            for session in agent.sessions(scope):
                try:
                    catalog.logs.append(_current(ws, agent, session))
                except UNREADABLE as error:
                    catalog.problems[agent.NAME] = f"{session.path}: {error}"
        except UNREADABLE as error:
            catalog.problems[agent.NAME] = str(error)
    return catalog


class Past:
    """The sessions for many old commits, listed once: a listing from long ago has every session since."""

    def __init__(self, ws: Workspace) -> None:
        self.ws = ws
        self.loaded: dict[frozenset[str], tuple[float, float, list[Log]]] = {}

    def logs(self, roots: Iterable[str], authored: float, moment: float) -> list[Log]:
        """A commit that was rebased or amended was made at `moment`, from work that is as old as `authored`."""
        first, last, logs = self.loaded.get(key := frozenset(roots), (0, 0, []))
        if (start := min(authored, moment)) < first or moment > last:
            *_, logs = self.loaded[key] = start, time.time() + 1, load(self.ws, key, start).logs
        begun = (log for log in logs if log.traces and log.traces[0].start <= moment)
        return [log for log in begun if log.session.updated >= start - WINDOW]


def entries(log: Log, at: int) -> Iterator[Entry]:
    """The entries of one trace, read again from the agent's own file."""
    agent = next(agent for agent in agents() if log.session.agent == agent.NAME)
    end = log.traces[at + 1].key if at + 1 < len(log.traces) else None
    for entry, _ in zip(_read_from(agent, log.session, log.traces[at]), range(log.traces[at].entries), strict=False):
        if entry.id == end:
            return
        yield entry


def plan_kind(entry: Entry) -> str:
    """`steps` for an agent's to-do list, `document` for a written plan, and "" for any other entry."""
    if entry.role != "plan":
        return ""
    return "steps" if all(line.startswith("- ") for line in entry.text.splitlines()) else "document"


def _current(ws: Workspace, agent: Agent, session: Session) -> Log:
    name = hashlib.sha256(os.fsencode(f"{session.agent} {session.id} {session.path}")).hexdigest()[:32]
    log = ws.private.load(f"{FOLDER}/{name}.json", Log)
    if log and log.version == _VERSION and log.session == session:
        return log
    # The last two traces may have changed: a call that was running then has its result now.
    old = log.traces if log and log.version == _VERSION and len(log.traces) > 2 else []
    tail = list(_traces(_read_from(agent, session, old[-2]), old[-2].continues)) if old else []
    log = Log(_VERSION, session, old[:-2] + tail if tail else list(_traces(agent.read(session), False)))
    ws.private.save(f"{FOLDER}/{name}.json", log, durable=False)
    return log


def _read_from(agent: Agent, session: Session, trace: Trace) -> Iterator[Entry]:
    return dropwhile(lambda entry: entry.id != trace.key, agent.read(session, trace.position))


def _traces(stream: Iterator[Entry], continues: bool) -> Iterator[Trace]:
    trace, real = None, functools.cache(os.path.realpath)
    for entry in stream:
        said = entry.role in ("assistant", "tool", "plan")
        if trace is None:
            trace = Trace(entry.id, entry.position, entry.time, continues)
        elif (entry.role == "human" and trace.answered) or (
            said and (trace.committed is not None or trace.entries >= _ENTRIES)
        ):
            trace.closed |= not said
            yield trace
            trace = Trace(entry.id, entry.position, entry.time, continues=said)
        trace.entries += 1
        trace.start = trace.start or entry.time
        if said:
            trace.answered, trace.closed = True, entry.final
        trace.plan = "document" if trace.plan == "document" else plan_kind(entry) or trace.plan
        if entry.role in ("human", "assistant", "plan"):
            trace.names |= marks.names(entry.text[:20_000])
        elif entry.role == "unknown":
            trace.unknown.add(entry.text)
        elif call := entry.call:
            for edit in call.edits:
                folder, name = os.path.split(edit.path)
                trace.touches.append(_touch(os.path.join(real(folder), name), edit, entry.time))
            if call.command:
                _command(trace, call, entry.time)
    if trace:
        yield trace


def _touch(path: str, edit: Edit, time: float) -> Touch:
    is_small = len(edit.added) + len(edit.removed) < 400 and not edit.whole
    new, old = (marks.words(text * is_small) for text in (edit.added, edit.removed))
    added, removed = (marks.sample(marks.lines(text), _LINES) for text in (edit.added, edit.removed))
    return Touch(path, time, edit.whole, added, removed, list(new), list(old))


def _command(trace: Trace, call: Call, time: float) -> None:
    command = call.command[:4000]
    if _COMMITS.search(command):
        printed = _PRINTED.findall(call.output)
        if printed or call.state != "failed":
            trace.committed, trace.command, trace.printed = time, marks.words(command), printed
    if call.state != "failed" and _WRITES.search(command):
        trace.names |= marks.names(command)
