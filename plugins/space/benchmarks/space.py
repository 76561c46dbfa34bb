"""Search and push against a real server process: `python plugins/space/benchmarks/space.py sqlite|postgres [COUNT]`.

The memories are made up: about 2 KB each, with Zipf word frequencies, in ten Spaces. Times are whole HTTP requests.
"""

import http.client
import itertools
import json
import random
import re
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "tests"))

import msgspec
import psutil
import sqlalchemy as sa

import rig
from jolli_server.features.space.wire import Document
from jolli_space import documents, search, tables
from jolli_space.database import Database, new_id
from jolli_space.server import Server
from support.sandbox import Sandbox

SHARES = [40, 20, 10, 8, 7, 5, 4, 3, 2, 1]
PUSHES, CLIENTS, QUERIES = 2000, 8, 40

chance = random.Random(1)
SYLLABLES = [a + b for a in "bdfgklmnprtvz" for b in "aiou"]
WORDS = chance.sample(["".join(parts) + "k" for parts in itertools.product(SYLLABLES, repeat=3)], 30_000)
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def main(kind, count=100_000):
    with ExitStack() as stack:
        sandbox = Sandbox(stack.enter_context(tempfile.TemporaryDirectory()))
        address = stack.enter_context(rig.postgres())() if kind == "postgres" else sandbox.folder / "space.db"
        stack.callback(sandbox.kill)
        fill(rig.Team(Server(Database(address), "http://127.0.0.1")), int(count))
        measure(sandbox, address)


def text(words):
    return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=words))


def memory():
    title = text(6)
    topics = "".join(f"## {text(5)}\n\n**Why**\n\n{text(35)}\n\n**Decisions**\n\n{text(70)}\n\n" for _ in range(2))
    content, commit = f"# {title}\n\n{text(30)}\n\n{topics}", f"{chance.getrandbits(160):040x}"
    return Document(title, content, commit, "summary", "main", None, rig.REPO, "main", json.dumps({"text": content}))


def fill(team, count):
    ids, author = [team.space(f"s{number}") for number in range(len(SHARES))], team.member("author")
    for _ in range(count // 1000):
        with team.transaction() as db:
            places = {new_id(): space for space in chance.choices(ids, SHARES, k=1000)}
            batch = {id: memory() for id in places}
            rows = [documents.columns(author.id, places[id], batch[id]) | {"id": id} for id in batch]
            db.execute(tables.documents.insert(), rows)
            for space in set(places.values()):
                search.index(db, space, {id: batch[id] for id in batch if places[id] == space})
    with team.server.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        if db.dialect.name == "postgresql":
            db.exec_driver_sql("VACUUM ANALYZE")  # As autovacuum would have, over the time that this takes to gather.


def measure(sandbox, address):
    server = rig.Process(sandbox, "--database", address).ready()
    team, run = rig.Team(Server(Database(address), server.url)), new_id()
    admin = team.member(f"admin{run}", admin=True)
    print(f"{total(team):,} memories, {team.server.database.engine.dialect.name}")
    pushes(team, admin, psutil.Process(server.process.pid))
    searches(team, "who sees everything", admin)
    searches(team, "who sees 1%", team.member(f"member{run}", s9=1))


def searches(team, who, member):
    mine = [space["id"] for space in member.api.get("/api/jolli-memory/spaces").json()["spaces"]]
    with team.transaction() as db:
        ids = db.scalars(sa.select(tables.documents.c.id).where(tables.documents.c.space_id.in_(mine))).all()
        sample = documents.openings(db, mine, chance.sample(sorted(ids), min(QUERIES, len(ids))))
    kinds = {
        "a commit hash": lambda row: row.commit_hash[:8],
        "a very common word": lambda row: chance.choice(WORDS[:10]),
        "one word": lambda row: chance.choice(row.teaser.split()[:20]),
        "three words": lambda row: " ".join(chance.sample(row.teaser.split()[:20], 3)),
        "a title": lambda row: row.title,
        "a title and a wrong word": lambda row: f"{row.title} nowhere",
    }
    times = {kind: [] for kind in kinds}
    for row, (kind, query) in itertools.product(sample, kinds.items()):
        started = time.perf_counter()
        page = member.web.get("/search", params={"q": query(row)}).text
        times[kind].append((time.perf_counter() - started) * 1000)
        hits = [int(id) for id in re.findall(r'href="/memories/(\d+)"', page)]
        assert hits and set(hits) <= set(ids), kind
        assert row.id in hits or not kind.startswith(("a commit", "a title")) or len(hits) == 25, kind
    print(f"Search, for a member {who} (median / 95th percentile; target: under 100 ms)")
    for kind, each in (times | {"all": [*itertools.chain(*times.values())]}).items():
        print(f"  {kind:26}{statistics.median(each):6.1f} /{statistics.quantiles(each, n=20)[-1]:6.1f} ms")


def pushes(team, member, process):
    member.bind(member.api.get("/api/jolli-memory/spaces").json()["spaces"][0]["id"])
    bodies, before = [msgspec.json.encode(memory()) for _ in range(PUSHES)], total(team)

    def send(share):
        connection = http.client.HTTPConnection(team.url.removeprefix("http://"))
        for body in bodies[share::CLIENTS]:
            connection.request("POST", "/api/push/jollimemory", body, {"authorization": f"Bearer {member.key}"})
            assert json.load(connection.getresponse())["created"]

    started, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(send, range(CLIENTS)))
    rate, cpu = PUSHES / (time.perf_counter() - started), (sum(process.cpu_times()[:2]) - cpu) / PUSHES
    assert total(team) == before + PUSHES
    print(f"Push, {CLIENTS} clients: {rate:.0f} a second (target: 200), {cpu * 1000:.1f} ms of the server's CPU each")


def total(team):
    with team.transaction() as db:
        return db.scalar(sa.select(sa.func.count()).select_from(tables.documents))


if __name__ == "__main__":
    main(*sys.argv[1:])
