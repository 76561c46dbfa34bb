import os

import pytest
from hypothesis import HealthCheck, settings

from support.sandbox import Sandbox

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_real_home(monkeypatch, tmp_path):
    """Code under test in this process cannot find the developer's keys or agents either."""
    monkeypatch.setenv("HOME", str(tmp_path / "unused-home"))
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "CLAUDE", "CODEX_", "GEMINI_", "OPENAI_", "XDG_", "GIT_")):
            monkeypatch.delenv(name)


@pytest.fixture
def sandbox(tmp_path):
    box = Sandbox(tmp_path)
    yield box
    box.kill()


@pytest.fixture
def repo(sandbox):
    return sandbox.repo()


@pytest.fixture
def model(sandbox):
    """A stand-in for the Anthropic API on loopback, which everything in the sandbox uses."""
    from support.model import FakeModel

    with FakeModel() as server:
        sandbox.env |= {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": "sk-ant-made-up"}
        yield server
