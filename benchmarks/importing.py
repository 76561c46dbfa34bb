"""Importing 10,000 of the original Jolli's memories, each of about 4 KB with a transcript, from its branch."""

import json
import random
import sys
import tempfile
from pathlib import Path

from sync import WORDS, report, timed

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from jolli_server.features import importing
from jolli_server.git import objects
from support.sandbox import Sandbox


def main(memories=10_000):
    with tempfile.TemporaryDirectory() as folder:
        sandbox = Sandbox(folder)
        sandbox.env["JOLLI_NO_DAEMON"] = "1"  # So that all the work is in the process that is timed.
        try:
            measure(sandbox.repo(), memories)
        finally:
            sandbox.kill()


def measure(repo, memories):
    start = repo.git("rev-parse", "HEAD")
    commit = "commit refs/heads/main\ncommitter Dev <dev@example.com> {} +0000\ndata 4\nStep\n{}\n"
    steps = (commit.format(1_700_000_000 + n, "" if n else f"from {start}") for n in range(memories))
    repo.git("fast-import", "--quiet", stdin="".join(steps))
    *hashes, last = repo.git("rev-list", "HEAD").split()
    store(repo, hashes)
    report(f"import {memories:,} (target 15,000 ms)", [timed(repo.jolli, "import")])
    ws = repo.workspace()
    assert ws.index.count() == memories
    assert len(ws.private.turn(ws.index.get(hashes[-1]).memory.turns[0].id).messages) == 2
    report(
        "the check that each command makes, with nothing new",
        [timed(importing.catch_up, ws) for _ in range(101)][1:],
        2,
    )
    store(repo, [last])
    report("picking up one addition", [timed(importing.catch_up, ws)])
    assert ws.index.count() == memories + 1


def store(repo, hashes):
    rng, files = random.Random(1), {}

    def text(words):
        return " ".join(rng.choices(WORDS, k=words))

    for hash in hashes:
        lengths = {"title": 8, "trigger": 50, "response": 100, "decisions": 130}
        topics = [{key: text(n) for key, n in lengths.items()} | {"filesAffected": ["src/a.py"]} for _ in range(2)]
        when = dict.fromkeys(("commitDate", "generatedAt"), "2026-05-01T10:00:00.000Z")
        facts = {"version": 5, "commitHash": hash, "commitMessage": text(7), "commitAuthor": "Dev", "branch": "main"}
        files[f"summaries/{hash}.json"] = facts | when | {"topics": topics, "recap": text(50), "transcripts": [hash]}
        entries = [{"role": role, "content": text(40)} for role in ("human", "assistant")]
        files[f"transcripts/{hash}.json"] = {"sessions": [{"sessionId": "s", "source": "claude", "entries": entries}]}
    git = repo.workspace().repo
    tip = git.resolve(importing.BRANCH) or ""
    encoded = {path: json.dumps(value, indent="\t").encode() for path, value in files.items()}
    objects.move(git, importing.BRANCH, objects.commit(git, tip, encoded, "Add summaries"), tip)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
