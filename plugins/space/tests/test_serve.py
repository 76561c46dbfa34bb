"""The server as a process: starting, backing up, and replicas."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import rig
from jolli_server.errors import JolliError
from jolli_space import search, tables
from jolli_space.database import Database
from jolli_space.server import Server
from support.sandbox import JOLLI

ACCOUNT = {"email": "first@example.com", "name": "First", "password": "a long password"}


def test_it_starts_with_no_set_up_and_a_backup_restores(sandbox):
    server = rig.Process(sandbox).ready()
    first = rig.Member(server.url).web
    first.post(server.link, data=ACCOUNT)
    first.post("/spaces", data={"name": "Kept"})
    sandbox.run(JOLLI, "space", "backup", "a copy.db")
    assert "already exists" in sandbox.run(JOLLI, "space", "backup", "a copy.db", check=False).stderr
    for file in (sandbox.home / ".jolli/space/space.db", sandbox.folder / "a copy.db"):
        assert file.stat().st_mode & 0o077 == 0
    taken = sandbox.run(JOLLI, "space", "serve", "--port", server.url.rpartition(":")[2], check=False)
    assert "Choose another with --port" in taken.stderr
    server.kill()

    restored = rig.Process(sandbox, "--database", "a copy.db").ready()
    assert restored.link is None
    options = "--database", "a copy.db", "--url", restored.url
    link = sandbox.run(JOLLI, "space", "invite", ACCOUNT["email"], *options).stdout.strip()
    assert "Kept" in rig.Member(restored.url).web.post(link, data=ACCOUNT, follow_redirects=True).text


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["serve", "--host", "127.0.0.2"], "need HTTPS"),
        (["serve", "--url", "https://spaces.example/under"], "no path"),
        (["serve", "--port", "0", "--database", "home/.gitconfig"], "not a database"),
        (["serve", "--port", "0", "--database", "mysql://me:secret@/x"], "postgresql://"),
        (["invite", "me@example.com"], "no database"),
    ],
)
def test_a_mistake_is_named(sandbox, args, words):
    failed = sandbox.run(JOLLI, "space", *args, check=False)
    assert failed.returncode == 1 and words in failed.stderr and "secret" not in failed.stderr


def test_the_migrations_give_the_schema_and_a_newer_one_is_left_alone(address):
    database = Database(address)
    with database.transaction() as db:
        ours = {"include_name": lambda name, kind, _: kind != "table" or not name.startswith("search")}
        assert compare_metadata(MigrationContext.configure(db, opts=ours), tables.metadata) == []
        db.exec_driver_sql("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(JolliError, match="newer"):
        Database(address)


def test_a_commit_is_summarised_through_the_proxy_and_pushed_at_once(sandbox, address, model):
    env = {"JOLLI_SPACE_MODEL_KEY": "sk-ant-made-up", "JOLLI_SPACE_MODEL_URL": model.url}
    server = rig.Process(sandbox, "--database", address, env=env).ready()
    web, repo = rig.Member(server.url).web, sandbox.repo()
    web.post(server.link, data=ACCOUNT)
    web.post("/spaces", data={"name": "Shop"})
    key = re.search(r"sk-jol-[\w.-]{40,}", web.post("/keys", data={"label": "Laptop"}).text)[0]
    assert "Its model writes your summaries" in repo.jolli("auth", "login", "--with-key", stdin=key).stdout
    repo.enable().commit("Cache prices", {"cache.py": "PAYLOAD = {}\n"})
    [pushed] = repo.json("push", "--space", "shop", "--format", "json")["memories"]
    assert "Written by a model" in web.get(pushed["url"]).text and "PAYLOAD" in model.prompts[0]
    assert "PAYLOAD" not in rig.Team(Server(Database(address), server.url)).dump() + server.log.read_text()

    repo.git("commit", "--amend", "-qm", "Cache the prices")
    assert repo.json("push", "--format", "json")["memories"][0]["url"] == pushed["url"]
    assert "Cache the prices" in web.get(pushed["url"]).text


def test_postgres_is_backed_up_as_the_manual_says(sandbox, new_postgres):
    programs, old, new = Path(rig.INITDB).resolve().parent, new_postgres(), new_postgres()
    with rig.serving(old) as team:
        shop, member = team.space("Shop"), team.member("member", shop=2)
        member.bind(shop)
        id = member.pushed("walrus")
        sandbox.run(programs / "pg_dump", "-Fc", "-f", "dump", old)
    sandbox.run(programs / "pg_restore", "--no-owner", "-d", new, "dump")
    with Database(new).transaction() as db:
        assert search.find(db, [shop], "walrus", 5).ids == [id]


def test_two_replicas_one_killed_during_pushes(sandbox, address):
    options = "--database", address, "--url", "https://spaces.example"
    doomed, survivor = [each.ready() for each in [rig.Process(sandbox, *options), rig.Process(sandbox, *options)]]
    team = rig.Team(Server(Database(address), survivor.url))
    shop, member = team.space("Shop"), team.member("member", shop=2)
    member.bind(shop)
    replicas, answered, broken = [rig.Member(doomed.url, key=member.key), member], {}, []
    dead = threading.Event()

    def push(number):
        """As a load balancer does: a request that breaks off goes to the other replica."""
        if number == 101:
            doomed.kill()
            dead.set()
        elif number >= 200:
            dead.wait()
        try:
            reply = replicas[number % 2].push(f"Memory {number}", "walrus", f"{number:040x}")
        except httpx2.TransportError:
            broken.append(number)
            reply = member.push(f"Memory {number}", "walrus", f"{number:040x}")
        answered[reply.json()["docId"]] = f"Memory {number}"

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(push, range(300)))
    assert broken and len(answered) == 300
    with team.transaction() as db:
        assert {row.id: row.title for row in db.execute(tables.documents.select())} == answered
        assert sorted(search.find(db, [shop], "walrus", 1000).ids) == sorted(answered)
    joined = rig.client(survivor.url, {"origin": "https://spaces.example"})
    login = joined.post("/logout", headers={"cookie": f"__Host-jolli={member.web.cookies['jolli']}"})
    assert login.status_code == 303 and "Secure" in login.headers["set-cookie"]
