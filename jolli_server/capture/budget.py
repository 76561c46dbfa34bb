"""Fits a diff, a conversation and their context into what a model can read, giving up what matters least first."""

from collections.abc import Callable

from jolli_server import render
from jolli_server.capture import reasons, references, withheld
from jolli_server.capture.conversation import clip
from jolli_server.capture.reference_sources import BY_NAME
from jolli_server.git.diff import FileDiff
from jolli_server.records import Conversation, Memory, Message
from jolli_server.redact import redact
from jolli_server.store.workspace import Workspace

_NAMED = 300
_SPEAKERS = {"human": "Person", "assistant": "Agent", "tool": "Tool", "plan": "Plan"}


def diff_text(ws: Workspace, files: list[FileDiff], room: int) -> tuple[str, list[str]]:
    """The diff as a model sees it, and a sentence for each kind of thing that it does not see."""
    reason = withheld.reasons(ws.settings)
    held = {
        f.path: why for f in files if (why := reason(f.path) or reason(f.old_path or f.path) or "binary" * f.binary)
    }
    named = sorted(files, key=lambda file: file.path in held)[: min(_NAMED, room // 200)]
    heads = [f"=== {f.path} ({', '.join(filter(None, _facts(f, held.get(f.path, ''))))})" for f in named]
    bodies = ["" if file.path in held else "\n".join(file.hunks) for file in named]
    share = fair_share([len(body) for body in bodies], room - sum(map(len, heads)))
    # Some text past the cut is redacted too, as half a secret is no longer recognisable.
    shown = [redact(body[: share + 4000])[:share] + "\n[cut]" * (len(body) > share) for body in bodies]
    cut = sum(len(body) > share or file.cut for body, file in zip(bodies, named, strict=True)) + len(files) - len(named)
    parts = [f"{head}\n{body}".rstrip() for head, body in zip(heads, shown, strict=True)]
    parts += [f"=== and {render.count(len(files) - len(named), 'more file')}"] * (len(files) > len(named))
    omitted = [f"The diff was too large to send whole: {render.count(cut, 'file')} cut short."] * bool(cut)
    names = ", ".join(list(held)[:5]) + f" and {len(held) - 5} more" * (len(held) > 5)
    return "\n".join(parts), omitted + [f"Named but not sent: {names}."] * bool(held)


def conversation_text(ws: Workspace, conversations: list[Conversation], room: int) -> tuple[str, list[str]]:
    """Tool output goes first, then the agent's narration. The person's words and the stated reasons go last."""
    messages: list[Message] = []
    for each in conversations:
        said = [message for ref in each.turns if (turn := ws.private.turn(ref.id)) for message in turn.messages]
        label = f"--- {each.agent} {'sub-agent, whose Person is the agent that started it' * each.subagent}".strip()
        messages += [Message("plan", label), *(Message(m.role, f"{_SPEAKERS[m.role]}: {m.text}") for m in said)]
    whole = _size(messages)
    steps: list[tuple[str, Callable[[str], str]]] = [
        ("tool", lambda text: text.partition("\n")[0][:160]),
        ("tool", lambda _: ""),
        ("assistant", reasons.gist),
    ]
    for role, shorten in steps:
        if _size(messages) > room:
            messages = [Message(m.role, shorten(m.text)) if m.role == role else m for m in messages]
    own, others = ([m for m in messages if m.text and (m.role == "human") == is_own] for is_own in (True, False))
    claim = min(_size(own), max(room * 2 // 3, room - _size(others)))
    limits = [
        fair_share([len(m.text) + 2 for m in group], size) for group, size in ((others, room - claim), (own, claim))
    ]
    text = "\n\n".join(clip(m.text, max(80, limits[m.role == "human"] - 2)) for m in messages if m.text)
    return clip(text, room), ["The conversation was shortened to fit."] * (whole > room)


def context_text(ws: Workspace, memory: Memory, room: int) -> str:
    """Notes, plans and references. Long items give way, so that every item is heard."""
    texts = [f"## Note from the author: {note.title}\n{note.content}" for note in memory.notes]
    texts += [f"## Plan: {plan.title}\n{plan.content}" for plan in memory.plans]
    for reference in memory.references:
        source = BY_NAME.get(reference.source)
        if not (source and source.bookmark):
            head = f"## {source.label if source else reference.source} {reference.native_id}: {reference.title}"
            texts.append(f"{head}\n{ws.private.load(references.body_file(reference), str) or ''}")
    share = fair_share([len(text) for text in texts], room - 2 * len(texts))
    return "\n\n".join(filter(None, (text[:share].strip() for text in texts)))


def _facts(file: FileDiff, held_back: str) -> list[str]:
    moved = f"was {file.old_path}" if file.old_path else ""
    return [file.status, moved, f"+{file.insertions} -{file.deletions}", held_back and f"not shown: {held_back}"]


def fair_share(sizes: list[int], room: int) -> int:
    """The largest limit for each that keeps the sum within `room`: small ones stay whole."""
    for taken, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - taken) > room:
            return max(0, room // (len(sizes) - taken))
        room -= size
    return max(sizes, default=0)


def _size(messages: list[Message]) -> int:
    return sum(len(message.text) + 2 for message in messages if message.text)
