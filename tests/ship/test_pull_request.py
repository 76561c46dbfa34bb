import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jolli_server.errors import BadInput, JolliError, NotFound
from jolli_server.features.pull_request import block
from jolli_server.features.pull_request.block import END, START
from jolli_server.methods.edit import forget
from jolli_server.methods.ship import create_pr, pr_description
from jolli_server.records import Evidence, Link, Message, Plan, Reference, Turn
from support.github import HOST, FakeGitHub
from support.memories import remember, topic


@pytest.fixture
def branch(repo, origin):
    repo.git("switch", "-q", "-c", "cart")
    turn = repo.workspace().private.save_turn(Turn(1, "", [Message("human", "Strictly between us")]))
    evidence = [Evidence(turn, 0, 0, 19), Evidence(turn, 0, 0, 8, text="A promoted quotation")]
    first = repo.commit("Add the cart", {"cart.py": "x\n"})
    remember(
        repo,
        first,
        topic("Storage", "- A list\n- Not a set", trigger="Shoppers lost items.", todo="Cap it.", evidence=evidence),
        recap="Items now outlive a reload.",
        plans=[Plan("cart", "Cart plan", "", "", "The plan's private body")],
        references=[Reference("k", "linear", "SHOP-1", "Carts vanish", "", "", "https://example.com/SHOP-1")],
    )
    remember(repo, repo.commit("Round totals", {"total.py": "x\n"}), topic("Cents", "Integers, as floats drift."))
    return first


@pytest.fixture
def github(sandbox, repo, origin, branch):
    if not (gh := shutil.which("gh")):
        pytest.skip("gh is not installed")
    (sandbox.folder / "bin").mkdir()
    (sandbox.folder / "bin/gh").symlink_to(gh)
    repo.git("remote", "set-url", "origin", f"http://{HOST}/acme/shop.git")
    repo.git("remote", "set-url", "--push", "origin", origin)
    repo.git("push", "-q", "origin", "cart")
    with FakeGitHub() as server:
        sandbox.env |= server.env | {"PATH": f"{sandbox.folder}/bin{os.pathsep}{sandbox.env['PATH']}"}
        yield server


def test_the_description(repo, branch):
    last = repo.git("rev-parse", "HEAD")
    result = repo.json("pr-description", "--format", "json", "--arg-stdin", stdin="main\r\n")
    assert result.pop("body") == (
        f"{START}\n## Summary\n\n- **Add the cart ({branch[:8]})**\n\n  Items now outlive a reload.\n"
        f"- Round totals ({last[:8]})\n\n## Motivation\n\n- Shoppers lost items.\n\n"
        "## Decisions\n\n- **Storage**\n\n  - A list\n  - Not a set\n\n  > A promoted quotation\n"
        "- **Cents**\n\n  Integers, as floats drift.\n\n## Follow-ups\n\n- Cap it.\n\n"
        f"## References\n\n- linear: Carts vanish <https://example.com/SHOP-1>\n\n## Plans\n\n- Cart plan\n{END}"
    )
    assert result == {
        "type": "pr_description",
        "branch": "cart",
        "baseBranch": "main",
        "title": "Add the cart; Round totals",
        "commitCount": 2,
        "summaryCount": 2,
        "missingCount": 0,
        "queueActive": 0,
        "workerBlocking": False,
        "warnings": [],
    }
    assert START not in repo.jolli("pr-description", "--no-markers").stdout


def test_the_model_titles_the_whole_branch_without_private_text(branch, call, model):
    model.reply = {"title": "Add a cart that counts in cents", "summary": "Both\nparts."}
    result = call(pr_description)
    assert result.title == "Add a cart that counts in cents" and "## Summary\n\nBoth parts.\n\n- " in result.body
    assert "floats drift" in model.prompts[0] and "lost items" in model.prompts[0]
    assert "between us" not in model.prompts[0] and "private body" not in model.prompts[0]


@pytest.mark.parametrize(
    ("name", "title"),
    [("feature/SHOP-1-saved_carts", "SHOP-1 saved carts"), ("fix-1", "Add the cart, and 2 more changes")],
)
def test_a_long_branch_without_a_model(repo, branch, call, name, title):
    repo.git("branch", "-m", name)
    repo.commit("A subject so long that the three together cannot be one title")
    result = call(pr_description)
    assert (result.title, result.missing_count) == (title, 1) and "A subject so long" in result.body


def test_reverted_work_is_left_out(repo, branch, call):
    repo.git("revert", "--no-edit", branch)
    remember(repo, derived_from=[Link(branch, "revert", "")])
    result = call(pr_description)
    assert result.title == "Round totals" and "cart" not in result.body


def test_nothing_to_describe(repo, call):
    with pytest.raises(BadInput, match="no commits here that main lacks"):
        call(pr_description)
    with pytest.raises(NotFound, match="no branch --all"):
        call(pr_description, base_branch="--all")
    repo.git("switch", "-q", "-c", "bare")
    repo.commit("No memory")
    failed = repo.jolli("pr-description", "--format", "json", check=False)
    assert failed.returncode == 1 and '"type": "error"' in failed.stdout


def test_a_memory_cannot_add_markup_or_notify_people(repo, branch, call):
    remember(repo, "HEAD", topic("T", r"Ask @octo about `@cache` <img src=x> \<b> ![](http://x) a@example.com"))
    assert r"Ask `@octo` about `@cache` \<img src=x> \\\<b> ![\](http://x) a@example.com" in call(pr_description).body


@given(
    *[st.lists(st.sampled_from([START, END, "\n", "\r\n", "`", " words ", "<!--", "<"]), max_size=8).map("".join)] * 3
)
def test_an_update_replaces_only_the_block(theirs, first, second):
    first, second = block.inside(first), block.inside(second)
    once = block.put(theirs, first)
    before, found, after = once.rpartition(block.wrap(first)) if block.wrap(first) not in theirs else ("", "", "")
    if found:
        assert block.put(once, second) == before + block.wrap(second) + after
    assert START not in first and END not in first and block.put(once, first) == once


def test_quoted_and_lone_markers_are_the_authors_text():
    for theirs in (f"Use `{START}` and `{END}`.", f"```\n{START}\n{END}\n```", f"{START} mine", f"{END} mine"):
        assert block.put(block.put(theirs, "old"), "new") == f"{theirs}\n\n{block.wrap('new')}"


def test_create_then_update(repo, branch, github, call):
    github.open("stranger:cart", "Same branch name", "Theirs")
    assert "--yes" in repo.jolli("pr", check=False).stderr
    assert "floats drift" in repo.jolli("pr", "--dry-run").stdout and not github.mutations
    assert f"Opened http://{HOST}/acme/shop/pull/2" in repo.jolli("pr", "--yes", "--draft").stdout
    [sent], pull = github.mutations, github.pulls[1]
    assert (sent["headRefName"], sent["baseRefName"], sent["draft"]) == ("cart", "main", True)
    assert (sent["title"], sent["body"]) == ("Add the cart; Round totals", call(pr_description).body)
    assert call(create_pr, yes=True).action == "unchanged" and len(github.mutations) == 1

    pull |= {"title": "Retitled", "body": f"Above\r\n{pull['body']}\r\n\r\nBelow 🛒"}
    for text in (f"It ends at\n{END}\nand starts at {START}", "Plain again"):
        remember(repo, "HEAD", topic("Markers", text))
        assert call(create_pr, yes=True).action == "update"
        assert pull["body"] == f"Above\r\n{call(pr_description).body}\r\n\r\nBelow 🛒"
        assert pull["body"].count(START) == pull["body"].count(END) == 1
    assert pull["title"] == "Retitled" and github.pulls[0]["body"] == "Theirs"
    assert pull["url"] in call(forget, commit=branch).remains[0]


def test_it_fits_beside_what_people_wrote(repo, github, call):
    pull = github.open("cart", "Big", "x" * 40_000)
    remember(repo, "HEAD", *(topic(f"Topic {n}", "A reason 🛒 " * 100) for n in range(300)))
    assert 60_000 < block.size(call(pr_description).body) <= block.LIMIT
    call(create_pr, yes=True)
    assert pull["body"].startswith("x" * 40_000) and 60_000 < len(pull["body"]) <= block.LIMIT
    assert "more, left out for length" in pull["body"] and "Cart plan" in pull["body"]
    with pytest.raises(BadInput, match="over GitHub's limit"):
        call(create_pr, body="y" * 30_000, yes=True)


def test_from_a_fork(repo, github, call):
    repo.git("remote", "set-url", "origin", f"http://{HOST}/dev/shop.git")
    repo.git("remote", "add", "upstream", f"http://{HOST}/acme/shop.git")
    call(create_pr, title="--web", body="Reviewed text", yes=True)
    assert [(m["headRefName"], m["title"], m["body"]) for m in github.mutations] == [
        ("dev:cart", "--web", block.wrap("Reviewed text"))
    ]
    assert call(create_pr).action == "update"


def test_the_preview_names_the_repository_that_gh_repo_chooses(github, call, sandbox):
    sandbox.env["GH_REPO"] = "acme/till"
    assert call(create_pr).repository == "acme/till"


def test_clear_errors(repo, github, call, sandbox):
    sandbox.env["GH_TOKEN"] = "expired"
    with pytest.raises(JolliError, match="gh auth login"):
        call(create_pr)
    del sandbox.env["GH_TOKEN"], sandbox.env["GH_HOST"]
    with pytest.raises(JolliError, match="gh auth login"):
        call(create_pr)
    repo.commit("Later")
    with pytest.raises(BadInput, match="commits that are not pushed"):
        call(create_pr)
    repo.git("switch", "-q", "-c", "local")
    with pytest.raises(BadInput, match="git push -u origin local"):
        call(create_pr)


def test_without_gh(branch, call, sandbox):
    git = shutil.which("git", path=sandbox.env["PATH"])
    (sandbox.home / "git").symlink_to(git)
    sandbox.env["PATH"] = str(sandbox.home)
    with pytest.raises(JolliError, match="`gh` program is not on PATH"):
        call(create_pr)


def test_it_says_when_a_commits_only_reasons_are_private(repo, branch):
    assert repo.json("pr-description", "--json")["warnings"] == []
    commit = repo.commit("Drafted", {"draft.py": "x\n"})
    remember(repo, commit, topic("Drafted", evidence=[Evidence("turn", 0, 0, 10)]), author="draft")
    assert f"`jolli edit {commit[:8]}`" in repo.jolli("pr-description").stderr
