import json
import re
import subprocess

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jolli_server import llm, settings, space_key
from jolli_server.errors import BadInput, Cancelled, ModelError, NotFound, NotSignedIn, SpaceError
from jolli_server.features.space import account, binding
from jolli_server.methods import space
from jolli_server.methods.registry import Params
from jolli_server.records import Conversation, Evidence, Link, Message, Note, Plan, Turn, TurnRef
from support.memories import remember, topic
from support.sandbox import JOLLI, eventually
from support.space import FakeSpace, come_back


@pytest.fixture
def server():
    with FakeSpace() as fake:
        yield fake


@pytest.fixture
def bound(repo, server):
    repo.sandbox.configure(jolliApiKey=server.key)
    repo.git("remote", "add", "origin", "git@Git.Example.com:team/shop.git")
    server.bindings["https://git.example.com/team/shop"] = 7
    return repo


def push(repo, **params):
    return space.push_memories(repo.context(), space.PushParams(**params))


def note(title, content="Text"):
    return Note(title, title, "snippet", "", "", content)


def test_login_status_and_logout_at_the_terminal(repo, server):
    command = [JOLLI, "auth", "login", "--url", server.url, "--no-browser"]
    with subprocess.Popen(command, env=repo.sandbox.env, cwd=repo.root, stdout=subprocess.PIPE, text=True) as login:
        url = next(line.strip() for line in login.stdout if "cli_callback" in line)
        assert re.search("state=[0-9a-f]{64}&", url) and url.startswith(f"{server.url}/login?")
        assert come_back(url, code="good", state="é").status_code == 400
        assert not server.requests
        assert "Signed in" in come_back(url, code="good").text
        assert f"Signed in to {server.url}" in login.stdout.read()
    assert login.returncode == 0 and "authorization" not in server.requests[0][2]
    assert repo.json("auth", "status", "--json")["site"] == server.url
    assert "Signed out" in repo.jolli("auth", "logout").stdout
    assert settings.stored(repo.sandbox.env) == {"jolliUrl": server.url}
    assert repo.jolli("auth", "status", check=False).returncode == 1


@pytest.mark.parametrize(
    ("query", "words"), [({"error": "<b>no</b>"}, "<b>no</b>"), ({"code": "spent"}, "404"), ({}, "sent no key")]
)
def test_a_failed_sign_in_says_why_and_saves_nothing(repo, server, query, words):
    begun = space.sign_in(repo.context(), space.SignInParams(server.url))
    page = come_back(begun.url, **query)
    assert page.status_code == 400 and "<b>" not in page.text
    with pytest.raises((NotSignedIn, SpaceError), match=words):
        space.await_sign_in(repo.context(), space.AwaitSignInParams(begun.id))
    assert not settings.stored(repo.sandbox.env)


def test_cancelling_the_wait_closes_the_port(repo, server):
    begun, ctx = space.sign_in(repo.context(), space.SignInParams(server.url)), repo.context()
    ctx.cancelled.set()
    with pytest.raises(Cancelled):
        space.await_sign_in(ctx, space.AwaitSignInParams(begun.id))

    def closed():
        try:
            assert come_back(begun.url, code="good").status_code == 400
        except httpx2.TransportError:
            return True

    eventually(closed)
    assert not server.requests


def test_a_pasted_key_is_checked_and_goes_only_to_its_issuer(repo, server):
    with FakeSpace() as other:
        with pytest.raises(BadInput, match="That key is for"):
            space.save_key(repo.context(), space.SaveKeyParams(server.key, other.url))
        with pytest.raises(NotSignedIn):
            space.save_key(repo.context(), space.SaveKeyParams(server.key + "x"))
        assert not settings.stored(repo.sandbox.env)
        repo.jolli("auth", "login", "--with-key", stdin=f"\ufeff{server.key}\r\n")
        repo.sandbox.configure(jolliUrl=other.url)
        assert "platform" in repo.jolli("spaces", env={"JOLLI_URL": other.url}).stdout
        assert not other.requests
    headers = server.requests[-1][2]
    assert (headers["x-tenant-slug"], headers["x-org-slug"]) == ("team", "org")
    assert re.fullmatch("[0-9a-f]{32}-[0-9a-f]{16}", headers["x-jolli-trace"])
    server.failures = [307]
    with pytest.raises(SpaceError, match="307"):
        space.spaces(repo.context(), Params())
    assert "/elsewhere" not in [path for _, path, *_ in server.requests]


@pytest.mark.parametrize(
    "url",
    ["http://spaces.example", "http://127.0.0.1.example", "https://a@b.example", "ftp://x", "https://", "http://["],
)
def test_an_unsafe_address_is_no_origin(url):
    with pytest.raises(BadInput):
        space_key.origin(url)


def test_origins_and_services():
    assert space_key.origin("HTTPS://Spaces.Example:443/team?x") == "https://spaces.example"
    assert space_key.origin("http://[::1]:8/") == "http://[::1]:8"
    assert account.same_service("http://localhost:8", "http://127.0.0.1:8")
    assert account.same_service("https://auth.jolli.ai", "https://team.jolli.ai")
    assert not account.same_service("https://auth.jolli.ai", "https://notjolli.ai")


@given(st.text())
def test_any_text_is_a_key_or_a_clear_error(text):
    with pytest.raises(BadInput):
        space_key.issuer(space_key.PREFIX + text)
    assert space_key.issuer(space_key.new(space_key.Issuer(text, text))).url == text


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("git@Host.example:a/b.git", "https://host.example/a/b"),
        ("ssh://git@host.example:2222/a/b.git/", "https://host.example/a/b"),
        ("https://me:secret@host.example/a/b.git?token=x", "https://host.example/a/b"),
        ("https://host.example:8443/a/b", "https://host.example:8443/a/b"),
        ("/srv/a:b.git", ""),
        ("C:\\code\\b", ""),
        ("", ""),
    ],
)
def test_a_remote_has_one_spelling_without_credentials(remote, url):
    assert binding.canonical(remote) == url


def test_bind_and_push_at_the_terminal(repo, server):
    remember(repo)
    assert "Not signed in to Jolli" in repo.jolli("push", check=False).stderr
    repo.sandbox.configure(jolliApiKey=server.key)
    unbound = repo.jolli("push", check=False)
    assert unbound.returncode == 1 and "Platform Team" in unbound.stdout
    assert "Choose from: platform" in repo.jolli("bind", "--space", "other", check=False).stderr
    assert repo.json("bind", "--space", "platform team", "--format", "json")["type"] == "bound"
    assert list(server.bindings) == [repo.root.as_uri()]
    assert f"{server.url}/articles/1" in repo.jolli("push").stdout
    assert "Updated" in repo.jolli("push", "--commit", "HEAD").stdout
    assert len(server.documents) == 1


def test_a_push_holds_no_conversation_diff_or_secret(bound, server):
    bound.commit("Cache prices", {"cache.py": "WORDS_OF_THE_DIFF\n"})
    turn = bound.workspace().private.save_turn(Turn(1, "", [Message("human", "WORDS of the conversation")]))
    evidence = [Evidence(turn, 0, 0, 20), Evidence(turn, 0, 0, 5, text="WORDS quoted")]
    talk = Conversation("claude", "WORDS-session", [TurnRef("k", turn, "WORDS why")])
    notes = [note("Same", "one"), note("Same", f"two {server.key}"), note("Same", "three")]
    fields = {"conversations": [talk], "extra": {"raw": "WORDS"}, "plans": [Plan("p", "Plan", "", "", "Steps")]}
    remember(bound, "HEAD", topic("Cache", "Keep it small", evidence=evidence), notes=notes, **fields)
    assert push(bound).memories[0].attachments == 4
    sent = json.dumps(server.documents)
    assert "Keep it small" in sent and not re.search(f"WORDS|{turn}|dev@example|{server.key}", sent)
    assert [each["docType"] for each in server.documents.values()] == ["summary", "plan", "note", "note", "note"]
    contract = "title content commitHash docType branch docId repoUrl relativePath summaryJson"
    assert {field for each in server.documents.values() for field in each} <= set(contract.split())


def test_the_button_follows_the_push_and_a_removed_note_goes(bound, server):
    def state():
        return space.push_state(bound.context(), space.PushStateParams("HEAD"))

    remember(bound, notes=[note("Kept"), note("Dropped")])
    assert state().action == "share"
    url = push(bound).memories[0].url
    assert (state().label, state().url, state().changed) == ("Update on Jolli", url, False)
    remember(bound, notes=[note("Kept")])
    assert state().changed
    assert not push(bound).memories[0].created
    assert [each["title"] for each in server.documents.values()] == ["Start", "Kept"]
    with FakeSpace() as other:
        bound.sandbox.configure(jolliApiKey=other.key)
        assert state().action == "share"
        push(bound, space="7")
        assert not any("docId" in each for each in other.documents.values())


def test_a_squash_takes_over_one_page_and_removes_the_rest(bound, server):
    bound.git("switch", "-qc", "work")
    sources = []
    for name in "ab":
        sources.append(bound.commit(name, {name: name}))
        remember(bound)
    urls = [memory.url for memory in push(bound).memories]
    assert [each["commitHash"] for each in server.documents.values()] == sources
    bound.git("reset", "--soft", "main")
    squashed = bound.commit("Both")
    remember(bound, derived_from=[Link(source, "squash", "") for source in sources])
    assert push(bound, base_branch="main").memories[0].url in urls
    assert [each["commitHash"] for each in server.documents.values()] == [squashed]


def test_a_push_that_broke_off_is_finished_by_the_next(bound, server):
    remember(bound, notes=[note("Note")])
    server.failures = [503, None, 500]
    with pytest.raises(SpaceError, match="500"):
        push(bound)
    push(bound)
    assert len(server.documents) == 2


def test_bad_pushes_send_nothing(bound, server):
    with pytest.raises(NotFound, match="has a memory"):
        push(bound)
    with pytest.raises(NotFound, match="nowhere"):
        push(bound, base_branch="nowhere")
    remember(bound, notes=[note("Long", "word " * 400_000)])
    with pytest.raises(BadInput, match="Long"):
        push(bound)
    assert not server.requests


def test_auto_uses_the_proxy_only_where_the_key_offers_one():
    def chosen(provider, offered, **more):
        key = space_key.new(space_key.Issuer("team", "http://127.0.0.1:1", has_model=offered))
        return llm.provider(settings.Settings(ai_provider=provider, jolli_api_key=key, **more), {})

    assert chosen("auto", False) is None
    assert chosen("auto", True).endpoint.url == chosen("jolli", False).endpoint.url == "http://127.0.0.1:1/api/llm"
    assert chosen("auto", True, api_key="own").source == "anthropic-config"
    with pytest.raises(ModelError, match="jolli auth login"):
        llm.provider(settings.Settings(ai_provider="jolli"), {})


async def test_an_editor_signs_in_and_shares(repo, server):
    from lsprotocol import types
    from pytest_lsp import ClientServerConfig

    remember(repo)
    editor = await ClientServerConfig([JOLLI, "serve", "--stdio"], server_env=repo.sandbox.env).start()
    await editor.initialize_session(types.InitializeParams(types.ClientCapabilities()))

    def ask(method, **params):
        return editor.protocol.send_request_async(f"jolli/{method}", params | {"cwd": str(repo.root)})

    assert (await ask("pushState", commit="HEAD")).action == "sign-in"
    begun = await ask("signIn", url=server.url)
    waiting = ask("awaitSignIn", id=begun.id)
    assert not (await ask("authStatus")).signedIn
    come_back(begun.url, code="good")
    assert (await waiting).signedIn
    choice = (await ask("push", commit="HEAD")).spaces[0].slug
    assert (await ask("push", commit="HEAD", space=choice)).type == "pushed"
    assert (await ask("pushState", commit="HEAD")).action == "update"
    await editor.shutdown_session()
    await editor.stop()


async def test_an_agent_lists_binds_and_pushes(repo, server):
    from mcp import Client, StdioServerParameters

    repo.sandbox.configure(jolliApiKey=server.key)
    remember(repo)
    async with Client(StdioServerParameters(command=JOLLI, args=["mcp"], env=repo.sandbox.env, cwd=repo.root)) as agent:

        async def call(tool, **arguments):
            return json.loads((await agent.call_tool(tool, arguments)).content[0].text)

        assert (await call("push_memory"))["type"] == "binding_required"
        slug = (await call("list_spaces"))["spaces"][0]["slug"]
        assert (await call("bind_space", space=slug))["type"] == "bound"
        assert (await call("push_memory"))["memories"][0]["url"] == f"{server.url}/articles/1"
