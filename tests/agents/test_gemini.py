import hashlib
import json

from agents.stores import calls, entries, said, scope, write
from jolli_server.agents import gemini

REPO = "/srv/shop"
RECAP = "<state_snapshot>So far.</state_snapshot>"


def message(name, text, **more):
    """An id that starts with `u` is the person's."""
    return {"id": name, "type": "user" if name[0] == "u" else "gemini", "content": text} | more


def read(home, *rows):
    project = home / ".gemini/tmp/shop"
    write(project / ".project_root", REPO.encode())
    write(project / "chats/session.jsonl", {"sessionId": "s"}, *rows)
    return entries("gemini", home, REPO)


def texts(home, *rows):
    return [entry.text for entry in read(home, *rows)]


TURN = [message("u1", "One"), message("g1", "Done")]
COMPRESSED = [message("u2", RECAP), message("g2", gemini.CANNED_REPLY), message("u3", "One"), message("g3", "Done")]


def test_compression_neither_loses_nor_doubles_history(tmp_path):
    patch = {"$patch": {"removeIds": ["u1", "g1"]}}
    assert texts(tmp_path, *TURN, *COMPRESSED, patch, message("u4", "Two")) == ["One", "Done", "So far.", "Two"]
    assert texts(tmp_path, *TURN, {"$set": {"messages": COMPRESSED}}) == ["One", "Done", "So far."]


def test_a_log_rewritten_after_compression_is_all_read(tmp_path):
    assert texts(tmp_path, *COMPRESSED, message("u4", "Two")) == ["So far.", "One", "Done", "Two"]


def test_rewinding_drops_a_message_and_all_after_it(tmp_path):
    rows = [*TURN, message("u2", "Wrong"), message("g2", "Wrong"), {"$rewindTo": "u2"}, message("u3", "Right")]
    assert texts(tmp_path, *rows) == ["One", "Done", "Right"]


def test_a_new_list_replaces_the_old(tmp_path):
    assert texts(tmp_path, *TURN, {"$set": {"messages": [TURN[0], message("g2", "Other")]}}) == ["One", "Other"]


def test_a_message_revised_after_a_later_one_keeps_its_place(tmp_path):
    first = message("g1", "Draft", timestamp="2027-01-02T10:00:00Z")
    hint = message("u1", "Hint", timestamp="2027-01-02T10:00:01Z")
    assert texts(tmp_path, first, hint, first | {"content": "Revised"}) == ["Revised", "Hint"]


def test_noise_plans_and_unfinished_calls(tmp_path):
    def writing(path, status):
        return {"name": "write_file", "status": status, "args": {"file_path": path, "content": "# Plan"}}

    requests = [
        writing("a", "error"),
        writing("b", "scheduled"),
        writing("/h/.gemini/tmp/shop/s/plans/p.md", "success"),
    ]
    found = read(
        tmp_path,
        message("u1", [{"text": "<hook_context>noise</hook_context>"}]),
        message("u2", "I ran the following shell command:\n```sh\nls\n```\n\nnoise"),
        message("g1", "", toolCalls=requests),
    )
    assert [(entry.role, entry.text) for entry in found if entry.text] == [("command", "!ls"), ("plan", "# Plan")]
    assert [(call.state, call.edits) for call in calls(found)] == [("failed", []), ("running", []), ("ok", [])]


def test_an_older_document_gives_way_to_its_log(tmp_path):
    chats = tmp_path / "moved/.gemini/tmp" / hashlib.sha256(REPO.encode()).hexdigest() / "chats"
    write(chats / "session.json", json.dumps({"sessionId": "s", "messages": TURN}, indent=2).encode())
    wanted = scope(tmp_path, REPO, GEMINI_CLI_HOME=str(tmp_path / "moved"))
    (session,) = gemini.sessions(wanted)
    assert said(gemini.read(session), "assistant") == ["Done"]
    log = write(chats / "session.jsonl", {"sessionId": "s"}, *TURN)
    assert [session.path for session in gemini.sessions(wanted)] == [str(log)]
