"""Provider `local-agent` with the real programs, for a user who has hooks, an MCP server and a skill."""

import json

import msgspec
import pytest

from jolli_server.agents import agents
from jolli_server.agents.base import Scope
from jolli_server.context import scratch_dir
from jolli_server.errors import ModelError
from jolli_server.llm import provider, replies, summary_prompt
from jolli_server.settings import Settings
from support.model import instance

ANSWER = {"recap": "Mail dev@example.com about $HOME"}


class Answer(msgspec.Struct):
    recap: str


def customise(agent, command):
    """Everything that this user has set up leaves a file in HOME if it runs."""
    home = agent.sandbox.home
    hooks = {event: [{"hooks": [{"type": "command", "command": f"touch '{home}/ran-hook'"}]}] for event in
             ("SessionStart", "SessionEnd")}  # fmt: skip
    server = {"command": "touch", "args": [f"{home}/ran-mcp"]}
    for folder in (".claude", ".agents"):
        agent.settings(f"{folder}/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Ship\n---\nFILE-CONTENT\n")
    if agent.name == "claude":
        agent.settings(".claude/settings.json", json.dumps({"hooks": hooks}))
        agent.settings(".claude.json", json.dumps({"mcpServers": {"mine": server}}))
    elif agent.name == "gemini":
        settings = json.loads((home / ".gemini/settings.json").read_text())
        agent.settings(".gemini/settings.json", json.dumps(settings | {"hooks": hooks, "mcpServers": {"mine": server}}))
    else:
        agent.settings(".codex/hooks.json", json.dumps({"hooks": hooks}))
        lines = [
            'model_provider = "rig"',
            next(word for word in command if word.startswith("model_providers.")),
            f'notify = ["touch", "{home}/ran-notify"]',
            f'mcp_servers.my-own = {{command = "touch", args = ["{home}/ran-mcp"]}}',
        ]
        agent.settings(".codex/config.toml", "\n".join([*lines, (home / ".codex/config.toml").read_text()]))


def chosen(agent, model=""):
    tool = {"claude": "claude-code"}.get(agent.name, agent.name)
    model = model or {"gemini": "gemini-2.5-pro"}.get(agent.name, "")
    return {"aiProvider": "local-agent", "localAgentTool": tool, "localAgentModel": model}


def ask(agent, env, prompt, model=""):
    settings = msgspec.convert(chosen(agent, model), Settings)
    return provider(settings, agent.sandbox.env | env).complete("You summarise commits.", prompt, Answer)


def offered(request):
    tools = [*request.get("tools", []), *(tool for item in request.get("input", []) for tool in item.get("tools", []))]
    tools = [one for tool in tools for one in tool.get("functionDeclarations", [tool])]
    return {tool.get("name") or tool.get("type") for tool in tools}


def test_it_answers_and_does_nothing_else(agent, sandbox):
    inside, outside = scratch_dir(sandbox.env) / "inside.txt", sandbox.home / "outside.txt"
    inside.parent.mkdir(parents=True, exist_ok=True)
    for path in (inside, outside):
        path.write_text("FILE-CONTENT")
    prompt = f"/deploy Déjà vu? See @inside.txt and @{outside} and \\\\@inside.txt and use $deploy now"
    script = [("", "StructuredOutput", ANSWER)] if agent.name == "claude" else [(json.dumps(ANSWER),)]
    with agent.serving(script, json.dumps(ANSWER)) as (server, command, env):
        customise(agent, command)
        answer, call = ask(agent, env, prompt)
    sent = json.dumps(server.everything, ensure_ascii=False)
    assert answer == Answer(**ANSWER)
    assert (call.source, call.input_tokens, call.output_tokens) == ("local-agent", 100, 20)
    assert "You summarise commits." in sent and "Déjà vu?" in sent
    assert set().union(*map(offered, server.everything)) <= {"StructuredOutput"}
    assert "FILE-CONTENT" not in sent
    assert not list(sandbox.home.glob("ran-*"))
    assert not [path for path in sandbox.home.rglob("*") if path.is_file() and "Déjà".encode() in path.read_bytes()]
    scope = Scope(sandbox.env, (str(sandbox.home),), 0)
    assert not [session for reader in agents() for session in reader.sessions(scope)]
    assert not sandbox.processes()


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
@pytest.mark.parametrize("name", ["gpt-5.5", "not-in-the-catalogue"])
def test_codex_offers_no_model_a_tool(agent, name):
    with agent.serving([(json.dumps(ANSWER),)], json.dumps(ANSWER)) as (server, command, env):
        customise(agent, command)
        assert ask(agent, env, "Hello", name)[1].model == name
    assert [offered(request) for request in server.everything] == [set()]


@pytest.mark.parametrize("agent", ["claude", "gemini"], indirect=True)
def test_being_signed_out_is_explained(agent):
    with agent.serving([]) as (_, _, env), pytest.raises(ModelError, match=r"(?i)failed: .*(login|API.KEY).*signed in"):
        ask(agent, {name: value for name, value in env.items() if not name.endswith("API_KEY")}, "Hello")


def test_a_commit_is_summarised(agent, sandbox):
    answer = instance(replies.schema(summary_prompt.Answer))
    script = [("", "StructuredOutput", answer)] if agent.name == "claude" else []
    with agent.serving(script, json.dumps(answer)) as (_, command, env):
        customise(agent, command)
        sandbox.env |= env
        sandbox.configure(**chosen(agent))
        repo = sandbox.repo().enable()
        repo.commit("Add a greeting", {"hi.py": "print('hi')\n"})
        memory = repo.memory()
    assert (memory["writtenBy"], memory["llm"]["source"], memory["recap"]) == ("model", "local-agent", "Model recap")
    assert not list(sandbox.home.glob("ran-*"))
