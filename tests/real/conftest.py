"""These tests run real coding agents. JOLLI_REAL_AGENTS is a PATH of the folders that hold them, and node."""

import os
import shutil

import pytest

from support.agent_rig import AGENTS


@pytest.fixture(params=["claude", "codex", "gemini"])
def agent(request, sandbox):
    """Choose others with `@pytest.mark.parametrize("agent", [...], indirect=True)`."""
    programs = os.environ.get("JOLLI_REAL_AGENTS", "")
    if not shutil.which(request.param, path=programs):
        pytest.skip(f"JOLLI_REAL_AGENTS names no folder with {request.param}")
    # Hooks inherit the agent's key and address, and a summary must not use up the agent's script.
    sandbox.configure(aiProvider="none")
    return AGENTS[request.param](sandbox, programs)
