"""Agents' stores for the readers' tests: the recorded ones, and hand-made ones for agents that need an account."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from jolli_server.agents import agents
from jolli_server.agents.base import Scope

SAMPLES = Path(__file__).parent.parent / "samples"
REPO = "/srv/café menu"
FILE = f"{REPO}/src/price.py"
PROMPT, LEAD, CLOSING = "Fix the rounding, 日本円 too.", "Switching to Decimal.", "Done: floats drift."
COMMIT = "git commit -am 'Use Decimal'"
NOW = 1_798_900_000_000
AGENTS = {agent.NAME: agent for agent in agents()}


def install(name, home):
    """Put a store in `home`. Returns its reader and the values to expect."""
    if name in MADE:
        source, make = MADE[name]
        make(home)
        return AGENTS[source], {
            "session_id": "chat-1",
            "cwd": REPO,
            "human_prompts": [PROMPT],
            "assistant_replies": [f"{LEAD} {CLOSING}"] if name.startswith("copilot-chat-json") else [LEAD, CLOSING],
            "files_edited": ["src/price.py"],
            "shell_commands": [COMMIT],
            "must_not_appear": ["noise"],
        }
    shutil.copytree(SAMPLES / name, home, dirs_exist_ok=True)
    expected = json.loads((home / "expected.json").read_text("utf-8"))
    source = expected.get("agent") or expected["source"]
    return AGENTS[{"copilot-cli": "copilot", "cline-vscode": "cline"}.get(source, source)], expected


def scope(home, root=REPO, since=0, ids=(), **env):
    return Scope({"HOME": str(home)} | env, (str(root),), since, frozenset(ids))


def entries(source, home, root=REPO):
    """The entries of the one main session, having checked that a read can start at any of them."""
    (session,) = [each for each in AGENTS[source].sessions(scope(home, root)) if not each.parent]
    return resumable(AGENTS[source], session)


def resumable(agent, session):
    full = list(agent.read(session))
    positions = [entry.position for entry in full]
    assert positions == sorted(positions)
    for position in set(positions):
        assert list(agent.read(session, position)) == [entry for entry in full if entry.position >= position]
    return full


def said(found, role):
    return [entry.text for entry in found if entry.role == role]


def calls(found):
    return [entry.call for entry in found if entry.call]


def write(path, *rows):
    """One line for each row: JSON, or bytes as they are."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join((row if isinstance(row, bytes) else json.dumps(row).encode()) + b"\n" for row in rows))
    return path


def table(path, definition, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE IF NOT EXISTS {definition}")
        for row in rows:
            values = [json.dumps(value) if isinstance(value, dict | list) else value for value in row]
            database.execute(f"INSERT INTO {definition.split('(')[0]} VALUES ({','.join('?' * len(row))})", values)


def workspace(home, editor="Code", base=".config"):
    storage = home / base / editor / "User/workspaceStorage/a1"
    write(storage / "workspace.json", {"folder": f"file://{quote(REPO)}"})
    return storage


def cursor_rows(home, *rows):
    path = home / ".config/Cursor/User/globalStorage/state.vscdb"
    table(path, "cursorDiskKV(key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)", *rows)


def cursor(home):
    def tool(name, status="completed", **arguments):
        return {
            "type": 2,
            "text": "",
            "toolFormerData": {"name": name, "status": status, "rawArgs": json.dumps(arguments)},
        }

    bubbles = [
        {"type": 1, "text": PROMPT},
        {"type": 2, "text": LEAD, "thinking": {"text": "noise"}},
        tool("search_replace", file_path="src/price.py", old_string="float", new_string="Decimal"),
        tool("write", "error", file_path="failed.py", contents="x"),
        tool("run_terminal_cmd", command=COMMIT),
        {"type": 2, "text": CLOSING, "tokenCount": {"inputTokens": 9, "outputTokens": 2}},
    ]
    headers = [{"bubbleId": f"b{n}", "type": bubble["type"]} for n, bubble in enumerate(bubbles)]
    cursor_rows(
        home,
        ("composerData:chat-1", {"lastUpdatedAt": NOW, "status": "completed", "fullConversationHeadersOnly": headers}),
        ("composerData:of-another-project", {"lastUpdatedAt": NOW}),
        ("composerData:draft", {}),
        ("composerData:null", None),
        ("composerData:json-null", "null"),
        *((f"bubbleId:chat-1:b{n}", json.dumps(bubble).encode()) for n, bubble in enumerate(bubbles)),
    )
    listed = {"allComposers": [{"composerId": "chat-1"}, {"composerId": "draft"}]}
    table(workspace(home, "Cursor") / "state.vscdb", "ItemTable(key, value)", ("composer.composerData", listed))


def cursor_cli(home, project="srv-caf-menu"):
    def row(role, text, **uses):
        blocks = [{"type": "tool_use", "name": name, "input": arguments} for name, arguments in uses.items()]
        return {"role": role, "message": {"content": [{"type": "text", "text": text}, *blocks]}}

    stamp = "<timestamp>Saturday, Jan 2, 2027, 12:05 PM (UTC+5:30)</timestamp>"
    write(
        home / ".cursor/projects" / project / "agent-transcripts/chat-1/chat-1.jsonl",
        row("user", f"{stamp}<rules>noise</rules><user_query>\n{PROMPT}\n</user_query>"),
        row("assistant", f"{LEAD}\n\n[REDACTED]", StrReplace={"path": FILE, "old_string": "a", "new_string": "b"}),
        row("assistant", "[REDACTED]", Shell={"command": COMMIT}),
        row("assistant", CLOSING),
        {"type": "turn_ended"},
    )


RESPONSE = [
    {"kind": "thinking", "value": "noise"},
    {"value": "Switching to "},
    {"kind": "inlineReference", "inlineReference": {"path": "/lib/Decimal"}},
    {"value": ". "},
    {"value": "\n```\n"},
    {"kind": "textEditGroup", "uri": {"path": FILE}, "edits": [[{"text": "Decimal(1)"}], []]},
    {"value": "\n```\n"},
    {
        "kind": "toolInvocationSerialized",
        "toolId": "run_in_terminal",
        "isComplete": True,
        "toolSpecificData": {"commandLine": {"original": COMMIT}},
    },
    {"value": CLOSING},
]
REQUEST = {"requestId": "request_1", "timestamp": NOW, "message": {"text": PROMPT}}
RESULT = {"usage": {"promptTokens": 9, "completionTokens": 2}}


def copilot_chat_json(home, base=".config"):
    document = {"requests": [REQUEST | {"response": RESPONSE, "result": RESULT}]}
    write(workspace(home, base=base) / "chatSessions/chat-1.json", document)


def copilot_chat_jsonl(home):
    write(
        workspace(home) / "chatSessions/chat-1.jsonl",
        {"kind": 0, "v": {"requests": [], "inputState": {"inputText": ""}}},
        {"kind": 1, "k": ["inputState", "inputText"], "v": "noise"},
        {"kind": 2, "k": ["requests"], "v": [REQUEST | {"response": [RESPONSE[0], {"value": "noise"}]}]},
        {"kind": 2, "k": ["requests", 0, "response"], "v": RESPONSE[1:], "i": 1},
        {"kind": 1, "k": ["requests", 0, "result"], "v": RESULT},
        {"kind": 3, "k": ["inputState"]},
    )


def copilot_chat_transcript(home):
    patch = f"*** Begin Patch\n*** Update File: {FILE}\n@@\n-a\n+b\n*** End Patch"
    events = [
        ("session.start", {}),
        ("user.message", {"content": PROMPT}),
        ("assistant.message", {"content": LEAD, "toolRequests": [{}]}),
        ("tool.execution_start", {"toolCallId": "1", "toolName": "apply_patch", "arguments": {"input": patch}}),
        ("tool.execution_start", {"toolCallId": "2", "toolName": "run_in_terminal", "arguments": {"command": COMMIT}}),
        ("tool.execution_complete", {"toolCallId": "2", "success": True}),
        ("tool.execution_complete", {"toolCallId": "1", "success": True}),
        ("assistant.message", {"content": CLOSING}),
    ]
    rows = ({"type": kind, "data": data, "id": f"event-{n}"} for n, (kind, data) in enumerate(events))
    write(workspace(home) / "GitHub.copilot-chat/transcripts/chat-1.jsonl", *rows)


def devin(home, base=".local/share"):
    path = home / base / "devin/cli/sessions.db"
    columns = "sessions(id, working_directory, workspace_dirs, main_chain_id, hidden, last_activity_at)"
    table(path, columns, ("chat-1", REPO, None, 9, 0, NOW // 1000), ("hidden", REPO, "[]", 1, 1, NOW // 1000))
    requests = [
        {"id": "1", "name": "edit", "arguments": {"file_path": FILE, "old_string": "a", "new_string": "b"}},
        {"id": "2", "function": {"name": "exec", "arguments": json.dumps({"command": COMMIT})}},
    ]
    prompt = {"message_id": "m1", "role": "user", "content": PROMPT, "metadata": {"is_user_input": True}}
    nodes = [
        (1, None, {"role": "user", "content": "noise"}, None),
        (2, 1, prompt, None),
        (3, 2, {"role": "assistant", "content": "noise of an abandoned branch"}, None),
        (4, 2, {"role": "assistant", "content": LEAD, "tool_calls": requests}, None),
        (5, 4, {"role": "tool", "tool_call_id": "1", "content": "ok"}, None),
        (6, 5, {"role": "tool", "tool_call_id": "2", "content": "ok"}, None),
        (7, None, {"role": "system", "content": "Earlier: rounding."}, {"summarized_from": 6}),
        (8, 7, prompt, None),
        (9, 8, {"role": "assistant", "content": CLOSING}, None),
    ]
    columns = "message_nodes(session_id, node_id, parent_node_id, chat_message, metadata, created_at)"
    table(path, columns, *(("chat-1", *node, NOW // 1000) for node in nodes))


def antigravity(home, variant="antigravity", log="transcript_full.jsonl", folder=REPO):
    def request(name, **arguments):
        encode = json.dumps if log == "transcript.jsonl" else str
        return {"name": name, "args": {key: encode(value) for key, value in arguments.items()}}

    requests = [
        request("write_to_file", TargetFile=f"{REPO}/failed.py", CodeContent="x"),
        request("replace_file_content", TargetFile=FILE, TargetContent="a", ReplacementContent="b"),
        request("run_command", CommandLine=COMMIT, Cwd=REPO),
    ]
    root = home / ".gemini" / variant
    if folder:
        uri = f"file://{quote(folder)}".encode()
        length = bytes([len(uri)] if len(uri) < 128 else [len(uri) & 0x7F | 0x80, len(uri) >> 7])
        blob = b"\n\x7f\n" + length + uri + b'"\x04main'
        table(root / "conversations/chat-1.db", "trajectory_metadata_blob(id, data)", ("main", blob))
    return write(
        root / "brain/chat-1/.system_generated/logs" / log,
        {"type": "USER_INPUT", "content": f"<USER_REQUEST>\n{PROMPT}\n</USER_REQUEST><METADATA>noise</METADATA>"},
        {"type": "PLANNER_RESPONSE", "content": LEAD, "thinking": "noise", "tool_calls": requests},
        {"type": "EPHEMERAL_MESSAGE", "content": "noise"},
        {"type": "CODE_ACTION", "status": "ERROR"},
        {"type": "CODE_ACTION", "status": "DONE"},
        {"type": "RUN_COMMAND", "status": "DONE", "content": "[main 1234567] Use Decimal"},
        {"type": "PLANNER_RESPONSE", "content": CLOSING, "created_at": "2027-01-02T10:00:00Z"},
    )


MADE = {
    "cursor": ("cursor", cursor),
    "cursor-cli": ("cursor-cli", cursor_cli),
    "copilot-chat-json": ("copilot-chat", copilot_chat_json),
    "copilot-chat-jsonl": ("copilot-chat", copilot_chat_jsonl),
    "copilot-chat-transcript": ("copilot-chat", copilot_chat_transcript),
    "devin": ("devin", devin),
    "antigravity": ("antigravity", antigravity),
}
STORES = [*sorted(path.parent.name for path in SAMPLES.glob("*/expected.json")), *MADE]
