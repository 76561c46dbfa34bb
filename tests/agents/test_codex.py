import sys

from agents.stores import calls, entries, install, resumable, said, scope, write
from jolli_server.agents import codex
from jolli_server.agents.base import Edit

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HEADER = {"type": "session_meta", "payload": {"id": "s", "cwd": "/srv/shop", "forked_from_id": "older"}}


def item(kind, **fields):
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": {"type": kind} | fields}}


def response(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, "call_id": "c"} | fields}


def read(home, *rows):
    write(home / ".codex/sessions/2027/01/02/rollout.jsonl", HEADER, *rows)
    return entries("codex", home, "/srv/shop")


def test_a_command_runs_until_its_item_is_written(tmp_path):
    source = "await tools.exec_command({cmd: 'git add .'}); await tools.exec_command({cmd: `git commit -m \"x\"`})"
    rows = [
        response("custom_tool_call", name="exec", input=source),
        item("CommandExecution", command=["sh", "-c", "git add ."]),
    ]
    states = {call.command: call.state for call in calls(read(tmp_path, *rows))}
    assert states == {"git add .": "ok", 'git commit -m "x"': "running"}
    assert len(calls(read(tmp_path, *rows, response("custom_tool_call_output")))) == 1


def test_direct_calls_plans_and_the_persons_commands(tmp_path):
    found = read(
        tmp_path,
        response("function_call", name="update_plan", arguments='{"plan": [{"step": "Say \\"hi\\""}]}'),
        item("Plan", text="# Plan"),
        item("CommandExecution", command=["bash", "-lc", "ls"], source="user_shell"),
        response("function_call", name="exec_command", arguments='{"cmd": "git commit"}'),
    )
    assert said(found, "plan") == ['- Say "hi"', "# Plan"]
    assert said(found, "command") == ["!ls"]
    assert [(call.command, call.state) for call in calls(found)] == [("git commit", "running")]


def test_moves_deletions_and_failures(tmp_path):
    changes = {
        "/a": {"type": "update", "move_path": "/b", "unified_diff": "@@ -1 +1 @@\n same\n-x\n+y\n"},
        "/c": {"type": "delete", "content": "gone"},
    }
    done, failed = calls(
        read(tmp_path, *(item("FileChange", changes=changes, status=s) for s in ("completed", "declined")))
    )
    assert done.edits == [Edit("/a"), Edit("/b", "y", "x"), Edit("/c", removed="gone")]
    assert (failed.state, failed.edits) == ("failed", [])


def test_archived_and_compressed_in_a_moved_home(tmp_path):
    _, expected = install("codex", tmp_path)
    plain = entries("codex", tmp_path, expected["cwd"])
    archive = tmp_path / "moved/archived_sessions"
    write(archive / "damaged.jsonl.zst", b"not zstd")
    (archive / "rollout.jsonl.zst").write_bytes(zstd.compress((tmp_path / expected["transcript"]).read_bytes()))
    (session,) = codex.sessions(scope(tmp_path, expected["cwd"], CODEX_HOME=str(archive.parent)))
    assert resumable(codex, session) == plain


def test_a_fork_names_its_origin(tmp_path):
    read(tmp_path)
    assert [(each.parent, each.forked_from) for each in codex.sessions(scope(tmp_path, "/srv/shop"))] == [("", "older")]
