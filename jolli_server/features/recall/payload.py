"""A branch's memories as records, filled in order of worth until the budget is spent."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec

from jolli_server.features.recall import branches
from jolli_server.features.recall.branches import Branch, State
from jolli_server.features.recall.budget import Room, tokens
from jolli_server.features.recall.catalog import Period
from jolli_server.records import DiffStats, Memory, Message, Record, Shape, Status, Topic
from jolli_server.store.index import Stored
from jolli_server.store.workspace import Workspace

SMALLEST_COMMIT = 70
"""The fewest tokens that a commit can take."""
_ENVELOPE = 150  # The totals, the list of what was cut, and the notice that MCP adds.
_KEY = 5


class RecalledPlan(Record):
    slug: str
    title: str
    content: str = ""


class RecalledNote(Record):
    id: str
    title: str
    content: str = ""


class RecalledCommit(Record):
    hash: str
    full_hash: str
    commit_message: str
    commit_author: str
    commit_date: str
    branch: str
    commit_type: str
    status: Status
    diff_stats: DiffStats
    topics: list[Topic]
    """A field that the budget cut is empty."""
    ticket_id: str = ""
    recap: str = ""
    plans: list[RecalledPlan] = []
    notes: list[RecalledNote] = []
    transcript: list[Message] = []
    """Its redacted conversation, if that was asked for and is on this machine."""


class RecallStats(Shape):
    topic_count: int
    plan_count: int
    note_count: int
    decision_count: int
    topic_tokens: int
    plan_tokens: int
    note_tokens: int
    decision_tokens: int
    transcript_tokens: int
    total_tokens: int


class Recall(Record, tag_field="type", tag="recall"):
    """The totals count what is listed."""

    branch: str
    state: State
    period: Period
    commit_count: int
    total_files_changed: int
    total_insertions: int
    total_deletions: int
    commits: list[RecalledCommit]
    """Oldest first."""
    plans: list[RecalledPlan]
    notes: list[RecalledNote]
    stats: RecallStats
    estimated_tokens: int
    truncated: bool = False
    omitted: list[str] = []
    """The kinds of thing that the budget cut."""


def fill(ws: Workspace, branch: Branch, budget: int, *, plans: bool = True, transcripts: bool = False) -> Recall:
    filling = _Filling(ws, Room(budget - _ENVELOPE - tokens(branch.name)))
    if filling.add_commits(branch):
        filling.add_details()
        filling.add_context(plans)
        if transcripts:
            filling.add_transcripts()
    else:
        filling.omitted["details"] = None
    return filling.result(branch)


def essence(ws: Workspace, topic: Topic) -> Topic:
    """A topic's decisions and follow-ups. A draft has no words of its own for them, and points at the conversation."""
    said = [] if topic.decisions else [item for item in topic.evidence if item.kind == "decision"]
    said = [item for item in ws.private.reveal(said) if item.text] if said else []
    return Topic(topic.title, "", "", topic.decisions, topic.todo, [], topic.category, topic.importance, said)


class _Entry(NamedTuple):
    memory: Memory
    shown: RecalledCommit
    topics: dict[int, Topic]
    """Those that have been let in, by their place in the memory."""


class _Filling:
    def __init__(self, ws: Workspace, room: Room) -> None:
        self.ws, self.room = ws, room
        self.entries: list[_Entry] = []
        self.listed: set[str] = set()
        self.plans: dict[str, RecalledPlan] = {}
        self.notes: dict[str, RecalledNote] = {}
        self.omitted: dict[str, None] = {}

    def add_commits(self, branch: Branch) -> bool:
        """Decisions and follow-ups from the newest back, then the other topics. False if they did not all fit."""
        rest: list[tuple[_Entry, dict[int, Topic]]] = []
        for stored in branches.load(self.ws, branch.commits):
            self.entries.append(entry := _Entry(stored.memory, _commit(stored), {}))
            rest.append((entry, others := {}))
            for place, topic in enumerate(essence(self.ws, topic) for topic in stored.memory.topics):
                if not (topic.decisions or topic.todo or topic.evidence):
                    others[place] = topic
                elif not self._admit(entry, {place: topic}):
                    return False
        return all(self._admit(entry, others) for entry, others in rest)

    def add_details(self) -> None:
        for entry in self._listed():
            self._set(entry.shown, "recap", entry.memory.recap, "recaps")
        self._each_topic("trigger", "reasons", lambda topic: topic.trigger)
        self._each_topic("files_affected", "files", lambda topic: topic.files_affected)
        self._each_topic("evidence", "quotations", lambda topic: self.ws.private.reveal(topic.evidence))
        for entry in self._listed():
            self._set(entry.shown, "commit_message", entry.memory.commit_message, "message bodies")
        self._each_topic("response", "implementation", lambda topic: topic.response)

    def add_context(self, with_plans: bool) -> None:
        """Each plan and note once, as it last stood."""
        for memory, shown, _ in self._listed():
            plans = memory.plans if with_plans else []
            self._set(shown, "plans", [RecalledPlan(plan.slug, plan.title) for plan in plans], "plans")
            self._set(shown, "notes", [RecalledNote(note.id, note.title) for note in memory.notes], "notes")
            for note in memory.notes:
                self._attach(self.notes, note.id, RecalledNote(note.id, note.title), note.content, "notes")
            for plan in plans:
                self._attach(self.plans, plan.slug, RecalledPlan(plan.slug, plan.title), plan.content, "plans")

    def add_transcripts(self) -> None:
        seen: set[str] = set()
        for memory, shown, _ in self._listed():
            for ref in reversed(memory.turns):
                if ref.id not in seen and (turn := self.ws.private.turn(ref.id)):
                    seen.add(ref.id)
                    spoken = [message for message in turn.messages if message.role != "tool"]
                    if self._take(spoken, "transcripts"):
                        shown.transcript[:0] = spoken

    def result(self, branch: Branch) -> Recall:
        entries = list(self._listed())[::-1]
        for entry in entries:
            entry.shown.topics = [entry.topics[place] for place in sorted(entry.topics)]
        commits, plans, notes = [entry.shown for entry in entries], [*self.plans.values()], [*self.notes.values()]
        dates = [commit.commit_date for commit in commits] or [""]
        # An imported memory knows how many files it changed, but not always which.
        files = len({path for entry in entries for path in entry.memory.files})
        files += sum(entry.memory.diff_stats.files_changed for entry in entries if not entry.memory.files)
        recall = Recall(
            *(branch.name, branch.state, Period(min(dates), max(dates)), len(commits), files),
            total_insertions=sum(commit.diff_stats.insertions for commit in commits),
            total_deletions=sum(commit.diff_stats.deletions for commit in commits),
            commits=commits,
            plans=plans,
            notes=notes,
            stats=_stats(commits, plans, notes),
            estimated_tokens=0,
            truncated=bool(self.omitted),
            omitted=list(self.omitted),
        )
        return msgspec.structs.replace(recall, estimated_tokens=tokens(recall) + 1)

    def _listed(self) -> Iterator[_Entry]:
        return (entry for entry in self.entries if entry.shown.full_hash in self.listed)

    def _admit(self, entry: _Entry, topics: dict[int, Topic]) -> bool:
        """False when the room is used up. What could never fit is passed over, so that it shuts nothing else out."""
        cost = sum(tokens(topic) + 1 for topic in topics.values())
        cost += 0 if entry.shown.full_hash in self.listed else tokens(entry.shown) + 1
        if self.room.take(cost):
            self.listed.add(entry.shown.full_hash)
            entry.topics.update(topics)
            return True
        self.omitted["oversized topics" if cost > self.room.whole else "commits"] = None
        return cost > self.room.whole

    def _each_topic(self, field: str, kind: str, value: Callable[[Topic], object]) -> None:
        for entry in self.entries:
            for place, shown in entry.topics.items():
                self._set(shown, field, value(entry.memory.topics[place]), kind)

    def _attach(self, found: dict[str, Any], key: str, item: Record, content: str, kind: str) -> None:
        if key not in found and self._take(item, kind):
            found[key] = item
            self._set(item, "content", content, kind)

    def _set(self, record: Record, field: str, value: object, kind: str) -> None:
        if value and value != getattr(record, field) and self._take(value, kind):
            setattr(record, field, value)

    def _take(self, value: object, kind: str) -> bool:
        if not (fits := self.room.take(tokens([value]) + _KEY)):
            self.omitted[kind] = None
        return fits


def _commit(stored: Stored) -> RecalledCommit:
    m = stored.memory
    facts = m.commit_hash[:8], m.commit_hash, m.subject, m.commit_author, m.commit_date, m.branch, m.commit_type
    return RecalledCommit(*facts, stored.status, m.diff_stats, [], m.ticket_id)


def _stats(commits: list[RecalledCommit], plans: list[RecalledPlan], notes: list[RecalledNote]) -> RecallStats:
    topics = [topic for commit in commits for topic in commit.topics]
    decisions = [topic.decisions for topic in topics if topic.decisions]
    messages = [message for commit in commits for message in commit.transcript]
    sizes = [tokens(part) if part else 0 for part in (topics, plans, notes, decisions, messages)]
    total = sum(sizes) - sizes[3]  # Decisions are inside topics.
    return RecallStats(len(topics), len(plans), len(notes), len(decisions), *[*sizes, total])
