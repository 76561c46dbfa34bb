import json

import pytest

from agents.stores import calls, entries, said, scope, write
from jolli_server.agents import backlog, claude
from jolli_server.agents.base import Edit

REPO = "/srv/shop"


def user(content, **more):
    return {"type": "user", "cwd": REPO, "message": {"role": "user", "content": content}} | more


def use(key, name, **arguments):
    return {
        "type": "assistant",
        "message": {"content": [{"type": "tool_use", "id": key, "name": name, "input": arguments}]},
    }


def result(key, output="", failed=False, **structured):
    block = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": failed}
    return user([block], toolUseResult=structured)


def read(home, *rows):
    write(home / ".claude/projects/-srv-shop/s.jsonl", user("Go"), *rows)
    return entries("claude", home, REPO)[1:]


def test_only_the_persons_words_are_human(tmp_path):
    def queued(prompt, kind):
        return {
            "type": "attachment",
            "attachment": {"type": "queued_command", "prompt": prompt, "origin": {"kind": kind}},
        }

    found = read(
        tmp_path,
        queued("Use a heap", "human"),
        queued("noise", "task-notification"),
        user("noise", origin={"kind": "task-notification"}),
        user("noise", isMeta=True),
        user(
            "<command-message>fix</command-message><command-name>/fix</command-name><command-args>a <b></command-args>"
        ),
        user("<bash-input>ls</bash-input>"),
        user("<bash-stdout>noise</bash-stdout>"),
        user("[Request interrupted by user]"),
        user([{"type": "text", "text": "<ide_selection>noise</ide_selection>"}, {"type": "text", "text": "Why?"}]),
        {"type": "api-request-blob", "message": {"role": "user", "content": "noise"}},
        {"type": "hologram", "text": "private"},
    )
    assert [(entry.role, entry.text) for entry in found] == [
        ("human", "Use a heap"),
        ("command", "/fix"),
        ("human", "a <b>"),
        ("command", "!ls"),
        ("human", "Why?"),
        ("unknown", "hologram"),
    ]


def test_broken_text_keeps_its_row(tmp_path):
    invalid = json.dumps(user("caf@ open")).encode().replace(b"@", b"\xe9")
    assert said(read(tmp_path, user("cut \ud83d"), invalid), "human") == ["cut ?", "caf\ufffd open"]


@pytest.mark.parametrize("order", ["s", "su", "us", "sur", "usr"])
def test_a_commit_shows_once_however_far_its_rows_have_got(tmp_path, order):
    started = {"type": "call-started", "toolUseId": "t", "name": "Bash", "input": {"command": "git commit"}}
    rows = {"s": started, "u": use("t", "Bash", command="git commit"), "r": result("t")}
    (entry,) = read(tmp_path, *(rows[letter] for letter in order))
    assert (entry.id, entry.call.command, entry.call.state) == (
        "s:t",
        "git commit",
        "ok" if "r" in order else "running",
    )


def test_edits(tmp_path):
    plan = f"{tmp_path}/.claude/plans/p.md"
    found = read(
        tmp_path,
        use("1", "Edit", file_path="/a", old_string="x", new_string="y"),
        use("2", "Write", file_path="/b", content="same\nnew"),
        use("3", "Edit", file_path="/c", old_string="top\nx\nend", new_string="top\ny\nend"),
        use("4", "Edit", file_path=plan, old_string="one", new_string="two"),
        use("5", "Write", file_path="/unanswered", content="x"),
        result("3"),
        result("2", structuredPatch=[{"lines": [" same", "--- old", "+new"]}]),
        result("1", failed=True),
        result("4", originalFile="# Step one"),
    )
    assert [call.edits for call in calls(found)] == [[], [Edit("/b", "new", "-- old")], [Edit("/c", "y", "x")], [], []]
    assert said(found, "plan") == ["# Step two"]


def test_long_output_keeps_both_ends(tmp_path):
    (call,) = calls(read(tmp_path, use("1", "Bash", command="make"), result("1", "a" + "x" * 99_999 + "z")))
    assert (len(call.output), call.output[0], call.output[-1]) == (64_000, "a", "z")


def test_a_call_waits_only_so_long(tmp_path, monkeypatch):
    monkeypatch.setattr(backlog, "PATIENCE", 500)
    found = read(tmp_path, use("1", "Bash", command="make"), user("x" * 600), result("1"))
    assert [call.state for call in calls(found)] == ["running"]


def test_usage_counts_once_for_each_response(tmp_path):
    def row(output):
        usage = {
            "input_tokens": 1,
            "cache_creation_input_tokens": 2,
            "cache_read_input_tokens": 4,
            "output_tokens": output,
        }
        return {"type": "assistant", "message": {"id": "m", "content": "Hi", "usage": usage}}

    used = [entry.usage for entry in read(tmp_path, row(1), row(9)) if entry.usage]
    assert [(each.input, each.output, each.cached) for each in used] == [(3, 9, 4)]


def test_a_fork_repeats_ids(tmp_path):
    for name in ("old", "fork"):
        write(tmp_path / f".claude/projects/-srv-shop/{name}.jsonl", user("Go", uuid="u1", sessionId=name))
    old, fork = (next(claude.read(session)).id for session in claude.sessions(scope(tmp_path, REPO)))
    assert old == fork


def test_finding_sessions(tmp_path):
    root, projects = "/srv/🙂 " + "x" * 220, tmp_path / "moved/projects"
    long = ("-srv----" + "x" * 220)[:200]
    write(projects / f"{long}-1a2b/here.jsonl", user("Go", cwd=root))
    write(projects / f"{long}-3c4d/below.jsonl", b"corrupt", user("Go", cwd=f"{root}/web"))
    write(projects / f"{long}-5e6f/lookalike.jsonl", user("Go", cwd=f"{root}-two"))
    write(projects / "-srv/above.jsonl", user("Go", cwd="/srv"))
    (projects / "-srv/a-folder.jsonl").mkdir()
    found = claude.sessions(scope(tmp_path, root, CLAUDE_CONFIG_DIR=str(tmp_path / "moved")))
    assert {session.id for session in found} == {"here", "below", "above"}
