import json

import pytest

from jolli_server.errors import BadInput, NotFound
from jolli_server.features import memories
from jolli_server.methods.memories import SummariesParams, summaries
from jolli_server.records import Conversation, Evidence, Link, Message, Turn, TurnRef
from support.memories import remember, topic

SAID = "We chose a pairing heap because decrease-key dominates"


def remember_with_conversation(repo):
    id = repo.workspace().private.save_turn(Turn(1, "2026-01-01T10:00:00Z", [Message("human", f"{SAID}. Go on.")]))
    evidence = [Evidence(id, 0, 0, len(SAID), "human")]
    conversations = [Conversation("claude", "s1", [TurnRef("k", id, "edited a.py")])]
    return remember(repo, "HEAD", topic("Heap", evidence=evidence), conversations=conversations)


def test_view_lists_and_shows(repo):
    assert repo.json("view", "--format", "json") == []
    remember(repo)
    commit = repo.commit("Use a heap", {"a.py": "1"})
    remember_with_conversation(repo)
    assert repo.jolli("view", "--count", "1").stdout.startswith(f"1  {commit[:8]}")
    assert [row["commitMessage"] for row in repo.json("view", "--format", "json")] == ["Use a heap", "Start"]
    page = repo.jolli("view", "--commit", "1").stdout
    assert (SAID in page, "Go on" in page) == (True, False)
    assert "Go on" in repo.jolli("view", "--commit", "1", "--transcripts").stdout
    repo.jolli("view", "--commit", "HEAD", "--format", "json", "--output", "../out/one.json")
    assert json.loads((repo.root.parent / "out/one.json").read_text())["topics"][0]["evidence"][0]["text"] == SAID
    missing = repo.jolli("view", "--commit", "3", "--format", "json", check=False)
    assert (missing.returncode, missing.stdout, "the list has 2 memories" in missing.stderr) == (1, "", True)


def test_find_takes_positions_hashes_and_revisions(repo):
    first = remember(repo).commit_hash
    for gone in ("1234567" + "a" * 33, "1234567" + "b" * 33):
        remember(repo, commit_hash=gone, committed_at="2001", predecessors=[])
    repo.commit("No memory")
    ws = repo.workspace()
    for typed in ("1", first, first[:8].upper(), "HEAD~1", " main^ ", "@~"):
        assert memories.find(ws, typed).memory.commit_hash == first
    assert memories.find(ws, "1234567b").memory.commit_hash.endswith("b")
    with pytest.raises(BadInput, match="several hashes"):
        memories.find(ws, "1234567")
    for typed in ("HEAD", "0", "99", "9" * 5000, "", "--all", "nope", "²", "a\0"):
        with pytest.raises(NotFound):
            memories.find(ws, typed)


def test_children_are_bounded_and_a_cycle_ends(repo, monkeypatch):
    hashes = [repo.commit(f"Step {n}") for n in range(4)]
    for n, commit in enumerate(hashes):
        remember(repo, commit, derived_from=[Link(hashes[n - 1], "amend", "test")])

    def depth():
        ws = repo.workspace()
        shown, found = memories.show(ws, memories.find(ws, "HEAD")), 0
        while shown.children:
            [shown], found = shown.children, found + 1
        return found

    assert depth() == 3
    monkeypatch.setattr(memories, "MAX_CHILDREN", 2)
    assert depth() == 2
    monkeypatch.setattr(memories, "MAX_DEPTH", 1)
    assert depth() == 1


def test_concurrent_edits_both_show(repo):
    for recap in ("Mine", "Theirs"):
        remember(repo, author="person", recap=recap, predecessors=[])
    ws = repo.workspace()
    shown = memories.show(ws, memories.find(ws, "1"))
    assert [shown.recap, *(edit.recap for edit in shown.concurrent_edits)] == ["Theirs", "Mine"]


def test_summaries_by_branch_and_range(repo):
    remember(repo)
    repo.git("switch", "-qc", "topic")
    one = repo.commit("One")
    remember(repo)
    two = repo.commit("Two")

    def ask(**params):
        found = summaries(repo.context(), SummariesParams(**params))
        return (
            found.total,
            [m.commit_message for m in found.memories],
            [(c.commit_hash, c.has_memory) for c in found.commits],
        )

    assert ask(skip=1) == (2, ["Start"], [])
    assert ask(branch="topic") == (1, ["One"], [])
    assert ask(current_branch=True) == ask(range="main..") == (2, ["One"], [(two, False), (one, True)])
    assert ask(range="topic", count=1, skip=1) == (3, ["One"], [(one, True)])
    with pytest.raises(NotFound):
        ask(range="--all..topic")


def test_export_holds_no_private_words_and_heal_folder_restores_pages(sandbox, repo):
    commit = remember_with_conversation(repo).commit_hash
    assert "1 memory" in repo.jolli("export").stdout
    folder = sandbox.home / "Documents/jollimemory/my project"
    page = (folder / f"{commit[:8]}-start.md").read_text()
    assert ("private conversation" in page, SAID in page) == (True, False)
    assert f"({commit[:8]}-start.md)" in (folder / "index.md").read_text()
    assert repo.jolli("export", "--project", "../x", check=False).returncode == 1

    repo.jolli("heal-folder")
    [mirrored] = (sandbox.home / "Documents/jolli").glob("*/main/*.md")
    mirrored.unlink()
    assert "Restored 1 page" in repo.jolli("heal-folder").stdout
    assert SAID not in mirrored.read_text()


def test_a_title_or_a_date_is_not_said_twice(repo):
    remember(repo, repo.commit("Use a heap", {"a.py": "1"}))
    assert repo.jolli("view", "--commit", "1").stdout.count("Use a heap") == 1
    recalled = repo.jolli("recall", "--full").stdout
    assert recalled.count("Use a heap") == 1 and " to 20" not in recalled


def test_a_python_name_is_not_taken_for_bold(repo):
    repo.git("switch", "-qc", "package")
    remember(repo, repo.commit("Export it from __init__.py and `__all__`", {"a.py": "1"}))
    for command in (["view", "--commit", "1"], ["recall"], ["pr-description"]):
        assert "from `__init__.py` and `__all__`" in repo.jolli(*command).stdout


def test_search_names_a_field_as_view_does(repo):
    remember(repo, "HEAD", topic("Heap", trigger="Scheduling was slow."))
    assert "  why: Scheduling was slow." in repo.jolli("search", "scheduling", "--format", "text").stdout
