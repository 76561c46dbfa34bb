"""What both editors' walk-throughs stand on: a repository with a remote, and stand-ins for the model and GitHub."""

import shlex
import shutil
import tempfile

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
