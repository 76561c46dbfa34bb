"""`jolli sync` among 20 clones that share 10,000 memories through a local remote, and `jolli sync-memory-bank`."""

import random
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from jolli_server.methods.sync import SyncParams, sync
from jolli_server.store.bank import mirror
from support.memories import remember, topic
from support.sandbox import JOLLI, Sandbox

WORDS = [f"{a}{b}{c}" for a in "bcdfglmnprst" for b in ("a", "e", "io", "ou") for c in ("n", "rt", "st", "ling", "ck")]


def main(clones=20, memories=10_000):
    with tempfile.TemporaryDirectory() as folder:
        sandbox = Sandbox(folder)
        sandbox.env["JOLLI_NO_DAEMON"] = "1"  # So that all the work is in the process that is timed.
        try:
            measure(sandbox, clones, memories)
        finally:
            sandbox.kill()


def measure(sandbox, size, memories):
    # Only the first clone keeps a Memory Bank: twenty of them would be 600,000 files.
    first = filled(sandbox, memories)
    report(f"first publication of {memories:,}", [timed(first.jolli, "sync", "--yes")])
    others = Sandbox(sandbox.folder / "others")
    others.env |= {"JOLLI_NO_DAEMON": "1"}
    others.configure(storageMode="orphan")
    clones = [first, *(others.clone(sandbox.folder / "host.git", f"clone{n}") for n in range(1, size))]
    report("first sync of a fresh clone", [timed(clone.jolli, "sync", "--yes") for clone in clones[1:]])

    for label, run in (("method", in_process), ("CLI", lambda clone: clone.jolli("sync", "--yes"))):
        times = []
        for clone in clones:
            work(clone)
            times.append(timed(run, clone))
        report(f"{label}: publish one, receive up to {size - 1} (target 500 ms)", times)
    for clone in clones:
        work(clone)
    with ThreadPoolExecutor(size) as pool:
        report(f"{size} clones publishing at once", [timed(lambda: list(pool.map(in_process, clones)))])
    for clone in clones:
        in_process(clone)
        assert clone.workspace().index.count() == memories + 3 * size

    sandbox.run("git", "init", "-q", "--bare", "vault.git")
    command = "sync-memory-bank", "--remote", sandbox.folder / "vault.git", "--yes"
    report("Memory Bank: first upload", [timed(first.jolli, *command)])
    work(first)
    report("Memory Bank: one new memory", [timed(first.jolli, *command)])
    others.configure(storageMode="dual-write")
    report("Memory Bank: first download", [timed(others.run, JOLLI, *command)])
    assert len(list(others.home.glob("Documents/jolli/*/*/*.md"))) == memories + 3 * size + 1


def filled(sandbox, memories):
    repo, rng = sandbox.repo(), random.Random(1)
    template = remember(repo)
    commit = "commit refs/heads/main\ncommitter Dev <dev@example.com> {} +0000\ndata 4\nStep\n{}\n"
    steps = (commit.format(1_700_000_000 + n, "" if n else f"from {template.commit_hash}") for n in range(memories - 1))
    repo.git("fast-import", "--quiet", stdin="".join(steps))
    ws = repo.workspace()
    texts = ((hash, " ".join(rng.choices(WORDS, k=500))) for hash in repo.git("rev-list", "HEAD").split()[:-1])
    ws.history.add((replace(template, commit_hash=hash, topics=[topic("Step", text)]) for hash, text in texts), "Fill")
    mirror(ws)
    sandbox.run("git", "clone", "-q", "--bare", repo.root, "host.git")
    repo.git("remote", "add", "origin", sandbox.folder / "host.git")
    return repo


def work(clone):
    remember(clone, clone.commit(f"Work in {clone.root.name}"))
    clone.git("push", "-q", "origin", f"HEAD:refs/heads/work-{clone.root.name.replace(' ', '')}")


def in_process(clone):
    assert sync(clone.context(), SyncParams(yes=True)).state == "synced"


def timed(function, *args):
    def clocks():
        used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
        return time.perf_counter(), sum(each.ru_utime + each.ru_stime for each in used)

    before = clocks()
    function(*args)
    return [1000 * (now - then) for now, then in zip(clocks(), before, strict=True)]


def report(label, times, digits=0):
    wall, cpu = zip(*times, strict=True)
    middle = [f"{statistics.median(each):,.{digits}f}" for each in (wall, cpu)]
    spread = f" (median of {len(times)}; slowest {max(wall):,.0f} ms)" * (len(times) > 1)
    print(f"{label}: {middle[0]} ms, CPU {middle[1]} ms{spread}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
