"""Picks the turns that produced a change, by evidence. With no evidence it picks nothing."""

from collections.abc import Callable, Collection, Iterator
from functools import cache

import msgspec

from jolli_server.capture import edits, marks, pending, withheld
from jolli_server.capture.catalog import PAUSE, WINDOW, Log, Trace
from jolli_server.capture.edits import Scene
from jolli_server.records import timestamp
from jolli_server.store.workspace import Workspace

COMMITTED = "made the commit"
_LEAD_IN = 12


class Pick(msgspec.Struct):
    log: Log
    at: int
    why: str
    files: list[str] = []
    typed: set[int] = set()
    """The lines of the change that this turn wrote itself, as `marks.change` has them."""

    @property
    def trace(self) -> Trace:
        return self.log.traces[self.at]


class Made(msgspec.Struct):
    """What tells the turn that ran `git commit`."""

    commit: str
    subject: str
    sessions: Collection[str]


def attribute(
    ws: Workspace, scene: Scene, logs: list[Log], made: Made | None = None, *, overruled: bool = True
) -> list[Pick]:
    """In the order of each session. A fork repeats its parent's turns, and those are picked once.

    What the person left out is dropped, unless `overruled` is false.
    """
    choices = pending.load(ws)
    picker = _Picker(sorted(logs, key=lambda log: log.session.updated), cache(lambda: used_turns(ws, scene.moment)))
    picker.by_edits(scene)
    picker.by_names(scene)
    for pick in list(picker.picks.values()):
        picker.lead_in(pick.log, pick.at)
    for log, at in _committers(logs, made, scene.moment) if made else ():
        picker.committer(log, at)
    picker.complete(scene)
    for log in logs:
        for at in choices.pulls(log, made.commit if made else "", scene.moment, scene.roots):
            picker.add(log, at, pending.PULLED)
    picks = (pick for pick in picker.picks.values() if not (overruled and choices.excludes(pick.log, pick.at)))
    return sorted(picks, key=lambda pick: (pick.log.traces[0].start, pick.log.session.id, pick.at))


def used_turns(ws: Workspace, moment: float) -> set[str]:
    """The keys of the turns that recent memories already hold."""
    span = timestamp(max(0, moment - 2 * WINDOW)), timestamp(moment + 1)
    recent = ws.index.select("position BETWEEN ? AND ? ORDER BY position DESC LIMIT 100", *span)
    return {turn.key for stored in recent for turn in stored.memory.turns}


def is_open(picks: list[Pick]) -> bool:
    """Is the agent that committed still to say what it did?"""
    return any(
        not pick.trace.closed and pick.at == len(pick.log.traces) - 1 and not pick.log.session.parent
        for pick in picks
        if pick.trace.committed is not None or pick.why.endswith(COMMITTED) or pick.why == "closing reply"
    )


class _Picker:
    def __init__(self, logs: list[Log], used: Callable[[], set[str]]) -> None:
        self.logs = logs
        self.used = used
        self.picks: dict[str, Pick] = {}

    def add(self, log: Log, at: int, why: str) -> Pick:
        return self.picks.setdefault(log.traces[at].key, Pick(log, at, why))

    def by_edits(self, scene: Scene) -> None:
        for match in sorted(edits.matches(scene, self.logs), key=lambda match: not match.kept):
            if not match.kept and not self.is_free(match.log.traces[match.at]):
                continue  # It was no dead end: it went into a commit that this branch lacks.
            pick = self.add(match.log, match.at, "edited" if match.kept else "tried another way in")
            pick.files += [match.path] * (match.path not in pick.files)
            if not match.touch.whole:
                pick.typed |= marks.signed(match.path, match.touch.added, "+")
                pick.typed |= marks.signed(match.path, match.touch.removed, "-")

    def by_names(self, scene: Scene) -> None:
        """For the files that no agent edited."""
        edited = {path for pick in self.picks.values() for path in pick.files}
        paths: dict[int, list[str]] = {}
        for file in scene.files[:500]:
            if file.path not in edited and not withheld.is_generated(file.path):
                for name in marks.hashed([file.path.rpartition("/")[2], *marks.symbols(file)[:50]]):
                    paths.setdefault(name, []).append(file.path)
        for log in self.logs if paths else ():
            for at, trace in enumerate(log.traces):
                time = trace.start or log.guess_time(scene.moment)
                if scene.moment - WINDOW <= time <= scene.moment and (shared := trace.names & paths.keys()):
                    named = sorted({path for name in shared for path in paths[name] if time >= scene.settled[path]})
                    if named and (time > max(map(scene.settled.__getitem__, named)) + 1 or self.is_free(trace)):
                        self.add(log, at, "named").files += named

    def is_free(self, trace: Trace) -> bool:
        return trace.key not in self.used()

    def lead_in(self, log: Log, at: int) -> None:
        """The discussion before a turn, back to the last turn that did something."""
        spent = not self.is_free(log.traces[at])
        for earlier, before in self.discussion(log, at):
            if not spent and not self.is_free(earlier.traces[before]) and not earlier.traces[before].continues:
                return
            self.add(earlier, before, "led up to it")

    def discussion(self, log: Log, at: int) -> list[tuple[Log, int]]:
        found: list[tuple[Log, int]] = []
        after = log.traces[at].start
        for earlier, before in self.before(log, at):
            trace = earlier.traces[before]
            closes_earlier_work = trace.continues and earlier.traces[before - 1].committed is not None
            if not trace.idle or closes_earlier_work or after - trace.start > PAUSE or len(found) == _LEAD_IN:
                break
            found.append((earlier, before))
            after = trace.start
        return found

    def before(self, log: Log, at: int) -> Iterator[tuple[Log, int]]:
        yield from ((log, before) for before in reversed(range(at)))
        for parent in (other for other in self.logs if other.session.id == log.session.forked_from):
            start = log.traces[0].start
            yield from ((parent, n) for n in reversed(range(len(parent.traces))) if parent.traces[n].start <= start)

    def committer(self, log: Log, at: int) -> None:
        """Being asked to commit does not make a session's earlier talk part of the commit."""
        between = self.discussion(log, at)
        reached = next(self.before(*(between[-1] if between else (log, at))), None)
        if any(other.traces[n].key in self.picks for other, n in [*between, *filter(None, [reached])]):
            for other, n in between:
                self.add(other, n, "led up to it")
        pick = self.add(log, at, "")
        pick.why = f"{_described(pick)}, and {COMMITTED}" if pick.files else COMMITTED
        # An agent that makes several commits in a row sums them all up after the last.
        after = at + 1
        while after < len(log.traces) and log.traces[after].continues and not log.traces[after].touches:
            if log.traces[after].idle and log.traces[after].closed:
                self.add(log, after, "closing reply")
            after += 1

    def complete(self, scene: Scene) -> None:
        """A sub-agent's work comes with the turn that asked for it, and a turn with its helpers' research."""
        for pick in list(self.picks.values()):
            for parent in (log for log in self.logs if log.session.id == pick.log.session.parent):
                if (at := _at_time(parent, pick.trace.start)) is not None:
                    self.add(parent, at, "started the sub-agent")
                    self.lead_in(parent, at)
        by_id = {log.session.id: log for log in self.logs}
        for log in self.logs:
            if (asker := by_id.get(log.session.parent)) and all(trace.idle for trace in log.traces):
                for at, trace in enumerate(log.traces):
                    asked = _at_time(asker, trace.start) if trace.start <= scene.moment else None
                    if asked is not None and asker.traces[asked].key in self.picks:
                        self.add(log, at, "researched it")
        for pick in self.picks.values():
            if not pick.why.endswith(COMMITTED):
                pick.why = _described(pick)


def _described(pick: Pick) -> str:
    if pick.why not in ("edited", "named", "tried another way in"):
        return pick.why
    more = f" and {len(pick.files) - 3} more" * (len(pick.files) > 3)
    return f"{pick.why} {', '.join(pick.files[:3])}{more}"


def _committers(logs: list[Log], made: Made, moment: float) -> list[tuple[Log, int]]:
    """By the hash that git printed, else by the message in the command, else by the session id alone."""
    ran = [(log, at, t) for log in logs for at, t in enumerate(log.traces) if t.committed is not None]
    if found := [(log, at) for log, at, trace in ran if any(map(made.commit.startswith, trace.printed))]:
        return found
    subject = marks.words(made.subject)
    ours = [log for log in logs if log.session.id in made.sessions or log.session.parent in made.sessions]
    quiet = [
        (log, at)
        for log, at, trace in sorted(ran, key=lambda each: each[2].committed or 0)
        if subject and subject <= trace.command and not trace.printed and 0 <= moment - (trace.committed or 0) < 600
        if not ours or any(log is other for other in ours)
    ]
    own = [(log, _at_time(log, moment)) for log in ours if log.session.id in made.sessions]
    return quiet[-1:] or [(log, at) for log, at in own if at is not None]


def _at_time(log: Log, time: float) -> int | None:
    """The trace that was under way."""
    return next((at for at in reversed(range(len(log.traces))) if log.traces[at].start <= time), None)
