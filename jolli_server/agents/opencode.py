"""OpenCode: one SQLite database of sessions, messages and their parts, whose rows change in place."""

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jolli_server.agents import databases, diffs, logs, places, tools
from jolli_server.agents.backlog import Backlog, entries, seconds
from jolli_server.agents.base import Call, Edit, Entry, Scope, Session
from jolli_server.context import Env, home

NAME = "opencode"
TITLE = "OpenCode"
SWITCH = "open_code_enabled"
SESSION_VARIABLES: tuple[str, ...] = ()

BOOKKEEPING = ("step-start", "step-finish", "file", "snapshot", "agent", "subtask", "retry", "compaction")
BUILT_IN = ("apply_patch", "plan_enter", "plan_exit")
"""Any other name with an underscore is an MCP server's and its tool's."""
PROGRESS = """
    SELECT count(*), total(time_updated), max(time_updated) FROM (
        SELECT time_updated FROM message WHERE session_id = ?1
        UNION ALL SELECT time_updated FROM part WHERE session_id = ?1)"""


def detected(env: Env) -> bool:
    return _database(env).is_file()


def sessions(scope: Scope) -> Iterator[Session]:
    def describe(row: tuple[Any, ...]) -> Session | None:
        name, cwd, parent, updated = row
        if not scope.wants(cwd, name, parent):
            return None
        count, total, latest = database.execute(PROGRESS, (name,)).fetchone()
        return Session(NAME, name, str(path), cwd, max(seconds(updated), seconds(latest)), f"{count}:{total}", parent)

    path = _database(scope.env)
    if not databases.written_since(path, scope.since):
        return
    with databases.opened(path) as database:
        recent = "SELECT id, directory, coalesce(parent_id, ''), time_updated FROM session WHERE time_updated >= ?"
        yield from places.readable(database.execute(recent, (scope.since * 1000,)).fetchall(), describe)


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    with databases.opened(session.path) as database:
        query = "SELECT id, time_created FROM message WHERE session_id = ? ORDER BY time_created, id"
        messages = list(enumerate(database.execute(query, (session.id,))))[position:]
        yield from entries(session, messages, lambda message, backlog: _take(database, message, backlog))


def _database(env: Env) -> Path:
    return Path(env.get("XDG_DATA_HOME") or home(env) / ".local" / "share", "opencode", "opencode.db")


def _take(database: sqlite3.Connection, row: tuple[str, int], backlog: Backlog) -> None:
    name, created = row
    message = logs.loads(database.execute("SELECT data FROM message WHERE id = ?", (name,)).fetchone()[0])
    query = "SELECT id, time_created, data FROM part WHERE message_id = ? ORDER BY time_created, id"
    parts = [(key, time, logs.mapping(data)) for key, time, data in database.execute(query, (name,)).fetchall()]
    final = bool(message.get("finish")) and all(part.get("type") != "tool" for _, _, part in parts)
    calls: list[Call] = []

    def take_part(key: str, time: int, part: dict[str, Any]) -> None:
        kind = part.get("type")
        backlog.begin(part.get("state", {}).get("time", {}).get("start") or time, key)
        if kind == "text":
            if part.get("synthetic") or part.get("ignored"):
                return
            if message["role"] == "user":
                backlog.add("human", _unquoted(part["text"]))
            elif message.get("summary"):
                backlog.add("recap", part["text"])
            else:
                backlog.add("assistant", part["text"], final=final)
        elif kind == "reasoning":
            backlog.add("thinking", part["text"])
        elif kind == "tool":
            calls.append(call := _call(part, backlog.session))
            backlog.call(call)
        elif kind == "patch":
            # It lists whatever changed during the step, the person's own edits too, so only a command gets credit.
            known = {edit.path for call in calls for edit in call.edits}
            for call in [call for call in calls if call.command and call.state == "ok"][-1:]:
                paths = (diffs.absolute(path, backlog.session.cwd) for path in part["files"])
                call.edits += [Edit(path) for path in paths if path not in known]
        elif kind not in BOOKKEEPING:
            backlog.unknown(kind)

    for each in parts:
        backlog.attempt(take_part, *each)
    if tokens := message.get("tokens"):
        used = logs.counts(tokens | tokens.get("cache", {}))
        backlog.begin(created, name)
        backlog.usage(
            message.get("modelID"), used["input"] + used["write"], used["output"] + used["reasoning"], used["read"]
        )


def _call(part: dict[str, Any], session: Session) -> Call:
    name, state = part["tool"], part["state"]
    server, _, name = name.partition("_") if "_" in name and name not in BUILT_IN else ("", "", name)
    call, metadata = tools.call(name, state.get("input"), server), state.get("metadata") or {}
    if state["status"] in ("completed", "error"):
        failed = state["status"] == "error" or bool(metadata.get("exit"))
        output = state.get("output") or state.get("error")
        if server and metadata.get("truncated"):
            output = tools.whole(output, Path(session.path).with_name("tool-output"))
        tools.finish(call, output, session.cwd, failed=failed)
    if call.edits and name == "edit" and metadata.get("diff"):
        call.edits = [diffs.from_unified(call.edits[0].path, metadata["diff"])]
    elif call.edits and metadata.get("exists") is False:
        call.edits[0].whole = False
    return call


def _unquoted(text: str) -> str:
    """`opencode run "a b"` stores its argument in quotes."""
    if " " in text and len(text) > 2 and text[0] == text[-1] == '"' and not re.search(r'(?<!\\)"', text[1:-1]):
        return text[1:-1].replace('\\"', '"')
    return text
