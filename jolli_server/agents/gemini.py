"""Gemini CLI: a change log in which later lines revise earlier messages, or one JSON document in older versions."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from jolli_server.agents import logs, parts, places
from jolli_server.agents.base import Call, Edit, Entry, Scope, Session
from jolli_server.context import Env, home
from jolli_server.records import ModelUsage

NAME = "gemini"
TITLE = "Gemini CLI"
SWITCH = "gemini_enabled"
SESSION_VARIABLES: tuple[str, ...] = ()

SHELL_LEAD_IN = "I ran the following shell command:"
PLAN_FILE = re.compile(r"[\\/]\.gemini[\\/]tmp[\\/].*[\\/]plans[\\/]")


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
    for place, data in _document(session.path) if session.path.endswith(".json") else _log(session.path, position):
        if place >= position:
            try:
                yield from list(_entries(session, place, logs.loads(data)))
            except logs.MISSHAPEN:
                yield logs.unknown(session, place)


def _root(env: Env) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or home(env), ".gemini")


def _projects(scope: Scope) -> Iterator[tuple[str, str]]:
    """Each project's folder, with where it was started. Older versions named the folder by that path's hash."""
    root = _root(scope.env)
    known = {hashlib.sha256(os.fsencode(folder)).hexdigest(): folder for folder in scope.roots}
    with contextlib.suppress(OSError, *logs.MISSHAPEN):
        known |= {slug: cwd for cwd, slug in logs.loads((root / "projects.json").read_bytes())["projects"].items()}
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
        return _is_recap(parts.text_of(logs.loads(self.content)))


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
                yield place, file.readline()
            elif version:
                yield place, version


def _index(path: str, position: int) -> _Index:
    """Replay the log. Patches are ignored: they only restate messages, or drop the history that we want."""
    index: _Index = {}
    copying, began = False, ""
    for offset, data in logs.lines(path, position):
        try:
            line = logs.decode(data, _LINE)
            listed = line.changes.messages if line.changes else None
            began = began or line.timestamp
            if position and (line.rewind or listed is not None or "" < line.timestamp < began):
                return _index(path, 0)  # It refers to messages from before `position`.
            if line.id:
                place, version = index.get(line.id, (offset, None if copying else offset))
                index[line.id] = place, None if version is None else offset
                # Compression writes its recap, then the recent turns again under new ids, then a patch.
                copying = copying or line.is_recap()
            elif line.patch != logs.NULL:
                copying = False
            elif line.rewind:
                while line.rewind in index:
                    index.popitem()
            elif listed is not None:
                index, copying = _replaced(index, listed, offset), False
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
    return parts.without(text, "scratchpad").startswith("<state_snapshot>")


def _entries(session: Session, position: int, message: dict[str, Any]) -> Iterator[Entry]:
    name, time, kind = message["id"], parts.seconds(message.get("timestamp")), message["type"]
    content = message.get("content")
    if isinstance(content, list):
        content = [part for part in content if not (isinstance(part, dict) and part.get("thought"))]
    text = parts.text_of(content).strip()
    if kind == "user":
        # `displayContent` is the prompt as typed, before the files that it mentions were pasted in.
        text = parts.without(parts.text_of(message.get("displayContent")) or text, "hook_context", "loaded_context")
        if _is_recap(text):
            yield Entry("recap", name, position, time, parts.inside(text, "state_snapshot"))
        elif text.startswith(SHELL_LEAD_IN):
            yield Entry("command", name, position, time, "!" + text.partition("```sh\n")[2].partition("\n```")[0])
        elif text and not text.startswith("<session_context>"):
            yield Entry("human", name, position, time, text)
    elif kind == "gemini":
        if thoughts := parts.text_of([thought.get("description") for thought in message.get("thoughts") or ()]):
            yield Entry("thinking", f"{name}:thinking", position, time, thoughts)
        if text:
            yield Entry("assistant", name, position, time, text, final=not message.get("toolCalls"))
        for index, call in enumerate(message.get("toolCalls") or ()):
            yield from _tool(call, Entry("tool", f"{name}:{index}", position, time), session.cwd)
        if used := message.get("tokens"):
            cached, output = used.get("cached") or 0, (used.get("output") or 0) + (used.get("thoughts") or 0)
            usage = ModelUsage(
                model=message.get("model") or "", input=(used.get("input") or 0) - cached, output=output, cached=cached
            )
            yield Entry("usage", f"{name}:usage", position, time, usage=usage)
    elif kind not in ("info", "warning", "error"):
        yield logs.unknown(session, position, kind)


def _tool(record: dict[str, Any], entry: Entry, cwd: str) -> Iterator[Entry]:
    name, arguments, status = record["name"], dict(record.get("args") or {}), record.get("status")
    entry.call = call = Call(name, arguments)
    if name.startswith("mcp_"):
        call.server, _, call.name = name.removeprefix("mcp_").partition("_")
    elif name == "run_shell_command":
        call.command = parts.text_of(arguments.get("command"))
    if status in ("success", "error", "cancelled"):
        responses = [part.get("functionResponse", {}).get("response", {}) for part in record.get("result") or ()]
        output = parts.text_of([response.get("output") or response.get("error") for response in responses])
        output = parts.inside(output, "untrusted_context") if output.startswith("<untrusted_context>") else output
        parts.finish(
            call,
            output,
            failed=status != "success" or bool(call.command and re.search(r"(?m)^Exit Code: [1-9]", output)),
        )
    plan = reply = ""
    if call.state == "ok" and name in ("write_file", "replace"):
        shown = record["resultDisplay"] if isinstance(record.get("resultDisplay"), dict) else {}
        path = parts.absolute(shown.get("filePath") or arguments["file_path"], cwd)
        if PLAN_FILE.search(path):
            plan = shown.get("newContent") or arguments.get("content", "")
        else:
            call.edits = [_edit(path, arguments, shown)]
    elif call.state == "ok" and name == "write_todos":
        plan = parts.steps(todo["description"] for todo in arguments["todos"])
    elif name == "complete_task":
        result = arguments.get("result", arguments)
        reply = parts.text_of(list(result.values()) if isinstance(result, dict) else result)
    yield entry
    if plan or reply:
        yield Entry(
            "plan" if plan else "assistant",
            f"{entry.id}:text",
            entry.position,
            entry.time,
            plan or reply,
            final=not plan,
        )


def _edit(path: str, arguments: dict[str, Any], shown: dict[str, Any]) -> Edit:
    if "content" in arguments and (shown.get("isNewFile") or not shown.get("fileDiff")):
        return Edit(path, arguments["content"], whole=not shown.get("isNewFile"))
    if shown.get("fileDiff"):
        return parts.diff_edit(path, shown["fileDiff"])
    return Edit(path, arguments.get("new_string", ""), arguments.get("old_string", ""))
