"""The SDK's client against the real process, and the server on a socket."""

import asyncio
import contextlib
import json
import socket

import msgspec
import pytest
from mcp import Client, MCPError, StdioServerParameters

from jolli_server.context import Context
from jolli_server.transports.lsp_framing import MAX_MESSAGE_BYTES
from jolli_server.transports.mcp import NOTICE, serve
from jolli_server.transports.mcp_tools import TOOLS
from support.memories import remember, topic
from support.sandbox import JOLLI


def connect(sandbox, folder, **options):
    return Client(StdioServerParameters(command=JOLLI, args=["mcp"], env=sandbox.env, cwd=folder), **options)


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    (block,) = result.content
    answer = json.loads(block.text)
    assert bool(result.is_error) == ("error" in answer)
    assert result.is_error or answer["notice"] == NOTICE
    return answer


@contextlib.asynccontextmanager
async def on_a_socket(ctx):
    ours, theirs = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
    serving = asyncio.create_task(serve(*theirs, ctx.cwd, ctx.env))

    async def send(data):
        ours[1].write(data if isinstance(data, bytes) else json.dumps({"jsonrpc": "2.0", **data}).encode() + b"\r\n")
        return json.loads(await ours[0].readline())

    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    greeting = await send({"id": 0, "method": "initialize", "params": hello})
    assert greeting["result"]["serverInfo"]["name"] == "jollimemory"
    ours[1].write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
    yield send
    ours[1].close()
    assert await serving == 0
    theirs[1].close()


@pytest.fixture
def work(repo):
    repo.git("switch", "-qc", "feature/limits")
    repo.commit("Limit requests", {"src/limit.py": "BUCKET = 10\n"})
    remember(repo, "HEAD", topic("Rate limiter", "A token bucket, not a fixed window."))
    return repo


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_tools_answer_from_a_subfolder(work, mode):
    work.enable()
    async with connect(work.sandbox, work.root / "src", mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert list(tools) == [tool.name for tool in TOOLS]
        assert tools["recall"].annotations.read_only_hint
        found = await call(client, "recall", branch=None, depth="1")
        assert found["commits"][0]["topics"][0]["decisions"] == "A token bucket, not a fixed window."
        assert (await call(client, "get_decision_timeline", slug="limiter"))["timeline"][0]["topic"] == "Rate limiter"
        assert (await call(client, "list_branches"))["branches"][0]["topicTitles"] == ["Rate limiter"]
        (hit,) = (await call(client, "search", query="why a bucket?", type="commit", limit=2.0))["hits"]
        memory = await call(client, "get_memory", commit=hit["hash"][:8])
        assert memory["topics"] == found["commits"][0]["topics"] and "children" not in memory
        for file in ("limit.py", "src/limit.py"):
            assert (await call(client, "why", file=file, line=1))["reasons"][0]["commitHash"] == hit["hash"]
        assert "token bucket" in (await call(client, "get_pr_description", baseBranch="main"))["body"]
        (step,) = (await call(client, "get_decision_timeline", slug="rate limiting"))["timeline"]
        assert step["sourceId"] == hit["hash"] and "token bucket" in json.dumps(step)
        assert (await call(client, "queue_status", wait=True, timeoutMs=100))["drained"]
        assert "the gateway allows" in json.dumps(await call(client, "add_note", text="Ten is all the gateway allows."))
        status = await call(client, "status")
        assert (status["enabled"], status["hooks"]["git"], status["storedMemories"]) == (True, True, 1)
        assert not tools["add_note"].annotations.read_only_hint

        assert "$.depth" in (await call(client, "recall", depth="many"))["error"]
        assert "no argument cwd" in (await call(client, "recall", cwd="/"))["error"]
        assert "at least 300" in (await call(client, "recall", budget=1))["error"]
        with pytest.raises(MCPError, match="no tool named"):
            await client.call_tool("nothing", {})


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_each_schema_is_plain_and_offers_what_its_method_requires(tool):
    schema = tool.schema()
    assert "$ref" not in json.dumps(schema) and "anyOf" not in json.dumps(schema)
    assert all(argument["type"] and argument["description"] for argument in schema["properties"].values())
    needed = [field for field in msgspec.structs.fields(tool.target.params) if field.required]
    assert len(schema.get("required", [])) == len(needed) + len(tool.required)


async def test_clients_of_one_process_keep_their_own_folders(work):
    outside = Context(work.sandbox.home, work.sandbox.env)
    async with on_a_socket(work.context()) as first, on_a_socket(outside) as second:
        here, there = [(await send({"id": 1, "method": "tools/list"}))["result"]["tools"] for send in (first, second)]
        assert len(here) == len(TOOLS)
        assert [tool["name"] for tool in there] == [tool.name for tool in TOOLS if not tool.needs_repository]
        refused = await second({"id": 2, "method": "tools/call", "params": {"name": "recall"}})
        assert "not in a git repository" in refused["result"]["content"][0]["text"]


async def test_rubbish_is_passed_over_and_long_lines_are_read(work):
    async with on_a_socket(work.context()) as send:
        rubbish = b"\n\xff not json\n" + b'{"a": "' + b"x" * 17 * 2**20 + b'"}\n'
        assert (await send(rubbish + b'{"jsonrpc": "2.0", "id": 9, "method": "ping"}\n'))["id"] == 9
        assert (await send({"id": 1, "method": "resources/list"}))["error"]["code"] == -32601
        long = {"name": "recall", "arguments": {"branch": "limits" + " " * 200_000}}
        assert "token bucket" in json.dumps(await send({"id": 2, "method": "tools/call", "params": long}))


async def test_a_request_that_is_too_long_is_never_carried_out_in_part(work):
    def ping(key, size):
        start = b'{"jsonrpc": "2.0", "id": %d, "method": "ping", "params": {"a": "' % key
        return start.ljust(size - 3, b"x") + b'"}}\n'

    async with on_a_socket(work.context()) as send:
        too_long = ping(1, MAX_MESSAGE_BYTES + 1) + ping(2, MAX_MESSAGE_BYTES + 2**20)
        assert (await send(too_long + ping(3, MAX_MESSAGE_BYTES)))["id"] == 3


def test_reindex(work):
    assert work.jolli("mcp", "--reindex").stdout == "Indexed 1 memory.\n"
