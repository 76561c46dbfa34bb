"""Cline's classic engine, in the extension and CLI 2: the messages that its panel shows, as one JSON list."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jolli_server.agents import cline_cli, editors, logs, places, tools
from jolli_server.agents.backlog import Backlog, entries
from jolli_server.agents.base import Call, Entry, Scope, Session
from jolli_server.context import Env

NAME = "cline"
TITLE = "Cline"
SWITCH = "cline_enabled"
SESSION_VARIABLES: tuple[str, ...] = ()

BOOKKEEPING = re.compile(
    "(api_req|browser_action|checkpoint|hook|resume|mcp|shell_integration|error|subagent|command_permission).*"
    "|.*_(reached|error)|info|task_progress|user_feedback_diff|deleted_api_reqs|new_task|condense|summarize_task"
    "|load_mcp_documentation|report_bug|generate_explanation|conditional_rules_applied|use_subagents"
)
FAILURE = re.compile(r"The user denied|The tool execution failed|Command failed|Skipping tool|Tool was interrupted")
SEARCH = re.compile(r"(?m)^[-<]{3,} SEARCH>?\n")
REPLACEMENT = re.compile(r"(?ms)(?>(.*?)^={3,}\n)(.*?)^[+>]{3,} REPLACE")


def detected(env: Env) -> bool:
    return bool(_histories(env))


def sessions(scope: Scope) -> Iterator[Session]:
    return places.gathered(_tasks(history, scope) for history in _histories(scope.env))


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    return entries(session, enumerate(logs.listed(session.path)), _take, position)


def _histories(env: Env) -> list[Path]:
    stores = [user / "globalStorage" / "saoudrizwan.claude-dev" for user in editors.user_folders(env)]
    paths = (store / "state" / "taskHistory.json" for store in (*stores, cline_cli.data_folder(env)))
    return [path for path in paths if path.is_file()]


def _tasks(history: Path, scope: Scope) -> Iterator[Session]:
    def describe(task: dict[str, Any]) -> Session | None:
        path = history.parents[1] / "tasks" / task["id"] / "ui_messages.json"
        return places.in_file(NAME, scope, task["id"], str(path), lambda: task["cwdOnTaskInitialization"])

    yield from places.readable(logs.listed(history), describe)


def _take(message: dict[str, Any], backlog: Backlog) -> None:
    if message.get("partial"):
        return
    kind, text = message[message["type"]], message.get("text") or ""
    backlog.begin(message.get("ts"))
    if kind in ("task", "user_feedback"):
        backlog.add("human", text)
    elif kind in ("text", "completion_result"):
        backlog.add("assistant", text, final=kind == "completion_result")
    elif kind in ("followup", "plan_mode_respond", "act_mode_respond"):
        asked = logs.mapping(text)
        backlog.add("assistant", asked.get("question", asked.get("response", text)), final=kind != "act_mode_respond")
    elif kind == "reasoning":
        backlog.add("thinking", text)
    elif kind in ("tool", "command", "use_mcp_server"):
        backlog.call(_call(kind, text), str(backlog.position))
    elif kind in ("command_output", "mcp_server_response", "diff_error"):
        if last := next(reversed(backlog.held.values())).call if backlog.held else None:
            if kind != "diff_error":
                last.output += "\n" * bool(last.output) + text
            elif tools.target(last) == text:
                last.state = "failed"
    elif kind == "api_req_started":
        _next_request(message, logs.mapping(text), backlog)
    elif not BOOKKEEPING.fullmatch(kind):
        backlog.unknown(kind)


def _call(kind: str, text: str) -> Call:
    if kind == "command":
        return tools.call("execute_command", {"command": text.removesuffix("REQ_APP")})
    shown = logs.loads(text)
    if kind == "use_mcp_server":
        return tools.call(shown.get("toolName") or shown["type"], shown.get("arguments"), shown["serverName"])
    name, path, content = shown["tool"], shown.get("path"), shown.get("content") or ""
    if name not in ("editedExistingFile", "newFileCreated", "fileDeleted"):
        return tools.call(name, {"path": path})
    pairs = filter(None, map(REPLACEMENT.match, SEARCH.split(content)[1:]))
    if changes := [{"old_text": pair[1], "new_text": pair[2]} for pair in pairs]:
        return tools.call("edit", {"path": path, "edits": changes})
    if "*** Begin Patch" in content:
        return tools.call("apply_patch", {"patch": content})
    return (
        tools.call("delete", {"path": path})
        if name == "fileDeleted"
        else tools.call("write", {"path": path, "content": content})
    )


def _next_request(message: dict[str, Any], request: dict[str, Any], backlog: Backlog) -> None:
    """The panel shows a call when it is proposed. Only the next request to the model says how it went."""
    pieces = re.split(r"(?m)^\[(\w.*)\] Result:\s*", request.get("request") or "")
    failures = [head for head, result in zip(pieces[1::2], pieces[2::2], strict=True) if FAILURE.match(result)]
    calls = [call for key in list(backlog.held) if (call := backlog.answered(key))]
    for call in calls:
        subject = call.command or call.server or tools.target(call)
        failed = call.state == "failed" or any(len(calls) == 1 or f"'{subject}'" in head for head in failures)
        tools.finish(call, call.output, backlog.session.cwd, failed=failed)
    used, model = logs.counts(request), message.get("modelInfo") or {}
    # An OpenAI-style endpoint counts cached tokens as input too.
    fresh = used["tokensIn"] + (-used["cacheReads"] if model.get("providerId") == "openai" else used["cacheWrites"])
    backlog.usage(model.get("modelId"), fresh, used["tokensOut"], used["cacheReads"])
