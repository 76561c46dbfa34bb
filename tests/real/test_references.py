"""A real agent reads an issue from a tracker's MCP server, and the commit's memory refers to it."""

import json
import sys

import pytest

from jolli_server.capture import references
from support.agent_rig import Mcp, Write

TRACKER = """
import json, sys
issue = {"id": "SHOP-1", "title": "Checkout fails", "url": "https://linear.app/a/issue/SHOP-1"}
issue["description"] = "It times out. " * int(sys.argv[1])
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                   "serverInfo": {"name": "tracker", "version": "1"}},
    "tools/list": {"tools": [{"name": "get_issue", "description": "Read", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": json.dumps(issue)}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = results.get(request["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"], indirect=True)
@pytest.mark.parametrize("sentences", [1, 20_000])
def test_an_issue_becomes_a_reference(agent, sandbox, repo, sentences):
    agent.settings("tracker.py", TRACKER)
    command, *args = sys.executable, str(sandbox.home / "tracker.py"), str(sentences)
    if agent.name == "codex":
        with open(sandbox.home / ".codex/config.toml", "a") as file:
            file.write(f"[mcp_servers.jollimemory]\ncommand = {json.dumps(command)}\nargs = {json.dumps(args)}\n")
    else:
        name, key, server = {
            "claude": (".claude.json", "mcpServers", {"command": command, "args": args}),
            "gemini": (".gemini/settings.json", "mcpServers", {"command": command, "args": args}),
            "opencode": (".config/opencode/opencode.json", "mcp", {"type": "local", "command": [command, *args]}),
        }[agent.name]
        settings = json.loads((sandbox.home / name).read_text()) if (sandbox.home / name).exists() else {}
        agent.settings(name, json.dumps(settings | {key: {"jollimemory": server}}))
    agent.run(repo, "Fix SHOP-1", Mcp("get_issue", {}), Write("retry.py", "def retry():\n    return 8\n"))
    repo.enable().commit("Retry", {"retry.py": (repo.root / "retry.py").read_text()})
    repo.wait()
    ws = repo.workspace()
    (reference,) = ws.index.recent(1)[0].memory.references
    assert (reference.source, reference.native_id, reference.title) == ("linear", "SHOP-1", "Checkout fails")
    assert ws.private.load(references.body_file(reference), str).startswith("It times out.")
