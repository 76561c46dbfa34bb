import pytest

from jolli_server.capture.queue import Job, Queue
from jolli_server.context import Context
from jolli_server.errors import NotFound
from jolli_server.features.memory_page import Quote
from jolli_server.methods.memories import summaries
from jolli_server.methods.memory_page import file_diff, page
from jolli_server.records import Evidence, Link, Message, Reference, Turn
from jolli_server.store import bank
from support.memories import remember, topic


def call(repo, method, **params):
    return method(repo.context(), method.params(**params))


def test_why_and_decisions_start_open_with_their_evidence(repo):
    turn = repo.workspace().private.save_turn(Turn(1, "", [Message("human", "Floats drift")]))
    evidence = [Evidence(turn, 0, 0, 12, role="human"), Evidence("0" * 32, 0, 0, 5)]
    links = [Reference("k", "linear", "1", url, "", "", url) for url in ("https://example.com/1", "command:x")]
    remember(repo, "HEAD", topic("Cents", "Integers.", trigger="Totals were off.", evidence=evidence), references=links)
    shown = call(repo, page)
    parts = shown.topics[0].parts
    assert [(part.label, part.open) for part in parts] == [("Why", True), ("Decisions", True)]
    assert parts[1].quotes == [Quote("You", "Floats drift"), Quote("Private", "1 passage of conversation")]
    context, files = shown.sections
    assert [row.url for row in context.rows] == ["https://example.com/1", ""]
    assert [row.file for row in files.rows] == ["README.md"]


def test_a_rewritten_commit_cannot_be_edited(repo):
    old = remember(repo).commit_hash
    repo.commit("Start again", None, "--amend")
    remember(repo, derived_from=[Link(old, "amend", "")])
    new = call(repo, page)
    assert "edit" in new.actions
    assert new.sections[-1].rows[0].commit == old
    assert call(repo, page, commit=old).actions == ["export", "forget"]
    assert "rewritten" in call(repo, page, commit=old).notices[0]
    assert [row.commit for row in call(repo, page, commit=old).sections[0].rows] == [new.commit_hash]


def test_a_teammates_quotation_is_not_yours(repo):
    remember(repo, "HEAD", topic("Cents", evidence=[Evidence("0" * 32, 0, 0, 12, role="human", text="Floats drift")]))
    assert call(repo, page).topics[0].parts[0].quotes == [Quote("Author", "Floats drift")]


def test_a_concurrent_edit_is_announced(repo):
    remember(repo, author="person", recap="Mine")
    assert not call(repo, page).notices
    remember(repo, author="person", recap="Theirs", predecessors=[])
    shown = call(repo, page)
    assert "replaces both" in shown.notices[0]
    assert shown.sections[0].title == "Concurrent edits"


def test_the_banks_copy_serves_outside_its_repository(sandbox, repo):
    commit = remember(repo).commit_hash
    bank.mirror(repo.workspace())
    params = page.params(commit=commit, repo=bank.name_of(repo.workspace()))
    assert "edit" in page(repo.context(), params).actions
    elsewhere = page(Context(sandbox.home, sandbox.env), params)
    assert (elsewhere.title, elsewhere.actions) == ("Start", [])


def test_both_sides_of_a_file(repo):
    def sides(commit, file):
        found = call(repo, file_diff, commit=commit, file=file)
        return found.before, found.after

    repo.git("mv", "README.md", "読む me.md")
    repo.commit("Move", {"logo.png": b"\0\1"})
    assert sides("HEAD~1", "README.md") == ("", "# Project\n")
    assert sides("HEAD", "読む me.md") == ("# Project\n", "# Project\n")
    assert sides("HEAD", "logo.png") == ("", "(2 bytes that are not text)")
    with pytest.raises(NotFound, match="not in this repository"):
        sides("f" * 40, "a")


def test_each_commit_of_a_branch_says_where_its_memory_stands(repo):
    remember(repo, repo.commit("One", {"a": "a"}))
    remember(repo, repo.commit("Two", {"b": "b"}), author="draft")
    Queue(repo.workspace().private).add(Job(repo.commit("Three", {"c": "c"}), 0, error="No credit."))
    rows = call(repo, summaries, current_branch=True).commits
    assert [(row.state, row.note) for row in rows] == [
        ("waiting", "No credit."),
        ("draft", "draft"),
        ("written", "1 topic"),
        ("missing", "no memory"),
    ]
