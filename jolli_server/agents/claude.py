"""Claude Code: one append-only log for each session, in a folder named after where it was started."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from jolli_server.agents import diffs, logs, markup, places, tools
from jolli_server.agents.backlog import Backlog, entries
from jolli_server.agents.base import Entry, Scope, Session
from jolli_server.context import Env, home

NAME = "claude"
TITLE = "Claude Code"
SWITCH = "claude_enabled"
SESSION_VARIABLES: tuple[str, ...] = ("CLAUDE_CODE_SESSION_ID",)

SLUG_LIMIT = 200
BOOKKEEPING = re.compile(
    "api-request.*|file-history-.*|tools-used|queue-operation|last-prompt|mode|permission-mode|atis-latch|cost-state"
    "|system|summary|progress|ai-title|custom-title|tag|agent-name|agent-color|agent-setting|pr-link|worktree-state"
)
INJECTED = ("<local-command-", "<bash-stdout>", "<bash-stderr>", "<task-notification>", "[Request interrupted by user")


def detected(env: Env) -> bool:
    return _root(env).is_dir()


def sessions(scope: Scope) -> Iterator[Session]:
    def describe(candidate: tuple[str, str]) -> Session | None:
        path, parent = candidate
        return places.in_file(NAME, scope, Path(path).stem, path, lambda: _cwd(path), parent)

    return places.readable(_candidates(scope), describe)


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    return entries(session, logs.lines(session.path, position), _Reader(session).take)


def _root(env: Env) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or home(env) / ".claude")


def _candidates(scope: Scope) -> Iterator[tuple[str, str]]:
    """Logs, with the parent of each. A folder's name is lossy, so it can only rule a project out."""
    slugs = [_slug(root) for root in scope.roots]
    for project in places.children(_root(scope.env) / "projects"):
        name = project.name[:SLUG_LIMIT].lower()
        near = any(name.startswith(slug) or slug.startswith(name) for slug in slugs)
        for entry in places.children(project) if near or scope.ids else ():
            if not near and entry.name.removesuffix(".jsonl") not in scope.ids:
                continue
            if entry.name.endswith(".jsonl"):
                yield entry.path, ""
            else:
                yield from ((path, entry.name) for path in places.files(Path(entry, "subagents"), ".jsonl"))


def _slug(folder: str) -> str:
    """One dash for each UTF-16 unit that is not an ASCII letter or digit."""
    return re.sub("[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", folder)[:SLUG_LIMIT].lower()


def _cwd(path: str) -> str:
    for _, line in logs.lines(path):
        try:
            if cwd := logs.decode(line, _ROW).cwd:
                return cwd
        except logs.MISSHAPEN:
            continue
    return ""


class _Attachment(msgspec.Struct, rename="camel"):
    type: str = ""
    prompt: Any = None
    origin: dict[str, Any] | None = None
    command_mode: str | None = None
    is_meta: bool | None = None


class _Row(msgspec.Struct, rename="camel"):
    type: str = ""
    uuid: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    message: msgspec.Raw = logs.NULL
    attachment: _Attachment | None = None
    origin: dict[str, Any] | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    names_plan_file: Any = None
    tool_use_result: msgspec.Raw = logs.NULL
    tool_use_id: Any = None
    name: Any = None
    input: msgspec.Raw = logs.NULL


class _Usage(msgspec.Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _Message(msgspec.Struct):
    content: str | list[dict[str, Any]]
    id: str = ""
    model: str = ""
    stop_reason: str | None = None
    usage: _Usage | None = None


_ROW = msgspec.json.Decoder(_Row)
_MESSAGE = msgspec.json.Decoder(_Message)


class _Reader:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.plans = os.path.join(session.path.rpartition(f"{os.sep}projects{os.sep}")[0], "plans", "")
        self.response = ""
        self.requested: set[str] = set()

    def take(self, line: bytes, backlog: Backlog) -> None:
        row = logs.decode(line, _ROW)
        if row.type == "assistant":
            self.assistant(row, backlog)
        elif row.type == "user":
            self.user(row, backlog)
        elif row.type == "attachment":
            note = row.attachment
            typed = note and note.type == "queued_command" and note.command_mode in (None, "prompt")
            if note and typed and not note.is_meta and _by_person(note.origin):
                backlog.begin(row.timestamp, row.uuid)
                _typed(markup.text_of(note.prompt), backlog)
        elif row.type == "call-started":
            # This can reach the file well before the response that asked for the call, which then takes its place.
            if (key := row.tool_use_id) not in self.requested:
                backlog.begin(row.timestamp)
                entry = backlog.add("tool", hold=f"started:{key}")
                entry.id, entry.call = self.unique(key), tools.call(row.name, logs.loads(row.input))
        elif not BOOKKEEPING.fullmatch(row.type):
            backlog.unknown(row.type)

    def assistant(self, row: _Row, backlog: Backlog) -> None:
        message = logs.decode(row.message, _MESSAGE)
        if message.model == "<synthetic>":
            return
        backlog.begin(row.timestamp, row.uuid)
        for block in markup.blocks(message.content):
            if block["type"] == "text":
                backlog.add("assistant", block["text"], final=message.stop_reason in ("end_turn", "stop_sequence"))
            elif block["type"] == "thinking":
                backlog.add("thinking", block["thinking"])
            elif block["type"] == "tool_use":
                key, call = block["id"], tools.call(block["name"], block["input"])
                self.requested.add(key)
                backlog.drop(f"started:{key}")
                planning = bool(row.names_plan_file) or tools.target(call).startswith(self.plans)
                backlog.call(call, key, plan_file=planning).id = self.unique(key)
        if used := message.usage:
            # Each row of a response repeats its usage. Keeping the last gives one answer wherever a read starts.
            response = f"{self.unique(message.id or str(backlog.position))}:usage"
            if response != self.response:
                backlog.release(self.response)
            self.response = response
            fresh = (used.input_tokens or 0) + (used.cache_creation_input_tokens or 0)
            backlog.usage(
                message.model, fresh, used.output_tokens, used.cache_read_input_tokens, response
            ).id = response

    def user(self, row: _Row, backlog: Backlog) -> None:
        content = logs.decode(row.message, _MESSAGE).content
        if results := [block for block in markup.blocks(content) if block["type"] == "tool_result"]:
            for block in results:
                backlog.attempt(self.result, row, block, backlog)
            return
        backlog.begin(row.timestamp, row.uuid)
        if row.is_compact_summary:
            backlog.add("recap", markup.without(markup.text_of(content), "system-reminder"))
        elif not row.is_meta and _by_person(row.origin):
            _typed(markup.text_of(content), backlog)

    def result(self, row: _Row, block: dict[str, Any], backlog: Backlog) -> None:
        key = block["tool_use_id"]
        backlog.drop(f"started:{key}")
        if not (call := backlog.answered(key)):
            return
        output = markup.text_of(block.get("content"))
        if call.server:
            top = self.session.parent or self.session.id
            output = tools.whole(output, Path(self.session.path.rpartition(top)[0], top, "tool-results"))
        tools.finish(call, output, row.cwd or self.session.cwd, failed=bool(block.get("is_error")))
        # A sub-agent's log has no structured results, which leaves what the arguments say.
        result = logs.mapping(bytes(row.tool_use_result)) if call.edits else {}
        backlog.settle(key, call, result.get("originalFile") or "")
        if call.edits and (patch := result.get("structuredPatch")):
            call.edits = [diffs.from_lines(call.edits[0].path, [line for hunk in patch for line in hunk["lines"]])]
        elif call.edits and result.get("type") == "create":
            call.edits[0].whole = False

    def unique(self, key: str) -> str:
        """Some gateways number their calls and responses from one in every conversation."""
        return key if len(key) >= 24 else f"{self.session.id}:{key}"


def _by_person(origin: dict[str, Any] | None) -> bool:
    return not origin or origin.get("kind") == "human"


def _typed(text: str, backlog: Backlog) -> None:
    text = markup.without(text, "system-reminder", "ide_opened_file", "ide_selection")
    if text.startswith(("<command-name>", "<command-message>")):
        backlog.add("command", markup.inside(text, "command-name"))
        backlog.add("human", markup.inside(text, "command-args"))
    elif text.startswith("<bash-input>"):
        backlog.add("command", "!" + markup.inside(text, "bash-input"))
    elif not text.startswith(INJECTED):
        backlog.add("human", text)
