"""A memory follows its code through every way of rewriting history, with git's hooks and without."""

import time

import pytest

from support.chat import Chat, code, sessions
from support.sandbox import eventually


@pytest.fixture(params=["hooks", "no hooks"])
def repo(request, sandbox):
    repo = sandbox.repo().enable()
    if request.param == "no hooks":
        (repo.root / ".git/jolli/hook.sh").write_text("exit 0\n")
    repo.git("checkout", "-qb", "feature")
    return repo


def work(repo, name, *flags, files=None):
    """A commit whose conversation gives a reason. Returns its hash and its session."""
    files = files or {f"{name}.py": code(name)}
    chat = Chat(repo).turn(f"Write {name}", files, f"We chose {name} because it is simplest.")
    return repo.commit(f"Add {name}", files, *flags), chat.id


def holds(repo, revision, *sources, kind=None):
    memory = repo.memory(revision)
    assert sessions(memory) == {session for _, session in sources}
    assert len(
        [e for topic in memory["topics"] for e in topic.get("evidence", []) if e.get("kind") != "request"]
    ) == len(sources)
    if kind:
        assert memory["commitType"] == kind
    return {child["commitHash"] for child in memory["children"]}


def move_trunk(repo, files=None):
    repo.git("checkout", "-q", "main")
    repo.commit("Move on", files or {"trunk.txt": "trunk\n"})
    repo.git("checkout", "-q", "feature")


def interactive(repo, script, onto="main", **options):
    return repo.git("rebase", "-qi", onto, env={"GIT_SEQUENCE_EDITOR": f"sed -i -e '{script}'"}, **options)


def listed(repo):
    repo.wait()
    return [(row["commitHash"], row["status"]) for row in repo.json("view", "--format", "json", "--count", "50")]


def test_amend_folds_in_new_conversation_however_small(repo):
    a = work(repo, "a")
    b = work(repo, "b", "--amend", files={"a.py": code("a") + "one_more = 1\n"})
    assert holds(repo, "HEAD", a, b, kind="amend") == {a[0]}
    assert listed(repo) == [(b[0], "unmerged")]


def test_reword_rebase_and_cherry_pick_call_no_model(model, repo):
    a, b = work(repo, "a"), work(repo, "b")
    repo.wait()
    repo.git("commit", "--amend", "-qm", "Better words")
    reworded = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "-qb", "release", "main")
    repo.commit("Release", {"release.txt": "1\n"})
    repo.git("cherry-pick", reworded)
    assert holds(repo, "HEAD", b, kind="cherry-pick") == {reworded}
    assert repo.memory(reworded)["status"] == "unmerged"
    repo.git("rebase", "-q", "release~", "feature")
    assert holds(repo, "HEAD~", a, kind="rebase") == {a[0]}
    assert holds(repo, "HEAD", b, kind="rebase") == {reworded}
    assert (repo.memory()["writtenBy"], repo.memory()["branch"], len(model.requests)) == ("model", "feature", 3)


@pytest.mark.parametrize("how", ["reset", "merge", "squash", "fixup"])
def test_squash_unites_every_source(repo, how):
    a, b, c = work(repo, "a"), work(repo, "b"), work(repo, "c")
    if how == "reset":
        repo.git("reset", "-q", "--soft", "main")
    elif how == "merge":
        move_trunk(repo)
        repo.git("checkout", "-q", "main")
        repo.git("merge", "-q", "--squash", "feature")
    else:
        interactive(repo, f"2,3s/^pick/{how}/")
    if how in ("reset", "merge"):
        repo.git("commit", "-qm", "Anything")
    assert holds(repo, "HEAD", a, b, c, kind="squash") == {a[0], b[0], c[0]}
    assert not {a[0], b[0], c[0]} & dict(listed(repo)).keys()


def test_a_squash_with_more_work_in_it_and_part_of_a_branch(repo):
    a, b, c = work(repo, "a"), work(repo, "b"), work(repo, "c")
    repo.git("reset", "-q", "--soft", "HEAD~2")
    d = work(repo, "d")
    assert holds(repo, "HEAD", b, c, d, kind="squash") == {b[0], c[0]}
    holds(repo, "HEAD~", a)


def test_a_squash_while_the_model_is_slow_takes_one_more_call(model, repo):
    model.gate.clear()
    a = work(repo, "a")
    eventually(lambda: repo.jolli("view") and model.requests)
    b, c = work(repo, "b"), work(repo, "c")
    repo.git("reset", "-q", "--soft", "main")
    repo.git("commit", "-qm", "All")
    assert repo.json("view", "--commit", "HEAD", "--format", "json")["writtenBy"] == "draft"
    model.gate.set()
    assert sessions(repo.memory()) == {a[1], b[1], c[1]}
    assert len(model.requests) == 2 and all(f"We chose {name}" in model.prompts[1] for name in "abc")
    assert "Model title" in model.prompts[1].partition("</earlier>")[0]
    repo.git("reset", "-q", "--hard", c[0])
    assert [repo.memory(commit)["writtenBy"] for commit, _ in (a, b, c)] == ["model"] * 3


def test_a_rebase_during_an_outage_is_summarised_once_afterwards(model, repo):
    model.outage, model.retry_after = 529, 3000
    move = work(repo, "a")
    move_trunk(repo)
    repo.git("rebase", "-q", "main")
    assert not repo.wait()["drained"]
    model.outage = None
    model.requests.clear()
    assert (repo.memory()["writtenBy"], sessions(repo.memory())) == ("model", {move[1]})
    assert sum("We chose a" in prompt for prompt in model.prompts) == 1


def test_the_same_author_date_and_subject_do_not_make_a_source(repo):
    def commit(name, text):
        chat = Chat(repo).turn(name, {"f.py": text}, f"We chose {name} because it is simplest.")
        return repo.commit("Anything", None, "--date", "2027-01-01T12:00:00Z"), chat.id

    apart = "".join(f"# line {n}\n" for n in range(9))
    repo.commit("Base", {"f.py": apart})
    repo.git("branch", "target")
    commit("a", code("a") + apart)
    b = commit("b", code("a") + apart + code("b"))
    repo.git("checkout", "-q", "target")
    repo.git("cherry-pick", "-n", b[0])
    assert holds(repo, repo.commit("Anything", None, "--date", "2027-01-01T12:00:00Z"), b) == {b[0]}


def test_commits_of_one_second_and_subject_on_two_branches_stay_apart(repo):
    same = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{int(time.time()) + 1} +0000")
    for branch in ("one", "two"):
        repo.git("checkout", "-qb", branch, "main")
        repo.write({"app.py": code(branch)})
        repo.git("add", "app.py")
        repo.git("commit", "-qm", "Work in progress", env=same)
    assert [status for _, status in listed(repo)] == ["unmerged"] * 2
    assert not any(repo.memory(branch)["children"] for branch in ("one", "two"))


def test_a_reversed_decision_says_which_stands(repo):
    work(repo, "redis", files={"cache.py": code("redis")})
    work(repo, "memory", files={"cache.py": code("memory")})
    repo.git("reset", "-q", "--soft", "main")
    repo.git("commit", "-qm", "Cache")
    first, second = repo.memory()["topics"]
    assert (first["decisions"], second["decisions"]) == ("*Replaced by a later step, which stands: Add memory.*", "")


@pytest.mark.parametrize("in_rebase", [False, True])
def test_a_commit_split_in_two_gives_each_its_part(repo, in_rebase):
    chats = [Chat(repo).turn(name, {f"{name}.py": code(name)}, f"We chose {name} because so.").id for name in "ab"]
    both = repo.commit("Both")
    later = work(repo, "c") if in_rebase else None
    if in_rebase:
        interactive(repo, "1s/^pick/edit/")
    repo.git("reset", "-q", "HEAD~")
    parts = [repo.commit(f"Only {name}", {f"{name}.py": code(name)}) for name in "ab"]
    if in_rebase:
        repo.git("rebase", "--continue")
        holds(repo, "HEAD", later, kind="rebase")
    for part, chat in zip(parts, chats, strict=True):
        assert holds(repo, part, (both, chat), kind="split") == {both}


def test_a_commit_split_within_one_file(repo):
    repo.commit("Slots", {"both.py": "# a\n" + "\n" * 9 + "# b\n"})
    chats = [Chat(repo).ask(n).edit("both.py", f"# {n}\n", code(n)).say(f"We chose {n} because so.").id for n in "ab"]
    both, whole = repo.commit("Both"), (repo.root / "both.py").read_text()
    repo.git("reset", "-q", "HEAD~")
    second = repo.commit("Only b", {"both.py": whole.replace(code("a"), "# a\n")})
    first = repo.commit("Only a", {"both.py": whole})
    for part, chat in zip([first, second], chats, strict=True):
        assert holds(repo, part, (both, chat), kind="split") == {both}


def test_the_half_of_a_split_that_was_typed_by_hand_gets_no_conversation(repo):
    a = work(repo, "a", files={"README.md": code("a")})
    repo.commit("Both", {"README.md": code("a") + code("hand")}, "--amend")
    repo.git("reset", "-q", "HEAD~")
    by_hand = repo.commit("Mine", {"README.md": "# Project\n" + code("hand")})
    holds(repo, repo.commit("The agent's", {"README.md": code("a") + code("hand")}), a)
    holds(repo, by_hand, kind="split")


def test_a_commit_on_another_branch_stands_again_when_a_part_of_its_split_is_dropped(repo):
    both = repo.commit("Both", {"a.py": code("a"), "b.py": code("b")})
    repo.git("branch", "kept")
    repo.git("reset", "-q", "HEAD~")
    repo.commit("Only a", {"a.py": code("a")}), repo.commit("Only b")
    assert repo.memory(both)["status"] == "superseded"
    repo.git("reset", "-q", "--hard", "HEAD~")
    assert repo.memory(both)["status"] == "unmerged"


def test_a_branch_stands_again_when_its_squash_is_split_and_its_half_is_thrown_away(repo):
    a = work(repo, "a")
    repo.git("checkout", "-qb", "other", "main")
    repo.git("merge", "-q", "--squash", "feature")
    repo.commit("Squashed, with b", {"b.py": code("b")})
    assert repo.memory(a[0])["status"] == "superseded"
    repo.git("reset", "-q", "HEAD~")
    holds(repo, repo.commit("Only b", {"b.py": code("b")}), kind="split")
    assert repo.memory(a[0])["status"] == "unmerged"


def test_am_carries_our_patch_on_and_spends_nothing_on_a_strangers(sandbox, model, repo):
    mate = sandbox.clone(repo.root, "mate", "-c", "user.email=mate@example.com")
    mate.commit("Theirs", {"mate.py": code("mate")})
    a = work(repo, "a")
    Chat(repo).turn("What about mate.py?")
    repo.git("checkout", "-qb", "release", "main")
    for tree, commit in ((mate, "HEAD"), (repo, a[0])):
        repo.git("am", "-q", stdin=tree.git("format-patch", "-1", "--stdout", commit) + "\n")
    assert (holds(repo, "HEAD~"), holds(repo, "HEAD", a, kind="cherry-pick")) == (set(), {a[0]})
    assert len(model.requests) == 1


def test_one_session_that_edits_a_file_on_two_branches(repo):
    chat = Chat(repo).turn("First", {"README.md": code("a")})
    repo.commit("Add a")
    repo.git("checkout", "-q", "main")
    chat.turn("Second", {"README.md": code("b")})
    assert repo.memory(repo.commit("Add b"))["conversationTurns"] == 1


def test_a_rebase_with_a_conflict_a_skip_and_a_drop(repo):
    a = work(repo, "a")
    b = work(repo, "b", files={"README.md": code("b")})
    skipped = work(repo, "c", files={"clash.txt": "ours here\n"})
    dropped = work(repo, "d")
    move_trunk(repo, {"README.md": "theirs\n", "clash.txt": "theirs here\n"})
    interactive(repo, "4d", check=False)
    repo.write({"README.md": "resolved by hand\n"})
    repo.git("add", "-A")
    assert repo.wait()["drained"] and len(listed(repo)) <= 5
    repo.git("rebase", "--continue", check=False)
    repo.git("rebase", "--skip")
    assert (holds(repo, "HEAD~", a), holds(repo, "HEAD", b)) == ({a[0]}, {b[0]})
    assert [dict(listed(repo))[commit] for commit, _ in (skipped, dropped)] == ["dropped"] * 2


def test_work_done_while_a_rebase_stands_still_is_folded_in(repo):
    a, b = work(repo, "a"), work(repo, "b")
    repo.wait()
    interactive(repo, "1s/^pick/edit/")
    c = work(repo, "c", "--amend")
    repo.git("rebase", "--continue")
    assert (holds(repo, "HEAD~", a, c), holds(repo, "HEAD", b)) == ({a[0]}, {b[0]})


def test_an_aborted_or_undone_rebase_leaves_everything_as_it_was(repo):
    work(repo, "a"), work(repo, "b")
    move_trunk(repo)
    before = listed(repo)
    interactive(repo, "2s/^pick/edit/")
    repo.wait()
    repo.git("rebase", "--abort")
    assert listed(repo) == before
    repo.git("rebase", "-q", "main")
    assert listed(repo) != before
    repo.git("reset", "-q", "--hard", "ORIG_HEAD")
    assert listed(repo) == before


def test_rebases_that_go_round_in_a_circle_lose_nothing(repo):
    """With one committer date they make the same commits again, and git reports each as the other's source."""
    a = work(repo, "a")
    move_trunk(repo)
    repo.wait()
    same = {"GIT_COMMITTER_DATE": f"{int(time.time()) + 1} +0000"}
    with repo.workspace().private.lock("capture"):
        repo.git("-c", "core.hooksPath=/dev/null", "rebase", "-q", "--onto", "main", "HEAD^", env=same)
        first = repo.git("rev-parse", "HEAD")
        for onto in ("main^", "main"):
            repo.git("rebase", "-q", "--onto", onto, "HEAD^", env=same)
    assert repo.git("rev-parse", "HEAD") == first
    assert sessions(repo.memory("HEAD")) == {a[1]}


def test_work_after_a_hard_reset_owes_nothing_to_what_was_dropped(repo):
    a = work(repo, "a")
    repo.wait()
    repo.git("reset", "-q", "--hard", "main")
    assert holds(repo, "HEAD", work(repo, "b", files={"a.py": code("b")}), kind="commit") == set()
    assert repo.memory(a[0])["status"] == "dropped"


def test_a_branch_squashed_in_after_a_hard_reset_owes_nothing_to_what_resembled_it(repo):
    a, b = work(repo, "a"), work(repo, "b")
    repo.git("checkout", "-q", "main")
    repo.git("cherry-pick", "-n", a[0])
    work(repo, "c")
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.git("merge", "-q", "--squash", "feature")
    repo.git("commit", "-qm", "Anything")
    assert holds(repo, "HEAD", a, b, kind="squash") == {a[0], b[0]}


def test_one_commit_squashed_in_is_no_part_of_a_larger_one_that_was_dropped(repo):
    a = work(repo, "a")
    repo.git("checkout", "-q", "main")
    repo.git("cherry-pick", "-n", a[0])
    work(repo, "c")
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.git("merge", "-q", "--squash", "feature")
    repo.git("commit", "-qm", "Anything")
    assert holds(repo, "HEAD", a, kind="squash") == {a[0]}


def test_the_same_small_change_on_two_branches_is_no_copy(repo):
    one = work(repo, "one", files={"version.txt": "version = 2\n"})
    repo.wait()
    repo.git("checkout", "-qb", "other", "main")
    two = work(repo, "two", files={"version.txt": "version = 2\n"})
    assert (holds(repo, one[0], one), holds(repo, two[0], two)) == (set(), set())


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [({"c": "c\n"}, {"d": "d\n"}), ({"api/setup.py": code("same")}, {"web/setup.py": code("same")})],
    ids=["each file holds its name", "the same lines in another folder"],
)
def test_a_change_to_other_files_is_no_squash_of_a_branch(repo, theirs, ours):
    first = repo.memory(repo.commit("Add one", theirs))["commitHash"]
    repo.git("checkout", "-q", "main")
    second = repo.commit("Add another", ours)
    assert listed(repo) == [(second, "current"), (first, "unmerged")]


def test_a_squash_follows_a_folder_that_the_trunk_has_moved(repo):
    move_trunk(repo, {"old/app.py": code("base")})
    repo.git("merge", "-q", "main")
    source = work(repo, "more", files={"old/app.py": code("base") + code("more")})
    repo.wait()
    repo.git("checkout", "-q", "main")
    repo.git("mv", "old", "new")
    repo.git("commit", "-qm", "Move the folder")
    repo.git("merge", "-q", "--squash", "feature")
    repo.git("commit", "-qm", "Land it")
    assert holds(repo, "HEAD", source) == {source[0]}


def test_lines_taken_out_of_another_folder_revert_nothing(repo):
    repo.commit("Set up", {"api/setup.py": code("same"), "web/setup.py": code("same")})
    first = repo.commit("Add more", {"api/setup.py": code("same") + code("more")})
    repo.commit("Add more, and else", {"web/setup.py": code("same") + code("more"), "web/else.py": code("else")})
    last = repo.commit("Take some away", {"web/setup.py": code("same")})
    assert (repo.memory(last)["commitType"], dict(listed(repo))[first]) == ("commit", "unmerged")


def test_a_revert_marks_what_it_reverts_until_it_is_reverted(repo):
    a = work(repo, "a")
    repo.git("revert", "--no-edit", "HEAD")
    assert (repo.memory(a[0])["status"], holds(repo, "HEAD", kind="revert")) == ("reverted", set())
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.memory(a[0])["status"] == "unmerged"


def test_a_merge_is_not_summarised_as_its_branch_and_a_renamed_branch_keeps_its_memories(model, repo):
    a = work(repo, "a")
    repo.git("branch", "-m", "renamed")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "renamed")
    merge = repo.memory()
    assert (merge["commitType"], merge["topics"][0]["response"], sessions(merge)) == (
        "merge",
        "Merges 1 commit.",
        set(),
    )
    assert (repo.memory(a[0])["status"], len(model.requests)) == ("current", 1)


@pytest.mark.parametrize("second", [None, {"a.py": code("a").replace("    ", "  ")}], ids=["code", "layout"])
@pytest.mark.parametrize("button", ["squash", "rebase"])
def test_the_hosts_buttons_after_git_has_discarded_the_branch(sandbox, model, repo, button, second):
    sandbox.run("git", "init", "-q", "--bare", "host.git")
    repo.git("remote", "add", "origin", sandbox.folder / "host.git")
    a = work(repo, "a")
    time.sleep(1 if second else 0)  # Only its time tells an edit of layout from the one before, and git has seconds.
    b = work(repo, "b", files=second)
    repo.git("push", "-qu", "origin", "main", "feature")
    repo.wait()
    host = sandbox.clone("host.git", "host", "-c", "user.name=Host", "-c", "user.email=host@example.com")
    unrelated = host.commit("Unrelated", {"other.py": code("other")})
    if button == "squash":
        host.git("merge", "--squash", "origin/feature")
        host.git("commit", "-qm", "The feature (#7)", "--author", "Dev <7@users.example.com>")
    else:
        host.git("cherry-pick", "main..origin/feature")
    host.git("push", "-q", "origin", "main", ":feature")
    repo.git("checkout", "-q", "main")
    repo.git("branch", "-D", "feature")
    repo.git("update-ref", "-d", "refs/remotes/origin/feature")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert repo.run("git", "cat-file", "-e", b[0], check=False).returncode
    Chat(repo).turn("What does other.py do?")
    repo.git("pull", "-q")
    if button == "squash":
        assert holds(repo, "HEAD", a, b, kind="squash") == {a[0], b[0]}
    else:
        assert (holds(repo, "HEAD~", a, kind="rebase"), holds(repo, "HEAD", b)) == ({a[0]}, {b[0]})
    assert all(link["inferred"] for link in repo.memory()["derivedFrom"])
    assert repo.jolli("view", "--commit", unrelated, check=False).returncode == 1
    assert len(model.requests) == 2


def test_pull_rebase_keeps_ours_and_spends_nothing_on_theirs(sandbox, model, repo):
    mate = sandbox.clone(repo.root, "mate", "-c", "user.email=mate@example.com")
    theirs = mate.commit("Theirs", {"mate.py": code("mate")})
    a = work(repo, "a")
    Chat(repo).turn("What about mate.py?")
    repo.wait()
    repo.git("pull", "-q", "--rebase", mate.root, "feature")
    assert holds(repo, "HEAD", a, kind="rebase") == {a[0]}
    assert repo.jolli("view", "--commit", theirs, check=False).returncode == 1 and len(model.requests) == 1


@pytest.mark.parametrize("how", ["the same small fix", "a large change that has ours in it"])
def test_somebody_elses_commit_that_looks_like_ours_gets_nothing(sandbox, repo, how):
    mate = sandbox.clone(repo.root, "mate", "-c", "user.email=mate@example.com", "-c", "user.name=Mate")
    files = {"README.md": "# Fixed\n" if how == "the same small fix" else code("a")}
    Chat(repo).turn("Fix it", files)
    repo.memory(repo.commit("Update README.md"))
    theirs = mate.commit("Update README.md (#7)", files | ({} if "small" in how else {"big.py": code("big", 99)}))
    repo.git("checkout", "-q", "main")
    repo.git("branch", "-D", "feature")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    repo.git("pull", "-q", mate.root, "feature")
    assert repo.wait()["drained"] and not repo.workspace().index.get(theirs)
