import subprocess

import pytest

from jolli_server.errors import BadInput, GitError
from jolli_server.git.repo import Repo
from jolli_server.methods.ship import squash
from support.memories import remember, topic
from support.sandbox import JOLLI, eventually


@pytest.fixture
def three(repo):
    repo.git("switch", "-q", "-c", "cart")
    steps = {"Add the cart\n\nIt holds items.": "a", "fixup! Add the cart": "b", "Round totals\n\nTo cents.": "c"}
    return [repo.commit(message, {name: f"{name}\n"}) for message, name in steps.items()]


def state(repo):
    return [repo.git(*command) for command in (["status", "--porcelain"], ["diff"], ["diff", "--cached"])]


def test_work_in_progress_is_neither_swept_in_nor_lost(repo, three, hook):
    repo.write({"a": "staged\n"})
    repo.git("add", "a")
    repo.write({"a": "then changed\n", "b": "unstaged\n", "new": "untracked\n"})
    hook("pre-commit", "git add -A")
    before = state(repo)
    assert "--yes" in repo.jolli("squash", check=False).stderr
    assert "fixup! Add the cart" in repo.jolli("squash", "--dry-run").stdout
    assert repo.git("rev-parse", "HEAD") == three[-1]
    printed = repo.jolli("squash", "3", "--yes").stdout
    assert repo.git("log", "--format=%B") == "Add the cart\n\nIt holds items.\n\n- Round totals\n\n  To cents.\n\nStart"
    assert repo.git("diff", "HEAD", three[-1]) == "" and state(repo) == before
    repo.run(*printed.split("To undo: ")[1].split())
    assert repo.git("rev-parse", "HEAD") == three[-1] and state(repo) == before


def test_the_model_merges_messages_and_reasons_and_authors_are_credited(repo, three, call, model):
    remember(repo, three[0], topic("Cart", "A list, as order matters."))
    repo.commit("Theirs", {"d": "d\n"}, "--author", "Other <other@example.com>")
    model.reply = {"subject": "Add a cart", "body": ""}
    assert call(squash).message == "Add a cart\n\nCo-authored-by: Other <other@example.com>"
    assert "will not be merged" in call(squash, message="Mine").warnings[0]
    assert "as order matters" in model.prompts[0] and "To cents." in model.prompts[0]


def test_each_way_to_choose(repo, three, call):
    for choice in ({"count": 2}, {"commits": ["HEAD~1"]}, {"commits": three[:0:-1]}):
        assert [source.commit_hash for source in call(squash, **choice).commits] == three[1:]
    refusals = [
        ({"commits": three[::2]}, "follow one another"),
        ({"commits": three[:2]}, "up to the last"),
        ({"count": 1}, "at least two"),
        ({"count": -3}, "at least two"),
        ({"count": 5}, "only 4 commits"),
        ({"count": 10**30}, "At most 1,000"),
        ({"head": three[0], "yes": True}, "has moved"),
        ({"push": True}, "no branch with a remote"),
    ]
    for params, error in refusals:
        with pytest.raises(BadInput, match=error):
            call(squash, **params)
    call(squash, count=4, message="All", yes=True)
    assert repo.git("log", "--format=%s") == "All"


def test_merges_and_operations_in_progress_are_refused(repo, three, call):
    repo.git("switch", "-q", "main")
    repo.commit("Clash", {"a": "other\n"})
    repo.git("switch", "-q", "cart")
    for operation in ("merge", "rebase", "cherry-pick"):
        repo.git(operation, "main", check=False)
        with pytest.raises(BadInput, match=f"{operation} is in progress"):
            call(squash, count=2, yes=True)
        repo.git(operation, "--abort")
    repo.git("merge", "-s", "ours", "main")
    with pytest.raises(BadInput, match="is a merge"):
        call(squash, count=2, yes=True)


def test_the_edge_of_a_shallow_clone_is_not_a_first_commit(repo, three, call, sandbox):
    shallow = sandbox.clone(repo.root.as_uri(), "shallow", "--depth=2")
    with pytest.raises(BadInput, match="shallow"):
        call(squash, count=2, yes=True, cwd=str(shallow.root))


@pytest.mark.parametrize("before_hook_run", [False, True])
@pytest.mark.parametrize("name", ["pre-commit", "commit-msg"])
def test_a_rejection_leaves_the_branch(repo, three, call, hook, name, before_hook_run, monkeypatch):
    if before_hook_run:
        monkeypatch.setattr(Repo, "version", (2, 31))
    hook(name, "echo not today >&2; exit 1")
    with pytest.raises(GitError, match=f"{name} hook rejected.*not today"):
        call(squash, yes=True)
    assert repo.git("rev-parse", "HEAD") == three[-1] and state(repo) == ["", "", ""]


def test_a_killed_process_leaves_the_branch(repo, three, hook, sandbox):
    hook("commit-msg", "touch .git/reached; sleep 100")
    process = subprocess.Popen([JOLLI, "squash", "--yes"], cwd=repo.root, env=sandbox.env, stdout=subprocess.DEVNULL)
    eventually((repo.root / ".git/reached").exists)
    sandbox.kill()
    process.wait()
    assert repo.git("rev-parse", "HEAD") == three[-1] and state(repo) == ["", "", ""]
    hook("commit-msg", "")
    repo.jolli("squash", "--yes")


def test_a_commit_made_meanwhile_is_not_lost(repo, three, call, hook):
    hook("commit-msg", "git update-ref HEAD $(git commit-tree -p HEAD -m Meanwhile HEAD^{tree})")
    with pytest.raises(GitError, match="nothing was squashed"):
        call(squash, yes=True)
    assert repo.git("log", "-1", "--format=%s") == "Meanwhile"


def test_hooks_may_change_the_message_and_it_is_signed(repo, three, call, hook, signing):
    hook("prepare-commit-msg", 'echo "[$(git branch --show-current)] $(cat "$1")" > "$1"')
    assert call(squash, message="Cart", yes=True).message == "[cart] Cart"
    assert "gpgsig" in repo.git("cat-file", "commit", "HEAD")


def test_a_push_replaces_only_what_was_squashed(repo, origin, three, call, sandbox):
    repo.git("push", "-q", "origin", f"{three[1]}:refs/heads/cart")
    repo.git("branch", "--set-upstream-to=origin/main")
    preview = call(squash, push=True)
    assert [source.pushed for source in preview.commits] == [True, True, False]
    assert "Already pushed: 2" in preview.warnings[0] and "origin/cart with a lease" in preview.question
    done = call(squash, push=True, yes=True)
    assert done.pushed and repo.git("--git-dir", origin, "log", "-1", "--format=%H", "cart") == done.commit_hash
    assert repo.git("--git-dir", origin, "log", "--format=%s", "main") == "Start"

    other = sandbox.clone(origin, "other", "-b", "cart")
    theirs = other.commit("Theirs", {"t": "t\n"})
    other.git("push", "-q")
    repo.commit("Mine", {"m": "m\n"})
    failed = repo.jolli("squash", "--push", "--yes", check=False)
    assert failed.returncode == 1 and "squashed here, but not on origin/cart" in failed.stderr
    repo.git("fetch", "-q")
    with pytest.raises(BadInput, match="commits that this branch lacks"):
        call(squash, count=2, push=True, yes=True)
    assert repo.git("--git-dir", origin, "rev-parse", "cart") == theirs
