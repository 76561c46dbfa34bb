"""From `enable` to a memory with the real launcher and worker, and what git publishes afterwards."""

import contextlib
import os
import pty
import shutil
import subprocess

import pytest

from jolli_server.features.install import scripts
from jolli_server.git.refs import MEMORIES
from support.chat import Chat
from support.sandbox import JOLLI, Repository, eventually

SAID = "We chose a pairing heap because decrease-key dominates"


def remembered(repo, commit):
    """Reads git only, since any jolli command would be a nudge of its own."""
    return eventually(lambda: repo.workspace().history.get(commit).heads())


@pytest.mark.skipif(not shutil.which("setsid"), reason="Python then leaves the group itself, a moment later")
def test_capture_outlives_an_agent_that_kills_what_its_command_started(sandbox, repo):
    repo.enable()
    command = ["sh", "-c", "git commit -q --allow-empty -m Work; kill -9 0"]
    subprocess.run(command, cwd=repo.root, env=sandbox.env, start_new_session=True)
    assert remembered(repo, repo.git("rev-parse", "HEAD"))


def test_pushing_publishes_no_conversation_and_git_shows_nothing(sandbox, repo):
    repo.enable().jolli("configure", "--set", "model=haiku")
    Chat(repo).turn(f"{SAID}. Write it.", {"heap.py": "class PairingHeap: ...\n"})
    remembered(repo, repo.commit("Add a heap"))
    assert SAID in repo.jolli("view", "--commit", "1").stdout
    assert repo.git("status", "--porcelain") == ""
    assert (sandbox.home / ".jolli/jollimemory/config.json").stat().st_mode & 0o777 == 0o600
    sandbox.run("git", "init", "-q", "--bare", "remote")
    remote = Repository(sandbox, sandbox.folder / "remote")
    repo.git("push", "-q", "--all", remote.root)
    assert remote.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    repo.git("push", "-q", "--mirror", remote.root)
    assert MEMORIES in remote.git("for-each-ref")
    assert "decrease-key" not in remote.git("cat-file", "--batch-all-objects", "--batch")


def test_a_commit_with_a_bare_path_is_captured_by_the_hook_alone(sandbox, repo):
    git = sandbox.run("sh", "-c", "command -v git").stdout.strip()
    repo.enable().run(git, "commit", "-q", "--allow-empty", "-m", "Work", env={"PATH": "/usr/bin:/bin"})
    assert remembered(repo, repo.git("rev-parse", "HEAD"))


def test_an_agent_above_two_repositories_nudges_both(sandbox):
    repos = [sandbox.repo(name).enable() for name in ("work/one", "work/two")]
    for repo in repos:
        repo.write({"a.py": "1"})
        repo.git("add", "a.py")
        repo.git("-c", "core.hooksPath=", "-c", "hook.jolli-post-commit.enabled=false", "commit", "-qm", "Work")
    payload = '{"last_assistant_message": "%s"}' % ("x" * 200_000)
    done = sandbox.run(scripts.launcher_path(sandbox.env), "nudge", cwd=sandbox.folder / "work", stdin=payload)
    assert done.stdout + done.stderr == ""
    assert all(remembered(repo, repo.git("rev-parse", "HEAD")) for repo in repos)


def at_terminal(repo, dialogue, *args):
    """Runs jolli on a pseudo-terminal, typing each answer once its question has appeared."""
    ours, theirs = pty.openpty()
    options = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}
    with subprocess.Popen([JOLLI, *args], cwd=repo.root, env=repo.sandbox.env, **options) as process:
        os.close(theirs)
        screen = ""
        for question, answer in dialogue:
            start = len(screen)
            while question not in screen[start:]:
                screen += os.read(ours, 65536).decode(errors="replace")
            os.write(ours, f"{answer}\n".encode())
        with contextlib.suppress(OSError):  # Linux's way of saying that the other end has closed.
            while rest := os.read(ours, 65536):
                screen += rest.decode(errors="replace")
    os.close(ours)
    assert process.returncode == 0, screen
    return screen


def test_at_a_terminal_enable_offers_providers_and_a_backfill(sandbox, repo):
    repo.write({sandbox.folder / "bin/codex": "#!/bin/sh\n"})
    (sandbox.folder / "bin/codex").chmod(0o755)
    sandbox.env["PATH"] += f":{sandbox.folder / 'bin'}"
    key = "sk-ant-made-up-for-this-test"
    screen = at_terminal(repo, [("Choose", "1"), ("API key", key), ("[y/N]", "n")], "enable")
    assert ("2. Codex" in screen, "Claude Code (" in screen, key in screen) == (True, False, False)
    settings = repo.workspace().settings
    assert (settings.ai_provider, settings.api_key, repo.workspace().index.count()) == ("anthropic", key, 0)

    other = sandbox.repo("other")
    sandbox.configure(aiProvider="none")
    assert "Choose" not in at_terminal(other, [("[y/N]", "y")], "enable")
    assert other.memory()["commitMessage"] == "Start"
