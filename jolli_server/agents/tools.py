"""What a tool call did. Agents borrow each other's tools, so one table of names serves them all."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from jolli_server.agents import diffs, logs, markup
from jolli_server.agents.base import Call, Edit

OUTPUT_LIMIT = 64_000
MCP_OUTPUT_LIMIT = 1_000_000
"""These results are JSON, which cutting would make unreadable."""

# Tool names are in lower case.
SHELLS = frozenset("""bash powershell shell exec exec_command execute_command run_command run_commands run_in_terminal
    run_shell_command run_terminal_cmd run_terminal_command run_terminal_command_v2""".split())  # fmt: skip # noqa: SIM905
WRITERS = frozenset("""write write_file write_to_file create create_file edit editor edit_file edit_file_v2 multiedit
    notebookedit replace strreplace search_replace replace_string_in_file multi_replace_string_in_file
    insert_edit_into_file replace_file_content multi_replace_file_content apply_patch applypatch delete delete_file
    """.split())  # fmt: skip # noqa: SIM905
PLANNERS = frozenset(
    ("todowrite", "write_todos", "todo_write", "todolist", "exitplanmode", "createplan", "create_plan")
)

COMMAND = ("command", "commands", "cmd", "CommandLine")
PATH = ("file_path", "filePath", "path", "notebook_path", "TargetFile", "target_file", "relativeWorkspacePath")
CONTENT = ("content", "contents", "file_text", "CodeContent")
OLD = ("old_string", "oldString", "old_str", "old_text", "TargetContent")
NEW = ("new_string", "newString", "new_str", "new_text", "new_source", "ReplacementContent", "code_edit", "code")
CHANGES = ("edits", "replacements", "ReplacementChunks")
PATCH = ("input", "patch", "patchText")


def call(name: str, arguments: object, server: str = "") -> Call:
    """A call that has started. Its arguments are an object, that object as JSON, or free text."""
    named = logs.mapping(arguments)
    if not named and isinstance(arguments, str) and arguments.strip(" {}"):
        named = {"input": arguments}
    if name.startswith("mcp__"):
        server, _, name = name.removeprefix("mcp__").partition("__")
    command = markup.text_of(_first(named, COMMAND)) if not server and name.lower() in SHELLS else ""
    return Call(name, named, str(server), command)


def finish(call: Call, output: object, cwd: str, *, failed: bool = False) -> None:
    """Record a result, with the edits that the arguments describe. A reader that has the real patch replaces them."""
    text = markup.text_of(output)
    if len(text) > (MCP_OUTPUT_LIMIT if call.server or call.name.startswith("mcp") else OUTPUT_LIMIT):
        # Both ends are kept: a commit's id is often the last thing printed.
        half = OUTPUT_LIMIT // 2
        text = f"{text[:half]}\n…\n{text[3 - half :]}"
    call.output, call.state = text, "failed" if failed else "ok"
    if not failed and writes(call):
        with suppress(*logs.MISSHAPEN):  # A model wrote the arguments, so a wrong one is no fault in the record.
            call.edits.extend(_edits(call.arguments, cwd))


def whole(output: str, folder: Path) -> str:
    """Agents put a large result in a file and log a note that names it. No file outside `folder` is ever read."""
    ends = f"{output[:1000]} {output[-1000:]}"
    if named := re.search(rf"{re.escape(folder.name)}[\\/]([\w.-]*\w)", ends):
        path = folder / named[1]
        with suppress(OSError):
            if path.is_file() and not path.is_symlink() and path.stat().st_size <= MCP_OUTPUT_LIMIT:
                return path.read_text("utf-8", "replace")
    return output


def writes(call: Call) -> bool:
    return not call.server and call.name.lower() in WRITERS


def target(call: Call) -> str:
    return markup.text_of(_first(call.arguments, PATH))


def content_after(call: Call, original: str) -> str:
    """A file's content once a call has written to it."""
    text = markup.text_of(_first(call.arguments, CONTENT)) or original
    for change in markup.blocks(_first(call.arguments, CHANGES)) or [call.arguments]:
        if old := _first(change, OLD):
            text = text.replace(old, _first(change, NEW) or "", -1 if change.get("replace_all") else 1)
    return text


def plan(call: Call) -> str:
    """The plan that a call proposes, if any."""
    if call.server or call.name.lower() not in PLANNERS:
        return ""
    todos = (_first(todo, ("content", "description", "title")) for todo in markup.blocks(call.arguments.get("todos")))
    return markup.text_of(call.arguments.get("plan")) or markup.steps(filter(None, todos))


def _edits(arguments: dict[str, Any], cwd: str) -> Iterator[Edit]:
    if patched := list(diffs.from_envelope(markup.text_of(_first(arguments, PATCH)), cwd)):
        yield from patched
        return
    for change in markup.blocks(_first(arguments, CHANGES)) or [arguments]:
        if named := _first(change, PATH) or _first(arguments, PATH):
            path = diffs.absolute(named, cwd)
            if content := markup.text_of(_first(change, CONTENT)):
                yield Edit(path, content, whole=True)
            else:
                yield diffs.from_replacement(path, _first(change, OLD) or "", _first(change, NEW) or "")


def _first(arguments: dict[str, Any], names: tuple[str, ...]) -> Any:
    for name in names:
        if value := arguments.get(name):
            return value
    return None
