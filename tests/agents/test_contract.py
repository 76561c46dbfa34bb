"""What every reader promises, on every store."""

import json
import os
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from agents.stores import AGENTS, STORES, calls, install, resumable, said, scope
from jolli_server.agents import logs, tools
from jolli_server.agents.backlog import Backlog
from jolli_server.agents.base import Edit, Session
from jolli_server.capture import catalog
from jolli_server.records import ModelUsage
from jolli_server.settings import Settings


@pytest.fixture(params=STORES)
def store(request, tmp_path):
    agent, expected = install(request.param, tmp_path)
    found = {session.id: session for session in agent.sessions(scope(tmp_path, expected["cwd"]))}
    return agent, expected, found.pop(expected["session_id"]), list(found.values())


def edited(found, cwd):
    return sorted({os.path.relpath(edit.path, cwd) for call in calls(found) for edit in call.edits})


def test_every_source_has_a_store_and_a_switch(tmp_path):
    assert {install(name, tmp_path / name)[0].NAME for name in STORES} == AGENTS.keys()
    assert all(getattr(Settings(), agent.SWITCH) is True for agent in AGENTS.values())


@pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)
def test_an_empty_home_has_nothing(agent, tmp_path):
    assert not agent.detected({"HOME": str(tmp_path)})
    assert list(agent.sessions(scope(tmp_path))) == []


def test_expected_values(store, tmp_path):
    agent, expected, session, children = store
    found = resumable(agent, session)
    assert agent.detected({"HOME": str(tmp_path)})
    assert (session.agent, session.cwd, session.parent) == (agent.NAME, expected["cwd"], "")
    actual = {
        "human_prompts": said(found, "human"),
        "assistant_replies": said(found, "assistant"),
        "thinking": said(found, "thinking"),
        "slash_commands": said(found, "command"),
        "plan": "".join(said(found, "plan")),
        "plan_steps": [line.removeprefix("- ") for plan in said(found, "plan") for line in plan.splitlines()],
        "shell_commands": [call.command for call in calls(found) if call.command],
        "mcp_calls": [{"server": c.server, "tool": c.name, "arguments": c.arguments} for c in calls(found) if c.server],
        "subagents": [
            {"prompt": said(own, "human")[0], "reply": said(own, "assistant")[0], "files_edited": edited(own, "/")}
            for own in (resumable(agent, child) for child in children if child.parent == session.id)
        ],
    }
    shared = actual.keys() & expected.keys()
    assert {key: actual[key] for key in shared} == {key: expected[key] for key in shared}
    assert len(children) == len(actual["subagents"])
    assert edited(found, expected["cwd"]) == sorted(expected["files_edited"])
    assert expected.get("compaction_summary", "") in "".join(said(found, "recap"))
    shown = repr([entry for entry in found if entry.role != "thinking"])
    assert [noise for noise in expected.get("must_not_appear", ()) if noise in shown] == []
    assert said(found, "unknown") == []
    assert len({entry.id for entry in found}) == len(found)


def test_a_finished_turn_has_one_final_reply(store):
    agent, expected, session, _ = store
    found = list(agent.read(session))
    unfinished = any("post-commit hook" in note for note in expected.get("notes", ()))
    assert sum(entry.final for entry in found) == len(expected["human_prompts"]) - unfinished
    assert unfinished or "running" not in {call.state for call in calls(found)}


def test_scope(store, tmp_path):
    agent, expected, session, _ = store

    def finds(root, **more):
        return session.id in {each.id for each in agent.sessions(scope(tmp_path, root, **more))}

    assert finds(f"{expected['cwd']}/packages/web")
    assert finds(expected["cwd"], since=session.updated - 1e8)
    assert not finds(expected["cwd"], since=4e9)
    assert not finds(f"{expected['cwd']}-two")
    if agent.SESSION_VARIABLES and agent.NAME != "cursor-cli":
        assert finds(os.path.dirname(expected["cwd"]))
    if agent.SESSION_VARIABLES:
        assert finds("/elsewhere", ids=[session.id])


def test_a_store_cut_short_anywhere(store):
    """A log yields what is whole. A document or database may instead fail in one of the promised ways."""
    agent, _, session, _ = store
    path, prompts = Path(session.path), said(agent.read(session), "human")
    data = path.read_bytes()
    for size in [0, *random.Random(1).sample(range(len(data)), 25)]:
        path.write_bytes(data[:size])
        try:
            found = resumable(agent, session)
        except (ValueError, sqlite3.Error):
            assert path.suffix != ".jsonl"
            continue
        if path.suffix == ".jsonl":
            assert said(found, "unknown") == []
            assert said(found, "human") == prompts[: len(said(found, "human"))]


def test_values_of_the_wrong_shape_never_stop_a_read(store, tmp_path):
    agent, expected, session, _ = store
    path, chance = Path(session.path), random.Random(2)
    if path.suffix not in (".json", ".jsonl"):
        return

    def spoil(value, depth=0):
        if depth > 1 and chance.random() < 0.04:
            return chance.choice([None, 7, "text", [], {}, [None], True])
        if isinstance(value, dict):
            return {key: spoil(inner, depth + 1) for key, inner in value.items()}
        return [spoil(inner, depth + 1) for inner in value] if isinstance(value, list) else value

    rows = [
        json.loads(row) for row in (path.read_bytes().splitlines() if path.suffix == ".jsonl" else [path.read_bytes()])
    ]
    for _ in range(20):
        path.write_text("".join(json.dumps(spoil(row)) + "\n" for row in rows))
        list(agent.sessions(scope(tmp_path, expected["cwd"])))
        found = list(agent.read(session))
        assert all(isinstance(entry.text, str) and isinstance(entry.id, str) for entry in found)
        assert all(isinstance(text, str) for c in calls(found) for text in (c.name, c.command, c.output))
        assert all(isinstance(e.added + e.removed + e.path, str) for c in calls(found) for e in c.edits)


def test_a_corrupt_line_is_reported_and_the_rest_is_read(store, tmp_path):
    agent, expected, session, _ = store
    path = Path(session.path)
    if path.suffix == ".jsonl":
        first, rest = path.read_bytes().split(b"\n", 1)
        path.write_bytes(first + b'\n{"secret": \xff\n' + rest)
        found = resumable(agent, session)
        assert said(found, "unknown") == ["unreadable record"]
        assert said(found, "assistant") == expected["assistant_replies"]
        assert session.stamp not in {each.stamp for each in agent.sessions(scope(tmp_path, expected["cwd"]))}


def test_a_store_that_makes_no_sense_is_reported_and_holds_up_no_other(repo):
    install("opencode", repo.sandbox.home)
    _, expected = install("codex", repo.sandbox.home)
    with sqlite3.connect(repo.sandbox.home / ".local/share/opencode/opencode.db") as database:
        database.execute("ALTER TABLE session RENAME TO chat")
    found = catalog.load(repo.workspace(), [expected["cwd"]], 0)
    assert list(found.problems) == ["opencode"] and {log.session.agent for log in found.logs} == {"codex"}


@pytest.mark.parametrize("value", [None, "soon", b"\xff", 7, float("inf")])
@pytest.mark.parametrize(
    ("name", "table", "columns"),
    [
        ("opencode", "session", "id directory parent_id time_updated"),
        ("devin", "sessions", "id working_directory last_activity_at"),
    ],
)
def test_a_row_of_the_wrong_shape_hides_no_other_session(name, table, columns, value, tmp_path):
    agent, expected = install(name, tmp_path)
    (session,) = agent.sessions(near := scope(tmp_path, expected["cwd"]))
    with closing(sqlite3.connect(session.path)) as database:
        database.executescript(f"ALTER TABLE {table} RENAME TO kept; CREATE TABLE {table} AS SELECT * FROM kept")
        for column in columns.split():
            row = database.execute(f"INSERT INTO {table} SELECT * FROM kept WHERE id = ?", [session.id]).lastrowid
            database.execute(f"UPDATE {table} SET id = ? WHERE rowid = ?", [column, row])
            database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", [value, row])
        database.execute(f"UPDATE {table} SET rowid = -rowid")  # The sound row comes last.
        database.commit()
    found = list(agent.sessions(near))
    assert session in found
    assert msgspec.json.decode(msgspec.json.encode(found), type=list[Session]) == found


@pytest.mark.parametrize("bad", [None, {}, {"composerId": {}}])
def test_a_bad_name_in_cursors_list_of_chats_hides_no_other(bad, tmp_path):
    agent, expected = install("cursor", tmp_path)
    (session,) = agent.sessions(near := scope(tmp_path, expected["cwd"]))
    (path,) = tmp_path.rglob("workspaceStorage/*/state.vscdb")
    with closing(sqlite3.connect(path)) as database, database:
        listed = json.dumps({"allComposers": [bad, {"composerId": session.id}]})
        database.execute("UPDATE ItemTable SET value = ?", [listed])
    assert list(agent.sessions(near)) == [session]


@pytest.mark.parametrize("name", ["opencode", "copilot-chat-json"])
def test_a_bad_part_of_a_reply_is_reported_and_the_other_parts_are_read(name, tmp_path):
    agent, expected = install(name, tmp_path)
    (session,) = agent.sessions(scope(tmp_path, expected["cwd"]))
    before = list(agent.read(session))
    if name == "opencode":
        with closing(sqlite3.connect(session.path)) as database, database:
            database.execute("""UPDATE part SET data = '{"type": "reasoning"}' WHERE data LIKE '%"step-start"%'""")
    else:
        path = Path(session.path)
        path.write_text(path.read_text().replace('"response": [', '"response": [{"kind": "textEditGroup"}, '))
    found = list(agent.read(session))
    assert set(said(found, "unknown")) == {"unreadable record"}
    assert [entry for entry in found if entry.role != "unknown"] == before


def test_an_edit_with_arguments_that_make_no_sense_keeps_its_result():
    tools.finish(call := tools.call("edit", {"path": "a\0b"}), "Done", "/")
    assert (call.state, call.output, call.edits) == ("ok", "Done", [])


@pytest.mark.parametrize("number", [-1, 2**64, 10**400, float("inf"), float("nan")], ids=lambda n: str(n)[:9])
def test_a_count_or_time_that_cannot_be_is_0(number):
    backlog = Backlog(Session("a", "b", "c", "d", 0, ""))
    backlog.begin(number)
    entry = backlog.usage("model", 5, number, number)
    assert (entry.time, entry.usage) == (0, ModelUsage("model", 5, 0, 0))


@pytest.mark.parametrize("fields", [("a\0b", "", ""), ("a", 1.5, ""), ("a", [], [])])
def test_an_edit_that_cannot_be_one_is_an_unreadable_record(fields):
    with pytest.raises(logs.MISSHAPEN):
        Edit(*fields)
