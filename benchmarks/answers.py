"""Recall, the briefing and why in a warm process, as the store grows: `answers.py [MEMORIES ...]`.

"Method" is the work on an open workspace. "Request" also finds the repository and checks that the index is current.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from jolli_server.methods import recall
from jolli_server.methods.why import WhyParams, why
from jolli_server.records import FORMAT, DiffStats, Memory, Topic, timestamp
from support.sandbox import Sandbox

PER_BRANCH, BRANCHES, RUNS = 20, 50, 25
FILE, FILE_COMMITS, LINES = "busy.py", 100, 20
PROSE = "The worker keeps one connection, because opening another for each request was measured to be slower. "


def main():
    for size in map(int, sys.argv[1:] or [1_000, 10_000]):
        with tempfile.TemporaryDirectory() as folder:
            sandbox = Sandbox(folder)
            try:
                measure(build(sandbox.repo(), size), size)
            finally:
                sandbox.kill()
    print("Targets: recall and the briefing slow by less than 2x from 1,000 to 100,000; a hover takes under 20 ms.")


def measure(repo, size):
    ws, text = repo.workspace(), (repo.root / FILE).read_text()
    typing = (WhyParams(FILE, 2, text=f"typed = {n}\n{text}") for n in range(10**6))
    cases = [
        ("recall, unmerged", recall.recall, recall.RecallParams, lambda r: r.commit_count == PER_BRANCH),
        ("recall, merged", recall.recall, lambda: recall.RecallParams(branch="work/3"), lambda r: r.state == "merged"),
        ("recall, trunk", recall.recall, lambda: recall.RecallParams(branch="main"), lambda r: r.truncated),
        ("recall, by words", recall.recall, lambda: recall.RecallParams(branch="webhook"), lambda r: r.commits),
        ("recall, short text", recall.recall_text, recall.RecallTextParams, lambda r: "Choice" in r.markdown),
        ("recall, full text", recall.recall_text, lambda: recall.RecallTextParams(full=True), lambda r: r.markdown),
        ("catalog", recall.list_branches, recall.BranchesParams, lambda r: len(r.branches) > 20),
        ("briefing", recall.briefing, recall.BriefingParams, lambda r: 1200 < len(r.markdown) <= 2000),
        ("hover", why, lambda: WhyParams(FILE, 1, text=text), lambda r: len(r.reasons) == 1),
        ("hover after an edit", why, lambda: next(typing), lambda r: len(r.reasons) == 1),
        ("why, 2,000 lines", why, lambda: WhyParams(FILE), lambda r: len(r.reasons) + r.omitted >= FILE_COMMITS),
    ]
    print(f"{ws.index.count():,} memories (wall ms, median of {RUNS})       first  method  request")
    assert ws.index.count() == size
    for name, method, params, check in cases:
        first = timed(method.function, lambda: ws, params, check, 1)
        warm = timed(method.function, lambda: ws, params, check)
        print(f"  {name:40}{first:8.1f}{warm:8.1f}{timed(method, repo.context, params, check):9.1f}")


def timed(function, place, params, check, runs=RUNS):
    samples = []
    for _ in range(runs):
        arguments, start = (place(), params()), time.perf_counter()
        result = function(*arguments)
        samples.append((time.perf_counter() - start) * 1000)
        assert check(result)
    return statistics.median(samples)


def build(repo, size):
    """Branches of twenty commits, all merged but the last. The first fifty still exist."""
    stream, busy, start = [], "", int(time.time()) - size * 60
    for n in range(size):
        path, content = f"src/{n % 20}/{n % 500}.py", f"value = {n}\n"
        if n >= size - FILE_COMMITS:
            busy += "".join(f"setting_{n}_{i} = connect(worker, request={i})\n" for i in range(LINES))
            path, content = FILE, busy
        stream.append(f"commit refs/heads/feature/webhook\ncommitter Dev <dev@example.com> {start + n * 60} +0000\n")
        stream.append(f"data <<END\nChange {n}\nEND\n" + "from refs/heads/main^0\n" * (n == 0))
        stream.append(f"M 100644 inline {path}\ndata {len(content)}\n{content}\n")
    repo.git("fast-import", "--quiet", stdin="".join(stream))
    hashes = repo.git("rev-list", "--reverse", "main..feature/webhook").split()
    repo.git("switch", "-q", "feature/webhook")
    ends = hashes[PER_BRANCH - 1 : -1 : PER_BRANCH]
    moves = [f"update refs/heads/work/{n} {end}\n" for n, end in enumerate(ends[:BRANCHES])]
    repo.git("update-ref", "--stdin", stdin="".join(moves) + f"update refs/heads/main {ends[-1]}\n")
    repo.git("pack-refs", "--all")

    def memory(n, commit):
        topics = [
            Topic(f"Topic {n}.{t}", PROSE * 2, PROSE * 5, f"- Choice {n}.{t}: {PROSE * 3}\n- {PROSE * 3}")
            for t in range(2)
        ]
        branch = "feature/webhook" if n >= size - PER_BRANCH else f"work/{n // PER_BRANCH}"
        when = timestamp(start + n * 60)
        facts = commit, f"Change {n}", "Dev", when, branch, when, "commit", DiffStats(1, 1, 0)
        return Memory(FORMAT, "model", *facts, topics, recap=PROSE * 2)

    repo.workspace().history.add((memory(n, commit) for n, commit in enumerate(hashes)), "Remember")
    return repo


if __name__ == "__main__":
    main()
