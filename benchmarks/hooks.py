"""What our hooks add to `git commit` and to a 20-commit rebase. JOLLI_TEST_GIT chooses the git."""

import statistics

from timing import scratch, timed

COMMITS, REBASES, PICKS = 20, 7, 20


def main():
    with scratch() as sandbox:
        plain, enabled = sandbox.repo("plain"), sandbox.repo("enabled").enable()
        print(plain.git("version"))
        compare("git commit", 10, plain, enabled, commit, COMMITS)
        for repo in (plain, enabled):
            repo.git("switch", "-qc", "topic")
            for n in range(PICKS):
                repo.commit(f"Step {n}", {f"step{n}.py": f"step = {n}\n"})
        compare(f"{PICKS}-commit rebase", 150, plain, enabled, rebase, REBASES)


def compare(name, target, plain, enabled, prepare, runs):
    """Interleaved, and with the worker idle before each run, so that only the wait for git is timed."""
    samples = {plain: [], enabled: []}
    for n in range(runs):
        for repo, times in samples.items():
            command = prepare(repo, n)
            enabled.wait()
            times.append(timed(repo.git, *command)[:2])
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


if __name__ == "__main__":
    main()
