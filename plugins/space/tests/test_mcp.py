import asyncio
import base64
import hashlib
import re
from contextlib import asynccontextmanager
from urllib.parse import parse_qsl, urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

import rig

CALLBACK = "http://127.0.0.1:1/back"


@asynccontextmanager
async def connected(team, mode="auto", **credentials):
    async with (
        httpx2.AsyncClient(trust_env=False, **credentials) as http,
        Client(streamable_http_client(f"{team.url}/mcp", http_client=http), mode=mode) as client,
    ):

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        yield call


def status(team, token):
    body, accept = (
        {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
        {"accept": "application/json, text/event-stream"},
    )
    return rig.Member(team.url, key=token).api.post("/mcp", json=body, headers=accept).status_code


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_by_key(team, author, mode):
    id = author.pushed("Cache prices", "We chose a walrus.", "a" * 40)
    plan = author.pushed("Steps", "First this.", "a" * 40, docType="plan")
    async with connected(team, mode, headers={"authorization": f"Bearer {author.key}"}) as call:
        [hit] = (await call("search_memories", query="walruses"))["hits"]
        assert (hit["id"], hit["snippet"], hit["repository"]) == (id, "We chose a walrus.", rig.REPO)
        assert (await call("read_memory", id=id))["related"] == [{"id": plan, "kind": "plan", "title": "Steps"}]
        first = await call("write_memory", title="Queues", content="Use one.")
        again = await call("write_memory", title="queues ", content=f"Use two, with {author.key}")
        assert (first["created"], again["created"], again["id"]) == (True, False, first["id"])
    page = author.web.get(first["url"]).text
    assert "Use two" in page and author.key not in page


async def test_an_agent_has_only_its_members_rights(team, shop, author, admin):
    hidden = team.space("Hidden")
    admin.bind(hidden, "hidden")
    secret = admin.pushed("walrus", repoUrl="hidden")
    reader = team.member("reader", shop=1)
    async with connected(team, headers={"authorization": f"Bearer {reader.key}"}) as call:
        assert [space["slug"] for space in (await call("list_spaces"))["spaces"]] == ["shop"]
        assert (await call("search_memories", query="walrus"))["hits"] == []
        assert await call("read_memory", id=secret) == await call("read_memory", id=1)
        assert len({await call("search_memories", query="x", space=space) for space in (hidden, 1)}) == 1
        [refusal] = {await call("write_memory", title="T", content="C", space=s) for s in (shop, hidden, 1, None)}
        assert "Nothing was saved" in refusal
    ids = set()
    for member in (author, admin):
        async with connected(team, headers={"authorization": f"Bearer {member.key}"}) as call:
            ids.add((await call("write_memory", title="Same", content="C"))["id"])
    assert len(ids) == 2


async def test_by_oauth(team, author):
    def approve(url):
        page = author.web.get(url, follow_redirects=True)
        assert "Connect Helper?" in page.text
        author.web.post(page.url, data={"approve": "1"}, follow_redirects=True)

    approvals = []

    async def open_url(url):
        approvals.append(asyncio.create_task(asyncio.to_thread(approve, url)))

    async with connected(team, auth=BrowserAuth("Helper", open_url=open_url)) as call:
        assert (await call("list_spaces"))["member"].startswith("author")
        assert (await call("write_memory", title="T", content="C"))["created"]
    await approvals[0]
    assert "Helper" in author.web.get("/keys").text


def test_oauth_codes_and_tokens_work_once_and_only_here(team, author):
    http, verifier = rig.Member(team.url).api, "v" * 50
    registration = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none", "client_name": "Helper"}
    assert http.post("/register", json=registration | {"redirect_uris": ["http://x.example/"]}).status_code == 400
    client = {"client_id": http.post("/register", json=registration).json()["client_id"], "redirect_uri": CALLBACK}
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")

    def answer(approve):
        asked = http.get("/authorize", params=client | {"response_type": "code", "code_challenge": challenge})
        done = author.web.post(asked.headers["location"], data={"approve": approve})
        return dict(parse_qsl(urlsplit(done.headers["location"]).query))

    def token(**form):
        return http.post("/token", data=client | form).json()

    assert answer("") == {"error": "access_denied"}
    grant = answer("1") | {"grant_type": "authorization_code", "code_verifier": verifier}
    assert token(**grant | {"code_verifier": "w" * 50})["error"] == "invalid_grant"
    first = token(**grant)
    refresh = {"grant_type": "refresh_token", "refresh_token": first["refresh_token"]}
    access = token(**refresh)["access_token"]
    assert token(**grant)["error"] == token(**refresh)["error"] == "invalid_grant"
    assert (status(team, access), status(team, first["refresh_token"])) == (200, 401)
    assert rig.Member(team.url, key=access).push().status_code == 401
    assert access not in team.dump()
    author.web.post(re.search(r"/keys/\d+/revoke", author.web.get("/keys").text)[0])
    assert (status(team, access), status(team, first["access_token"]), status(team, author.key)) == (401, 401, 200)
    last = token(**grant | answer("1"))
    assert http.post("/revoke", data=client | {"token": last["refresh_token"]}).status_code == 200
    assert status(team, last["access_token"]) == 401


def test_an_admin_can_turn_it_off(team, admin):
    admin.web.post("/settings", data={"quota": "5"})
    assert status(team, admin.key) == admin.api.get("/.well-known/oauth-authorization-server").status_code == 404
    assert admin.api.get("/api/jolli-memory/spaces").status_code == 200
    admin.web.post("/settings", data={"mcp": "on"})
    assert status(team, admin.key) == 200
