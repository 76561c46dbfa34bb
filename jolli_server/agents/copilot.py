"""GitHub Copilot CLI: an append-only event log for each session, and a database that repeats some of it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from jolli_server.agents import databases, diffs, logs, places, tools
from jolli_server.agents.backlog import Backlog, entries, seconds
from jolli_server.agents.base import Call, Edit, Entry, Scope, Session
from jolli_server.context import Env, home

NAME = "copilot"
TITLE = "GitHub Copilot CLI"
SWITCH = "copilot_enabled"
SESSION_VARIABLES: tuple[str, ...] = ("COPILOT_AGENT_SESSION_ID",)

BOOKKEEPING = re.compile(r"(session|system|assistant|tool|hook|skill|subagent|permission|model)\..*|abort")


def detected(env: Env) -> bool:
    return _root(env).is_dir()


def sessions(scope: Scope) -> Iterator[Session]:
    def describe(folder: Path) -> Session | None:
        return places.in_file(NAME, scope, folder.name, str(folder / "events.jsonl"), lambda: _cwd(folder))

    logged = places.readable(map(Path, places.children(_root(scope.env) / "session-state")), describe)
    return places.gathered((logged, _unlogged(scope)))


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    if session.path.endswith(".db"):
        return entries(session, enumerate(_turns(session)), _take_turn, position)
    return entries(session, logs.lines(session.path, position), _take)


def _root(env: Env) -> Path:
    return Path(env.get("COPILOT_HOME") or home(env) / ".copilot")


def _cwd(folder: Path) -> str:
    _, first = next(logs.lines(str(folder / "events.jsonl")), (0, b""))
    if cwd := logs.mapping(first).get("data", {}).get("context", {}).get("cwd"):
        return str(cwd)
    if (editor := folder / "vscode.metadata.json").exists():
        return str(logs.load(editor)["workspaceFolder"]["folderPath"])
    return str(re.findall(r"(?m)^cwd: (.*)", (folder / "workspace.yaml").read_text("utf-8"))[0].strip("\"'"))


class _Event(msgspec.Struct, rename="camel"):
    type: str = ""
    id: str | None = None
    timestamp: str | None = None
    agent_id: str | None = None
    data: msgspec.Raw = logs.NULL


_EVENT = msgspec.json.Decoder(_Event)


def _take(line: bytes, backlog: Backlog) -> None:
    event = logs.decode(line, _EVENT)
    backlog.begin(event.timestamp, event.id)
    if event.type == "user.message":
        data = logs.loads(event.data)
        if data.get("source") in (None, "user") and not event.agent_id:
            backlog.add("human", data["content"])
    elif event.type == "assistant.message":
        data = logs.loads(event.data)
        # A sub-agent shares this log. Its edits count, and its words come back as the result of the call to it.
        if not event.agent_id and not data.get("parentToolCallId"):
            backlog.add("thinking", data.get("reasoningText") or "")
            backlog.add("assistant", data.get("content") or "", final=not data.get("toolRequests"))
    elif event.type == "tool.execution_start":
        data = logs.loads(event.data)
        name, server = data.get("mcpToolName") or data["toolName"], data.get("mcpServerName") or ""
        started = tools.call(name, data.get("arguments"), server)
        backlog.call(
            started,
            data["toolCallId"],
            plan_file=tools.target(started).endswith(f"{backlog.session.id}{os.sep}plan.md"),
        )
    elif event.type == "tool.execution_complete":
        data = logs.loads(event.data)
        if call := backlog.answered(data["toolCallId"]):
            _finish(call, data, backlog.session.cwd)
            backlog.settle(data["toolCallId"], call)
    elif event.type == "session.usage_record":
        used = logs.loads(event.data)["usage"]
        tokens = logs.counts(used)
        cached = tokens["cacheReadTokens"]
        backlog.usage(used.get("model"), tokens["inputTokens"] - cached, tokens["outputTokens"], cached)
    elif event.type == "session.compaction_complete":
        backlog.add("recap", logs.loads(event.data).get("summaryContent") or "")
    elif not BOOKKEEPING.fullmatch(event.type):
        backlog.unknown(event.type)


def _finish(call: Call, data: dict[str, Any], cwd: str) -> None:
    result = data.get("result") or {}
    failed = not data["success"] or bool((data.get("shellExecution") or {}).get("exitCode"))
    tools.finish(call, result.get("content") or (data.get("error") or {}).get("message"), cwd, failed=failed)
    if len(call.edits) == 1 and "\n@@" in (result.get("detailedContent") or ""):
        call.edits = [diffs.from_unified(call.edits[0].path, result["detailedContent"])]
    if not failed and not call.edits:
        call.edits = [Edit(diffs.absolute(edit["path"], cwd)) for edit in data.get("fileEdits") or ()]


def _unlogged(scope: Scope) -> Iterator[Session]:
    """Sessions whose log is gone. The database has only each turn's prompt, last reply and file names."""

    def describe(row: tuple[Any, ...]) -> Session | None:
        name, cwd, updated, count, last = row
        recent = seconds(updated) >= scope.since and not (root / "session-state" / name / "events.jsonl").exists()
        if not (recent and scope.wants(cwd or "", name)):
            return None
        return Session(NAME, name, str(path), cwd or "", seconds(updated), f"{updated}:{count}:{last}")

    root = _root(scope.env)
    path = root / "session-store.db"
    if not databases.written_since(path, scope.since):
        return
    with databases.opened(path) as database:
        query = """SELECT s.id, s.cwd, max(s.updated_at, max(t.timestamp)), count(*), max(t.rowid)
            FROM sessions s JOIN turns t ON t.session_id = s.id GROUP BY s.id"""
        rows = database.execute(query).fetchall()
    yield from places.readable(rows, describe)


def _turns(session: Session) -> list[tuple[Any, ...]]:
    with databases.opened(session.path) as database:
        query = """SELECT timestamp, user_message, assistant_response, (
                SELECT json_group_array(file_path) FROM session_files f
                WHERE f.session_id = t.session_id AND f.turn_index = t.turn_index AND f.tool_name != 'view')
            FROM turns t WHERE session_id = ? ORDER BY turn_index"""
        return database.execute(query, (session.id,)).fetchall()


def _take_turn(turn: tuple[Any, ...], backlog: Backlog) -> None:
    time, prompt, reply, paths = turn
    backlog.begin(time)
    backlog.add("human", prompt or "")
    if edits := [Edit(diffs.absolute(path, backlog.session.cwd)) for path in logs.loads(paths)]:
        backlog.call(Call("edit", state="ok", edits=edits))
    backlog.add("assistant", reply or "", final=True)
