"""Working memory: what the next commit's memory would hold and why, and the person's say in it."""

import time
from itertools import groupby
from typing import Literal

from msgspec.structs import replace

from jolli_server import render
from jolli_server.agents import agents
from jolli_server.agents.logs import UNREADABLE
from jolli_server.capture import attachments, attribute, catalog, conversation, pending, plans, references, shelf
from jolli_server.capture.attribute import Pick
from jolli_server.capture.catalog import Log
from jolli_server.capture.edits import Scene
from jolli_server.capture.reference_sources import BY_NAME
from jolli_server.errors import BadInput
from jolli_server.features.notes import resolve
from jolli_server.git import diff
from jolli_server.records import Shape, timestamp
from jolli_server.redact import redact
from jolli_server.store.workspace import Workspace

State = Literal["included", "left-out", "candidate"]

CANDIDATES = 30
"""How many of the latest turns without evidence are offered."""
_NO_EVIDENCE = "nothing links it to these changes"
PINNABLE = 200
"""How many recent memories are searched for a plan or note to pin."""


class PendingTurn(Shape):
    id: str
    state: State
    """Draw a ticked box for `included`. Unticking is `jolli/leaveOut`, and ticking is `jolli/pullIn`."""
    title: str
    """How the request began."""
    why: str
    time: str
    files: list[str]


class PendingConversation(Shape):
    id: str
    state: State
    """`included` if any of its turns is."""
    agent: str
    agent_title: str
    session: str
    subagent: bool
    title: str
    turns: list[PendingTurn]


class PendingItem(Shape):
    """A plan, a note or a reference."""

    id: str
    state: State
    title: str
    why: str
    content: str
    url: str = ""
    file: str = ""
    pinned: bool = False
    can_pin: bool = True


class Pending(Shape):
    changes: Literal["staged", "uncommitted", "none"]
    """What the next commit is taken to be."""
    headline: str
    files: list[str]
    conversations: list[PendingConversation]
    """Those with evidence, or with a turn that was pulled in."""
    candidates: list[PendingConversation]
    """Recent ones with no evidence."""
    plans: list[PendingItem]
    notes: list[PendingItem]
    references: list[PendingItem]
    problems: list[str]
    """Agents whose sessions could not be read, and why."""


def show(ws: Workspace) -> Pending:
    return _Preview(ws).shown()


def choose(ws: Workspace, typed: list[str], *, include: bool) -> Pending:
    shown = show(ws)
    sessions = {each.id: each for each in (*shown.conversations, *shown.candidates)}
    turns = {turn.id: (turn, each) for each in sessions.values() for turn in each.turns}
    others = [item.id for item in (*shown.plans, *shown.notes, *shown.references)]
    with pending.changing(ws) as choices:
        known = [*sessions, *turns, *others, *choices.left_out]
        claim = shelf.claim(ws, time.time())
        for id in [resolve(each, known, "item of the working memory", "jolli pending") for each in typed]:
            own = sessions[id].turns if id in sessions else [turns[id][0]] if id in turns else []
            if not include:
                choices.pulled_in = {k: v for k, v in choices.pulled_in.items() if all(k != turn.id for turn in own)}
                # Unticking a turn that was only pulled in makes it a candidate again.
                choices.left_out |= set() if id in turns and own[0].why == pending.PULLED else {id}
            elif id in choices.left_out and id not in turns:
                choices.left_out.remove(id)
            else:
                for turn in own:
                    is_put_back = turn.id in choices.left_out and turns[turn.id][1].state != "left-out"
                    if turn.why == _NO_EVIDENCE or not (is_put_back or turn.state == "included"):
                        choices.pulled_in[turn.id] = claim
                choices.left_out -= {id, *(turn.id for turn in own)}
    return show(ws)


def pin(ws: Workspace, typed: list[str], *, pinned: bool) -> Pending:
    claim = shelf.claim(ws, time.time())
    known: dict[str, shelf.Item] = {}
    if pinned:
        for stored in reversed(ws.index.recent(PINNABLE)):
            spent = replace(claim, went_with=stored.memory.commit_hash)
            known |= {plan.slug: shelf.Item(spent, plan=plan) for plan in stored.memory.plans}
            known |= {note.id: shelf.Item(spent, note) for note in stored.memory.notes}
        known |= {plan.slug: shelf.Item(claim, plan=plan) for plan, _ in _Preview(ws).plans}
    with pending.changing(ws) as choices:
        shelved = {item.id: item for item in shelf.waiting(ws)}
        known |= shelved
        noun = "plan or note" if pinned else "pinned plan or note"
        for item in [known[resolve(each, known, noun, "jolli pending")] for each in typed]:
            if not any(each and each.content for each in (item.plan, item.note)):
                raise BadInput(f"The text of `{item.id}` is not on this machine.", "Add it as a note instead.")
            item.pinned = pinned
            choices.left_out -= {item.id} if pinned else set()
            is_spent = not pinned and (item.plan or item.claim.went_with)
            (shelf.remove if is_spent else shelf.save)(ws, item)
    return show(ws)


class _Preview:
    """Capture's own steps, on changes that are not committed. It stores nothing but the catalogue's cache."""

    def __init__(self, ws: Workspace) -> None:
        self.ws, self.choices = ws, pending.load(ws)
        now, head = time.time(), ws.repo.resolve("HEAD") or ""
        self.staged = diff.staged(ws.repo, head)
        self.scene = Scene(ws.repo, self.staged or diff.uncommitted(ws.repo, head), head, [str(ws.repo.root)], now)
        self.catalog = catalog.load(ws, {*self.scene.roots, *(tree.root for tree in ws.index.tips.worktrees)}, now)
        self.evident = attribute.attribute(ws, self.scene, self.catalog.logs, overruled=False)
        self.picks = attribute.attribute(ws, self.scene, self.catalog.logs) if self.choices.left_out else self.evident
        self.plans = plans.find(self.scene, self.picks, self.choices)

    def shown(self) -> Pending:
        files = [file.path for file in self.scene.files]
        changes: Literal["staged", "uncommitted", "none"] = (
            "staged" if self.staged else "uncommitted" if files else "none"
        )
        conversations, candidates = self._conversations()
        plans, notes = self._plans_and_notes()
        headline = f"If you commit the {render.count(len(files), f'{changes} file')} now, its memory holds:"
        return Pending(
            changes,
            headline if files else "Nothing has changed since the last commit.",
            files,
            conversations,
            candidates,
            plans,
            notes,
            self._references(),
            [f"{_titles()[agent]}: {problem}" for agent, problem in self.catalog.problems.items()],
        )

    def _conversations(self) -> tuple[list[PendingConversation], list[PendingConversation]]:
        linked = {pick.trace.key: pick for pick in (*self.evident, *self.picks)}
        taken, since = (
            linked.keys() | attribute.used_turns(self.ws, self.scene.moment),
            self.scene.moment - catalog.WINDOW,
        )
        free = {
            trace.key: Pick(log, at, _NO_EVIDENCE)
            for log in self.catalog.logs
            if not log.session.parent
            for at, trace in enumerate(log.traces)
            if trace.key not in taken and (trace.start or log.session.updated) >= since
        }
        offered = sorted(free.values(), key=lambda pick: pick.trace.start or pick.log.session.updated)[-CANDIDATES:]
        included = {pick.trace.key for pick in self.picks}
        ordered = sorted([*linked.values(), *offered], key=lambda p: (-p.log.session.updated, p.log.session.id, p.at))
        conversations: list[PendingConversation] = []
        candidates: list[PendingConversation] = []
        for session, group in groupby(ordered, lambda pick: pick.log.session):
            turns = [self._turn(pick, pick.trace.key in included) for pick in group]
            state: State = "included" if any(turn.state == "included" for turn in turns) else "candidate"
            (candidates if all(turn.why == _NO_EVIDENCE for turn in turns) else conversations).append(
                PendingConversation(
                    pending.session_id(session.agent, session.id),
                    "left-out" if self.choices.excludes_session(session) else state,
                    session.agent,
                    _titles()[session.agent],
                    session.id,
                    bool(session.parent),
                    turns[0].title,
                    turns,
                )
            )
        return conversations, candidates

    def _turn(self, pick: Pick, is_included: bool) -> PendingTurn:
        is_out = pick.why != _NO_EVIDENCE or self.choices.excludes(pick.log, pick.at)
        return PendingTurn(
            pending.item_id("turn", pick.trace.key),
            "included" if is_included else "left-out" if is_out else "candidate",
            _opening(pick.log, pick.at),
            pick.why,
            timestamp(pick.trace.start or pick.log.session.updated),
            pick.files,
        )

    def _plans_and_notes(self) -> tuple[list[PendingItem], list[PendingItem]]:
        found = {plan.slug: self._item(plan.slug, plan.title, why, plan.content) for plan, why in self.plans}
        notes = []
        for item in shelf.waiting(self.ws):
            why = "pinned" if item.pinned else "added for the next commit"
            if item.plan:
                found.setdefault(item.id, self._item(item.id, item.plan.title, why, item.plan.content)).pinned = True
            elif (item.pinned or item.claim.holds("", 0, self.scene.roots)) and (note := item.current_note()):
                notes.append(self._item(note.id, note.title, why, note.content))
                notes[-1].file, notes[-1].pinned = item.file, item.pinned
        return list(found.values()), notes

    def _references(self) -> list[PendingItem]:
        items = []
        entries = (entry for _, read in conversation.read(self.scene, self.picks) for entry in read)
        for reference, body in references.find(self.ws, entries):
            source = BY_NAME[reference.source]
            why = (
                f"{source.label}, {'a bookmark from' if source.bookmark else 'read with'} {reference.source_tool_name}"
            )
            items.append(self._item(attachments.reference_id(reference), reference.title, why, body))
            items[-1].url, items[-1].can_pin = reference.url, False
        return items

    def _item(self, id: str, title: str, why: str, content: str) -> PendingItem:
        return PendingItem(id, "left-out" if id in self.choices.left_out else "included", title, why, content)


def _titles() -> dict[str, str]:
    return {agent.NAME: agent.TITLE for agent in agents()}


def _opening(log: Log, at: int) -> str:
    try:
        said = next((entry.text for entry in catalog.entries(log, at) if entry.role in ("human", "assistant")), "")
    except UNREADABLE:
        said = ""
    return plans.title(" ".join(redact(said[:20_000]).split())) if said else "(tool calls only)"
