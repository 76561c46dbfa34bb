import contextlib
import json
import random
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from msgspec.structs import replace

from jolli_server.errors import BadInput, GitError, NotFound
from jolli_server.features.sync import status
from jolli_server.git import objects
from jolli_server.methods.sync import SyncParams
from jolli_server.methods.sync import sync as method
from jolli_server.records import Conversation, Evidence, Link, Message, Note, Plan, Turn, TurnRef, timestamp
from jolli_server.store import history
from support.memories import remember, topic
from support.sandbox import Repository, eventually

TEAM = "refs/jollimemory/team"


@pytest.fixture
def host(sandbox, repo):
    sandbox.run("git", "clone", "-q", "--bare", repo.root, "host.git")
    return Repository(sandbox, sandbox.folder / "host.git")


@pytest.fixture
def a(sandbox, host):
    return sandbox.clone(host.root, "a")


@pytest.fixture
def b(sandbox, host):
    return sandbox.clone(host.root, "b")


def sync(clone, **params):
    return method(clone.context(), SyncParams(**{"yes": True} | params))


def work(clone, title, push=True, **fields):
    commit = clone.commit(title, {f"{clone.root.name}.txt": title})
    remember(clone, commit, topic(title), **fields)
    if push:
        clone.git("push", "-q", "origin", f"HEAD:refs/heads/{clone.root.name}")
    return commit


def edit(clone, commit, title):
    ws = clone.workspace()
    heads = ws.history.get(commit).heads()
    fields = {"author": "person", "topics": [topic(title)], "predecessors": list(heads), "generated_at": timestamp()}
    ws.history.add([replace(next(iter(heads.values())), **fields)], "Edit")


def titles(clone):
    """Each commit's standing revisions, best first."""
    store = clone.workspace().history
    found = {r.commit: [m.topics[0].title for m in r.heads().values()] for r in store.read(store.tip())}
    return {commit: heads for commit, heads in found.items() if heads}


def everything_in(clone):
    return clone.git("cat-file", "--batch-all-objects", "--batch")


def test_two_clones_that_sync_at_once_both_hold_both(a, b):
    expected = {work(a, "From a"): ["From a"], work(b, "From b"): ["From b"]}
    with ThreadPoolExecutor() as pool:
        for _ in range(2):
            list(pool.map(lambda clone: clone.jolli("sync", "--yes"), (a, b)))
    assert titles(a) == titles(b) == expected
    assert a.jolli("sync").stdout == "Up to date with origin.\n"
    assert a.git("status", "--porcelain") == ""


def test_concurrent_edits_both_survive_until_a_later_edit_settles_them(a, b):
    commit = work(a, "First")
    sync(a), sync(b)
    edit(a, commit, "Never published")
    edit(a, commit, "By a")
    edit(b, commit, "By b")
    sync(a), sync(b), sync(a)
    assert titles(a) == titles(b) == {commit: ["By b", "By a"]}
    assert a.workspace().index.get(commit).rivals == 1
    edit(b, commit, "Settled")
    sync(b), sync(a)
    assert titles(a) == titles(b) == {commit: ["Settled"]}


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_work_and_syncs_converges_with_nothing_lost(sandbox, host, seed):
    rng, clones = random.Random(seed), [sandbox.clone(host.root, name) for name in "abc"]
    standing = {}
    for step in range(25):
        clone, action = rng.choice(clones), rng.random()
        known = titles(clone)
        if action < 0.15 or not known:
            standing[work(clone, f"w{step}")] = {f"w{step}"}
        elif action < 0.55:
            commit = rng.choice(list(filter(known.get, standing)))
            edit(clone, commit, f"e{step}")
            standing[commit] = standing[commit] - set(known[commit]) | {f"e{step}"}
        else:
            sync(clone, yes=action < 0.9, unattended=True)
    for clone in [*rng.sample(clones, 3), *clones]:
        sync(clone)
    assert titles(clones[0]) == titles(clones[1]) == titles(clones[2])
    assert {commit: set(heads) for commit, heads in titles(clones[0]).items()} == standing


def test_only_listed_fields_of_standing_revisions_of_pushed_commits_leave(a, b, host):
    turn = a.workspace().private.save_turn(Turn(1, "", [Message("human", "hush-words")]))
    old = work(a, "hush-source", push=False)
    commit = a.commit("Public", {"a.txt": "public"}, "--amend")
    remember(a, commit, topic("hush-draft"), author="draft")
    mine = remember(
        a,
        commit,
        topic("Shared", evidence=[Evidence(turn, 0, 0, 10)]),
        conversations=[Conversation("claude", "hush-session", [TurnRef("hush-key", turn, "hush-why")])],
        derived_from=[Link(old, "amend", "hush-evidence")],
        plans=[Plan("plan", "hush-plan", "", "", "hush-plan-text")],
        notes=[Note("note", "hush-note", "snippet", "", "", "hush-note-text")],
        extra={"hush": "hush-extra"},
    )
    a.git("push", "-q")
    later = work(a, "hush-unpushed", push=False)
    result = sync(a)
    assert ([item.commit_hash for item in result.published], result.held_back) == ([commit], 1)
    assert "hush" not in everything_in(host) and "Shared" in everything_in(host)
    assert host.git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/main", TEAM]
    sync(a), sync(b)
    assert a.workspace().index.get(commit).memory == mine

    edit(b, commit, "Reworded")
    sync(b), sync(a), sync(a)
    now = a.workspace().index.get(commit).memory
    assert (now.topics[0].title, now.conversations, now.plans) == ("Reworded", mine.conversations, mine.plans)
    assert "hush" not in everything_in(host)

    a.git("push", "-q")
    assert [item.commit_hash for item in sync(a).published] == [later]


def test_plans_go_once_opted_in_and_agreed_to(sandbox, a, b):
    commit = work(a, "Planned", plans=[Plan("plan", "The plan", "", "", "Steps")])
    sync(a), sync(b)
    sandbox.configure(syncPlans=True)
    assert sync(a, yes=False).state == "unconfirmed"
    sync(a), sync(b)
    assert b.workspace().index.get(commit).memory.plans[0].content == "Steps"
    assert titles(b) == {commit: ["Planned"]}


def test_publishing_is_previewed_and_needs_a_yes(a, b, host):
    work(b, "Theirs")
    sync(b)
    before = host.git("rev-parse", TEAM)
    work(a, "Ours")
    preview = a.jolli("sync", "--dry-run").stdout
    assert "Would receive 1 memory" in preview and "Ours" in preview and str(host.root) in preview
    assert len(titles(a)) == 1
    refused = a.jolli("sync", check=False)
    assert refused.returncode == 1 and "--yes" in refused.stderr and len(titles(a)) == 2
    assert sync(a, yes=False).state == "unconfirmed"
    assert host.git("rev-parse", TEAM) == before
    assert json.loads(a.jolli("sync", "--yes", "--json").stdout)["published"][0]["subject"] == "Ours"
    work(a, "More")
    assert sync(a, yes=False, unattended=True).state == "unconfirmed"
    assert sync(a, yes=False).state == "synced"


def test_the_remote_says_which_commits_it_has(sandbox, a, b, host):
    kept = work(a, "Still there")
    b.git("pull", "-q", "origin", "a")
    b.commit("Ahead")
    b.git("push", "-q", "origin", "HEAD:a")
    tracked = a.git("rev-parse", "origin/a")
    assert [item.commit_hash for item in sync(a).published] == [kept]
    assert a.git("rev-parse", "origin/a") == tracked

    public = sandbox.repo("public")
    public.git("commit", "-q", "--amend", "-m", "Another project")
    public.git("branch", "a")
    a.git("remote", "set-url", "--push", "origin", public.root)
    assert sync(a).published == []
    assert "Still there" not in everything_in(public)


def test_a_failing_remote_is_an_error_and_no_other_is_tried(sandbox, repo, a, host):
    with pytest.raises(NotFound, match="no remote"):
        sync(repo)
    work(a, "Ours")
    a.git("remote", "add", "spare", host.root)
    a.git("remote", "set-url", "origin", sandbox.folder / "gone")
    with pytest.raises(GitError, match="origin"):
        sync(a)
    assert a.json("status", "--json")["sync"]["state"] == "failed"
    with pytest.raises(BadInput, match="origin, spare"):
        sync(a, remote="--upload-pack=x")
    host.write({"hooks/pre-receive": "#!/bin/sh\necho no custom refs >&2\nexit 1\n"})
    (host.root / "hooks/pre-receive").chmod(0o755)
    with pytest.raises(GitError, match="no custom refs"):
        sync(a, remote="spare")
    assert host.git("for-each-ref", TEAM) == ""
    (host.root / "hooks/pre-receive").unlink()
    assert len(sync(a, remote="spare").published) == 1
    assert (sync(a).remote, status(a.workspace()).state) == ("spare", "synced")


def test_absence_on_the_remote_is_not_deletion(a, b, host):
    commit = work(a, "Kept")
    sync(a), sync(b)
    b.git("fetch", "-q")
    host.git("update-ref", "-d", TEAM)
    assert len(sync(b).published) == 1
    sync(a)
    assert titles(a) == titles(b) == {commit: ["Kept"]}


@pytest.mark.parametrize("fresh", [True, False])
def test_bad_files_are_skipped_and_reported(a, b, host, fresh):
    commit = work(a, "Good")
    sync(a)
    if not fresh:
        sync(b)
    good = replace(a.workspace().index.get(commit).memory, copy_of="1" * 20)
    folder, ours = history.folder(commit), work(b, "Ours")
    bad = {
        "README": b"hello",
        history.folder(ours): b"in the way",
        f"{folder}/{'2' * 20}.json": b"{not json",
        f"{folder}/{'3' * 20}.json": history.encode(good)[1],
        f"{history.folder('f' * 40)}/{'4' * 20}.json": history.encode(good)[1],
    }
    changes = [
        {"recap": "x" * 1_000_001},
        {"format": 99},
        {"branch": "../../out"},
        {"derived_from": [Link("--output=x", "amend", "")]},
        {"plans": [Plan("../plan", "", "", "")]},
        {"predecessors": ["1" * 20]},
    ]
    bad |= dict(history.encode(replace(good, **change)) for change in changes)
    tip = objects.commit(a.workspace().repo, host.git("rev-parse", TEAM), bad, "Bad")
    a.git("push", "-q", "origin", f"{tip}:{TEAM}")
    assert {item.path for item in sync(b).skipped} == set(bad)
    assert "skipped 'README': wrongly named" in b.jolli("sync").stderr
    sync(a)
    assert titles(a) == titles(b) == {commit: ["Good"], ours: ["Ours"]}


@pytest.mark.parametrize("options", [("--filter=blob:none",), ("--depth=1",)])
def test_partial_and_shallow_clones(sandbox, a, host, options):
    host.git("config", "uploadpack.allowFilter", "true")
    first = work(a, "First")
    sync(a)
    thin = sandbox.clone(host.root.as_uri(), "thin", *options)
    second = work(thin, "Second")
    sync(thin), sync(a)
    assert titles(thin) == titles(a) == {first: ["First"], second: ["Second"]}


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_repository_formats(sandbox, option):
    if sandbox.run("git", "init", "-q", "--bare", option, "host.git", check=False).returncode:
        pytest.skip("this git is too old")
    clones = [sandbox.repo(name, option) for name in "ab"]
    for clone in clones:
        clone.git("remote", "add", "origin", sandbox.folder / "host.git")
    expected = {work(clone, clone.root.name): [clone.root.name] for clone in clones}
    for clone in clones * 2:
        sync(clone)
    assert titles(clones[0]) == titles(clones[1]) == expected


def test_a_forgotten_memory_is_withdrawn_and_never_comes_back(sandbox, a, b, host):
    kept, commit = work(a, "Kept"), work(a, "Plain subject")
    edit(a, commit, "hush-regretted")
    sync(a), sync(b)
    edit(b, commit, "Edited meanwhile")
    a.jolli("forget", commit, "--yes")
    assert sync(a, yes=False).state == "unconfirmed"
    a.git("gc", "-q", "--prune=now")
    assert "hush" not in everything_in(a)
    assert sync(a).withdrawn == [commit] == sync(b).forgotten
    sync(a)
    assert titles(a) == titles(b) == {kept: ["Kept"]}
    b.jolli("forget", commit, "--yes")
    for clone in (a, b, host):
        clone.git("gc", "-q", "--prune=now")
        assert "hush" not in everything_in(clone) and "meanwhile" not in everything_in(clone)
    assert sync(a).message == sync(b).message == "Up to date with origin."


def test_a_fresh_clone_has_the_teams_memories_after_enable(sandbox, a, b, host):
    commit = work(a, "Ours")
    sync(a)
    assert "Received 1 memory" in b.jolli("enable", "-y").stdout
    assert titles(b) == {commit: ["Ours"]}
    a.git("remote", "set-url", "origin", sandbox.folder / "gone")
    assert "could not be asked" in a.jolli("enable", "-y").stdout


def test_sync_on_push_follows_the_push_once_the_user_has_agreed(sandbox, a, b, host):
    def is_idle():
        with contextlib.suppress(psutil.Error):
            return not any("sync.on_push" in str(process.cmdline()) for process in sandbox.processes())

    def push(title):
        commit = work(a, title, push=False, author="person")
        assert a.run("git", "push", "-q").stderr == ""
        eventually(is_idle)
        return commit

    a.enable()
    push("Off by default")
    assert status(a.workspace()).state == "never"
    a.jolli("configure", "--set", "syncOnPush=true")
    push("Not agreed to yet")
    eventually(lambda: status(a.workspace()).state == "unconfirmed")
    assert host.git("for-each-ref", TEAM) == ""
    sync(a)
    host.write({"hooks/pre-receive": "#!/bin/sh\nsleep 1\n"})
    (host.root / "hooks/pre-receive").chmod(0o755)
    commit = push("Follows a slow push")
    eventually(lambda: sync(b) and commit in titles(b))
    (host.root / "hooks/pre-receive").write_text("#!/bin/sh\n! grep -q jollimemory\n")
    push("The push succeeds though the sync fails")
    eventually(lambda: status(a.workspace()).state == "failed")


def test_a_branch_that_the_host_squashed_is_published_under_its_new_hash(sandbox, a, b, host):
    a.enable()
    a.git("switch", "-qc", "topic")
    sources = [a.commit(f"Step {n}", {f"step{n}.py": f"step = {n}\n"}) for n in range(2)]
    a.wait()
    a.git("push", "-q", "origin", "topic")
    b.git("fetch", "-q")
    b.git("merge", "-q", "--squash", "origin/topic")
    landed = b.commit("Two steps (#1)")
    b.git("push", "-q", "origin", "main", ":topic")
    a.git("fetch", "-q", "--prune")
    assert [item.commit_hash for item in sync(a).published] == [landed]
    sync(b)
    assert {link.commit for link in b.workspace().index.get(landed).memory.sources} == set(sources)
    assert list(titles(b)) == [landed]


def test_a_teammate_who_joins_after_the_hosts_squash_finds_its_memory(sandbox, a, host, model):
    a.git("switch", "-qc", "topic")
    sandbox.configure(aiProvider="none")
    a.enable().jolli("note", "add", "Ours alone")
    for n in range(2):
        a.commit(f"Step {n}", {f"step{n}.py": f"step = {n}\n"})
    a.git("push", "-q", "origin", "topic")
    sync(a)
    button = sandbox.clone(host.root, "button")
    button.git("merge", "-q", "--squash", "origin/topic")
    landed = button.commit("Two steps (#1)")
    button.git("push", "-q", "origin", "main", ":topic")

    sandbox.configure(aiProvider="anthropic")
    late = sandbox.clone(host.root, "late").enable()
    assert [each["title"] for each in late.memory(landed)["topics"]] == ["Step 0", "Step 1"]
    assert model.requests == []
    sync(late), sync(a)
    assert [note.title for note in a.workspace().index.get(landed).memory.notes] == ["Ours alone"]


def test_publishing_a_draft_says_that_its_reasons_stay_here(a):
    work(a, "Written")
    assert "jolli edit" not in sync(a, dry_run=True).disclosure
    commit = a.commit("Drafted", {"b.txt": "b"})
    remember(a, commit, topic("Drafted", "", evidence=[Evidence("turn", 0, 0, 10)]), author="draft")
    a.git("push", "-q")
    assert "unless you quote them with `jolli edit`" in sync(a, dry_run=True).disclosure
