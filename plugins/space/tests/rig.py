"""Real servers on loopback, a throwaway PostgreSQL, and members to use them."""

import glob
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import httpx2
import psycopg
import uvicorn

from jolli_space import spaces, tables, tokens
from jolli_space.database import Database, new_id, put
from jolli_space.server import Server
from jolli_space.web.app import create
from support.sandbox import JOLLI, eventually

REPO = "https://git.example.com/team/shop"
INITDB = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)


@contextmanager
def postgres(*settings):
    """Starts a cluster, and yields a function that gives the URL of a new database in it."""
    programs = Path(INITDB).resolve().parent
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if user:
            shutil.chown(folder, user)

        def run(program, *args):
            subprocess.run(
                [programs / program, "-D", "data", *args], cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL
            )

        def database():
            with psycopg.connect(host=folder, user="space", dbname="postgres", autocommit=True) as admin:
                admin.execute(f"CREATE DATABASE {(name := 'space_' + secrets.token_hex(6))}")
            return f"postgresql://space@/{name}?host={folder}"

        run("initdb", "-U", "space", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        options = " ".join(f"-c {setting}" for setting in ["listen_addresses=", *settings])
        run("pg_ctl", "-l", "log", "-o", f"-k {folder} {options}", "start")
        try:
            yield database
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


class Process:
    """`jolli space serve`, as a person starts it."""

    def __init__(self, sandbox, *args, env=None):
        self.log = sandbox.folder / f"serve-{secrets.token_hex(4)}.log"
        command = [JOLLI, "space", "serve", "--port", "0", *map(str, args)]
        with self.log.open("w") as log:
            env = sandbox.env | (env or {})
            self.process = subprocess.Popen(command, env=env, cwd=sandbox.folder, stdout=log, stderr=log)

    def ready(self):
        eventually(lambda: "Serving" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        words = self.log.read_text().split()
        self.url, self.link = words[-1], next((word for word in words if "/join/" in word), None)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


class Team:
    """Makes members and Spaces directly in a server's database."""

    def __init__(self, server):
        self.server, self.url, self.transaction = server, server.url, server.database.transaction

    def member(self, name, *, admin=False, **levels):
        id, email = new_id(), f"{name}@example.com"
        with self.transaction() as db:
            put(db, tables.members, id=id, email=email, name=name, password="", admin=admin, active=True)
            for slug, level in levels.items():
                put(db, tables.grants, member_id=id, space_id=self._space(db, slug), level=level)
            return Member(self.url, id, self.server.new_key(db, id, "Test"), tokens.issue(db, "session", id))

    def space(self, name):
        with self.transaction() as db:
            return self._space(db, spaces.create(db, name, "", spaces.NONE))

    def dump(self):
        with self.transaction() as db:
            return repr([db.execute(table.select()).all() for table in tables.metadata.sorted_tables])

    def _space(self, db, slug):
        return db.execute(tables.spaces.select().where(tables.spaces.c.slug == slug)).one().id


class Member:
    """`api` carries the key; `web` is a browser with the session."""

    def __init__(self, url, id=None, key=None, session=None):
        self.id, self.key = id, key
        self.api = client(url, {"authorization": f"Bearer {key}"} if key else {})
        self.web = client(url, {"origin": url})
        if session:
            self.web.cookies.set("jolli", session, domain="127.0.0.1")

    def bind(self, space, repo=REPO):
        return self.api.post("/api/jolli-memory/bindings", json={"repoUrl": repo, "repoName": "x", "jmSpaceId": space})

    def push(self, title="A memory", content="Text", commit=None, **more):
        body = {"title": title, "content": content, "commitHash": commit or secrets.token_hex(20), "repoUrl": REPO}
        return self.api.post("/api/push/jollimemory", json=body | {"docType": "summary"} | more)

    def pushed(self, *args, **more):
        response = self.push(*args, **more)
        assert response.status_code == 200, response.text
        return response.json()["docId"]


def client(url, headers):
    return httpx2.Client(base_url=url, headers=headers, trust_env=False, verify=False, timeout=120)


@contextmanager
def serving(address, model=None):
    """The application in a thread of this process, which starts in a fraction of the time."""
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = Server(Database(address), f"http://127.0.0.1:{listener.getsockname()[1]}", model)
    config = uvicorn.Config(create(server), log_config=None, timeout_keep_alive=600, timeout_graceful_shutdown=1)
    runner = uvicorn.Server(config)
    thread = threading.Thread(target=runner.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield Team(server)
    finally:
        runner.should_exit = True
        thread.join()
        server.database.engine.dispose()
