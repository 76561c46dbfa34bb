"""Commit, squash, pull request text, edit and forget through the CLI, with few memories and with many. No model."""

import hashlib
import resource
import sys
import tempfile
import time
from pathlib import Path

from msgspec.structs import replace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from jolli_server.records import Conversation, TurnRef
from jolli_server.store import bank
from support.memories import remember, topic
from support.sandbox import Sandbox

SIZES = [(10, 3, 3), (10_000, 100, 2_000)]


def main():
    for memories, commits, files in SIZES:
        print(f"{memories:,} memories, {commits} commits on the branch, {files:,} staged files")
        with tempfile.TemporaryDirectory() as folder:
            sandbox = Sandbox(folder)
            sandbox.env["JOLLI_NO_DAEMON"] = "1"  # So that all the work is in the process that is timed.
            try:
                measure(filled(sandbox, memories, commits), commits, files)
            finally:
                sandbox.kill()


def filled(sandbox, memories, commits):
    repo = sandbox.repo()
    repo.git("switch", "-qc", "topic")
    talk = [Conversation("claude", "s", [TurnRef("key", "a" * 32, "its edits")])]
    for n in range(commits):
        repo.commit(f"Step {n}", {f"step{n}.py": f"step = {n}\n"})
        memory = remember(repo, "HEAD", topic(f"Topic {n}", "A reason for it. " * 30), conversations=talk)
    hashes = (hashlib.sha1(b"%d" % n).hexdigest() for n in range(memories - commits))
    ws = repo.workspace()
    ws.history.add((replace(memory, commit_hash=hash) for hash in hashes), "Fill")
    bank.mirror(ws)
    return repo


def measure(repo, commits, files):
    repo.write({f"src/file{n}.py": f"value = {n}\n" * 50 for n in range(files)})
    repo.git("add", "-A")
    timed(repo, "Add ", "commit", "--dry-run")
    timed(repo, f"Topic {commits - 1}", "pr-description")
    timed(repo, "Saved", "edit", "HEAD", "--recap", "Corrected")
    timed(repo, "Forgot 1 memory", "forget", "HEAD", "--yes")
    timed(repo, "Squashed into", "squash", "--yes")
    assert repo.git("rev-list", "--count", "HEAD") == "2"


def timed(repo, expected, *command):
    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, used = time.perf_counter(), cpu()
    output = repo.jolli(*command).stdout
    print(f"  {command[0]:15} {(time.perf_counter() - start) * 1000:6.0f} ms, CPU {(cpu() - used) * 1000:6.0f} ms")
    assert expected in output, output


if __name__ == "__main__":
    main()
