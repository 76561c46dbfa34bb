import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jolli_cli import memory_form
from jolli_server.errors import BadInput, NotFound
from jolli_server.features.edit import Editable, EditableTopic, Passage, TopicEdit
from jolli_server.methods.edit import edit
from jolli_server.records import Evidence, Link, Message, Turn
from support.memories import remember, topic

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


@pytest.fixture
def memory(repo):
    turn = repo.workspace().private.save_turn(Turn(1, "", [Message("human", "Use cents. Floats drift.")]))
    evidence = [Evidence(turn, 0, 0, 10, "human"), Evidence("f" * 32, 0, 0, 5)]
    repo.commit("Round totals", {"total.py": "x\n"})
    topics = topic("Cents", "Integers.", evidence=evidence), topic("Tests", "Few."), topic("Noise")
    return remember(repo, "HEAD", *topics, recap="Old recap")


def stored(repo):
    return repo.workspace().index.get(repo.git("rev-parse", "HEAD")).memory


def test_an_edit_is_a_redacted_revision_that_marks_what_changed(repo, memory, call, sandbox):
    seen = call(edit, commit="1")
    assert not seen.changed and stored(repo) == memory
    changes = [TopicEdit(3, remove=True), TopicEdit(1, decisions=f"Not {KEY}\r\n"), TopicEdit(title="Mine")]
    result = call(edit, commit="HEAD", revision=seen.revision, topics=[*changes, TopicEdit(2, decisions="Few.")])
    new = stored(repo)
    assert (new.author, new.predecessors, new.recap) == ("person", [seen.revision], "Old recap")
    assert [(t.title, t.edited) for t in new.topics] == [("Cents", True), ("Tests", False), ("Mine", True)]
    assert new.topics[0].decisions.startswith("Not ") and KEY not in new.topics[0].decisions
    assert "Mine" in next((sandbox.home / "Documents").rglob("round-totals-*.md")).read_text()
    with pytest.raises(BadInput, match="has changed since"):
        call(edit, commit="HEAD", revision=seen.revision, recap="Stale")
    assert call(edit, commit="HEAD", revision=result.revision, recap="Next").changed


def test_a_late_answer_from_the_model_does_not_replace_it(repo, memory, call):
    before = call(edit, commit="HEAD").revision
    call(edit, commit="HEAD", recap="Mine")
    remember(repo, recap="The model's", predecessors=[before])
    assert stored(repo).recap == "Mine"


def test_saving_settles_concurrent_edits(repo, memory, call):
    before = call(edit, commit="HEAD").revision
    for recap in ("Ours", "Theirs"):
        remember(repo, author="person", recap=recap, predecessors=[before])
    assert "concurrent edit" in call(edit, commit="HEAD").warnings[0]
    call(edit, commit="HEAD", recap="Both")
    assert [head.recap for head in repo.workspace().history.get(memory.commit_hash).heads().values()] == ["Both"]


def test_only_a_promoted_passage_is_stored(repo, memory):
    assert "# Passage 1: Use cents." in repo.jolli("edit", "HEAD", "--show").stdout
    repo.jolli("edit", "HEAD", "--topic", "1", "--why", "Totals were off.")
    assert [item.text for item in stored(repo).topics[0].evidence] == [None, None]
    repo.jolli("edit", "HEAD", "--topic", "1", "--quote", "1")
    assert [item.text for item in stored(repo).topics[0].evidence] == ["Use cents.", None]
    repo.jolli("edit", "HEAD", "--topic", "1", "--unquote", "1")
    assert stored(repo).topics[0].evidence == memory.topics[0].evidence
    assert "Say which topic" in repo.jolli("edit", "HEAD", "--title", "X", check=False).stderr


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (TopicEdit(0, title="x"), "no topic 0"),
        (TopicEdit(4, remove=True), "has 3 topics"),
        (TopicEdit(1, title=" "), "needs a title"),
        (TopicEdit(1, category="misc"), "Choose from feature"),
        (TopicEdit(1, todo="x" * 20_001), "longer than"),
        (TopicEdit(1, quote=[3]), "no passage 3"),
        (TopicEdit(1, quote=[2]), "not on this machine"),
    ],
)
def test_a_bad_edit_changes_nothing(repo, memory, call, change, error):
    with pytest.raises((BadInput, NotFound), match=error):
        call(edit, commit="HEAD", recap="New", topics=[change])
    assert stored(repo) == memory


def test_a_rewritten_commit_points_to_its_successor(repo, memory, call):
    new = repo.commit("Reworded", None, "--amend")
    remember(repo, derived_from=[Link(memory.commit_hash, "amend", "")])
    with pytest.raises(BadInput, match=f"Edit that of {new[:8]}"):
        call(edit, commit=memory.commit_hash, recap="x")


def test_in_an_editor(repo, memory, sandbox):
    def run(script, **options):
        return repo.jolli("edit", "HEAD", env={"EDITOR": f"sed -i.bak {script}", "TMPDIR": sandbox.folder}, **options)

    assert run("-e ''").stdout == "Nothing changed.\n"
    failed = run("-e s/^recap/precious/", check=False)
    assert "precious" in Path(re.search(r"is in (.*)", failed.stderr)[1]).read_text() and stored(repo) == memory
    run(r"-e s/Few./Many./ -e 's/^quote = .*/quote = [1]/' -e 's/$/\r/'")
    assert [t.decisions for t in stored(repo).topics] == ["Integers.", "Many.", ""]
    assert stored(repo).topics[0].evidence[0].text == "Use cents."


@given(st.text() | st.text("'\"\\\n\r\t\x7f#[]= "))
def test_any_text_survives_the_form(text):
    one = EditableTopic(1, text, text, text, text, text, "", "", [Passage(1, text, "human", True)])
    seen = Editable("a" * 40, text, "r", False, text, [one], [], [])
    params = memory_form.read(memory_form.write(seen), seen)
    [change] = params.topics
    assert {params.recap.strip(), change.title.strip(), change.decisions.strip()} == {text.strip()}
    assert (change.quote, change.unquote) == ([1], [])
