"""Each agent uses memory after nothing but `jolli enable`."""

import pytest

from support.agent_rig import AGENTS, Mcp, Shell
from support.memories import remember, topic

DECISION = "A token bucket, because a fixed window lets bursts through."


def prepare(repo):
    repo.commit("Limit requests", {"limit.py": "BUCKET = 10\n"})
    remember(repo, "HEAD", topic("Rate limiter", DECISION))
    return repo.enable()


@pytest.mark.parametrize("agent", list(AGENTS), indirect=True)
def test_it_calls_search(agent, repo):
    # Codex does not wait for its MCP servers to start, and a scripted model answers sooner than a real one.
    thinking = [Shell("sleep 6")] * (agent.name == "codex")
    turn = agent.run(prepare(repo), "How do we limit requests?", *thinking, Mcp("search", {"query": "token bucket"}))
    assert DECISION not in turn.sent(0)
    assert DECISION in turn.sent()


def test_it_is_briefed_on_a_branch(agent, repo):
    repo.git("switch", "-qc", "feature/limits")
    sent = agent.run(prepare(repo), "Carry on.").sent(0)
    assert "[Jolli Memory — feature/limits]" in sent and DECISION in sent
