"""Devin CLI: one SQLite database, in which a session's messages form a forest."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jolli_server.agents import databases, logs, markup, places, tools
from jolli_server.agents.backlog import Backlog, entries
from jolli_server.agents.base import Entry, Scope, Session
from jolli_server.context import Env, home

NAME = "devin"
TITLE = "Devin"
SWITCH = "devin_enabled"
SESSION_VARIABLES: tuple[str, ...] = ()


def detected(env: Env) -> bool:
    return any(path.is_file() for path in _databases(env))


def sessions(scope: Scope) -> Iterator[Session]:
    paths = (path for path in _databases(scope.env) if databases.written_since(path, scope.since))
    return places.gathered(_sessions(path, scope) for path in paths)


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    with databases.opened(session.path) as database:
        yield from entries(session, enumerate(_messages(database, session.id)), _take, position)


def _databases(env: Env) -> list[Path]:
    bases = (
        env.get("XDG_DATA_HOME") or home(env) / ".local" / "share",
        env.get("APPDATA") or home(env) / "AppData" / "Roaming",
    )
    return [Path(base, "devin", "cli", "sessions.db") for base in bases]


def _sessions(path: Path, scope: Scope) -> Iterator[Session]:
    def describe(row: tuple[Any, ...]) -> Session | None:
        name, started, others, updated, tip = row
        cwd = next(filter(scope.covers, [started or "", *logs.loads(others or "[]")]), started or "")
        if not scope.wants(cwd, name):
            return None
        size = "SELECT count(*), total(length(chat_message)) FROM message_nodes WHERE session_id = ?"
        return Session(
            NAME, name, str(path), cwd, updated, f"{updated}:{tip}:{database.execute(size, (name,)).fetchone()}"
        )

    with databases.opened(path) as database:
        query = """SELECT id, working_directory, workspace_dirs, last_activity_at, main_chain_id FROM sessions
            WHERE last_activity_at >= ? AND NOT coalesce(hidden, 0)"""
        yield from places.readable(database.execute(query, (scope.since,)).fetchall(), describe)


def _messages(database: sqlite3.Connection, name: str) -> Iterator[dict[str, Any]]:
    """The main chain from its root. Compaction copies messages under their old ids, and each counts once."""
    query = (
        "SELECT node_id, parent_node_id, metadata FROM message_nodes WHERE session_id = ? ORDER BY created_at, node_id"
    )
    nodes = {node: (parent, metadata) for node, parent, metadata in database.execute(query, (name,))}
    (tip,) = database.execute("SELECT max(main_chain_id) FROM sessions WHERE id = ?", (name,)).fetchone()
    parents = {parent for parent, _ in nodes.values()}
    node = tip if tip in nodes else next((leaf for leaf in reversed(nodes) if leaf not in parents), None)
    chain = []
    while node in nodes:
        parent, metadata = nodes.pop(node)
        summarised = logs.mapping(metadata).get("summarized_from")
        chain.append((node, summarised is not None))
        node = summarised if isinstance(summarised, int | str) and summarised in nodes else parent
    seen = set()
    for node, recap in reversed(chain):
        query = "SELECT chat_message, created_at FROM message_nodes WHERE session_id = ? AND node_id IS ?"
        data, created = database.execute(query, (name, node)).fetchone()
        message = logs.mapping(data)
        if (key := f"{name}:{message.get('message_id') or node}") not in seen:
            seen.add(key)
            yield message | {"key": key, "created": created} | ({"role": "recap"} if recap else {})


def _take(message: dict[str, Any], backlog: Backlog) -> None:
    role, text, metadata = message["role"], markup.text_of(message.get("content")), message.get("metadata") or {}
    backlog.begin(metadata.get("created_at") or (message["created"] or 0) * 1000, message["key"])
    if role == "user":
        backlog.add("human", text if metadata.get("is_user_input") else "")
    elif role == "recap":
        backlog.add("recap", text)
    elif role == "assistant":
        backlog.add("assistant", text, final=not message.get("tool_calls"))
        for request in message.get("tool_calls") or ():
            named = request.get("function") or request
            backlog.call(tools.call(named["name"], named.get("arguments")), request["id"])
        used = logs.counts(metadata.get("metrics"))
        fresh = used["input_tokens"] + used["cache_creation_tokens"]
        backlog.usage(metadata.get("generation_model"), fresh, used["output_tokens"], used["cache_read_tokens"])
    elif role == "tool":
        if call := backlog.answered(message["tool_call_id"]):
            # No field is known to mark a failure.
            tools.finish(call, text, backlog.session.cwd, failed=text.lower().startswith(("error", "failed")))
    elif role != "system":
        backlog.unknown(role)
