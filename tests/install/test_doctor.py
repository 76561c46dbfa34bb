import contextlib
import os
import time

import psutil
import pytest

from jolli_server.capture.queue import Job, Queue
from jolli_server.features import doctor, install
from jolli_server.features.install import git_hooks, scripts
from jolli_server.git.refs import MEMORIES
from support.sandbox import Repository, eventually


@pytest.fixture
def repo(sandbox):
    repo = sandbox.repo()
    install.enable(repo.workspace())
    return repo


def faults(repo, fix=False):
    return {c.name: c.detail for c in doctor.diagnose(repo.workspace(), fix=fix).checks if c.level != "ok"}


def settle(repo):
    repo.wait()
    eventually(lambda: not any("jolli_server" in (command(p) or ()) for p in repo.sandbox.processes()))


def command(process):
    with contextlib.suppress(psutil.Error):
        return process.cmdline()


def test_a_sound_repository_is_proved_without_running_the_persons_hooks(sandbox, repo):
    repo.commit("Work", {"a.py": "1"})
    ran = sandbox.folder / "deployed"
    hook = repo.root / ".git/hooks/post-commit"
    hook.write_text((hook.read_text() if hook.exists() else "#!/bin/sh\n") + f"touch '{ran}'\n")
    hook.chmod(0o755)
    repo.git("config", "hook.deploy.command", f"touch '{ran}'")
    repo.git("config", "hook.deploy.event", "post-commit")
    report = repo.jolli("doctor").stdout
    assert ("the worker started" in report, "None missed, of 1" in report, ran.exists()) == (True, True, False)
    assert [row["commitMessage"] for row in repo.json("view", "--format", "json")] == ["Work"]


def test_the_trial_works_before_the_first_commit_in_a_linked_tree_and_during_a_rebase(sandbox, repo):
    sandbox.run("git", "init", "-q", "empty")
    empty = Repository(sandbox, sandbox.folder / "empty")
    install.enable(empty.workspace())
    assert faults(empty) == {}
    repo.git("worktree", "add", "-q", "../linked")
    linked = Repository(sandbox, sandbox.folder / "linked")
    install.enable(linked.workspace())
    linked.git("rebase", "--root", "--exec", "false", check=False)
    assert faults(linked) == {}


def test_lost_hooks_fail_and_are_put_back(repo):
    git_hooks.remove(repo.workspace().repo)
    (repo.root / ".mcp.json").unlink()
    done = repo.jolli("doctor", check=False)
    assert (done.returncode, "does not run our post-commit" in done.stdout) == (1, True)
    assert [fault["name"] for fault in repo.json("doctor", "--fix", "--json")["fixed"]] == ["Capture", "Agents"]


@pytest.mark.parametrize(
    ("damage", "finding"), [("hook.sh", "left no note"), ("notes", "left no note"), ("python", "no worker started")]
)
def test_files_that_exist_and_do_not_work_are_found_out(sandbox, repo, monkeypatch, damage, finding):
    launcher = scripts.launcher_path(sandbox.env)
    if damage == "python":
        launcher.write_text(launcher.read_text().replace("set -- jolli_server ", "set -- no_such_module "))
    elif damage == "notes":
        (repo.root / ".git/jolli/notes").rmdir()
    else:
        (repo.root / ".git/jolli/hook.sh").write_text("")
    with monkeypatch.context() as patch:
        patch.setattr(doctor, "PATIENCE", 0.5)
        assert finding in faults(repo)["Trial hook"]
    install.enable(repo.workspace())
    assert faults(repo) == {}


def test_a_wrong_index_is_rebuilt_and_a_damaged_ref_is_named(repo):
    repo.commit("Work", {"a.py": "1"})
    settle(repo)
    repo.workspace().index.query("DELETE FROM memories")
    assert "Index" in faults(repo)
    assert faults(repo, fix=True) == {}
    settle(repo)
    (repo.root / ".git" / MEMORIES).write_text("f" * 40 + "\n")
    assert "damaged" in faults(repo)["Storage"]


def test_a_commit_without_a_memory_is_named(repo):
    commit = repo.commit("Work", {"a.py": "1"})
    settle(repo)
    repo.git("update-ref", "-d", MEMORIES)
    [check] = [c for c in doctor.diagnose(repo.workspace(), fix=False).checks if c.level != "ok"]
    assert (check.name, f"--hashes {commit[:8]}" in check.next_step) == ("Commits", True)


def test_with_a_shared_hooks_folder_doctor_says_what_we_rely_on(sandbox):
    repo = sandbox.repo("other")
    repo.git("config", "--global", "core.hooksPath", sandbox.folder / "shared")
    if install.enable(repo.workspace()).git_hooks.kind == "config":
        assert faults(repo) == {}
    else:
        assert "an agent's turn ends" in faults(repo)["Capture"]
    assert repo.memory(repo.commit("Work", {"a.py": "1"}))["commitMessage"] == "Work"


def test_bad_settings_and_a_disabled_repository_are_failures_that_fix_leaves_alone(sandbox, repo):
    sandbox.configure(aiProvider="anthropic")
    assert faults(repo) == {"Summaries": "There is no Anthropic API key."}
    sandbox.configure(maxTokens="many")
    assert "maxTokens" in faults(repo, fix=True)["Summaries"]
    sandbox.configure(maxTokens=None, aiProvider=None)
    install.disable(repo.workspace())
    assert faults(repo, fix=True) == {"Capture": "Not enabled in this repository."}


def test_clean_removes_only_leftovers_and_only_when_told_to(repo):
    private = repo.workspace().private  # No commit is made, so no worker writes here meanwhile.
    Queue(private).add(Job(repo.git("rev-parse", "HEAD"), 0, stage="parked"))
    for name in ("sessions/old.json", "turns/ab/.1-2.tmp", "turns/ab/cd.json", "notes/1-post-commit", "debug.old"):
        private.save(name, "x")
    for path in private.folder.rglob("*"):
        os.utime(path, (0, time.time() - 365 * 86_400))
    for name in ("sessions/new.json", "queue/.3-4.tmp"):
        private.save(name, "x")
    before = list(private.folder.rglob("*"))
    repo.sandbox.env["JOLLI_NO_DAEMON"] = "1"
    assert "The previous log: 1 file" in repo.jolli("clean", "--dry-run").stdout
    refused = repo.jolli("clean", check=False)
    assert (refused.returncode, "--yes" in refused.stderr, all(path.exists() for path in before)) == (1, True, True)
    repo.jolli("clean", "--yes")
    assert {path.name for path in before if not path.exists()} == {"old.json", ".1-2.tmp", "debug.old"}
