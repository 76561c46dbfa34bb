"""The Cursor editor: every project's chats in one key-value table, a row for each chat and for each message."""

import re
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from jolli_server.agents import databases, editors, logs, places, tools
from jolli_server.agents.backlog import Backlog, entries, seconds
from jolli_server.agents.base import Call, Entry, Scope, Session
from jolli_server.context import Env

NAME = "cursor"
TITLE = "Cursor"
SWITCH = "cursor_enabled"
SESSION_VARIABLES: tuple[str, ...] = ("CURSOR_CONVERSATION_ID",)

HUMAN, ASSISTANT = 1, 2
UNDER = "FROM cursorDiskKV WHERE key > ?1 || ':' AND key < ?1 || ';'"
"""The rows under a prefix, as a range that the index can answer."""


def detected(env: Env) -> bool:
    return any(_database(user).is_file() for user in editors.user_folders(env, ("Cursor",)))


def sessions(scope: Scope) -> Iterator[Session]:
    return places.gathered(_chats(user, scope) for user in editors.user_folders(scope.env, ("Cursor",)))


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    with databases.opened(session.path) as database:
        chat = _value(database, f"composerData:{session.id}")
        headers = chat.get("fullConversationHeadersOnly") or chat.get("conversation") or []

        def take(header: dict[str, Any], backlog: Backlog) -> None:
            following = headers[backlog.position + 1 : backlog.position + 2]
            final = logs.mapping(following[0]).get("type") == HUMAN if following else chat.get("status") == "completed"
            _take(header | _value(database, f"bubbleId:{session.id}:{header['bubbleId']}"), chat, final, backlog)

        yield from entries(session, list(enumerate(headers))[position:], take)


def _database(user: Path) -> Path:
    return user / "globalStorage" / "state.vscdb"


def _value(database: sqlite3.Connection, key: str) -> dict[str, Any]:
    row = database.execute("SELECT value FROM cursorDiskKV WHERE key = ?", (key,)).fetchone()
    return logs.mapping(row and row[0])


class _Chat(msgspec.Struct, rename="camel"):
    last_updated_at: float | None = None
    workspace_identifier: dict[str, Any] | None = None


_CHAT = msgspec.json.Decoder(_Chat)


def _chats(user: Path, scope: Scope) -> Iterator[Session]:
    path = _database(user)
    if not databases.written_since(path, scope.since):
        return
    near = dict(editors.workspaces(user, scope))
    folders = {storage.name: cwd for storage, cwd in near.items()}
    opened = {name: cwd for storage, cwd in near.items() for name in _opened_in(storage)}

    def describe(row: tuple[str, bytes]) -> Session | None:
        name, chat = row[0].partition(":")[2], logs.decode(row[1], _CHAT)
        updated, cwd = seconds(chat.last_updated_at), opened.get(name, "")
        if workspace := chat.workspace_identifier:
            cwd = folders.get(workspace.get("id", "")) or workspace.get("uri", {}).get("fsPath", "")
        if not updated or updated < scope.since or not scope.wants(cwd, name):
            return None
        bubbles = database.execute(f"SELECT max(rowid), total(length(value)) {UNDER}", (f"bubbleId:{name}",)).fetchone()
        return Session(NAME, name, str(path), cwd, updated, f"{zlib.crc32(row[1])}:{bubbles}")

    with databases.opened(path) as database:
        rows = database.execute(f"SELECT key, CAST(value AS BLOB) {UNDER}", ("composerData",))
        found = list(places.readable(rows, describe))
    yield from found


def _opened_in(storage: Path) -> list[str]:
    """Before 3.12, only a workspace's own database says which chats are its own."""
    names: list[object] = []
    query = """SELECT CAST(value AS TEXT) FROM ItemTable
        WHERE key = 'composer.composerData' OR key GLOB 'workbench.panel.composerChatViewPane*'"""
    with suppress(sqlite3.Error, *logs.MISSHAPEN), databases.opened(storage / "state.vscdb") as database:
        for (value,) in database.execute(query).fetchall():
            state = logs.mapping(value)
            names += re.findall(r"aichat\.view\.([\w-]+)", value or "")
            names += [logs.mapping(chat).get("composerId") for chat in state.get("allComposers") or ()]
            names += state.get("selectedComposerIds", []) + state.get("lastFocusedComposerIds", [])
    return [name for name in names if isinstance(name, str)]


def _take(bubble: dict[str, Any], chat: dict[str, Any], final: bool, backlog: Backlog) -> None:
    backlog.begin(bubble.get("createdAt"), f"{backlog.session.id}:{bubble['bubbleId']}")
    if bubble["type"] == HUMAN:
        backlog.add("human", bubble.get("text") or "")
    elif bubble["type"] == ASSISTANT:
        backlog.add("thinking", (bubble.get("thinking") or {}).get("text") or "")
        backlog.add("assistant", bubble.get("text") or "", final=final)
        if (tool := bubble.get("toolFormerData")) and tool.get("name"):
            backlog.call(_call(tool, backlog.session.cwd))
        used = logs.counts(bubble.get("tokenCount"))
        backlog.usage((chat.get("modelConfig") or {}).get("modelName"), used["inputTokens"], used["outputTokens"], 0)
    else:
        backlog.unknown(f"bubble of type {bubble['type']}")


def _call(tool: dict[str, Any], cwd: str) -> Call:
    arguments = logs.mapping(tool.get("params")) | tools.call(tool["name"], tool.get("rawArgs")).arguments
    call = tools.call(tool["name"], arguments)
    if tool.get("status") in ("completed", "error", "cancelled"):
        result = logs.mapping(tool.get("result"))
        failed = tool["status"] != "completed" or tool.get("userDecision") == "rejected" or result.get("rejected")
        tools.finish(call, result.get("output") or tool.get("result"), cwd, failed=bool(failed))
    return call
