"""No commit is missed, whatever ran git and whatever kind of repository it is."""

import contextlib
import random
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from jolli_server.capture import moves
from jolli_server.capture.queue import Queue
from jolli_server.capture.reconcile import reconcile
from jolli_server.features import install
from jolli_server.features.install import scripts
from support.chat import Chat, code, sessions
from support.sandbox import Repository, eventually

ONCE = """import os, pathlib
from jolli_server.capture import schedule, worker
ws = worker.Workspace(worker.Context(pathlib.Path.cwd(), os.environ))
schedule.signal(ws, "hurry")
worker.drafts(ws)"""


def captured(repo, name="a", *flags):
    chat = Chat(repo).turn(f"Write {name}", {f"{name}.py": code(name)})
    memory = repo.memory(repo.commit(f"Add {name}", {f"{name}.py": code(name)}, *flags))
    assert sessions(memory) == {chat.id} and memory["diffStats"]["insertions"] == 5
    return memory


def heads(repo, commits):
    repo.wait()
    history = repo.workspace().history
    return [len(history.get(commit).heads()) for commit in commits]


def deafen(repo):
    (repo.root / ".git/jolli/hook.sh").write_text("exit 0\n")


def test_a_hook_alone_stores_the_memory_even_with_a_bare_path(repo):
    git = shutil.which("git", path=repo.sandbox.env["PATH"])  # The one that `enable` chose its kind of hook for.
    repo.run(git, "commit", "--allow-empty", "-qm", "Add a", env={"PATH": "/usr/bin:/bin"})
    commit = repo.git("rev-parse", "HEAD")
    eventually(lambda: repo.workspace().index.get(commit))
    eventually(lambda: list((repo.sandbox.home / "Documents/jolli/my project/main").glob("add-a-*.md")))
    assert repo.git("status", "--porcelain") == ""


def test_a_rebase_is_captured_though_the_users_own_hook_keeps_git_busy(repo):
    repo.git("checkout", "-qb", "side")
    old = repo.memory(repo.commit("Add a", {"a.py": code("a")}))["commitHash"]
    with open(hook := repo.root / ".git/hooks/post-rewrite", "a") as file:
        file.write("#!/bin/sh\nsleep 1\n")
    hook.chmod(0o755)
    repo.git("rebase", "-qf", "main", env={"GIT_COMMITTER_NAME": "Other"})
    stored = eventually(lambda: repo.workspace().index.get(repo.git("rev-parse", "HEAD")))
    assert [(link.commit, link.inferred) for link in stored.memory.derived_from] == [(old, False)]


def test_a_commit_made_while_the_reflog_is_being_read_is_still_known_for_what_it_is(sandbox, monkeypatch):
    sandbox.env["JOLLI_NO_DAEMON"] = "1"
    install.enable((repo := sandbox.repo()).workspace())
    scripts.launcher_path(repo.sandbox.env).write_text("exit 0\n")
    repo.git("checkout", "-qb", "side")
    picked = repo.commit("Add a", {"a.py": code("a")})
    repo.git("checkout", "-q", "main")
    repo.commit("Add b", {"b.py": code("b")})
    read = moves.since
    with monkeypatch.context() as patch:
        patch.setattr(moves, "since", lambda *args: (read(*args), repo.git("cherry-pick", picked))[0])
        reconcile(repo.workspace())
    reconcile(ws := repo.workspace())
    assert [job.action for job in Queue(ws.private).jobs()] == ["commit", "commit", "cherry-pick"]


def test_commits_from_before_enable_are_left_alone(repo):
    assert repo.wait()["drained"] and repo.json("view", "--format", "json") == []


def test_without_hooks_after_switching_branch_and_on_a_detached_head(repo):
    deafen(repo)
    repo.git("checkout", "-qb", "side")
    on_side = repo.commit("Side", {"s": "s"})
    repo.git("checkout", "-q", "--detach", "main")
    detached = repo.commit("Detached", {"d": "d"})
    repo.git("checkout", "-q", "main")
    assert [repo.memory(commit)["branch"] for commit in (on_side, detached)] == ["side", ""]


@pytest.mark.parametrize("pushed", [False, True])
def test_a_commit_made_with_plumbing(sandbox, repo, pushed):
    commit = repo.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "By a library")
    repo.git("update-ref", "refs/heads/side", commit)
    if pushed:
        sandbox.run("git", "init", "-q", "--bare", "host.git")
        repo.git("remote", "add", "origin", sandbox.folder / "host.git")
        repo.git("push", "-q", "origin", "side")
    assert repo.memory(commit)["branch"] == "side"


def test_the_first_commit_of_a_repository(sandbox):
    sandbox.run("git", "init", "-q", "new")
    assert captured(Repository(sandbox, sandbox.folder / "new").enable())["status"] == "current"


def test_a_submodule(sandbox, repo):
    library = sandbox.repo("library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    repo.commit("Add the library")
    captured(Repository(sandbox, repo.root / "lib").enable())
    assert repo.memory(repo.commit("Move the library"))["files"] == ["lib"]


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_formats(sandbox, option):
    if sandbox.run("git", "init", "-q", option, "trial", check=False).returncode:
        pytest.skip(f"this git has no {option}")
    repo = sandbox.repo("project", option).enable()
    first = captured(repo)
    repo.git("commit", "--amend", "-qm", "Reworded")
    assert repo.memory()["children"][0]["commitHash"] == first["commitHash"]


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--sparse"])
def test_partial_clones_whose_remote_is_gone(sandbox, option):
    source = sandbox.repo("source")
    source.commit("More", {"README.md": "changed\n", "deep/file.txt": "x\n"})
    source.git("config", "uploadpack.allowFilter", "true")
    repo = sandbox.clone(source.root.as_uri(), "clone", option)
    if option == "--sparse":
        repo.git("sparse-checkout", "init", "--cone", "--sparse-index")
    source.root.rename(sandbox.folder / "gone")
    captured(repo.enable())
    assert "Remembered" in repo.jolli("backfill").stdout and repo.memory("HEAD~")["commitMessage"] == "More"


def test_the_users_git_settings_change_nothing(repo):
    settings = {"color.ui": "always", "diff.noprefix": "true", "diff.external": "false", "log.showSignature": "true"}
    settings |= {"commit.gpgsign": "true", "gpg.program": "false", "diff.x.textconv": "false", "log.date": "relative"}
    for key, value in settings.items():
        repo.git("config", key, value)
    (repo.root / ".git/info/attributes").write_text("* diff=x\n")
    assert captured(repo, "a", "--no-gpg-sign")["files"] == ["a.py"]


def test_a_burst_in_two_work_trees_at_once(sandbox, model, repo):
    sandbox.configure(wikiRebuild="manual")
    repo.git("worktree", "add", "-q", "-b", "side", "../side")
    trees = [repo, Repository(sandbox, sandbox.folder / "side")]

    def burst(tree):
        return [tree.commit(f"Step {n}", {f"{tree.root.name}-{n}": f"{n}\n"}) for n in range(10)]

    with ThreadPoolExecutor() as pool:
        commits = [commit for made in pool.map(burst, trees) for commit in made]
    assert heads(repo, commits) == [1] * 20 and len(model.requests) == 20
    assert repo.run("git", "fsck", "--strict", "--no-dangling").stderr == ""


def test_being_killed_at_any_moment_loses_nothing(sandbox, model, repo):
    pause, made = random.Random(7), {}
    for n in range(12):
        chat = Chat(repo).turn(f"Write {n}", {f"f{n}.py": code(f"f{n}")})
        made[repo.commit(f"Add {n}")] = chat.id
        time.sleep(pause.uniform(0, 0.2 * n))
        for process in sandbox.processes():
            with contextlib.suppress(psutil.Error):
                process.kill()
    assert heads(repo, made) == [1] * 12
    assert all((m := repo.memory(c))["writtenBy"] == "model" and sessions(m) == {s} for c, s in made.items())
    assert repo.run("git", "fsck", "--strict", "--no-dangling").stderr == ""


def test_a_full_disk_only_delays_it(repo):
    deafen(repo)
    chat = Chat(repo).turn("Write a " * 500, {"a.py": code("a")})
    commit = repo.commit("Add a")
    for blocks in (0, 1, 4, 64):  # No file may grow past this, which fails writes as a full disk does.
        # Without -B, Python would leave half a bytecode file in the installation, and fail on it ever after.
        repo.run("sh", "-c", f"trap '' XFSZ; ulimit -f {blocks}; {sys.executable} -B -c '{ONCE}'", check=False)
    assert heads(repo, [commit]) == [1] and sessions(repo.memory()) == {chat.id}
    assert repo.run("git", "fsck", "--strict", "--no-dangling").stderr == ""


def on_a_small_disk(sandbox, script):
    """Runs a script in a repository that has one commit to capture, on a disk that only that shell sees."""
    sandbox.env["JOLLI_NO_DAEMON"] = "1"
    (disk := sandbox.folder / "disk").mkdir()
    mount = "mount -t tmpfs -o size=4m tmpfs disk"
    if not shutil.which("unshare") or sandbox.run("unshare", "-rm", "sh", "-c", mount, check=False).returncode:
        pytest.skip("no small disk can be mounted here")
    repo = sandbox.repo("staging")
    repo = Repository(sandbox, repo.root.rename(disk / "project")).enable()
    deafen(repo)
    chat = Chat(repo).turn("Write a " * 500, {"a.py": code("a")})
    commit = repo.commit("Add a")
    sandbox.run("cp", "-a", repo.root, "copy")
    whole = f"{mount} && cp -a copy disk/project && cd disk/project || exit 1\n{script}\ncp -a . ../../after"
    said = sandbox.run("unshare", "-rm", "sh", "-c", whole).stderr
    shutil.rmtree(repo.root)
    (sandbox.folder / "after").rename(repo.root)
    return repo, commit, chat, said


def test_a_disk_that_is_really_full_only_delays_it(sandbox):
    # Each round frees a little more, so that another write is the one to fail.
    script = f"""for free in 0 4 12 24 40 60; do
            cat /dev/zero >> ../filler; truncate -s -${{free}}k ../filler; timeout 20 {sys.executable} -c '{ONCE}'
        done
        rm ../filler"""
    repo, commit, chat, said = on_a_small_disk(sandbox, script)
    assert "No space left" in said.partition("Traceback")[2]
    assert heads(repo, [commit]) == [1] and sessions(repo.memory()) == {chat.id}
    assert repo.run("git", "fsck", "--strict", "--no-dangling").returncode == 0


def test_capture_goes_on_unasked_once_the_disk_has_room(sandbox):
    script = f"""cat /dev/zero >> ../filler
        {sys.executable} -m jolli_server &
        until [ -e .git/jolli/room.lock ]; do kill -0 $! || exit 1; sleep 0.05; done
        rm ../filler; wait"""
    repo, commit, chat, _ = on_a_small_disk(sandbox, script)
    assert repo.workspace().index.get(commit).memory.conversations[0].session == chat.id


def test_an_agents_hook_finds_a_commit_that_skipped_gits_hooks(sandbox, repo):
    chat = Chat(repo).ask("Write a and commit").write("a.py", code("a"))
    chat.shell("git add a.py && git -c core.hooksPath=/dev/null commit -m 'Add a'").say("Done.")
    repo.run(scripts.launcher_path(sandbox.env), "nudge", stdin="{}")
    commit = repo.git("rev-parse", "HEAD")
    assert eventually(lambda: repo.workspace().index.get(commit)).memory.conversations[0].session == chat.id


def test_damaged_state_is_recovered_from(repo):
    time.sleep(1)
    deafen(repo)
    first = captured(repo)["commitHash"]
    second = repo.commit("Add b", {"b.py": code("b")})
    private = repo.root / ".git/jolli"
    (private / "queue" / f"{second}.json").touch()
    repo.sandbox.kill()
    for path in [
        private / "scan.json",
        *private.glob("index-*"),
        *private.glob("sessions/*"),
        *private.glob("queue/*"),
    ]:
        path.write_bytes(b"\0damaged" * 1000)
    assert heads(repo, [first, second, repo.commit("Add c", {"c": "c"})]) == [1, 1, 1]
