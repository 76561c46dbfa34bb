"""One VS Code window, one server and one repository, which the tests walk through in order."""

import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support.github import FakeGitHub
from support.model import FakeModel
from support.sandbox import Sandbox

from . import story
from .workbench import Workbench

expect.set_options(timeout=45_000)


@pytest.fixture(scope="session")
def sandbox():
    missing = [name for name in ("code-server", "chromium", "gh") if not shutil.which(name)]
    assert not missing, f"not on PATH: {missing}"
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


@pytest.fixture(scope="session")
def code(sandbox, model, github):
    """`jolli` is not on its PATH."""
    folders = [sandbox.folder / "bin", Path(shutil.which("code-server")).parent, Path(sys.base_prefix, "bin")]
    env = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_CERT_"))}
    env |= {"PATH": os.pathsep.join([*map(str, folders), "/usr/bin", "/bin"]), "ANTHROPIC_BASE_URL": model.url}
    sandbox.env["ANTHROPIC_BASE_URL"] = model.url
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[offline], env=sandbox.env)
        allowed = ["clipboard-read", "clipboard-write"]
        page = browser.new_page(viewport={"width": 1280, "height": 900}, permissions=allowed)
        page.set_default_timeout(45_000)
        workbench = Workbench(sandbox, page)
        workbench.start(env)
        yield workbench
        workbench.shoot("last")
        browser.close()
