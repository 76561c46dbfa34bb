"""Asks a model for a commit's memory, and keeps only what the commit and its conversation bear out."""

import re

from msgspec.structs import replace

from jolli_server.capture import budget, marks, model, reasons
from jolli_server.capture.conversation import clip
from jolli_server.errors import ModelError
from jolli_server.git.diff import FileDiff
from jolli_server.llm import summary_prompt as prompt
from jolli_server.llm.base import Provider
from jolli_server.records import Memory, Topic
from jolli_server.store.workspace import Workspace

_TAG = re.compile(r"<(?=/?(commit|diff|conversation|context|earlier)>)", re.IGNORECASE)


def summarise(ws: Workspace, provider: Provider, memory: Memory, files: list[FileDiff]) -> Memory:
    """`memory` is the draft, or the memory to write again. Whatever a person wrote in it stays."""
    room = provider.budget - len(prompt.SYSTEM)
    request, omitted = _request(ws, memory, files, room)
    if (size := len(request.encode(errors="replace"))) > room:  # In other scripts, tokens go by bytes.
        request, omitted = _request(ws, memory, files, room * len(request) // size)
    answer, call = model.ask(ws, provider, prompt.SYSTEM, request, prompt.Answer)
    edited = [topic for topic in memory.topics if topic.edited]
    wanted = (topic for topic in answer.topics if topic.title.strip() and not _is_settled(topic.title, memory))
    topics = [_topic(ws, memory, topic, {file.path for file in files}) for topic in wanted]
    if not (topics or edited or memory.removed):
        raise ModelError("The model's answer had no topic.")
    if topics and not any(topic.evidence for topic in topics):
        topics[0].evidence = [found for topic in memory.topics if not topic.edited for found in topic.evidence][:8]
    return replace(
        memory,
        author="person" if memory.author == "person" else "model",
        recap=memory.recap if memory.recap_edited else answer.recap.strip(),
        topics=edited + topics,
        ticket_id=memory.ticket_id
        or (answer.ticket if 1 < len(answer.ticket) < 40 and answer.ticket in request else ""),
        llm=call,
        omitted=omitted,
    )


def _request(ws: Workspace, memory: Memory, files: list[FileDiff], room: int) -> tuple[str, list[str]]:
    parts = {
        "commit": clip(f"Branch: {memory.branch}\nKind: {memory.commit_type}\n\n{memory.commit_message}", room // 20),
        "earlier": clip(_earlier(memory), room // 4),
        "context": budget.context_text(ws, memory, room // 8),
    }
    room -= sum(map(len, parts.values())) + 200
    changed = sum(len(line) + 1 for file in files for line in file.hunks) + 200 * len(files)
    parts["conversation"], shortened = budget.conversation_text(
        ws, memory.conversations, room - min(changed, room // 3)
    )
    parts["diff"], cut = budget.diff_text(ws, files, room - len(parts["conversation"]))
    tagged = (f"<{tag}>\n{_TAG.sub('&lt;', text)}\n</{tag}>" for tag, text in parts.items() if text)
    return "\n\n".join(tagged), cut + shortened


def _earlier(memory: Memory) -> str:
    """A draft holds its sources' topics already."""
    texts = []
    for topic in (topic for topic in memory.topics if memory.sources or topic.edited):
        fields = {"Why": topic.trigger, "Decisions": topic.decisions, "Built": topic.response, "Open": topic.todo}
        title = f"## {topic.title}" + " (written by a person)" * topic.edited
        texts.append("\n".join([title, *(f"{label}: {text}" for label, text in fields.items() if text)]))
    return "\n\n".join([*(f"## {title} (removed by a person)" for title in memory.removed), *texts])


def _is_settled(title: str, memory: Memory) -> bool:
    """The model is told to leave out what a person edited or removed. This catches one that writes it again."""
    words = marks.words(title.lower())
    taken = [*memory.removed, *(topic.title for topic in memory.topics if topic.edited)]
    others = (marks.words(other.lower()) for other in taken)
    return any(len(words & other) >= 0.7 * len(words | other) for other in others)


def _topic(ws: Workspace, memory: Memory, topic: prompt.Topic, paths: set[str]) -> Topic:
    decisions = []
    for decision in topic.decisions:
        choice = decision.choice.strip().rstrip(".").replace("**", "")
        decisions += [f"- **{choice}**" + f": {decision.reason.strip()}" * bool(decision.reason.strip())] * bool(choice)
        decisions += [f"  - Rejected: {option.strip()}" for option in decision.rejected if choice and option.strip()]
    return Topic(
        title=" ".join(topic.title.split()),
        trigger=topic.trigger.strip(),
        response=topic.built.strip(),
        decisions="\n".join(decisions + [f"- Ruled out: {end.strip()}" for end in topic.ruled_out if end.strip()]),
        todo="\n".join(f"- {item.strip()}" for item in topic.follow_ups if item.strip()),
        files_affected=[path for path in dict.fromkeys(topic.files) if path in paths],
        category=topic.category,
        importance=topic.importance,
        evidence=reasons.locate(ws.private, memory.turns, topic.quotes[:5]),
    )
