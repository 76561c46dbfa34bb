import pytest
from hypothesis import given
from hypothesis import strategies as st

from jolli_server.errors import JolliError
from jolli_server.git.blame import matched
from jolli_server.methods.why import WhyParams, why
from jolli_server.records import Link
from support.memories import remember, topic

RETRY = """\
def retry(call, attempts=6):
    for attempt in range(attempts):
        sleep(random.uniform(0, 2**attempt))
        call(the_request_that_failed_before)
"""
PARK = """
def park(event):
    dead_letters.insert(event, keep_for_days=30)
"""


def ask(repo, file="hooks.py", *lines, **params):
    return why(repo.context(), WhyParams(file, *lines, **params))


def titles(repo, file="hooks.py", *lines, **params):
    return [reason.topic.title for reason in ask(repo, file, *lines, **params).reasons]


@pytest.fixture
def code(repo):
    repo.commit("Retry", {"hooks.py": RETRY})
    remember(repo, "HEAD", topic("Backoff", "Full jitter. A fixed delay was rejected: clients would retry in step."))
    repo.commit("Park", {"hooks.py": RETRY + PARK})
    remember(repo, "HEAD", topic("Dead letters", "A table, not a queue."))
    return repo


def test_a_line_a_range_and_a_file(code):
    assert titles(code, "hooks.py", 3) == ["Backoff"]
    assert titles(code, "hooks.py", 4, 99) == ["Backoff", "Dead letters"]
    assert [reason.lines for reason in ask(code).reasons] == [[(1, 4)], [(6, 7)]]
    assert (titles(code, limit=1), ask(code, limit=1).omitted) == (["Backoff"], 1)
    assert titles(code, "hooks.py", 5) == []


def test_a_decision_dies_with_its_last_line(code):
    code.commit("Use a library", {"hooks.py": "from tenacity import retry\n" + PARK})
    assert titles(code) == ["Dead letters"]
    assert "jolli backfill --hashes" in ask(code, "hooks.py", 1).message


def test_renames_moves_and_whitespace_are_seen_through(code):
    name = 'src/my "Zürich" hooks.py'
    (code.root / "src").mkdir()
    code.git("mv", "hooks.py", name)
    assert titles(code, name) == ["Backoff", "Dead letters"]
    for subject, files in [
        ("Rename", {}),
        ("Tabs", {name: (RETRY + PARK).replace("    ", "\t").replace("\n", "\r\n")}),
        ("Reorder", {name: PARK + RETRY}),
        ("Split", {name: PARK, "retry.py": "import random\n" + RETRY}),
    ]:
        code.commit(subject, files)
        remember(code)
    assert titles(code, name) == ["Dead letters"]
    assert titles(code, "retry.py") == ["Split", "Backoff"]


def test_ignored_revisions_in_a_list_as_people_save_it(code):
    reformat = code.commit("Reformat", {"hooks.py": RETRY.replace("2**attempt", "(2**attempt),") + PARK})
    remember(code)
    code.git("config", "blame.ignoreRevsFile", "missing")
    assert titles(code, "hooks.py", 3) == ["Reformat"]
    code.write({".git-blame-ignore-revs": f"\ufeff# {reformat}\r\n"})
    assert titles(code, "hooks.py", 3) == ["Reformat"]
    code.write({".git-blame-ignore-revs": f"\ufeff{reformat} # black\r\nabc123\r\n{'1' * 40}\r\n"})
    assert titles(code, "hooks.py", 3) == ["Backoff"]


def test_a_shallow_clone_does_not_blame_its_first_commit_for_everything(code):
    clone = code.sandbox.clone(code.root.as_uri(), "shallow", "--depth=1")
    clone.git("fetch", "-q", "origin", "refs/jollimemory/*:refs/jollimemory/*")
    assert "--unshallow" in ask(clone, "hooks.py", 3).message
    clone.git("fetch", "-q", "--unshallow")
    assert titles(clone, "hooks.py", 3) == ["Backoff"]


def test_unsaved_edits_are_followed(code):
    text = "\ufeffimport random\n" + PARK + "\n" + RETRY.replace("=6", "=7")
    assert [titles(code, "hooks.py", line, text=text) for line in (1, 3, 6, 7)] == [
        [],
        ["Dead letters"],
        [],
        ["Backoff"],
    ]
    assert ask(code, "hooks.py", 1, text=text).message == "This has not been committed."


def test_each_line_gets_its_own_topic(repo):
    repo.commit("Webhooks", {"hooks.py": RETRY + PARK, "README.md": "Docs\n"})
    here = {"files_affected": ["hooks.py"]}
    topics = [
        topic("Document parking of dead letters", files_affected=["README.md"]),
        topic("Keep what failed", response="`park` stores dead letters.", **here),
        topic("Backoff", response="`retry` makes six attempts.", **here),
    ]
    remember(repo, "HEAD", *topics)
    assert [(r.topic.title, r.lines) for r in ask(repo).reasons] == [
        ("Backoff", [(1, 4)]),
        ("Keep what failed", [(6, 7)]),
    ]


def test_a_squash_leads_to_the_step_that_wrote_the_line(code):
    park, retry = code.git("rev-list", "-2", "HEAD").split()
    code.git("reset", "-q", "--soft", "HEAD~2")
    code.commit("Webhooks")
    links = [Link(commit, "squash", "reflog") for commit in (retry, park)]
    remember(code, "HEAD", topic("Letters that died"), topic("Backoff", "Edited."), derived_from=links)
    found = [(reason.topic.title, reason.written_in) for reason in ask(code).reasons]
    assert found == [("Backoff", retry), ("Letters that died", park)]


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        (["gone.py"], "not a file"),
        (["."], "not a file"),
        (["../elsewhere"], "outside the repository"),
        (["hooks.py", 8], "has 7 lines"),
        (["hooks.py", 0], "count from 1"),
        (["hooks.py", 3, 2], "no line 3-2"),
        (["image.png"], "binary"),
        (["huge.txt"], "larger than"),
    ],
)
def test_bad_input_names_its_cause(code, place, cause):
    code.write({"image.png": b"\x89PNG\0", "huge.txt": "é" * 1_100_000})
    with pytest.raises(JolliError, match=cause):
        ask(code, *place)


def test_new_and_empty_files(code):
    code.commit("Empty", {"empty": ""})
    code.write({"new.py": "x = 1\n"})
    assert ask(code, "new.py").message == "new.py has not been committed."
    assert ask(code, "empty").message == "There is no code here."


@given(st.lists(st.sampled_from("abcdef}")), st.lists(st.sampled_from("abcdxy}")))
def test_lines_match_only_their_equals_and_each_once(old, new):
    pairs = [(at, line) for at, line in zip(matched(old, new), new, strict=True) if at is not None]
    assert all(old[at] == line for at, line in pairs)
    assert len({at for at, _ in pairs}) == len(pairs)
    assert matched(old, old) == list(range(len(old)))
    assert matched(old, ["typed", *old]) == [None, *range(len(old))]


def test_the_command(code):
    shown = code.jolli("why", "hooks.py:3:9").stdout
    assert "A fixed delay was rejected" in shown and "line 3" in shown and "Dead letters" not in shown
    assert len(code.json("why", "hooks.py:1-7", "--format", "json")["reasons"]) == 2
