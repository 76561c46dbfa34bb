"""`jolli sync` among 20 clones that share 10,000 memories through a local remote, and `jolli sync-memory-bank`."""

import sys
from concurrent.futures import ThreadPoolExecutor

import stores
from timing import report, scratch, timed

from jolli_server.methods.sync import SyncParams, sync
from jolli_server.store.bank import mirror
from support.memories import remember
from support.sandbox import JOLLI, Sandbox


def main(clones=20, memories=10_000):
    with scratch(JOLLI_NO_DAEMON="1") as sandbox:  # So that all the work is in the process that is timed.
        measure(sandbox, clones, memories)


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
    repo = sandbox.repo()
    stores.build(repo, memories)
    stores.adopt(repo)
    mirror(repo.workspace())
    sandbox.run("git", "clone", "-q", "--bare", repo.root, "host.git")
    repo.git("remote", "add", "origin", sandbox.folder / "host.git")
    return repo


def work(clone):
    remember(clone, clone.commit(f"Work in {clone.root.name}"))
    clone.git("push", "-q", "origin", f"HEAD:refs/heads/work-{clone.root.name.replace(' ', '')}")


def in_process(clone):
    assert sync(clone.context(), SyncParams(yes=True)).state == "synced"


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
