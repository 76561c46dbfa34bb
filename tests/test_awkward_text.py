"""Damaged text, and text that a pattern could read again and again: so much of it that it would never finish."""

import json

import pytest

from jolli_cli import memory_form
from jolli_cli.relay import Relay
from jolli_server.agents import cline, cursor_cli, gemini, logs
from jolli_server.agents.base import Call, Entry
from jolli_server.capture import catalog, notes, references, withheld
from jolli_server.errors import BadInput
from jolli_server.features.hosts import skills
from jolli_server.features.recall import digest
from jolli_server.features.search import words
from jolli_server.methods.registry import methods
from jolli_server.redact import redact
from jolli_server.settings import Settings
from support.memories import remember

pytestmark = pytest.mark.timeout(60)
MANY = 400_000


@pytest.mark.parametrize(("verb", "commits"), [("status", False), ("commit -m x", True)])
@pytest.mark.parametrize("options", ['-c "a=b" ' * 40, '-c user.name="A B" -C "my project" '])
def test_git_with_quoted_options(options, verb, commits):
    trace = catalog.Trace("key", 0, 0, False)
    catalog._command(trace, Call("bash", command=f"git {options}{verb}", state="ok"), 5)
    assert (trace.committed == 5) == commits


def test_cline_edits_that_never_close():
    content = "------- SEARCH\n=======\n" * 20_000 + "------- SEARCH\nold\n=======\nnew\n+++++++ REPLACE"
    call = cline._call("tool", json.dumps({"tool": "editedExistingFile", "path": "a", "content": content}))
    assert call.arguments["edits"] == [{"old_text": "old\n", "new_text": "new\n"}]


def test_long_runs(repo):
    assert cursor_cli._time("Aaaa" * MANY) == ""
    assert not gemini.PLAN_FILE.search("/.gemini/tmp/" * 100_000)
    assert not skills.is_jollis("\n" * MANY)
    assert digest._items("One" + "\n " * MANY)[0].strip() == "One"
    assert redact("sshpass -p <" + "a" * MANY + "!") == "sshpass -p [REDACTED]"
    call = Call("bash", command="gh issue view " + "-R" * MANY, output="a" * MANY + "\n--\n", state="ok")
    assert references.find(repo.workspace(), [Entry("tool", "id", 0, 0, call=call)]) == []


def test_the_relay_keeps_two_messages_of_a_document_however_long_it_is_typed_in():
    relay = Relay("lsp", "", {})

    def send(method, text):
        body = json.dumps({"method": f"textDocument/{method}", "params": {"textDocument": {"uri": "a"}, "text": text}})
        relay._passed(frame := f"Content-Length: {len(body)}\r\n\r\n{body}".encode(), is_clients=True)
        return frame

    frames = [send("didOpen", ""), *(send("didChange", str(number)) for number in range(50))]
    send("didSave", "")
    assert relay.state == {"a": [frames[0], frames[-1]]}
    send("didClose", "")
    assert relay.state == {}


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("summaries", {"branch": "\ud83d"}),
        ("why", {"file": "\ud83d"}),
        ("edit", {"commit": "HEAD", "recap": "caf\udce9"}),
    ],
)
def test_params_that_are_not_unicode(repo, name, params):
    remember(repo, "HEAD")
    method = methods()[f"jolli/{name}"]
    with pytest.raises(BadInput, match="not valid Unicode"):
        method(repo.context(), method.params(**params))


def test_a_hook_note_with_a_hole_in_it_is_passed_over(repo):
    notes.write(ws := repo.workspace(), "post-commit", "", "a" * 40)
    (folder := repo.root / ".git/jolli/notes").joinpath("1").write_bytes(b"post-commit\n\n/\0\0\0\n\nend\n")
    assert [note.head for note in notes.read(ws)] == ["a" * 40] and len(list(folder.iterdir())) == 2


def test_an_edit_form_nested_too_deeply():
    with pytest.raises(BadInput, match="not valid"):
        memory_form.read("recap = " + "[" * 5000, None)


def test_a_line_that_is_too_long_costs_only_its_own_record(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "LINE_LIMIT", 8)
    (path := tmp_path / "log").write_bytes(b'{"a":1}\n"too long a line"\n{"b":2}\n"still being written')
    assert list(logs.lines(str(path))) == [(0, b'{"a":1}\n'), (8, b"{\n"), (26, b'{"b":2}\n')]


def test_only_the_start_of_a_long_query_is_read():
    assert list(words.parse("cart" + " " * 20_000 + "till").terms) == ["cart"]


@pytest.mark.parametrize(
    "pattern", ["./café/prod", " café/ ", "café\\prod\\", ".\\café\\prod\\*.sql", "CAFÉ/", "cafe\u0301/"]
)
def test_excluded_files_stay_excluded_however_the_pattern_was_typed(pattern):
    reason = withheld.reasons(Settings(exclude_patterns=[pattern]))
    assert (reason("café/prod/Users.sql"), reason("tea/prod/users.sql")) == ("excluded", "")


def test_a_pattern_that_is_not_one_is_named():
    with pytest.raises(BadInput, match="excludePatterns"):
        withheld.reasons(Settings(exclude_patterns=["!"]))
