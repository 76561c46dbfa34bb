import os
import shutil
from types import SimpleNamespace

import pytest

import rig
from jolli_server.llm.endpoint import Endpoint
from support.model import FakeModel
from support.sandbox import Sandbox


def needs(program, name):
    """CI sets JOLLI_TEST_EVERYTHING, so that a missing program cannot pass as a skip."""
    if not program:
        (pytest.fail if os.environ.get("JOLLI_TEST_EVERYTHING") else pytest.skip)(f"{name} is not installed")
    return program


@pytest.fixture(autouse=True)
def _no_real_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "unused-home"))
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "JOLLI_SPACE_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """It stands still for rate limits and quotas, so that no period ends in the middle of a test."""
    clock = SimpleNamespace(now=1_800_000_000, time=lambda: clock.now)
    monkeypatch.setattr("jolli_space.limits.time", clock)
    return clock


@pytest.fixture
def sandbox(tmp_path):
    box = Sandbox(tmp_path)
    yield box
    box.kill()


@pytest.fixture(scope="session")
def new_postgres():
    needs(rig.INITDB, "PostgreSQL")
    with rig.postgres("fsync=off") as database:
        yield database


@pytest.fixture(params=["sqlite", "postgres"])
def address(request, tmp_path):
    return (
        tmp_path / "a folder" / "space.db" if request.param == "sqlite" else request.getfixturevalue("new_postgres")()
    )


@pytest.fixture
def model():
    with FakeModel() as server:
        yield server


@pytest.fixture
def team(address, model):
    with rig.serving(address, Endpoint(model.url, "sk-ant-made-up", {}, "", "")) as team:
        yield team


@pytest.fixture
def shop(team):
    """The id of a Space."""
    return team.space("Shop")


@pytest.fixture
def admin(team):
    return team.member("admin", admin=True)


@pytest.fixture
def author(team, shop):
    member = team.member("author", shop=2)
    assert member.bind(shop).status_code == 201
    return member


@pytest.fixture
def browser(sandbox):
    from playwright.sync_api import sync_playwright

    program = needs(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[offline], env=sandbox.env)
