"""Kimi Code: a folder for each session, with an append-only log for each of its agents."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from jolli_server.agents import logs, markup, places, tools
from jolli_server.agents.backlog import Backlog, entries
from jolli_server.agents.base import Entry, Scope, Session
from jolli_server.context import Env, home

NAME = "kimi"
TITLE = "Kimi Code"
SWITCH = "kimi_enabled"
SESSION_VARIABLES: tuple[str, ...] = ("KIMI_CODE_SESSION_ID",)

BOOKKEEPING = re.compile(
    r"metadata|forked|(auto_review|changeNotifier|config|context|cron|environment|file_history|full_compaction|goal"
    r"|interaction|interruptionReminder|llm|mcp|permission|plan|\w+_mode|plugin|profile|prompt|subagent|task"
    r"|tool_select|tools|turn|usage)\..*"
)
PLAN_FILE = re.compile(r"[\\/]session_[^\\/]+[\\/]agents[\\/][^\\/]+[\\/]plans[\\/]")


def detected(env: Env) -> bool:
    return _root(env).is_dir()


def sessions(scope: Scope) -> Iterator[Session]:
    def describe(agent: Path) -> Session | None:
        folder = agent.parents[1]
        name, parent = (folder.name, "") if agent.name == "main" else (f"{folder.name}/{agent.name}", folder.name)
        return places.in_file(NAME, scope, name, str(agent / "wire.jsonl"), lambda: _cwd(folder), parent)

    return places.readable(_root(scope.env).glob("sessions/[!.]*/*/agents/*"), describe)


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    return entries(session, logs.lines(session.path, position), _take)


def _root(env: Env) -> Path:
    return Path(env.get("KIMI_CODE_HOME") or home(env) / ".kimi-code")


def _cwd(folder: Path) -> str:
    state = logs.load(folder / "state.json")
    return str(state.get("cwd") or state["workDir"])


class _Row(msgspec.Struct):
    type: str = ""
    time: float = 0
    event: Any = None
    origin: Any = None
    input: Any = None
    summary: Any = None


_ROW = msgspec.json.Decoder(_Row)


def _take(line: bytes, backlog: Backlog) -> None:
    row = logs.decode(line, _ROW)
    if row.type == "context.append_loop_event":
        backlog.begin(row.time, row.event.get("uuid"))
        _event(row.event, backlog)
    elif row.type in ("turn.prompt", "turn.steer"):
        origin = row.origin or {"kind": "user"}
        backlog.begin(row.time)
        if origin["kind"] == "user" or origin.get("name") == "subagent":
            backlog.add("human", markup.text_of(row.input))
        elif origin["kind"] == "skill_activation" and origin.get("trigger") == "user-slash":
            backlog.add("command", f"/{origin['skillName']}")
            backlog.add("human", origin.get("skillArgs") or "")
    elif row.type == "context.apply_compaction":
        backlog.begin(row.time)
        backlog.add("recap", markup.text_of(row.summary["content"] if isinstance(row.summary, dict) else row.summary))
    elif not BOOKKEEPING.fullmatch(row.type):
        backlog.unknown(row.type)


def _event(event: dict[str, Any], backlog: Backlog) -> None:
    kind = event["type"]
    if kind == "content.part":
        part = event["part"]
        if part["type"] == "text":
            # Only the end of the step says whether this reply ends the turn.
            backlog.release("reply")
            backlog.add("assistant", part["text"], hold="reply")
        elif part["type"] == "think":
            backlog.add("thinking", part["think"])
    elif kind == "tool.call":
        call = tools.call(event["name"], event.get("args"))
        backlog.call(call, event["toolCallId"], plan_file=bool(PLAN_FILE.search(tools.target(call))))
    elif kind == "tool.result":
        if answered := backlog.answered(event["toolCallId"]):
            result = event["result"]
            tools.finish(answered, result.get("output"), backlog.session.cwd, failed=bool(result.get("isError")))
            backlog.settle(event["toolCallId"], answered)
    elif kind == "step.end":
        if reply := backlog.release("reply"):
            reply.final = event.get("finishReason") != "tool_use"
        used = logs.counts(event.get("usage"))
        backlog.usage(
            event.get("model"), used["inputOther"] + used["inputCacheCreation"], used["output"], used["inputCacheRead"]
        )
    elif kind != "step.begin":
        backlog.unknown(kind)
