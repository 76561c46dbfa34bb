"""Claude Code: one append-only log for each session, in a folder named after where it was started."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from jolli_server.agents import logs, parts, places
from jolli_server.agents.base import Call, Edit, Entry, Role, Scope, Session
from jolli_server.context import Env, home
from jolli_server.records import ModelUsage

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
EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")


def detected(env: Env) -> bool:
    return _root(env).is_dir()


def sessions(scope: Scope) -> Iterator[Session]:
    def describe(candidate: tuple[str, str]) -> Session | None:
        path, parent = candidate
        updated, stamp = places.changed(path)
        if updated < scope.since:
            return None
        name, cwd = os.path.basename(path).removesuffix(".jsonl"), _cwd(path)
        wanted = (parent or name) in scope.ids or name in scope.ids or scope.covers(cwd)
        return Session(NAME, name, path, cwd, updated, stamp, parent) if wanted else None

    return places.readable(_candidates(scope), describe)


def read(session: Session, position: int = 0) -> Iterator[Entry]:
    return logs.stream(session, position, _Reader(session).take)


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


class _Attachment(msgspec.Struct):
    type: str = ""
    prompt: Any = None
    origin: dict[str, Any] | None = None
    commandMode: str | None = None
    isMeta: bool | None = None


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

    def take(self, line: bytes, position: int, backlog: logs.Backlog) -> None:
        row = logs.decode(line, _ROW)
        if row.type == "assistant":
            self.assistant(row, position, backlog)
        elif row.type == "user":
            self.user(row, position, backlog)
        elif row.type == "attachment":
            note = row.attachment
            typed = note and note.type == "queued_command" and note.commandMode in (None, "prompt") and not note.isMeta
            if note and typed and _by_person(note.origin):
                self.typed(row, position, parts.text_of(note.prompt), backlog)
        elif row.type == "call-started":
            # This can reach the file well before the response that asked for the call, which then takes its place.
            if row.tool_use_id not in self.requested:
                entry = self.tool(row, position, row.tool_use_id, row.name, logs.loads(row.input))
                backlog.hold(f"started:{row.tool_use_id}", entry)
        elif not BOOKKEEPING.fullmatch(row.type):
            backlog.add(logs.unknown(self.session, position, row.type))

    def assistant(self, row: _Row, position: int, backlog: logs.Backlog) -> None:
        message = logs.decode(row.message, _MESSAGE)
        if message.model == "<synthetic>":
            return
        blocks = [{"type": "text", "text": message.content}] if isinstance(message.content, str) else message.content
        for index, block in enumerate(blocks):
            if block["type"] == "text":
                reply = self.entry("assistant", row, position, block["text"].strip(), index)
                reply.final = message.stop_reason in ("end_turn", "stop_sequence")
                backlog.add(reply)
            elif block["type"] == "thinking":
                backlog.add(self.entry("thinking", row, position, block["thinking"].strip(), index))
            elif block["type"] == "tool_use":
                key, name, arguments = block["id"], block["name"], block["input"]
                self.requested.add(key)
                backlog.drop(f"started:{key}")
                backlog.hold(key, self.tool(row, position, key, name, arguments))
                if name in EDITORS and (row.names_plan_file or str(arguments.get("file_path")).startswith(self.plans)):
                    backlog.hold(f"plan:{key}", self.entry("plan", row, position, "", index))
                elif plan := _plan(name, arguments):
                    backlog.add(self.entry("plan", row, position, plan, index))
        if used := message.usage:
            # Each row of a response repeats its usage. Keeping the last gives one answer wherever a read starts.
            response = f"{self.unique(message.id or row.uuid or str(position))}:usage"
            if response != self.response:
                backlog.release(self.response)
            self.response = response
            fresh = (used.input_tokens or 0) + (used.cache_creation_input_tokens or 0)
            usage = ModelUsage(
                model=message.model,
                input=fresh,
                output=used.output_tokens or 0,
                cached=used.cache_read_input_tokens or 0,
            )
            backlog.hold(response, Entry("usage", response, position, parts.seconds(row.timestamp), usage=usage))

    def user(self, row: _Row, position: int, backlog: logs.Backlog) -> None:
        content = logs.decode(row.message, _MESSAGE).content
        results = [] if isinstance(content, str) else [block for block in content if block["type"] == "tool_result"]
        for block in results:
            self.result(row, position, block, backlog)
        if row.is_compact_summary:
            backlog.add(self.entry("recap", row, position, parts.without(parts.text_of(content), "system-reminder")))
        elif not results and not row.is_meta and _by_person(row.origin):
            self.typed(row, position, parts.text_of(content), backlog)

    def typed(self, row: _Row, position: int, text: str, backlog: logs.Backlog) -> None:
        text = parts.without(text, "system-reminder", "ide_opened_file", "ide_selection")
        if text.startswith(("<command-name>", "<command-message>")):
            backlog.add(self.entry("command", row, position, parts.inside(text, "command-name")))
            backlog.add(self.entry("human", row, position, parts.inside(text, "command-args"), 1))
        elif text.startswith("<bash-input>"):
            backlog.add(self.entry("command", row, position, "!" + parts.inside(text, "bash-input")))
        elif not text.startswith(INJECTED):
            backlog.add(self.entry("human", row, position, text))

    def result(self, row: _Row, position: int, block: dict[str, Any], backlog: logs.Backlog) -> None:
        key = block["tool_use_id"]
        backlog.drop(f"started:{key}")
        entry = backlog.release(key)
        if not entry or not (call := entry.call):
            return
        parts.finish(call, parts.text_of(block.get("content")), failed=bool(block.get("is_error")))
        plan = backlog.release(f"plan:{key}")
        if call.name not in EDITORS or call.server or call.state != "ok":
            return
        # A sub-agent's log has no structured results, which leaves only the arguments.
        result = logs.loads(row.tool_use_result)
        result = result if isinstance(result, dict) else {}
        if plan:
            plan.text = _content_after(call.arguments, result)
        else:
            path = result.get("filePath") or call.arguments.get("file_path") or call.arguments["notebook_path"]
            call.edits = _edits(parts.absolute(path, row.cwd or self.session.cwd), call.arguments, result)

    def entry(self, role: Role, row: _Row, position: int, text: str, index: int = 0) -> Entry:
        name = row.uuid or f"{self.session.id}:{position}"
        return Entry(role, f"{name}:{index}" if index else name, position, parts.seconds(row.timestamp), text)

    def tool(self, row: _Row, position: int, key: str, name: str, arguments: dict[str, Any]) -> Entry:
        call = Call(name, dict(arguments))
        if name.startswith("mcp__"):
            call.server, _, call.name = name.removeprefix("mcp__").partition("__")
        elif name in ("Bash", "PowerShell"):
            call.command = parts.text_of(arguments.get("command"))
        return Entry("tool", self.unique(key), position, parts.seconds(row.timestamp), call=call)

    def unique(self, key: str) -> str:
        """Some gateways number their calls and responses from one in every conversation."""
        return key if len(key) >= 24 else f"{self.session.id}:{key}"


def _by_person(origin: dict[str, Any] | None) -> bool:
    return not origin or origin.get("kind") == "human"


def _plan(tool: str, arguments: dict[str, Any]) -> str:
    if tool == "TodoWrite" and isinstance(todos := arguments.get("todos"), list):
        return parts.steps(todo["content"] for todo in todos)
    return parts.text_of(arguments.get("plan")) if tool == "ExitPlanMode" else ""


def _edits(path: str, arguments: dict[str, Any], result: dict[str, Any]) -> list[Edit]:
    if patch := result.get("structuredPatch"):
        return [parts.hunk_edit(path, [line for hunk in patch for line in hunk["lines"]])]
    if "content" in arguments:
        return [Edit(path, arguments["content"], whole=result.get("type") != "create")]
    changes = arguments.get("edits") or [arguments]
    return [
        Edit(path, each.get("new_string", each.get("new_source", "")), each.get("old_string", "")) for each in changes
    ]


def _content_after(arguments: dict[str, Any], result: dict[str, Any]) -> str:
    text: str = arguments.get("content") or result.get("originalFile") or ""
    for change in arguments.get("edits") or [arguments]:
        if change.get("old_string"):
            text = text.replace(change["old_string"], change["new_string"], -1 if change.get("replace_all") else 1)
    return text
