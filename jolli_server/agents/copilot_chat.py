"""Copilot Chat in VS Code: one JSON document, a log of patches to that document, or Copilot CLI's event log."""

import os
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any
from urllib.parse import quote

from jolli_server.agents import copilot, diffs, editors, logs, markup, places, tools
from jolli_server.agents.backlog import Backlog, entries
from jolli_server.agents.base import Call, Edit, Entry, Scope, Session
from jolli_server.context import Env

NAME = "copilot-chat"
TITLE = "GitHub Copilot Chat"
SWITCH = "copilot_enabled"
SESSION_VARIABLES: tuple[str, ...] = ()

SET, APPEND, DELETE = 1, 2, 3


def detected(env: Env) -> bool:
    folders = editors.user_folders(env)
    return any(
        (user / "globalStorage" / "github.copilot-chat").is_dir()
        or any(user.glob("workspaceStorage/*/chatSessions"))
        or any(user.glob("workspaceStorage/*/GitHub.copilot-chat"))
        for user in folders
    )


def sessions(scope: Scope) -> Iterator[Session]:
    def describe(candidate: tuple[str, tuple[str, str]]) -> Session | None:
        name, (path, cwd) = candidate
        return places.in_file(NAME, scope, name, path, lambda: cwd)

    # One chat can be in all three formats. Later ones win: `.jsonl` sorts after `.json`, and events lack results.
    chats = {
        os.path.splitext(os.path.basename(path))[0]: (path, cwd)
        for user in editors.user_folders(scope.env)
        for storage, cwd in editors.workspaces(user, scope)
        for path in chain(
            places.files(storage / "GitHub.copilot-chat" / "transcripts", ".jsonl"),
            places.files(storage / "chatSessions", ".json", ".jsonl"),
        )
    }
    return places.readable(chats.items(), describe)


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    if os.path.basename(os.path.dirname(session.path)) == "transcripts":
        return copilot.read(session, position)
    requests = _replayed(session.path) if session.path.endswith(".jsonl") else logs.listed(session.path, "requests")
    return entries(session, enumerate(requests), _take, position)


def _replayed(path: str) -> list[Any]:
    """The requests after every patch, and a None if some patch made no sense."""
    top: dict[str, Any] = {"document": {}}
    faults = []
    for _, line in logs.lines(path):
        try:
            patch = logs.loads(line)
            keys: list[Any] = ["document", *patch.get("k", ())]
            *way, key = keys
            holder: Any = top
            for step in way:
                holder = holder[step]
            if patch["kind"] == APPEND:
                items = holder.setdefault(key, []) if isinstance(holder, dict) else holder[key]
                items[patch.get("i", len(items)) :] = patch.get("v") or ()
            elif patch["kind"] == DELETE:
                holder[key] = None
            elif patch["kind"] in (0, SET):
                holder[key] = patch.get("v")
            else:
                faults = [None]
        except logs.MISSHAPEN:
            faults = [None]
    return [*markup.blocks(logs.mapping(top["document"]).get("requests")), *faults]


def _take(request: dict[str, Any], backlog: Backlog) -> None:
    backlog.begin(request.get("timestamp"), request.get("requestId"))
    backlog.add("human", request["message"]["text"])
    result = request.get("result") or {}
    reply: list[str] = []
    for item in request.get("response") or ():
        backlog.attempt(_item, item, reply, backlog)
    backlog.add("assistant", "".join(reply), final=bool(result))
    used = result.get("usage") or result.get("metadata") or {}
    backlog.usage(
        request.get("modelId"), used.get("promptTokens"), used.get("completionTokens") or used.get("outputTokens"), 0
    )


def _item(item: dict[str, Any], reply: list[str], backlog: Backlog) -> None:
    kind = item.get("kind")
    if kind is None and not re.fullmatch(r"\s*`{3,}\w*\s*", item["value"]):
        reply.append(item["value"])
    elif kind == "inlineReference":
        cited = item["inlineReference"]
        name = item.get("name") or cited.get("name") or cited.get("uri", cited).get("path", "").split("/")[-1]
        reply.append(markup.text_of(name))
    elif kind == "thinking":
        backlog.add("thinking", markup.text_of(item.get("value")))
    elif kind == "textEditGroup":
        path = item["uri"].get("fsPath") or editors.local_path("file://" + quote(item["uri"]["path"]))
        added = "\n".join(edit["text"] for group in item.get("edits") or () for edit in group)
        backlog.call(Call("edit", state="ok", edits=[Edit(diffs.absolute(path, backlog.session.cwd), added)]))
    elif kind == "toolInvocationSerialized":
        backlog.call(_call(item, backlog.session.cwd))


def _call(item: dict[str, Any], cwd: str) -> Call:
    specific, details = logs.mapping(item.get("toolSpecificData")), logs.mapping(item.get("resultDetails"))
    source = item.get("source") or {}
    server = source.get("label", "") if source.get("type") == "mcp" else ""
    call = tools.call(item["toolId"], specific.get("rawInput") or details.get("input"), server)
    if line := specific.get("commandLine"):
        call.command = markup.text_of(line.get("userEdited") or line["original"])
    if item.get("isComplete"):
        output = specific.get("terminalCommandOutput") or [
            part.get("value") for part in markup.blocks(details.get("output"))
        ]
        refused = item.get("isConfirmed") in (False, {"type": 0})
        failed = refused or details.get("isError") or (specific.get("terminalCommandState") or {}).get("exitCode")
        tools.finish(call, output, cwd, failed=bool(failed))
    return call
