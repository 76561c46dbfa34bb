"""Cline CLI 3, and the extension's newer engine: one JSON document of messages, rewritten at each step."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jolli_server.agents import logs, markup, places, tools
from jolli_server.agents.backlog import Backlog, entries
from jolli_server.agents.base import Call, Entry, Scope, Session
from jolli_server.context import Env, home

NAME = "cline-cli"
TITLE = "Cline CLI"
SWITCH = "cline_enabled"
SESSION_VARIABLES: tuple[str, ...] = ()


def detected(env: Env) -> bool:
    return _root(env).is_dir()


def sessions(scope: Scope) -> Iterator[Session]:
    def describe(path: Path) -> Session | None:
        main, own = path.parent.name, path.name.removesuffix(".messages.json")
        name, parent = (main, "") if own == main else (f"{main}/{own}", main)
        return places.in_file(
            NAME, scope, name, str(path), lambda: logs.load(path.with_name(f"{main}.json"))["cwd"], parent
        )

    return places.readable(_root(scope.env).glob("*/*.messages.json"), describe)


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    return entries(session, enumerate(logs.listed(session.path, "messages")), _take, position)


def data_folder(env: Env) -> Path:
    return Path(env.get("CLINE_DATA_DIR") or Path(env.get("CLINE_DIR") or home(env) / ".cline", "data"))


def _root(env: Env) -> Path:
    return Path(env.get("CLINE_SESSION_DATA_DIR") or data_folder(env) / "sessions")


def _take(message: dict[str, Any], backlog: Backlog) -> None:
    backlog.begin(message.get("ts"), message.get("id"))
    blocks = markup.blocks(message["content"])
    for block in blocks:
        if block["type"] == "text" and message["role"] == "user":
            text = markup.without(block["text"], "mode_notice")
            typed = markup.inside(text, "user_input") or markup.inside(text, "user_command")
            backlog.add("human", typed or (text if backlog.session.parent and not backlog.position else ""))
        elif block["type"] == "text":
            backlog.add("assistant", block["text"], final=all(each["type"] != "tool_use" for each in blocks))
        elif block["type"] == "thinking":
            backlog.add("thinking", block["thinking"])
        elif block["type"] == "tool_use":
            server, _, name = block["name"].partition("__")
            backlog.call(tools.call(name or server, block.get("input"), name and server), block["id"])
        elif block["type"] == "tool_result" and (call := backlog.answered(block["tool_use_id"])):
            _finish(call, block, backlog.session.cwd)
    used = logs.counts(message.get("metrics"))
    model, cached = (message.get("modelInfo") or {}).get("id"), used["cacheReadTokens"]
    backlog.usage(model, used["inputTokens"] - cached, used["outputTokens"], cached)


def _finish(call: Call, block: dict[str, Any], cwd: str) -> None:
    results = markup.blocks(logs.mapping(block.get("content")) or block.get("content"))
    failed = any(each.get("success") is False or each.get("isError") or each.get("error") for each in results)
    texts = [markup.text_of(each.get("result") or each.get("error") or each.get("content") or each) for each in results]
    tools.finish(call, texts, cwd, failed=failed or bool(block.get("is_error")))
