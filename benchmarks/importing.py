"""Importing the original Jolli's memories, each with a transcript, from its branch: `importing.py [MEMORIES]`."""

import json
import sys

import stores
from timing import report, scratch, timed

from jolli_server.features import importing
from jolli_server.git import objects


def main(memories=10_000):
    with scratch(JOLLI_NO_DAEMON="1") as sandbox:  # So that all the work is in the process that is timed.
        repo = sandbox.repo()
        store = stores.build(repo, memories)
        report(f"import {memories:,} (target 15,000 ms)", [timed(repo.jolli, "import")])
        ws = repo.workspace()
        assert ws.index.count() == memories
        assert len(ws.private.turn(ws.index.get(store.commit).memory.turns[0].id).messages) == 2
        report("the check that each command makes", [timed(importing.catch_up, ws) for _ in range(101)][1:])

        first, tip = repo.git("rev-list", "--max-parents=0", "HEAD"), ws.repo.resolve(importing.BRANCH)
        summary = json.loads(repo.git("show", f"{tip}:summaries/{store.commit}.json")) | {"commitHash": first}
        added = objects.commit(ws.repo, tip, {f"summaries/{first}.json": json.dumps(summary).encode()}, "Add one")
        objects.move(ws.repo, importing.BRANCH, added, tip)
        report("picking up one addition", [timed(importing.catch_up, ws)])
        assert ws.index.count() == memories + 1


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
