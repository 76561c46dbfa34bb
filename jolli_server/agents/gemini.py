"""Gemini CLI: a change log in which later lines revise earlier messages, or one JSON document in older versions."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from jolli_server.agents import diffs, logs, markup, places, tools
from jolli_server.agents.backlog import Backlog, entries
from jolli_server.agents.base import Edit, Entry, Scope, Session
from jolli_server.context import Env, home

NAME = "gemini"
TITLE = "Gemini CLI"
SWITCH = "gemini_enabled"
SESSION_VARIABLES: tuple[str, ...] = ()

SHELL_LEAD_IN = "I ran the following shell command:"
CANNED_REPLY = "Got it. Thanks for the additional context!"
TICK = re.compile(rb'{"\$set":{"lastUpdated":"[^"]*"}}')
PLAN_FILE = re.compile(r"[\\/]\.gemini[\\/]tmp[\\/].{1,400}[\\/]plans[\\/]")


def detected(env: Env) -> bool:
    return _root(env).is_dir()


def sessions(scope: Scope) -> Iterator[Session]:
    def describe(candidate: tuple[str, str]) -> Session | None:
        path, cwd = candidate
        updated, stamp = places.changed(path)
        if updated < scope.since or os.path.exists(path + "l"):
            return None
        with logs.opened(path) as file:
            found = re.search(rb'"sessionId":\s*"([^"]+)"', file.read(4096))
        folder = os.path.basename(os.path.dirname(path))
        parent = "" if folder == "chats" else folder
        return Session(NAME, found[1].decode(), path, cwd, updated, stamp, parent) if found else None

    for project, cwd in _projects(scope):
        near = scope.covers(cwd)
        paths = places.files(Path(project, "chats"), ".jsonl", ".json") if near or scope.ids else ()
        named = ((path, cwd) for path in paths if near or any(name[:8] in path for name in scope.ids))
        yield from (each for each in places.readable(named, describe) if near or {each.id, each.parent} & scope.ids)


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    messages = _document(session.path) if session.path.endswith(".json") else _log(session.path, position)
    return entries(session, messages, _take, position)


def _root(env: Env) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or home(env), ".gemini")


def _projects(scope: Scope) -> Iterator[tuple[str, str]]:
    """Each project's folder, with where it was started. Older versions named the folder by that path's hash."""
    root = _root(scope.env)
    known = {hashlib.sha256(os.fsencode(folder)).hexdigest(): folder for folder in scope.roots}
    with contextlib.suppress(OSError, *logs.MISSHAPEN):
        known |= {slug: cwd for cwd, slug in logs.load(root / "projects.json")["projects"].items()}
    for project in places.children(root / "tmp"):
        try:
            yield project.path, os.fsdecode(Path(project, ".project_root").read_bytes().strip())
        except OSError:
            yield project.path, known.get(project.name, "")


class _Changes(msgspec.Struct):
    messages: list[msgspec.Raw] | None = None


class _Line(msgspec.Struct):
    id: str | None = None
    type: str = ""
    timestamp: str = ""
    content: msgspec.Raw = logs.NULL
    session: str | None = msgspec.field(name="sessionId", default=None)
    changes: _Changes | None = msgspec.field(name="$set", default=None)
    patch: msgspec.Raw = msgspec.field(name="$patch", default=logs.NULL)
    rewind: str | None = msgspec.field(name="$rewindTo", default=None)

    def is_recap(self) -> bool:
        if self.type != "user" or b"state_snapshot>" not in bytes(self.content):
            return False
        return _is_recap(markup.text_of(logs.loads(self.content)))


_CHANGES = msgspec.json.Decoder(_Changes)
_LINE = msgspec.json.Decoder(_Line)

_Index = dict[str, tuple[int, int | bytes | None]]
"""For each message: its position, and its last version as an offset or as JSON, or None if it is only a copy."""


def _document(path: str) -> Iterator[tuple[int, bytes]]:
    return enumerate(map(bytes, logs.decode(Path(path).read_bytes(), _CHANGES).messages or ()))


def _log(path: str, position: int) -> Iterator[tuple[int, bytes]]:
    index = _index(path, position)
    with logs.opened(path) as file:
        for place, version in index.values():
            if isinstance(version, int):
                file.seek(version)
                yield place, file.readline(logs.LINE_LIMIT)
            elif version:
                yield place, version


def _index(path: str, position: int) -> _Index:
    """Replay the log. Patches are ignored: they only restate messages, or drop the history that we want."""
    index: _Index = {}
    copying, answered, began = False, False, ""
    for offset, data in logs.lines(path, position):
        if TICK.match(data):
            continue
        try:
            line = logs.decode(data, _LINE)
            recap = line.is_recap()
            listed = line.changes.messages if line.changes else None
            began = began or line.timestamp
            if position and (recap or line.rewind or listed is not None or "" < line.timestamp < began):
                return _index(path, 0)  # Its meaning depends on messages from before `position`.
            if line.id:
                place, version = index.get(line.id, (offset, None if copying else offset))
                index[line.id] = place, None if version is None else offset
                # Compression writes its recap, then the recent turns again under new ids, then a patch.
                # In a log that was rewritten from a recap onwards, those are the only versions.
                copying = copying or (recap and answered)
                answered = answered or line.type == "gemini"
            elif line.patch != logs.NULL:
                copying = False
            elif line.rewind:
                while line.rewind in index:
                    index.popitem()
            elif listed is not None:
                index, copying, answered = _replaced(index, listed, offset), False, bool(listed)
            elif not line.changes and not line.session:
                index[str(offset)] = offset, offset
        except logs.MISSHAPEN:
            index[str(offset)] = offset, offset
    return index


def _replaced(index: _Index, messages: list[msgspec.Raw], offset: int) -> _Index:
    """A new list replaces the old, unless it comes from compression, which would lose the earlier turns."""
    listed = {line.id: (line, bytes(data)) for data in messages if (line := logs.decode(data, _LINE)).id}
    compressed = bool(index) and any(line.is_recap() for line, _ in listed.values())
    kept = {name: value for name, value in index.items() if compressed or name in listed}
    for name, (line, data) in listed.items():
        kept.setdefault(str(name), (offset, None if compressed and not line.is_recap() else data))
    return kept


def _is_recap(text: str) -> bool:
    return markup.without(text, "scratchpad").startswith("<state_snapshot>")


def _take(data: bytes, backlog: Backlog) -> None:
    message = logs.loads(data)
    text = message.get("content")
    if not isinstance(text, str):
        text = markup.text_of([part for part in markup.blocks(text) if "text" in part and not part.get("thought")])
    if message["type"] == "user" and not text:
        return
    backlog.begin(message.get("timestamp"), message["id"])
    if message["type"] == "user":
        # `displayContent` is the prompt as typed, before the files that it mentions were pasted in.
        text = markup.without(markup.text_of(message.get("displayContent")) or text, "hook_context", "loaded_context")
        if _is_recap(text):
            backlog.add("recap", markup.inside(text, "state_snapshot"))
        elif text.startswith(SHELL_LEAD_IN):
            backlog.add("command", "!" + text.partition("```sh\n")[2].partition("\n```")[0])
        elif not text.startswith("<session_context>"):
            backlog.add("human", text)
    elif message["type"] == "gemini":
        if thoughts := message.get("thoughts"):
            backlog.add("thinking", markup.text_of([thought.get("description") for thought in thoughts]))
        if text and text != CANNED_REPLY:
            backlog.add("assistant", text, final=not message.get("toolCalls"))
        for record in message.get("toolCalls") or ():
            backlog.attempt(_tool, record, backlog)
        used = logs.counts(message.get("tokens"))
        backlog.usage(
            message.get("model"), used["input"] - used["cached"], used["output"] + used["thoughts"], used["cached"]
        )
    elif message["type"] not in ("info", "warning", "error"):
        backlog.unknown(message["type"])


def _tool(record: dict[str, Any], backlog: Backlog) -> None:
    call = tools.call(record["name"], record.get("args"))
    if call.name.startswith("mcp_"):
        call.server, _, call.name = call.name.removeprefix("mcp_").partition("_")
    backlog.call(call)
    if record.get("status") in ("success", "error", "cancelled"):
        responses = [
            part.get("functionResponse", {}).get("response", {}) for part in markup.blocks(record.get("result"))
        ]
        output = markup.text_of([response.get("output") or response.get("error") for response in responses])
        if call.server:
            project = backlog.session.path.rpartition(f"{os.sep}chats{os.sep}")[0]
            output = tools.whole(output, Path(project, "tool-outputs", f"session-{backlog.session.id}"))
        output = markup.inside(output, "untrusted_context") if output.startswith("<untrusted_context>") else output
        failed = record["status"] != "success" or bool(call.command and re.search(r"(?m)^Exit Code: [1-9]", output))
        tools.finish(call, output, backlog.session.cwd, failed=failed)
    if call.edits:
        shown = logs.mapping(record.get("resultDisplay"))
        path = diffs.absolute(shown.get("filePath") or call.edits[0].path, backlog.session.cwd)
        if PLAN_FILE.search(path):
            call.edits = []
            backlog.add("plan", shown.get("newContent") or call.arguments.get("content", ""))
        elif shown.get("isNewFile"):
            call.edits = [Edit(path, call.edits[0].added)]
        elif shown.get("fileDiff"):
            call.edits = [diffs.from_unified(path, shown["fileDiff"])]
    elif call.name == "complete_task":
        result = call.arguments.get("result", call.arguments)
        backlog.add(
            "assistant", markup.text_of(list(result.values()) if isinstance(result, dict) else result), final=True
        )
