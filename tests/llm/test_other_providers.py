import json
import sys

import msgspec
import pytest

from jolli_server.agents.base import Scope
from jolli_server.context import scratch_dir
from jolli_server.errors import ModelError
from jolli_server.llm import local_agent, provider
from jolli_server.settings import Settings
from support.sandbox import eventually


class Answer(msgspec.Struct):
    recap: str


def chat(url, **settings):
    return provider(
        Settings(ai_provider="openai-compatible", openai_base_url=url, openai_model="small", **settings), {}
    )


@pytest.mark.parametrize("ending", ["", "/v1", "/v1/ ", "/v1/chat/completions"])
def test_chat_completions(model, ending):
    answer, call = chat(model.url + ending).complete("Be brief.", "Déjà vu?", Answer)
    assert answer == Answer("Model recap")
    assert (call.model, call.source) == ("small", "openai-compatible")
    assert (call.input_tokens, call.output_tokens, call.cached_tokens) == (100, 20, 10)
    assert model.paths == ["/v1/chat/completions"]
    assert "authorization" not in model.headers[0]


def test_a_key_a_small_window_and_a_model_that_thinks_aloud(model):
    model.reply = '<think>{"recap": "no"}</think>```json\n{"recap": "yes"}```'
    small = chat(model.url, openai_api_key="made-up\n", openai_context_tokens=4096)
    assert small.complete("", "", Answer)[0] == Answer("yes")
    assert model.headers[0]["authorization"] == "Bearer made-up"
    assert (small.budget, model.requests[0]["max_tokens"]) == (6144, 1024)


@pytest.mark.parametrize(
    ("failure", "reason", "retry"),
    [
        (429, "rate", True),
        (500, "Scripted status 500", True),
        ("cut", "cut off", True),
        ("hangup", "No answer", True),
        ("error-event", "middle of its reply: Overloaded", True),
        ("max_tokens", "maxTokens", True),
        ("refusal", "refused", True),
        ("not-schema", "schema", True),
        (401, "openaiApiKey", False),
        (404, "openaiModel", False),
    ],
)
def test_a_chat_failure_has_a_reason(model, failure, reason, retry):
    model.failures = [failure]
    with pytest.raises(ModelError, match=reason) as caught:
        chat(model.url).complete("", "", Answer)
    assert caught.value.retry == retry


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"ai_provider": "openai-compatible", "openai_model": "m"}, "needs an address"),
        ({"ai_provider": "openai-compatible", "openai_model": "m", "openai_base_url": "ollama:1"}, "not an http"),
        ({"ai_provider": "local-agent"}, "`claude` was not found"),
        ({"ai_provider": "local-agent", "local_agent_tool": "kimi"}, "without tools"),
    ],
)
def test_what_is_not_set_up_says_so(sandbox, settings, reason):
    with pytest.raises(ModelError, match=reason) as caught:
        provider(Settings(**settings), sandbox.env | {"PATH": str(sandbox.home)})
    assert not caught.value.retry


def stand_in(sandbox, code, **env):
    program = sandbox.home / "my tools" / "claude"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable}\nimport json, os, subprocess, sys, time\n{code}\n")
    program.chmod(0o755)
    return provider(Settings(ai_provider="local-agent", local_agent_path="~/my tools/claude"), sandbox.env | env)


def test_an_agent_runs_apart_from_the_repository_and_only_when_chosen(sandbox):
    code = """seen = json.dumps([os.getcwd(), list(os.environ)])
print(json.dumps({"structured_output": {"recap": seen}, "usage": {"input_tokens": 1, "output_tokens": 2}}))"""
    agent = stand_in(sandbox, code, GIT_DIR="elsewhere", CLAUDE_CODE_SESSION_ID="1", CLAUDE_CONFIG_DIR="mine")
    cwd, names = json.loads(agent.complete("", "", Answer)[0].recap)
    assert cwd == str(scratch_dir(sandbox.env))
    assert "CLAUDE_CONFIG_DIR" in names
    assert not [name for name in names if name.startswith("GIT_") or "SESSION" in name]
    assert not Scope(sandbox.env, (str(sandbox.home),), 0).wants(cwd)
    env = sandbox.env | {"PATH": str(sandbox.home / "my tools")}
    assert provider(Settings(), env) is None


def test_a_timeout_ends_the_agents_children_too(sandbox, monkeypatch):
    monkeypatch.setattr(local_agent, "TIMEOUT", 2)
    agent = stand_in(sandbox, "subprocess.Popen(['sleep', '600']); time.sleep(600)")
    with pytest.raises(ModelError, match="no answer in 2 seconds"):
        agent.complete("", "", Answer)
    eventually(lambda: not sandbox.processes())


@pytest.mark.parametrize(
    ("code", "reason"),
    [("sys.exit('noise\\nNo credit left')", "failed: No credit left"), ("print('hello')", "no readable reply")],
)
def test_an_agents_failure_is_passed_on(sandbox, code, reason):
    with pytest.raises(ModelError, match=reason):
        stand_in(sandbox, code).complete("", "", Answer)
