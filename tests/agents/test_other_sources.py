import json
import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from agents import stores
from agents.stores import AGENTS, NOW, REPO, calls, entries, install, said, scope, write
from jolli_server.agents.base import Edit

BISTRO = "/tmp/acme/bistro"
OPENCODE = ".local/share/opencode/opencode.db"


def sessions(source, home, root=REPO, **more):
    return list(AGENTS[source].sessions(scope(home, root, **more)))


def test_what_is_still_in_the_write_ahead_log_is_seen(tmp_path):
    home = tmp_path / "a home?#%"
    install("opencode", home)
    (before,) = sessions("opencode", home, BISTRO)
    with closing(sqlite3.connect(home / OPENCODE, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute(
            "UPDATE part SET data = json_set(data, '$.text', ?), time_updated = 2e12 WHERE data LIKE '%Good.%'",
            ['"Say \\"hi\\" now"'],
        )
        stored = (home / OPENCODE).read_bytes()
        assert said(entries("opencode", home, BISTRO), "human")[1] == 'Say "hi" now'
        assert sessions("opencode", home, BISTRO)[0].stamp != before.stamp
        assert (home / OPENCODE).read_bytes() == stored


def test_a_locked_database_fails_and_is_named(tmp_path):
    install("opencode", tmp_path)
    with closing(sqlite3.connect(tmp_path / OPENCODE, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(sqlite3.Error, match=r"opencode\.db: database is locked"):
            sessions("opencode", tmp_path, BISTRO)


def test_a_commit_in_progress_is_running(tmp_path):
    install("opencode-at-commit", tmp_path)
    assert calls(entries("opencode", tmp_path, BISTRO))[-1].state == "running"


def test_copilot_falls_back_on_its_database(tmp_path):
    _, expected = install("copilot-cli", tmp_path)
    shutil.rmtree(tmp_path / ".copilot/session-state")
    found = entries("copilot", tmp_path, BISTRO)
    assert said(found, "human") == expected["human_prompts"]
    assert calls(found)[0].edits == [Edit(f"{BISTRO}/src/price.py")]


def test_a_corrupt_store_is_reported_after_the_others(tmp_path):
    agent, expected = install("copilot-cli", tmp_path)
    write(tmp_path / ".copilot/session-store.db", b"not a database" * 100)
    found = agent.sessions(scope(tmp_path, BISTRO))
    assert next(found).id == expected["session_id"]
    with pytest.raises(sqlite3.Error, match="session-store"):
        next(found)


@pytest.mark.parametrize(
    ("name", "folder", "variable"),
    [
        ("opencode", ".local/share", "XDG_DATA_HOME"),
        ("copilot-cli", ".copilot", "COPILOT_HOME"),
        ("kimi", ".kimi-code", "KIMI_CODE_HOME"),
        ("cline-cli", ".cline", "CLINE_DIR"),
        ("cline-cli", ".cline/data", "CLINE_DATA_DIR"),
        ("cline-cli", ".cline/data/sessions", "CLINE_SESSION_DATA_DIR"),
        ("cline-vscode", ".config", "APPDATA"),
        ("cursor", ".config", "XDG_CONFIG_HOME"),
        ("devin", ".local/share", "APPDATA"),
    ],
)
def test_moved_stores(tmp_path, name, folder, variable):
    agent, expected = install(name, tmp_path)
    moved = (tmp_path / folder).rename(tmp_path / "moved")
    assert len(sessions(agent.NAME, tmp_path, expected["cwd"], **{variable: str(moved)})) == 1


@pytest.mark.parametrize("base", ["Library/Application Support", "AppData/Roaming"])
def test_editors_on_macos_and_windows(tmp_path, base):
    stores.copilot_chat_json(tmp_path, base)
    assert len(sessions("copilot-chat", tmp_path)) == 1


def test_a_chat_in_three_formats_counts_once(tmp_path):
    for make in (stores.copilot_chat_json, stores.copilot_chat_jsonl, stores.copilot_chat_transcript):
        make(tmp_path)
    assert [each.path.endswith("chatSessions/chat-1.jsonl") for each in sessions("copilot-chat", tmp_path)] == [True]


def test_multi_root_and_remote_workspaces(tmp_path):
    stores.copilot_chat_json(tmp_path)
    file = write(tmp_path / "all.code-workspace", b'{"folders": [{"path": "/other"}, {"path": "shop"},] // two\n}')
    link = write(stores.workspace(tmp_path) / "workspace.json", {"workspace": file.as_uri()})
    assert [each.cwd for each in sessions("copilot-chat", tmp_path, tmp_path / "shop")] == [str(tmp_path / "shop")]
    write(link, {"folder": "vscode-remote://ssh-remote%2Bbox/srv"})
    assert sessions("copilot-chat", tmp_path) == []


def test_cursor_trusts_a_chats_own_workspace(tmp_path):
    stores.cursor(tmp_path)
    stores.cursor_rows(
        tmp_path,
        (
            "composerData:chat-1",
            {"lastUpdatedAt": NOW, "workspaceIdentifier": {"id": "b2", "uri": {"fsPath": "/other"}}},
        ),
        ("composerData:chat-2", {"lastUpdatedAt": NOW, "workspaceIdentifier": {"id": "a1"}}),
    )
    assert [each.id for each in sessions("cursor", tmp_path)] == ["chat-2"]


def test_cursors_cli_leaves_the_editors_chats_alone(tmp_path):
    stores.cursor_cli(tmp_path)
    assert time.gmtime(entries("cursor-cli", tmp_path)[0].time)[:5] == (2027, 1, 2, 6, 35)
    stores.cursor(tmp_path)
    assert sessions("cursor-cli", tmp_path) == []


def test_cursors_cli_below_a_root_is_not_a_neighbour(tmp_path):
    root = tmp_path / "shop"
    stores.cursor_cli(tmp_path, str(root / "my web").replace("/", "-").replace(" ", "-"))
    (tmp_path / "shop-my/web").mkdir(parents=True)
    assert sessions("cursor-cli", tmp_path, root) == []
    (root / "my web").mkdir(parents=True)
    assert [each.cwd for each in sessions("cursor-cli", tmp_path, root)] == [str(root / "my web")]
    write(tmp_path / ".cursor/chats/0a/chat-1/meta.json", {"cwd": str(tmp_path / "shop-my/web")})
    assert sessions("cursor-cli", tmp_path, root) == []


def test_clines_refused_and_failed_edits(tmp_path):
    def row(kind, text):
        return {"type": "say", "say": kind, "text": text if isinstance(text, str) else json.dumps(text)}

    def edit(path):
        return row(
            "tool", {"tool": "editedExistingFile", "path": path, "content": "--- SEARCH\nx\n===\ny\n+++ REPLACE"}
        )

    def outcome(path, text):
        return row("api_req_started", {"request": f"[replace_in_file for '{path}'] Result:\n{text}"})

    data = tmp_path / ".cline/data"
    write(data / "state/taskHistory.json", [{"id": "1", "cwdOnTaskInitialization": REPO}])
    rows = [edit("a"), outcome("a", "The user denied this operation."), edit("b"), row("diff_error", "b")]
    write(data / "tasks/1/ui_messages.json", [*rows, outcome("b", ""), edit("c"), outcome("c", "Saved."), edit("d")])
    assert [(call.state, call.edits) for call in calls(entries("cline", tmp_path))] == [
        ("failed", []),
        ("failed", []),
        ("ok", [Edit(f"{REPO}/c", "y", "x")]),
        ("running", []),
    ]


def test_antigravity_keeps_the_newest_copy_and_reads_its_short_log(tmp_path):
    os.utime(stores.antigravity(tmp_path), (1, 1))
    newest = stores.antigravity(tmp_path, "antigravity-cli", "transcript.jsonl", folder=None)
    assert [each.path for each in sessions("antigravity", tmp_path)] == [str(newest)]
    assert calls(entries("antigravity", tmp_path))[1].edits == [Edit(stores.FILE, "b", "a")]


def test_antigravity_with_a_long_folder(tmp_path):
    folder = f"{REPO}/{'x' * 200}"
    stores.antigravity(tmp_path, folder=folder)
    assert [each.cwd for each in sessions("antigravity", tmp_path)] == [folder]


def test_kimis_skills_plan_files_and_injected_turns(tmp_path):
    def event(kind, **fields):
        return {"type": "context.append_loop_event", "event": {"type": kind, "toolCallId": "1"} | fields}

    folder = tmp_path / ".kimi-code/sessions/wd_shop/session_1"
    write(folder / "state.json", {"workDir": REPO})
    skill = {"kind": "skill_activation", "trigger": "user-slash", "skillName": "fix", "skillArgs": "the cart"}
    write(
        folder / "agents/main/wire.jsonl",
        {"type": "turn.prompt", "origin": skill, "input": [{"text": "noise"}]},
        {"type": "turn.prompt", "origin": {"kind": "cron_job"}, "input": [{"text": "noise"}]},
        {"type": "turn.steer", "origin": {"kind": "user"}, "input": [{"text": "Plan first"}]},
        event("tool.call", name="Write", args={"path": str(folder / "agents/main/plans/p.md"), "content": "# Plan"}),
        event("tool.result", result={}),
    )
    found = entries("kimi", tmp_path)
    assert [entry.text for entry in found if entry.text] == ["/fix", "the cart", "Plan first", "# Plan"]
    assert calls(found)[0].edits == []
