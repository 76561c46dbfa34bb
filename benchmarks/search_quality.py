"""How well `jolli/search` ranks: python benchmarks/search_quality.py FOLDER [dev|test]

FOLDER holds corpus.jsonl (hash, date, subject, body, files) and queries.jsonl (query, relevant, split, copied,
subject_overlap). Each commit becomes a memory with its message and files. Tune on `dev`; run `test` only to report.
"""

import json
import re
import sqlite3
import statistics
import sys
from pathlib import Path

from timing import scratch, timed

from jolli_server.methods.search import SearchParams, search
from jolli_server.records import FORMAT, DiffStats, Memory

TARGET = 0.85


def main(folder, split="dev"):
    corpus = rows(Path(folder, "corpus.jsonl"))
    queries = [query for query in rows(Path(folder, "queries.jsonl")) if query["split"] == split]
    with scratch() as sandbox:
        repo = sandbox.repo()
        repo.workspace().history.add(map(memory, corpus), "Corpus")
        workspace, spent = repo.workspace(), []

        def ours(text):
            _, cpu, found = timed(search.function, workspace, SearchParams(query=text, limit=10))
            spent.append(cpu)
            return [hit.hash for hit in found.hits]

        print(f"{len(corpus):,} commits, {len(queries)} {split} queries. Target: MRR@10 {TARGET} on all.")
        report("jolli/search", ours, queries)
        print(f"Median CPU per search: {statistics.median(spent):.1f} ms")
    report("Stemmed BM25", baseline(corpus), queries)


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def memory(row):
    date, message = f"{row['date']}T00:00:00.000Z", f"{row['subject']}\n\n{row['body']}"
    facts = row["hash"], message, "Dev", date, "main", date, "commit", DiffStats(len(row["files"]), 0, 0)
    return Memory(FORMAT, "draft", *facts, topics=[], files=row["files"])


def baseline(corpus):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE t USING fts5(hash UNINDEXED, subject, body, files, tokenize = porter)")
    db.executemany(
        "INSERT INTO t VALUES (?, ?, ?, ?)",
        [(c["hash"], c["subject"], c["body"], " ".join(c["files"])) for c in corpus],
    )

    def rank(text):
        match = " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", text))
        return [hash for (hash,) in db.execute("SELECT hash FROM t(?) ORDER BY rank LIMIT 10", [match])]

    return rank


def report(name, rank, queries):
    slices = {"all": [], "reworded": [], "hard": []}
    for query in queries:
        score = next((1 / at for at, hash in enumerate(rank(query["query"]), 1) if hash in query["relevant"]), 0)
        hard = not query["copied"] and query["subject_overlap"] <= 0.25
        for scores, belongs in zip(slices.values(), (True, not query["copied"], hard), strict=True):
            scores += [score] * belongs
    for part, scores in slices.items():
        margin = 1.96 * statistics.stdev(scores) / len(scores) ** 0.5
        first, found = scores.count(1) / len(scores), 1 - scores.count(0) / len(scores)
        figures = f"MRR@10 {statistics.mean(scores):.3f} ±{margin:.3f}, first {first:.1%}, in ten {found:.1%}"
        print(f"{name:13} {part:9} n={len(scores):<4} {figures}")


if __name__ == "__main__":
    main(*sys.argv[1:])
