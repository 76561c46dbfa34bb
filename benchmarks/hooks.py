"""What our hooks add to `git commit` and to a 20-commit rebase. JOLLI_TEST_GIT chooses the git."""

import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.sandbox import Sandbox

COMMITS, REBASES, PICKS = 20, 7, 20


def main():
    with tempfile.TemporaryDirectory() as folder:
        sandbox = Sandbox(folder)
        try:
            plain, enabled = sandbox.repo("plain"), sandbox.repo("enabled").enable()
            print(plain.git("version"))
            compare("git commit", 10, plain, enabled, commit, COMMITS)
            for repo in (plain, enabled):
                repo.git("switch", "-qc", "topic")
                for n in range(PICKS):
                    repo.commit(f"Step {n}", {f"step{n}.py": f"step = {n}\n"})
            compare(f"{PICKS}-commit rebase", 150, plain, enabled, rebase, REBASES)
        finally:
            sandbox.kill()


def compare(name, target, plain, enabled, prepare, runs):
    """Interleaved, and with the worker idle before each run, so that only the wait for git is timed."""
    samples = {plain: [], enabled: []}
    for n in range(runs):
        for repo, times in samples.items():
            command = prepare(repo, n)
            enabled.wait()
            times.append(timed(repo, command))
        assert enabled.memory()["commitHash"] == enabled.git("rev-parse", "HEAD")
    (wall, cpu), (our_wall, our_cpu) = (map(statistics.median, zip(*times, strict=True)) for times in samples.values())
    print(
        f"{name}: {wall:.1f} ms with no hooks, {our_wall:.1f} ms with ours: {our_wall - wall:+.1f} ms "
        f"(CPU {our_cpu - cpu:+.1f} ms; target {target} ms; median of {runs})"
    )


def commit(repo, n):
    repo.write({"a.py": f"value = {n}\n"})
    repo.git("add", "a.py")
    return "commit", "-qm", f"Change {n}"


def rebase(repo, n):
    repo.git("switch", "-q", "main")
    repo.commit(f"Upstream {n}", {"upstream.py": f"value = {n}\n"})
    repo.git("switch", "-q", "topic")
    return "rebase", "-q", "main"


def timed(repo, command):
    def clocks():
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start = clocks()
    repo.git(*command)
    return [(end - begin) * 1000 for begin, end in zip(start, clocks(), strict=True)]


if __name__ == "__main__":
    main()
