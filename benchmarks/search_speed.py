"""Search and the wiki in a warm process: python benchmarks/search_speed.py [MEMORIES]

Each memory has about 3.5 KB of made-up prose with natural word frequencies. Times leave out opening the workspace.
"""

import itertools
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from msgspec.structs import replace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from jolli_server.features.search import repository
from jolli_server.features.wiki import upkeep
from jolli_server.methods.registry import Params
from jolli_server.methods.search import SearchParams, reindex, search
from jolli_server.methods.wiki import TimelineParams, timeline
from jolli_server.records import Topic, timestamp
from jolli_server.store import bank
from support.memories import remember
from support.sandbox import Sandbox

RANDOM = random.Random(1)
SYLLABLES = [a + b for a in "bcdfglmnprstv" for b in "aeiou"]
WORDS = ["".join(RANDOM.choices(SYLLABLES, k=RANDOM.randint(2, 4))) for _ in range(20_000)]
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def main(memories=10_000):
    with tempfile.TemporaryDirectory() as folder:
        print(
            f"{int(memories):,} memories. Targets at 10,000: reindex 4,000 ms, search 8 ms, after a new memory 60 ms."
        )
        repo = filled(Sandbox(folder), int(memories))
        measure_search(repo, int(memories))
        measure_wiki(repo)


def filled(sandbox, count):
    repo = sandbox.repo()
    model = remember(repo)
    commit = "commit refs/heads/main\ncommitter Dev <dev@example.com> {} +0000\ndata 1\nx\n"
    stream = [commit.format(1_700_000_000 + n) for n in range(count)]
    stream[0] += f"from {model.commit_hash}\n"
    repo.git("fast-import", "--quiet", stdin="".join(stream))
    hashes = repo.git("rev-list", "--reverse", "main").split()[1:]
    repo.workspace().history.add((made_up(model, hash, n) for n, hash in enumerate(hashes)), "Fill")
    return repo


def made_up(model, hash, number):
    files = [f"src/part{RANDOM.randrange(20)}/unit{RANDOM.randrange(25)}.py"]
    decided = [f"- {prose(4)}\n- {prose(4)}" for _ in range(RANDOM.randint(1, 3))]
    topics = [Topic(prose(1)[:-1], prose(3), prose(6), text, files_affected=files) for text in decided]
    topics[0].decisions += f" Named only{number}x."
    facts = {"commit_hash": hash, "commit_message": prose(1), "commit_date": timestamp(1_700_000_000 + number)}
    return replace(model, **facts, topics=topics, recap=prose(3), files=files)


def prose(sentences):
    texts = (" ".join(RANDOM.choices(WORDS, cum_weights=WEIGHTS, k=12)) for _ in range(sentences))
    return " ".join(f"{text.capitalize()}." for text in texts)


def measure_search(repo, count):
    ws = repo.workspace()
    assert ws.index.count() == count + 1
    assert timed("reindex", lambda: reindex.function(ws, Params()), 1).memories == count + 1
    for name, params, hits in [
        ("a word in one memory", SearchParams(query="only7x"), 1),
        ("a word in a tenth", SearchParams(query=WORDS[400]), 20),
        ("two words in most", SearchParams(query=f"{WORDS[25]} {WORDS[30]}"), 20),
        ("a question", SearchParams(query="why did we " + " ".join(WORDS[n] for n in (20, 90, 400, 3000, 9000))), 20),
        ("a typo", SearchParams(query="q" + WORDS[400]), 20),
        ("a common word in a file", SearchParams(query=WORDS[25], file="src/part3"), 20),
    ]:
        assert len(timed(name, lambda p=params: search.function(ws, p)).hits) == hits
    commit = add(repo, "Aardvark")
    fresh = timed("first search after a new memory", lambda: find(repo.workspace(), "aardvark"), 1)
    assert fresh.hits[0].hash == commit


def measure_wiki(repo):
    ws = repo.workspace()
    bank.mirror(ws)
    print(f"  {timed('compile', lambda: upkeep.compile(ws, rebuild=True), 1).pages:,} pages")
    timed("index its pages", lambda: repository.catch_up(ws), 1)
    add(repo, "Badger")
    ws.index.refresh()
    timed("wiki after a commit", lambda: upkeep.after_capture(ws), 1)
    assert timed("timeline", lambda: timeline.function(ws, TimelineParams(slug="badgers"))).title == "Badger"
    timed("first search of the Memory Bank", lambda: find(ws, "only7x", all_repos=True), 1)
    assert len(timed("search of the Memory Bank", lambda: find(ws, "only7x", all_repos=True)).hits) == 1


def add(repo, message):
    repo.commit(message)
    return remember(repo).commit_hash


def find(ws, query, **params):
    return search.function(ws, SearchParams(query=query, **params))


def timed(name, call, runs=21):
    walls, cpus = [], []
    for _ in range(runs):
        wall, cpu = time.perf_counter(), time.process_time()
        result = call()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    print(f"{name:32} {statistics.median(walls) * 1000:9.1f} ms wall {statistics.median(cpus) * 1000:9.1f} ms CPU")
    return result


if __name__ == "__main__":
    main(*sys.argv[1:])
