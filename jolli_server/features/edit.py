"""A person's corrections to a memory. Each is a new revision, which no model's replaces."""

from typing import get_args

from msgspec.structs import replace

from jolli_server import render
from jolli_server.errors import BadInput, NotFound
from jolli_server.features.wiki import upkeep as wiki
from jolli_server.records import Category, Memory, Shape, Topic, timestamp
from jolli_server.redact import redact
from jolli_server.store import bank
from jolli_server.store.index import Stored
from jolli_server.store.workspace import Workspace

TEXT_LIMIT = 20_000
TEXTS = "title", "trigger", "decisions", "response", "todo", "category", "importance"
_CHOICES = {"category": get_args(Category), "importance": ("major", "minor")}


class TopicEdit(Shape, forbid_unknown_fields=True):
    """A field that is null stays as it is."""

    number: int | None = None
    """The topic's place, from 1, before this edit. Null adds a topic."""
    remove: bool = False
    title: str | None = None
    trigger: str | None = None
    decisions: str | None = None
    response: str | None = None
    todo: str | None = None
    category: str | None = None
    importance: str | None = None
    quote: list[int] = []
    """Passages, from 1, whose words are to be stored in the memory, and so shared with it."""
    unquote: list[int] = []


class Passage(Shape):
    number: int
    text: str
    """Empty if it is private to someone else."""
    role: str
    quoted: bool


class EditableTopic(Shape):
    number: int
    title: str
    trigger: str
    decisions: str
    response: str
    todo: str
    category: str
    importance: str
    passages: list[Passage]


class Editable(Shape):
    commit_hash: str
    subject: str
    revision: str
    changed: bool
    recap: str
    topics: list[EditableTopic]
    categories: list[str]
    warnings: list[str]


def edit(ws: Workspace, stored: Stored, seen: str, recap: str | None, edits: list[TopicEdit]) -> Editable:
    commit = stored.memory.commit_hash
    if stored.status == "superseded":
        later = " or ".join(one.memory.commit_hash[:8] for one in ws.index.successors(commit)) or "the current commit"
        raise BadInput(f"{commit[:8]} was rewritten, and its memory is no longer shown.", f"Edit that of {later}.")
    with ws.private.lock("edit"):
        if not (heads := ws.history.get(commit).heads()):
            raise NotFound(f"The memory of {commit[:8]} was forgotten.")
        revision, old = next(iter(heads.items()))
        if seen and seen != revision:
            raise BadInput("This memory has changed since you opened it.", "Open it again, and repeat your edit.")
        new = replace(old, recap=_text("recap", recap, old.recap), topics=_topics(ws, old.topics, edits))
        rivals = sum(head.author == "person" for head in heads.values()) > 1
        if new == old and not (rivals and seen):
            warning = "A concurrent edit stands beside this one, as `jolli view` shows. Saving replaces both."
            return _editable(ws, old, revision, False, [warning] * rivals)
        new.author, new.predecessors, new.generated_at = "person", list(heads), timestamp()
        new.recap_edited |= new.recap != old.recap
        new.removed = old.removed + [old.topics[e.number - 1].title for e in edits if e.remove and e.number]
        ws.history.add([new], f"Edit {commit[:8]}")
        revision = next(iter(ws.history.get(commit).heads()), "")
    ws.index.refresh()
    bank.mirror(ws)
    wiki.refresh(ws)
    return _editable(ws, new, revision, True, [])


def _topics(ws: Workspace, old: list[Topic], edits: list[TopicEdit]) -> list[Topic]:
    topics, removed = dict(enumerate(old, 1)), set()
    for change in edits:
        if change.number is not None and not 1 <= change.number <= len(old):
            raise NotFound(f"There is no topic {change.number}: this memory has {render.count(len(old), 'topic')}.")
        number = change.number or len(topics) + 1
        before = topics.setdefault(number, Topic("", "", "", ""))
        if change.remove:
            removed.add(number)
            continue
        after = replace(before, **{name: _text(name, getattr(change, name), getattr(before, name)) for name in TEXTS})
        if not after.title:
            raise BadInput("A topic needs a title.")
        _quote(ws, after, change)
        topics[number] = before if after == before else replace(after, edited=True)
    return [topic for number, topic in topics.items() if number not in removed]


def _text(name: str, typed: str | None, old: str) -> str:
    if typed is None or (text := typed.replace("\r\n", "\n").strip()) == old.strip():
        return old
    if len(text) > TEXT_LIMIT:
        raise BadInput(f"The {name} is longer than {TEXT_LIMIT:,} characters.", "Shorten it.")
    if text and text not in _CHOICES.get(name, [text]):
        raise BadInput(f"There is no {name} `{redact(text)}`.", f"Choose from {', '.join(_CHOICES[name])}.")
    return redact(" ".join(text.split()) if name == "title" else text)


def _quote(ws: Workspace, topic: Topic, change: TopicEdit) -> None:
    topic.evidence = list(topic.evidence)
    for number in [*change.quote, *change.unquote]:
        if not 1 <= number <= len(topic.evidence):
            raise NotFound(
                f"There is no passage {number}: the topic has {render.count(len(topic.evidence), 'passage')}."
            )
        item = ws.private.reveal([topic.evidence[number - 1]])[0]
        if number not in change.unquote and not item.text:
            raise NotFound(f"Passage {number} is not on this machine.", "Only its author can quote it.")
        topic.evidence[number - 1] = replace(item, text=None if number in change.unquote else item.text)


def _editable(ws: Workspace, memory: Memory, revision: str, changed: bool, warnings: list[str]) -> Editable:
    topics = []
    for number, topic in enumerate(memory.topics, 1):
        pairs = enumerate(zip(topic.evidence, ws.private.reveal(topic.evidence), strict=True), 1)
        passages = [Passage(n, shown.text or "", kept.role, kept.text is not None) for n, (kept, shown) in pairs]
        topics.append(EditableTopic(number, **{name: getattr(topic, name) for name in TEXTS}, passages=passages))
    facts = memory.commit_hash, memory.subject, revision, changed, memory.recap
    return Editable(*facts, topics, list(_CHOICES["category"]), warnings)
