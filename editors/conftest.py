"""What both editors' walk-throughs stand on: a repository with a remote, and stand-ins for the model and GitHub."""

import contextlib
import shlex
import shutil
import tempfile
from pathlib import Path

import psutil
import pytest

from support import story
from support.github import FakeGitHub
from support.model import FakeModel
from support.sandbox import Sandbox


@pytest.fixture(scope="session")
def sandbox():
    with tempfile.TemporaryDirectory() as folder:  # Short, for the sockets in it.
        box = Sandbox(folder)
        yield box
        box.kill()


@pytest.fixture(scope="session")
def repo(sandbox):
    repo = sandbox.repo("shop")
    sandbox.run("git", "init", "-q", "--bare", "origin.git")
    repo.git("remote", "add", "origin", sandbox.folder / "origin.git")
    repo.git("push", "-q", "-u", "origin", "main")
    repo.git("switch", "-q", "-c", "webhook-retries")
    return repo


@pytest.fixture
def crash(sandbox):
    """Kills the editor's server, and the resident one behind it."""

    def kill():
        servers = []
        for process in sandbox.processes():
            with contextlib.suppress(psutil.Error):
                servers += [process] * Path(process.exe()).name.startswith("python")
        assert servers
        for process in servers:
            with contextlib.suppress(psutil.Error):
                process.kill()

    return kill


@pytest.fixture
def conflict(sandbox):
    """Changes a file of the Memory Bank, here and as another device would on `bank.git`. Returns the one here."""

    def make():
        other = sandbox.clone("bank.git", "other-device", "--branch", "jolli-memory-bank")
        other.commit("Sync", {"ideas.md": "From the laptop\n"})
        other.git("push", "-q")
        mine = sandbox.home / "Documents/jolli/ideas.md"
        mine.write_text("From the desk\n")
        return mine

    return make


@pytest.fixture
def long_branch(repo):
    """A branch with one commit more than a page holds. Another person made them, so they get no memories."""
    commit = "commit refs/heads/long\ncommitter Other <other@example.com> {} +0000\ndata <<.\nStep {:03}\n.\n"
    script = commit.format(1_700_000_000, 0) + "from refs/heads/main\n"
    script += "".join(commit.format(1_700_000_000 + step, step) for step in range(1, 101))
    repo.git("fast-import", "--quiet", stdin=script)
    repo.git("switch", "-q", "--discard-changes", "long")
    yield
    repo.git("switch", "-q", "-")


@pytest.fixture(scope="session")
def model():
    with FakeModel() as server:
        server.reply = story.reply
        yield server


@pytest.fixture(scope="session")
def github(sandbox):
    """Only `gh` is sent through the stand-in, which acts as a proxy."""
    with FakeGitHub() as server:
        words = ["env", *(f"{name}={value}" for name, value in server.env.items()), shutil.which("gh")]
        wrapper = sandbox.folder / "bin/gh"
        wrapper.parent.mkdir()
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        wrapper.chmod(0o755)
        yield server
