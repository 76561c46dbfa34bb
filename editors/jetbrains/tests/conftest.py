"""One window, one server and one repository, which the tests walk through in order."""

import os
import sys

import pytest

from .desk import Desk, build


@pytest.fixture(scope="session")
def window(sandbox, repo, model, github):
    """`jolli` is not on its PATH."""
    env = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_CERT_"))}
    env["PATH"] = os.pathsep.join([str(sandbox.folder / "bin"), f"{sys.base_prefix}/bin", "/usr/bin", "/bin"])
    sandbox.env["ANTHROPIC_BASE_URL"] = model.url
    desk = Desk(sandbox, build(sandbox), env)
    desk.do("theme", "dark")
    desk.do("open", repo.root)
    yield desk
    desk.shoot("last")
    desk.process.communicate(timeout=120)


@pytest.fixture
def ide(window):
    yield window
    assert not [line for line in window.do("said") if "bug" in line]
