"""Every route against every role."""

import re

import pytest

import rig
from jolli_space import people, spaces, tables, tokens
from jolli_space.web.app import create

ROLES = ["nobody", "forged", "removed", "outsider", "reader", "contributor", "author", "admin"]


def everyone(status):
    return [status] * 8


def members(*statuses):
    """For the last five roles. The first three have no working credentials."""
    return [401] * 3 + list(statuses * 5 if len(statuses) == 1 else statuses)


def admins(status):
    return members(403, 403, 403, 403, status)


DEVICE = {"cli_callback": "http://127.0.0.1:1/callback", "approve": "1"}
PUSH = {"title": "T", "content": "C", "commitHash": "a" * 40, "docType": "summary", "repoUrl": rig.REPO}
ASK = {"model": "m", "max_tokens": 5, "messages": [{"role": "user", "content": "Hello"}]}
OAUTH = {"grant_type": "authorization_code", "client_id": "unknown", "token": "x"}
TABLE = [
    ("GET /", None, members(200)),
    ("GET /search", None, members(200)),
    ("GET /spaces/{slug}", None, members(404, 200, 200, 200, 200)),
    ("GET /memories/{id:id}", None, members(404, 200, 200, 200, 200)),
    ("POST /memories/{id:id}/delete", {}, members(404, 403, 403, 303, 303)),
    ("POST /spaces/{slug}/bindings/{id:id}/delete", {}, members(404, 403, 403, 303, 303)),
    ("GET /keys", None, members(200)),
    ("POST /keys", {"label": "New"}, members(200)),
    ("POST /keys/{family:id}/revoke", {}, members(404, 404, 404, 303, 404)),
    ("POST /password", {"current": "wrong"}, members(400)),
    ("POST /logout", {}, members(303)),
    ("GET /login", None, [200] * 3 + [303] * 5),
    ("POST /login", {"email": "x@example.com"}, everyone(401)),
    ("POST /login/device", DEVICE, members(303)),
    ("GET /join/{secret}", None, everyone(404)),
    ("POST /join/{secret}", {}, everyone(404)),
    ("GET /approve/{secret}", None, members(404)),
    ("POST /approve/{secret}", {}, members(404)),
    ("GET /members", None, admins(200)),
    ("POST /invitations", {"email": "new@example.com"}, admins(200)),
    ("POST /invitations/{family:id}/revoke", {}, admins(303)),
    ("POST /members/{id:id}/role", {"admin": "1"}, admins(303)),
    ("POST /members/{id:id}/remove", {}, admins(303)),
    ("POST /spaces", {"name": "New"}, admins(303)),
    ("GET /spaces/{slug}/access", None, admins(200)),
    ("POST /spaces/{slug}/access", {"name": "New"}, admins(303)),
    ("POST /spaces/{slug}/delete", {"slug": "shop"}, admins(303)),
    ("GET /settings", None, admins(200)),
    ("POST /settings", {"mcp": "on", "quota": "9"}, admins(303)),
    ("GET /style.css", None, everyone(200)),
    ("GET /api/health", None, everyone(200)),
    ("POST /api/auth/cli-exchange", {"code": "wrong"}, everyone(404)),
    ("DELETE /api/auth/key", None, members(204)),
    ("GET /api/jolli-memory/spaces", None, members(200)),
    ("POST /api/jolli-memory/bindings", {"repoUrl": "new", "repoName": "new"}, members(404, 403, 201, 201, 201)),
    ("POST /api/push/jollimemory", PUSH, members(412, 412, 200, 200, 200)),
    ("DELETE /api/push/jollimemory/{id:id}", None, members(404, 403, 403, 204, 204)),
    ("POST /api/llm/v1/messages", ASK, members(200)),
    ("POST /mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, members(200)),
    ("GET /.well-known/oauth-authorization-server", None, everyone(200)),
    ("GET /.well-known/oauth-protected-resource/mcp", None, everyone(200)),
    ("GET /authorize", None, everyone(400)),
    ("POST /register", {}, everyone(400)),
    ("POST /token", OAUTH, everyone(401)),
    ("POST /revoke", OAUTH, everyone(401)),
]


class World:
    """One of each role, and a way back to how things were."""

    def __init__(self, team, shop, author, admin):
        self.team, self.shop = team, shop
        levels = {"removed": {"shop": 2}, "outsider": {}, "reader": {"shop": 1}, "contributor": {"shop": 2}}
        self.roles = {name: team.member(name, **levels[name]) for name in levels} | {"author": author, "admin": admin}
        self.roles |= {"nobody": rig.Member(team.url), "forged": rig.Member(team.url, 0, author.key + "x", "forged")}
        self.memory = author.pushed()
        with team.transaction() as db:
            people.remove(db, self.roles["removed"].id)
            people.set_password(db, self.roles["removed"].id, "a long password")
            password = max(member.password for member in db.execute(tables.members.select()))
            db.execute(tables.members.update().values(password=password))
            self.family = tokens.holder(db, author.key, "key").family
            self.binding = spaces.repositories(db, shop)[0].id
            self.rows = {table: db.execute(table.select()).mappings().all() for table in tables.metadata.sorted_tables}
        self.cookies = {name: dict(member.web.cookies) for name, member in self.roles.items()}
        self.dump = team.dump()

    def ask(self, role, rule, body, *, swapped=False, headers=None):
        verb, path = rule.split()
        ids = {"bindings": self.binding, "members": self.roles["reader"].id, "keys": self.family}
        id = next((id for word, id in ids.items() if f"/{word}/" in path), self.memory)
        path = re.sub(r"{\w+:id}", str(id), path).format(slug="shop", secret="unknown")
        by_key = path.startswith(("/api/", "/mcp"))
        http = self.roles[role].api if by_key != swapped else self.roles[role].web
        if path == "/api/jolli-memory/bindings":
            body = body | {"jmSpaceId": self.shop}
        headers = {"accept": "application/json, text/event-stream"} | (headers or {})
        return http.request(verb, path, headers=headers, **{"json" if by_key else "data": body}).status_code

    def restore(self, role):
        self.roles[role].web.cookies = self.cookies[role]
        with self.team.transaction() as db:
            for table in reversed(self.rows):
                db.execute(table.delete())
            for table, rows in self.rows.items():
                if rows:
                    db.execute(table.insert(), [dict(row) for row in rows])


@pytest.fixture
def world(team, shop, author, admin, model):
    model.reply = "Hello"
    return World(team, shop, author, admin)


def test_the_table_has_every_route(team):
    listed = [rule.split() for rule, *_ in TABLE]
    for route in create(team.server).routes:
        verbs = {verb for verb, path in listed if path == route.path}
        assert verbs and verbs >= (route.methods or set()) - {"HEAD"}, route.path


def test_every_route_against_every_role(world):
    got = {}
    for rule, body, _ in TABLE:
        for role in ROLES:
            got.setdefault(rule, []).append(status := world.ask(role, rule, body))
            if rule.startswith("GET") and rule != "GET /authorize":
                continue
            if status >= 400 and rule.split()[1] not in ("/login", "/password", "/register", "/authorize"):
                assert world.team.dump() == world.dump, f"{rule} refused {role}, yet changed something"
            else:
                world.restore(role)
                world.dump = world.team.dump()
    assert [(rule, got[rule]) for rule, _, statuses in TABLE if got[rule] != statuses] == []


def test_a_key_opens_no_page_and_a_session_no_api(world):
    for rule, body, statuses in TABLE:
        if statuses[0] == 401:
            assert world.ask("admin", rule, body, swapped=True) in ((401, 403) if rule == "POST /login" else (401,))


@pytest.mark.parametrize("origin", ["https://other.example", "http://127.0.0.1:1", "null", ""])
def test_no_form_is_taken_from_another_site(world, origin):
    for rule, body, _ in TABLE:
        if re.match("POST /(?!api/|mcp|register|token|revoke)", rule):
            assert world.ask("admin", rule, body, headers={"origin": origin}) == 403, rule
    assert world.team.dump() == world.dump
