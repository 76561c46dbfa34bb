"""Turns picked turns into private, redacted copies, which outlive the agent's own files."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import msgspec

from jolli_server.agents.base import Call, Entry
from jolli_server.capture import attachments, catalog, withheld
from jolli_server.capture.attribute import Pick
from jolli_server.capture.edits import Scene
from jolli_server.records import FORMAT, Conversation, Message, Turn, TurnRef, timestamp
from jolli_server.redact import redact
from jolli_server.store.workspace import Workspace
from jolli_server.summary import total_usage

_SPEECH = 100_000
_TOOL = 1200
_PATH = re.compile(r"[^\s\"'`=<>|;,:(){}\[\]]+")


def save(ws: Workspace, scene: Scene, picks: list[Pick]) -> tuple[list[Conversation], list[Entry]]:
    """The conversations of a change, and all their entries."""
    conversations, everything = [], []
    is_withheld = _guard(ws, scene)
    for session, group in groupby(read(scene, picks), lambda each: each[0].log.session):
        turns = []
        for pick, entries in group:
            hidden = attachments.unwanted(ws, session, entries)
            messages = [m for entry in entries if entry.id not in hidden and (m := _message(entry, scene, is_withheld))]
            if messages:
                id = ws.private.save_turn(Turn(FORMAT, timestamp(pick.trace.start), messages))
                usage = total_usage(entry.usage for entry in entries if entry.usage)
                turns.append(TurnRef(pick.trace.key, id, pick.why, pick.files, len(messages), usage))
            everything += entries
        conversations += [Conversation(session.agent, session.id, turns, bool(session.parent))] * bool(turns)
    return conversations, everything


def read(scene: Scene, picks: list[Pick]) -> Iterator[tuple[Pick, list[Entry]]]:
    previous = None
    for pick in picks:
        follows = previous and previous.log is pick.log and previous.at == pick.at - 1
        yield pick, list(_entries(pick, scene.moment, with_request=not follows))
        previous = pick


def merge(*groups: Iterable[Conversation]) -> list[Conversation]:
    """Each turn once, in its fullest form."""
    sessions: dict[tuple[str, str], Conversation] = {}
    places: dict[str, tuple[list[TurnRef], int]] = {}
    for conversation in (conversation for group in groups for conversation in group):
        empty = msgspec.structs.replace(conversation, turns=[])
        turns = sessions.setdefault((conversation.agent, conversation.session), empty).turns
        for turn in conversation.turns:
            held, at = places.setdefault(turn.key, (turns, len(turns)))
            if at == len(held):
                held.append(turn)
            else:
                fuller = max(turn, held[at], key=lambda each: each.messages)
                held[at] = msgspec.structs.replace(fuller, files=list(dict.fromkeys(held[at].files + turn.files)))
    return [conversation for conversation in sessions.values() if conversation.turns]


def clip(text: str, limit: int) -> str:
    """Both ends: the start says what it is, and the end how it came out."""
    if len(text) <= limit:
        return text
    return f"{text[: max(0, limit * 2 // 3 - 5)]}\n[…]\n{text[len(text) - limit // 3 :]}"


def _entries(pick: Pick, moment: float, *, with_request: bool) -> Iterator[Entry]:
    traces = pick.log.traces
    if with_request and pick.trace.continues and not pick.trace.idle:
        first = next((at for at in reversed(range(pick.at)) if not traces[at].continues), 0)
        yield from (entry for entry in catalog.entries(pick.log, first) if entry.role == "human")
    for entry in catalog.entries(pick.log, pick.at):
        if entry.time > moment and entry.call and entry.call.edits:
            return  # The agent has gone on to other work.
        yield entry


def _message(entry: Entry, scene: Scene, is_withheld: Callable[[str], bool]) -> Message | None:
    if entry.role == "human" or entry.role == "assistant" or entry.role == "plan":
        return Message(entry.role, _safe(entry.text, _SPEECH))
    return Message("tool", _tool(entry.call, scene, is_withheld)) if entry.call else None


def _tool(call: Call, scene: Scene, is_withheld: Callable[[str], bool]) -> str:
    """What a call did, in brief. The diff already has the edits."""
    if call.edits:
        return f"{call.name} " + ", ".join(dict.fromkeys(_relative(edit.path, scene) for edit in call.edits))
    name = f"{call.server}.{call.name}" if call.server else call.name
    asked = call.command or msgspec.json.encode(call.arguments).decode()
    # Whatever names a withheld file may be showing its content.
    if named := next(filter(is_withheld, _PATH.findall(f"{asked[:4000]} {call.output[:4000]}")[:400]), None):
        return f"{name} (left out, as it names {_safe(_relative(named, scene), 200)})"
    head = f"$ {_safe(asked, _TOOL // 2)}" if call.command else f"{name} {_safe(asked, _TOOL // 4)}"
    return "\n".join(filter(None, [head, "(failed)" * (call.state == "failed"), _safe(call.output.strip(), _TOOL)]))


def _safe(text: str, limit: int) -> str:
    """Redacted before it is cut, as half a secret is no longer recognisable."""
    return clip(redact(text), limit)


def _guard(ws: Workspace, scene: Scene) -> Callable[[str], bool]:
    reason = withheld.reasons(ws.settings)

    def is_withheld(path: str) -> bool:
        is_code = path.endswith(("process.env", "meta.env", ".key")) and "/" not in path
        return not is_code and reason(_relative(path, scene).lstrip("/")) not in ("", "generated")

    return is_withheld


def _relative(path: str, scene: Scene) -> str:
    root = next((root for root in scene.roots if path.startswith(root + os.sep)), None)
    return (path[len(root) + 1 :] if root else path).replace(os.sep, "/")
