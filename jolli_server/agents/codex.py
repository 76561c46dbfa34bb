"""Codex CLI: one append-only rollout for each thread. Its `item_completed` events are the clean record."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from jolli_server.agents import diffs, logs, markup, places, tools
from jolli_server.agents.backlog import Backlog, entries
from jolli_server.agents.base import Call, Edit, Entry, Scope, Session
from jolli_server.context import Env, home

NAME = "codex"
TITLE = "Codex"
SWITCH = "codex_enabled"
SESSION_VARIABLES: tuple[str, ...] = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")

BOOKKEEPING = re.compile(
    "session_meta|turn_context|world_state|compacted|inter_agent_communication.*|token_count|task_started"
    "|task_complete|turn_aborted|thread_.*|item_started|error|warning|SubAgentActivity|CollabAgentToolCall"
    "|ContextCompaction|WebSearch|ImageView|ImageGeneration|HookPrompt|(Entered|Exited)ReviewMode"
)
LITERAL = r"""["']?\s*:\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`)"""


def detected(env: Env) -> bool:
    return _root(env).is_dir()


def sessions(scope: Scope) -> Iterator[Session]:
    def describe(path: str) -> Session | None:
        updated, stamp = places.changed(path)
        if updated < scope.since or (path.endswith(".zst") and os.path.exists(path.removesuffix(".zst"))):
            return None
        head = _header(path)
        parent = head.parent_thread_id or ""
        if not scope.wants(head.cwd, head.id, parent, head.session_id or ""):
            return None
        return Session(
            NAME, head.id, path, head.cwd, updated, stamp, parent, "" if parent else head.forked_from_id or ""
        )

    folders = (_root(scope.env) / name for name in ("sessions", "archived_sessions"))
    return places.readable(chain(*(places.files(folder, ".jsonl", ".jsonl.zst") for folder in folders)), describe)


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    return entries(session, logs.lines(session.path, position), _Reader(session).take)


def _root(env: Env) -> Path:
    return Path(env.get("CODEX_HOME") or home(env) / ".codex")


class _Header(msgspec.Struct):
    id: str = ""
    cwd: str = ""
    session_id: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    subagent_history_start_ordinal: int | None = None


class _FirstRow(msgspec.Struct):
    payload: _Header


class _Payload(msgspec.Struct):
    type: str = ""
    item: Any = None
    started_at_ms: int | None = None
    call_id: str | None = None
    name: str | None = None
    input: msgspec.Raw = logs.NULL
    arguments: msgspec.Raw = logs.NULL
    content: msgspec.Raw = logs.NULL
    model: str | None = None
    usage: dict[str, Any] | None = None


class _Row(msgspec.Struct):
    type: str = ""
    timestamp: str = ""
    ordinal: int = 0
    payload: _Payload = msgspec.field(default_factory=_Payload)
    metadata: dict[str, Any] | None = None


_FIRST_ROW = msgspec.json.Decoder(_FirstRow)
_ROW = msgspec.json.Decoder(_Row)


def _header(path: str) -> _Header:
    for _, line in logs.lines(path):
        return logs.decode(line, _FIRST_ROW).payload
    return _Header()


class _Reader:
    def __init__(self, session: Session) -> None:
        self.session = session
        # A sub-agent's rollout opens with a copy of its parent's history.
        self.first = (session.parent and _header(session.path).subagent_history_start_ordinal) or 0

    def take(self, line: bytes, backlog: Backlog) -> None:
        row = logs.decode(line, _ROW)
        payload = row.payload
        if row.ordinal < self.first:
            return
        if row.type == "response_item":
            self.response(row, backlog)
        elif payload.type == "item_completed":
            backlog.begin(payload.started_at_ms or row.timestamp)
            self.item(payload.item, backlog)
        elif row.type == "token_usage_record":
            used = payload.usage or {}
            cached = used.get("cached_input_tokens", 0)
            backlog.begin(row.timestamp)
            backlog.usage(payload.model, used["input_tokens"] - cached, used["output_tokens"], cached)
        elif not BOOKKEEPING.fullmatch(kind := payload.type if row.type == "event_msg" else row.type):
            backlog.unknown(kind)

    def item(self, item: dict[str, Any], backlog: Backlog) -> None:
        kind = item["type"]
        if kind == "UserMessage":
            backlog.add("human", markup.text_of(item["content"]))
        elif kind == "AgentMessage":
            backlog.add("assistant", markup.text_of(item["content"]), final=item.get("phase") == "final_answer")
        elif kind == "Reasoning":
            backlog.add("thinking", markup.text_of(item.get("summary_text")))
        elif kind == "Plan":
            backlog.add("plan", item["text"])
        elif kind == "CommandExecution" and item.get("source") == "user_shell":
            backlog.add("command", "!" + _command_line(item["command"]))
        elif call := _call(item, self.session.cwd):
            running = (key for key, entry in backlog.held.items() if entry.call and entry.call.command == call.command)
            backlog.drop(next(running, ""))
            backlog.call(call)
        elif not BOOKKEEPING.fullmatch(kind):
            backlog.unknown(kind)

    def response(self, row: _Row, backlog: Backlog) -> None:
        """Only what leaves no item: the rest of these rows repeat items, or are injected context."""
        payload = row.payload
        if payload.name in ("exec", "exec_command", "shell_command", "update_plan"):
            backlog.begin(row.timestamp)
            _request(payload, backlog)
        elif payload.type.endswith("_call_output"):
            for key in [key for key in backlog.held if key.startswith(f"{payload.call_id}:")]:
                backlog.drop(key)
        elif row.metadata and row.metadata.get("compaction_output"):
            backlog.begin(row.timestamp)
            backlog.add("recap", markup.text_of(logs.loads(payload.content)))
        elif payload.type == "agent_message" and self.session.parent:
            backlog.begin(row.timestamp)
            backlog.add("human", _task(logs.loads(payload.content)))


def _request(payload: _Payload, backlog: Backlog) -> None:
    """A call, as JSON arguments or as JavaScript. A command shows as running until its item is written."""
    source = logs.loads(payload.input) or f"tools.{payload.name}({logs.loads(payload.arguments)})"
    if "tools.update_plan(" in source:
        backlog.add("plan", markup.steps(_literals("step", source.rpartition("tools.update_plan(")[2])))
    if "tools.exec_command(" in source or "tools.shell_command(" in source:
        for index, command in enumerate(_literals("(?:cmd|command)", source)):
            backlog.call(tools.call("exec_command", {"cmd": command}), f"{payload.call_id}:{index}")


def _call(item: dict[str, Any], cwd: str) -> Call | None:
    failed = item.get("status", "completed") != "completed"
    if item["type"] == "CommandExecution":
        call = tools.call("exec_command", {"cmd": _command_line(item["command"])})
        tools.finish(call, item.get("aggregated_output"), cwd, failed=failed or bool(item.get("exit_code")))
    elif item["type"] == "McpToolCall":
        call, result = tools.call(item["tool"], item.get("arguments"), item["server"]), item.get("result") or {}
        tools.finish(call, result.get("content"), cwd, failed=failed or bool(result.get("isError")))
    elif item["type"] == "FileChange":
        call = Call("apply_patch")
        tools.finish(call, item.get("stdout") or item.get("stderr"), cwd, failed=failed)
        call.edits = [] if failed else list(_edits(item["changes"], cwd))
    else:
        return None
    return call


def _edits(changes: dict[str, Any], cwd: str) -> Iterator[Edit]:
    for name, change in changes.items():
        path = diffs.absolute(name, cwd)
        if change["type"] == "add":
            yield Edit(path, added=change["content"])
        elif change["type"] == "delete":
            yield Edit(path, removed=change.get("content") or "")
        else:
            if change.get("move_path"):
                yield Edit(path)
                path = diffs.absolute(change["move_path"], cwd)
            yield diffs.from_unified(path, change["unified_diff"])


def _command_line(words: list[str]) -> str:
    return words[-1] if len(words) > 2 and words[-2].lower() in ("-lc", "-c", "-command", "/c") else shlex.join(words)


def _literals(key: str, source: str) -> list[str]:
    """The strings that JavaScript or JSON source gives to a key."""
    values = []
    for literal in re.findall(rf"(?s)\b{key}{LITERAL}", source):
        try:
            values.append(logs.loads(literal))
        except ValueError:
            values.append(re.sub(r"\\(.)", lambda match: "\n" if match[1] == "n" else match[1], literal[1:-1]))
    return values


def _task(content: list[dict[str, Any]]) -> str:
    """What a sub-agent was asked to do, unless the vendor really encrypted it."""
    header, _, task = markup.text_of(content).partition("Payload:\n")
    sealed = "".join(part.get("encrypted_content", "") for part in content)
    return (task + ("" if sealed.startswith("gAAAA") else sealed)).strip() if "NEW_TASK" in header else ""
