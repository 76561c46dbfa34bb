"""Times jolli through git, the agents' hooks, the CLI, MCP and JSON-RPC, checks every answer, and prints Markdown."""

import argparse
import itertools
import json
import os
import statistics
import time
from functools import partial
from pathlib import Path

import wide
from programs import installed
from stores import PER_BRANCH, WORDS
from timing import figure, markdown, median, timed

from support.model import FakeModel

COMMITS, REBASES = 9, 3
FASTER = {
    "`git commit`": 30,
    "20-commit rebase": 50,
    "Commit to stored memory": 3,
    "End-of-turn hook": 10,
    "Briefing": 3,
    "`view`": 10,
    "`status`": 10,
    "`recall`": 10,
    "`search`": 15,
    "First search after a new memory": 30,
    "Reindex": 4,
    "MCP start to tool list": 3,
    "MCP recall": 5,
    "MCP search": 2,
    "Resident memory, MB": 3,
} | {f"`{command}`, no server": 3 for command in ("view", "status", "recall", "search")}
"""How many times better than the peer we aim to be, at 1,000 and at 10,000 memories."""
FLAT = ("Commit to stored memory", "`view`", "`recall`", "Briefing")
"""These should slow by less than 2x from 1,000 memories to 100,000."""
SIZES = "KB a commit adds to `.git/objects`", "The same, with its share of `.git/jolli`"
AT_MOST = {"Hover": 20, "Hover during capture": 20} | dict.fromkeys(SIZES, 30)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[100, 1_000, 10_000, 100_000], metavar="MEMORIES")
    parser.add_argument("--peer", type=os.path.abspath, metavar="PATH", help="another jolli; it needs node on PATH")
    parser.add_argument("--peer-limit", type=int, default=10_000, metavar="MEMORIES", help="its largest store")
    parser.add_argument("--no-wide", action="store_true", help="leave out the table of all other methods")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="build the stores here once, and use them again")
    args = parser.parse_args()
    ours, theirs = {}, {}
    with FakeModel() as model:
        for size in args.sizes:
            for results, peer in [(ours, None), *[(theirs, args.peer)] * bool(args.peer and size <= args.peer_limit)]:
                name = f"{'peer' if peer else 'ours'}-{size}"
                with installed(model, args.keep and args.keep / name, peer) as program:
                    results[size] = dict(measure(program.prepare(size)))
                print(f"Measured {name}; load {os.getloadavg()[0]:.1f}", flush=True)
        print_tables(ours, theirs)
        if not args.no_wide:
            with installed(model, args.keep and args.keep / "wide") as program:
                wide.print_table(program)


def measure(program):
    yield from reads(program)
    yield from agent(program)
    if not program.is_peer:
        yield from editor(program)
    yield from commits(program)
    yield from rebases(program)
    yield "Reindex", timed(program.run, "mcp", "--reindex").wall
    assert finds(program)(program.run("search", program.store.word))


def finds(program):
    return lambda text: json.loads(text)["hits"][0]["hash"] == program.store.commit


def reads(program):
    store = program.store
    cases = {
        ("view", "--format", "json"): lambda text: len(json.loads(text)) == 10,
        ("status", "--json"): lambda text: json.loads(text)["summaryCount"] > store.memories,
        ("recall", "--format", "json"): program.is_recall,
        ("search", store.word): finds(program),
    }
    for args, check in cases.items():
        yield f"`{args[0]}`", (wall := median(lambda a=args: program.run(*a), check))
        if not program.is_peer:  # The peer's CLI has no server to be without.
            wall = median(lambda a=args: program.run(*a, env={"JOLLI_NO_DAEMON": "1"}), check, 11)
        yield f"`{args[0]}`, no server", wall
    yield "Briefing", median(lambda: program.hook("SessionStart"), lambda text: store.branch in text)


def agent(program):
    question = "why did we " + " ".join(WORDS[rank] for rank in (20, 90, 400, 3000, 9000))
    with program.mcp() as session:
        session.tools()
        yield "MCP recall", median(lambda: session.tool("recall"), program.is_recall)
        yield "MCP search", median(lambda: session.tool("search", query=program.store.word), finds(program), 101)
        asked = median(lambda: session.tool("search", query=question), lambda text: json.loads(text)["hits"])
        yield "MCP search, a question", asked
        yield "Resident memory, MB", program.megabytes()
        starts = []
        for _ in range(11):
            wall, _, (other, tools) = timed(lambda: (other := program.mcp(), other.tools()))
            with other:
                assert {"search", "recall"} < set(tools)
            starts.append(wall)
        yield "MCP start to tool list", statistics.median(starts)


def editor(program):
    store, path = program.store, program.repo.root / program.store.file
    place = {"textDocument": {"uri": path.as_uri()}, "position": {"line": path.read_text().count("\n") - 1}}
    with program.editor() as client:
        for name, params, check in [
            ("summaries", {}, lambda result: len(result["memories"]) == 10),
            ("status", {}, lambda result: result["summaryCount"] > store.memories),
            ("recall", {}, lambda result: result["commitCount"] == PER_BRANCH),
            ("search", {"query": store.word}, lambda result: result["hits"][0]["hash"] == store.commit),
            ("briefing", {}, lambda result: store.branch in result["markdown"]),
        ]:
            yield f"JSON-RPC `{name}`", median(lambda n=name, p=params: client.call(f"jolli/{n}", **p), check)
        hover = partial(client.call, "textDocument/hover", **place)
        yield "Hover", median(hover, bool)
        # A commit of 100,000 lines keeps capture at work. The first hover after it blames the file again.
        program.repo.git("switch", "-qC", "large")
        lines = (f"{word} = {next(program.numbers)}\n" for word in itertools.cycle(WORDS))
        program.repo.write({f"large/{n}.py": "".join(itertools.islice(lines, 500)) for n in range(200)})
        program.repo.git("add", "large")
        word, hovers = program.commit(program.edit()), [timed(hover)]
        program.stored(word, lambda: (time.sleep(0.01), hovers.append(timed(hover))))
        assert all(each.result for each in hovers)
        yield "Hover that must blame the file", hovers[0].wall
        yield "Hover during capture", statistics.median(each.wall for each in hovers[1:] or hovers)
        yield "Hover during capture, slowest", max(each.wall for each in hovers[1:] or hovers)
    program.repo.git("switch", "-q", store.branch)
    program.repo.git("branch", "-qD", "large")


def commits(program):
    def kilobytes(part):
        return sum(path.stat().st_size for path in (program.repo.root / part).rglob("*") if path.is_file()) / 1000

    program.repo.git("switch", "-q", "main")
    program.settle()
    before, rows = kilobytes(".git/objects"), []
    for _ in range(3 if program.is_peer and program.store.memories > 1_000 else COMMITS):
        word = program.edit()
        hook = timed(program.hook, "Stop").wall
        program.settle()
        commit = timed(program.commit, word).wall
        stored = commit + timed(program.stored, word).wall
        search = timed(program.run, "search", word)
        assert json.loads(search.result)["hits"][0]["hash"] == program.repo.git("rev-parse", "HEAD")
        rows.append((hook, commit, stored, search.wall))
        program.settle()
    names = "End-of-turn hook", "`git commit`", "Commit to stored memory", "First search after a new memory"
    yield from zip(names, map(statistics.median, zip(*rows, strict=True)), strict=True)
    if not program.is_peer:  # The peer's database is in the home folder.
        added = (kilobytes(".git/objects") - before) / len(rows)
        held = json.loads(program.run("status", "--json"))["summaryCount"]
        yield from zip(SIZES, (added, added + kilobytes(".git/jolli") / held), strict=True)


def rebases(program):
    walls = []
    for _ in range(1 if program.is_peer else REBASES):
        program.repo.git("switch", "-q", "main")
        program.stored(program.commit(program.edit()))
        program.repo.git("switch", "-q", program.store.branch)
        program.settle()
        walls.append(timed(program.repo.git, "rebase", "-q", "main").wall)
        program.settle()
        recalled = program.run("recall", "--format", "json")
        assert program.is_recall(recalled) and program.repo.git("rev-parse", "HEAD") in recalled
    yield "20-commit rebase", statistics.median(walls)


def print_tables(ours, theirs):
    def verdict(text, is_met):
        return text if is_met else f"**{text}, missed**"

    rows = list(dict.fromkeys([*FASTER, *next(iter(ours.values()))])) if ours else []
    if theirs:
        table = [["Wall ms: peer / ours", *(f"{size:,}" for size in theirs), "Target"]]
        for name in (name for name in rows if name in next(iter(theirs.values()))):
            table.append([name])
            for size, peer in theirs.items():
                ratio = peer[name] / ours[size][name]
                shown = verdict(f"{figure(ratio)}x", size not in (1_000, 10_000) or ratio >= FASTER.get(name, 0))
                table[-1].append(f"{figure(peer[name])} / {figure(ours[size][name])} = {shown}")
            table[-1].append(f"{FASTER[name]}x" if name in FASTER else "")
        markdown(table)
    table = [["Wall ms: ours", *(f"{size:,}" for size in ours), "Target"]]
    for name in rows:
        target = f"under {AT_MOST[name]}" if name in AT_MOST else ""
        if name in FLAT and {1_000, 100_000} <= ours.keys():
            growth = ours[100_000][name] / ours[1_000][name]
            target = verdict(f"grows under 2x: {growth:.1f}x", growth < 2)
        cells = (verdict(figure(found[name]), found[name] < AT_MOST.get(name, 1e9)) for found in ours.values())
        table.append([name, *cells, target])
    if ours:
        markdown(table)


if __name__ == "__main__":
    main()
