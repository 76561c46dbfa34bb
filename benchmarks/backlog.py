"""A long backfill and a large pull, with no model: python benchmarks/backlog.py [COMMITS ...]

The time for each commit should not grow with their number.
"""

import sys
import time

from timing import figure, scratch, timed

from capture.test_scale import grow
from jolli_server.capture import worker
from jolli_server.features.backfill import backfill
from support.chat import code


def main(*sizes):
    for size in map(int, sizes or (200, 2000)):
        for measure in (fill_back, pull):
            with scratch(JOLLI_NO_DAEMON="1") as sandbox:
                wall, cpu, _ = measure(sandbox, size)
            print(f"{measure.__doc__}, {size:,} commits: {figure(wall / size)} ms each, CPU {figure(cpu / size)} ms")


def fill_back(sandbox, size):
    """Backfill"""
    repo = sandbox.repo()
    made = grow(repo, size, "Dev <dev@example.com>")
    ws = repo.enable().workspace()
    timing = timed(lambda: backfill(ws, size, [], dry_run=False))
    assert len(ws.index.known(made)) == size
    return timing


def pull(sandbox, size):
    """Pull of other people's work"""
    repo = sandbox.repo().enable()
    host = sandbox.clone(repo.root, "host")
    repo.git("checkout", "-qb", "feature")
    repo.memory(repo.commit("Add a", {"a.py": code("a")}))
    grow(host, size, start=int(time.time()))
    repo.git("fetch", "-q", host.root, "main:refs/remotes/origin/main")
    timing = timed(worker.drafts, repo.workspace())
    assert repo.workspace().index.count() == 1
    return timing


if __name__ == "__main__":
    main(*sys.argv[1:])
