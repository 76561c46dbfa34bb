"""Gives a rewritten commit the reasoning of its sources, with no model."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec.structs import replace

from jolli_server import render
from jolli_server.capture import conversation
from jolli_server.records import Conversation, Memory, Topic

T = TypeVar("T")

REPLACED = "*Replaced by a later step, which stands:"
_RANK = ("draft", "model", "person")


def unite(memory: Memory, sources: list[Memory], own: Topic, *, is_copy: bool) -> Memory:
    """`own` is the draft of what the commit adds to them. A copy, which adds nothing, counts as written as they are."""
    topics = _distinct((topic for source in sources for topic in source.topics), repr)
    removed = _distinct((title for source in sources for title in source.removed), str)
    # A squash's message is usually its sources' messages, one after another.
    known = "\n".join(source.commit_message for source in sources)
    said = "\n\n".join(part for part in own.trigger.split("\n\n") if part.strip("*- \n") not in known)
    if len(topics) == 1 and sources[0].author == "draft" and not topics[0].edited:
        trigger = "\n\n".join(filter(None, [topics[0].trigger, said]))
        evidence = topics[0].evidence + own.evidence
        topics = [replace(own, trigger=trigger, decisions=topics[0].decisions, evidence=evidence)]
    elif own.evidence or said or not (topics or removed):
        topics.append(replace(own, trigger=said))
    written = [source for source in sources if source.recap_edited] or sources
    return replace(
        with_context(memory, sources),
        author=min((source.author for source in sources), key=_RANK.index) if is_copy else "draft",
        topics=topics,
        recap=" ".join(_distinct((source.recap for source in written if source.recap), str)),
        recap_edited=written[0].recap_edited,
        removed=removed,
        ticket_id=memory.ticket_id or next((source.ticket_id for source in sources if source.ticket_id), ""),
        llm=sources[-1].llm if is_copy else None,
        omitted=sources[-1].omitted if is_copy else [],
    )


def with_context(memory: Memory, sources: list[Memory]) -> Memory:
    """With the conversations, plans, notes and references of these before its own."""
    return replace(
        memory,
        conversations=conversation.merge(*(source.conversations for source in sources), memory.conversations),
        plans=_distinct((p for m in [*sources, memory] for p in m.plans), lambda plan: plan.slug),
        notes=_distinct((n for m in [*sources, memory] for n in m.notes), lambda note: note.id),
        references=_distinct((r for m in [*sources, memory] for r in m.references), lambda r: (r.source, r.native_id)),
    )


def mark_reversals(sources: list[Memory], change_of: Callable[[Memory], set[int]]) -> list[Memory]:
    """Where a later step took out most of what an earlier one put in, the earlier one's topics say so."""
    marked = []
    for at, source in enumerate(sources):
        undoing = {mark ^ 1 for mark in change_of(source) if mark & 1} if len(sources) > 1 else set()
        later = next((m for m in sources[at + 1 :] if len(undoing & change_of(m)) * 2 > len(undoing)), None)
        if later:
            notice = f"{REPLACED} {render.plain(later.subject)}.*\n\n"
            topics = [t if t.edited else replace(t, decisions=(notice + t.decisions).strip()) for t in source.topics]
            source = replace(source, topics=topics)
        marked.append(source)
    return marked


def part(source: Memory, files: list[str], elsewhere: set[str]) -> Memory:
    """What concerns these files, for one half of a split. `elsewhere` are turns whose edits are not in it."""
    conversations = []
    for each in source.conversations:
        ours = {t.key for t in each.turns if set(files) & set(t.files) and t.key not in elsewhere}
        turns, wanted = [], bool(ours) or not any(turn.files for turn in each.turns)
        for turn in reversed(each.turns):  # Talk goes with the work that it led up to.
            wanted = turn.key in ours if turn.files else wanted
            turns += [turn] * wanted
        conversations += [Conversation(each.agent, each.session, turns[::-1], each.subagent)] * bool(turns)
    ids = {turn.id for each in conversations for turn in each.turns}
    related = [topic for topic in source.topics if topic.edited or set(files) & set(topic.files_affected)]
    related = [t for t in related if t.edited or not t.evidence or any(e.turn in ids for e in t.evidence)] or related
    topics = [replace(t, evidence=[e for e in t.evidence if e.turn in ids]) for t in related or source.topics]
    is_whole = len(topics) == len(source.topics) or source.recap_edited
    return replace(source, conversations=conversations, topics=topics, recap=source.recap * is_whole)


def _distinct(items: Iterable[T], key: Callable[[T], object]) -> list[T]:
    """The last of each kind, in the place of the first."""
    return list({key(item): item for item in items}.values())
