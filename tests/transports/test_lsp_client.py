"""A real LSP client against the real process."""

import asyncio
import sys
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig

from jolli_server.methods.registry import methods
from support.memories import remember, topic
from support.sandbox import JOLLI

TRIAL = [sys.executable, str(Path(__file__).with_name("trial_server.py"))]


@pytest.fixture
async def connect(sandbox):
    clients = []

    async def start(command=TRIAL, progress=False, **params):
        config = ClientServerConfig(server_command=[*command, "serve", "--stdio"], server_env=sandbox.env)
        clients.append(client := await config.start())
        capabilities = types.ClientCapabilities(window=types.WindowClientCapabilities(work_done_progress=progress))
        client.greeting = await client.initialize_session(types.InitializeParams(capabilities, **params))
        client.ask = client.protocol.send_request_async
        return client

    yield start
    for client in clients:
        await client.shutdown_session()
        await client.stop()


async def test_the_registry_is_served_and_expected_failures_name_a_next_step(connect):
    client = await connect([JOLLI])
    assert client.greeting.capabilities.experimental["methods"] == sorted(methods())
    result = await client.ask("jolli/configure", {"set": {"model": "haiku"}})
    assert [setting.value for setting in result.settings if setting.isSet] == ["haiku"]
    with pytest.raises(JsonRpcException) as failure:
        await client.ask("jolli/configure", {"set": {"modle": "haiku"}})
    assert (failure.value.code, failure.value.data) == (1003, {"nextStep": "Did you mean `model`?"})


@pytest.mark.parametrize("field", ["root_uri", "workspace_folders", "root_path"])
async def test_a_method_acts_on_the_workspace_or_on_its_own_cwd(connect, sandbox, field):
    root = sandbox.folder / "my #1 prójèct"
    value = {"root_uri": root.as_uri(), "workspace_folders": [types.WorkspaceFolder(root.as_uri(), "mine")]}
    client = await connect(**{field: value.get(field, str(root))})
    assert (await client.ask("trial/echo", {"cwd": "inner"})).folder == str(root / "inner")
    assert (await client.ask("trial/echo", {})).folder == str(root)


async def test_the_server_makes_a_progress_token_which_can_cancel_the_work(connect, sandbox):
    client = await connect(progress=True, root_uri=sandbox.folder.as_uri())
    slow = asyncio.create_task(client.ask("trial/slow", {}))
    token = (await client.wait_for_notification(types.PROGRESS)).token
    client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
    with pytest.raises(JsonRpcException) as failure:
        await slow
    assert failure.value.code == -32800
    assert [(report.kind, report.message) for report in client.progress_reports[token]] == [
        ("begin", "Waiting"),
        ("end", None),
    ]


async def test_summaries_and_a_memory_of_the_workspace(connect, repo):
    commit = remember(repo).commit_hash
    client = await connect([JOLLI], root_uri=repo.root.as_uri())
    listed = await client.ask("jolli/summaries", {"count": 5})
    assert (listed.total, [row.commitHash for row in listed.memories]) == (1, [commit])
    assert (await client.ask("jolli/memory", {"commit": "1"})).markdown.startswith("# Start")
    with pytest.raises(JsonRpcException) as failure:
        await client.ask("jolli/summaries", {"count": -1})
    assert failure.value.code == -32602


async def test_hover_and_lenses_follow_unsaved_edits(connect, repo):
    repo.commit("Retry", {"my retry.py": "ATTEMPTS = 6\n"})
    remember(repo, "HEAD", topic("Backoff", "Six, not ten. ![](http://127.0.0.1/seen) <img src=x>"))
    client, uri = await connect([JOLLI]), (repo.root / "my retry.py").as_uri()
    assert client.greeting.capabilities.hover_provider
    document = types.TextDocumentIdentifier(uri)

    async def hover(line, document=document):
        found = await client.text_document_hover_async(types.HoverParams(document, types.Position(line, 0)))
        return found and found.contents.value

    shown = await hover(0)
    assert "Six, not ten." in shown and "](" not in shown and "<img" not in shown
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "python", 1, "")))
    typed = [types.TextDocumentContentChangeWholeDocument("import os\n\nATTEMPTS = 6\n")]
    client.text_document_did_change(
        types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, uri), typed)
    )
    assert [await hover(line) for line in range(5)] == [None, None, shown, None, None]
    (lens,) = await client.text_document_code_lens_async(types.CodeLensParams(document))
    assert (lens.range.start.line, lens.command.title) == (2, "Why: Backoff")
    await client.workspace_execute_command_async(
        types.ExecuteCommandParams(lens.command.command, lens.command.arguments)
    )
    assert "Six, not ten." in client.messages[-1].message
    client.text_document_did_close(types.DidCloseTextDocumentParams(document))
    assert await hover(0) == shown
    for other in ((repo.root / "README.md").as_uri(), (repo.sandbox.home / ".gitconfig").as_uri(), "untitled:1"):
        assert await hover(0, types.TextDocumentIdentifier(other)) is None
