"""Antigravity: a log of steps for each conversation. Where it ran is recorded elsewhere, if at all."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from jolli_server.agents import databases, editors, logs, markup, places, tools
from jolli_server.agents.backlog import Backlog, entries
from jolli_server.agents.base import Entry, Scope, Session
from jolli_server.context import Env, home

NAME = "antigravity"
TITLE = "Antigravity"
SWITCH = "antigravity_enabled"
SESSION_VARIABLES: tuple[str, ...] = ("ANTIGRAVITY_CONVERSATION_ID",)

VARIANTS = ("antigravity", "antigravity-ide", "antigravity-cli")
NOTES = re.compile("CONVERSATION_HISTORY|(SYSTEM|EPHEMERAL)_MESSAGE|KNOWLEDGE_.*")
OPENING = 1 << 20
"""How much of a log is searched for a path, when nothing else says where it ran."""


def detected(env: Env) -> bool:
    return any(root.is_dir() for root in _roots(env))


def sessions(scope: Scope) -> Iterator[Session]:
    def describe(brain: Path) -> Session | None:
        folder = brain / ".system_generated" / "logs"
        path = full if (full := folder / "transcript_full.jsonl").exists() else folder / "transcript.jsonl"
        return places.in_file(NAME, scope, brain.name, str(path), lambda: _cwd(brain, path, scope))

    brains = (Path(brain) for root in _roots(scope.env) for brain in places.children(root / "brain"))
    return places.gathered([sorted(places.readable(brains, describe), key=lambda session: -session.updated)])


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    return entries(session, logs.lines(session.path, position), _take)


def _roots(env: Env) -> list[Path]:
    return [home(env) / ".gemini" / variant for variant in VARIANTS]


def _cwd(brain: Path, log: Path, scope: Scope) -> str:
    root, name = brain.parents[1], brain.name
    skipping = suppress(*logs.UNREADABLE)
    with skipping, databases.opened(root / "conversations" / f"{name}.db") as database:
        return _first_uri(database.execute("SELECT data FROM trajectory_metadata_blob WHERE id = 'main'").fetchone()[0])
    with skipping, databases.opened(root / "conversation_summaries.db") as database:
        query = "SELECT workspace_uris FROM conversation_summaries WHERE conversation_id = ?"
        return editors.local_path(logs.loads(database.execute(query, (name,)).fetchone()[0])[0])
    with skipping:
        for _, line in logs.lines(str(root / "history.jsonl")):
            if name.encode() in line and (row := logs.mapping(line)).get("conversationId") == name:
                return str(row["workspace"])
    for offset, line in logs.lines(str(log)):
        if offset > OPENING:
            break
        for request in logs.mapping(line).get("tool_calls") or ():
            for value in _arguments(request, str(log)).values():
                if found := next((each for each in scope.roots if Path(str(value)[:1000]).is_relative_to(each)), ""):
                    return found
    return ""


def _first_uri(protobuf: bytes) -> str:
    """A string field follows its length, a varint of one or two bytes here."""
    start = protobuf.index(b"file://")
    low, last = protobuf[start - 2 : start]
    length = low & 0x7F | last << 7 if low & 0x80 else last
    return editors.local_path(protobuf[start : start + length].decode())


def _arguments(request: dict[str, Any], log: str) -> dict[str, Any]:
    arguments = logs.mapping(request.get("args"))
    if not log.endswith("_full.jsonl"):
        # The short log encodes each argument a second time, and may cut it off.
        for name, value in arguments.items():
            with suppress(*logs.MISSHAPEN):
                arguments[name] = logs.loads(value)
    return arguments


def _take(line: bytes, backlog: Backlog) -> None:
    step = logs.loads(line)
    kind, text = step["type"], markup.text_of(step.get("content"))
    backlog.begin(step.get("created_at"))
    if kind in ("USER_INPUT", "PLANNER_RESPONSE"):
        # Results are paired with calls by order, so a call that got none must not take a later one's.
        backlog.held.clear()
    if kind == "USER_INPUT":
        backlog.add("human", markup.inside(text, "USER_REQUEST"))
    elif kind == "PLANNER_RESPONSE":
        backlog.add("thinking", markup.text_of(step.get("thinking")))
        backlog.add("assistant", text, final=not step.get("tool_calls"))
        for index, request in enumerate(step.get("tool_calls") or ()):
            started = tools.call(request["name"], _arguments(request, backlog.session.path))
            backlog.call(started, str(index), plan_file=f"brain{os.sep}{backlog.session.id}" in tools.target(started))
        backlog.usage("", step.get("input_tokens"), step.get("output_tokens"), step.get("cache_read_tokens"))
    elif kind == "CHECKPOINT":
        backlog.add("recap", text)
    elif not NOTES.fullmatch(kind) and (call := backlog.answered(key := next(iter(backlog.held), ""))):
        failed = kind == "ERROR_MESSAGE" or step.get("status") in ("ERROR", "CANCELED")
        tools.finish(call, text, backlog.session.cwd, failed=failed)
        backlog.settle(key, call)
