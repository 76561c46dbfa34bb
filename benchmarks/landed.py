"""Found and wrong matches for the host's merge buttons: python benchmarks/landed.py CLONE [PULL_REQUESTS]

CLONE is only read. It needs `refs/pull/*/head` (`git clone --mirror` from GitHub has them), and a trunk whose
squash merges end their subjects in `(#N)`. docs/capture.md describes the cases.
"""

import re
import shutil
import sys
from collections import Counter
from pathlib import Path

from timing import scratch

from jolli_server.capture import catalog, reconcile, steps, worker
from jolli_server.capture.queue import Job
from jolli_server.git import commits
from jolli_server.git.refs import MEMORIES
from support.sandbox import Repository

LONGEST = 50
"""A pull request with more commits than this is in the history, but is not remembered."""
PULL = 25
TRUNK = "refs/remotes/origin/main"


def main(clone, count=300):
    with scratch() as sandbox:
        sandbox.run("git", "config", "--global", "safe.directory", "*")
        source = Repository(sandbox, Path(clone).resolve())
        heads = dict(re.findall(r"(\d+)/head (\w+)", source.git("for-each-ref", "--format=%(refname) %(objectname)")))
        home = borrowing(source, "home")
        trunk = commits.log(home.workspace().repo, [source.git("rev-parse", "HEAD")], "--first-parent", "--reverse")
        squashes = [c for c in trunk if number(c) in heads and len(c.parents) == 1][-int(count) :]
        trunk = trunk[trunk.index(squashes[0]) :]
        branches = {c.hash: branch(home, heads[number(c)], c.parents[0]) for c in squashes}
        ours = {c.hash: branches[c.hash] for c in squashes[::2] if 0 < len(branches[c.hash]) <= LONGEST}
        decoys = never_landed(home, heads, trunk, squashes)
        remember(home, [*ours.values(), *decoys], trunk[-1].hash)
        print(
            f"{clone} at {trunk[-1].hash[:10]}: {len(trunk)} trunk commits. Remembered: {len(ours)} pull requests "
            f"that landed, and {len(decoys)} that did not; {home.workspace().index.count()} memories."
        )
        truth = {landed: {c.hash for c in made} for landed, made in ours.items()}
        # A pull request that shares a commit with a remembered one is neither ours nor unrelated.
        remembered = home.workspace().index.known(c.hash for made in branches.values() for c in made)
        mixed = {h for h, made in branches.items() if h not in ours and remembered & {c.hash for c in made}}
        truth |= dict.fromkeys(mixed)
        start, hashes = trunk[0].parents[0], [commit.hash for commit in trunk]
        score("squash, branches kept", receiver(home, borrowing(source, "kept"), start), hashes, truth)
        score("squash, branches discarded", receiver(home, holding(home, "gone", hashes[-1]), start), hashes, truth)
        hashes, truth = rebased(home, trunk, branches, ours, mixed)
        score("rebase, branches discarded", receiver(home, holding(home, "rebased", hashes[-1]), start), hashes, truth)


def number(commit):
    return found[1] if (found := re.search(r"\(#(\d+)\)$", commit.subject)) else None


def branch(home, head, trunk):
    return commits.log(home.workspace().repo, [head, f"^{trunk}"], "--topo-order", "--reverse")


def never_landed(home, heads, trunk, squashes):
    """The other pull requests of the same period. They are there to be mistaken for those that landed."""
    landed = set(map(number, trunk))
    first, last = (int(number(commit)) for commit in (squashes[0], squashes[-1]))
    others = (branch(home, heads[n], trunk[-1].hash) for n in heads if first < int(n) < last and n not in landed)
    return [made for made in others if 0 < len(made) <= 10][: len(squashes) // 4]


def remember(home, branches, trunk):
    """Capture each branch's commits as their author's machine would, with the trunk where the branch left it."""
    for n, made in enumerate(sorted(branches, key=lambda made: made[-1].committed)):
        home.git("update-ref", TRUNK, home.git("merge-base", made[-1].hash, trunk))
        home.git("update-ref", f"refs/heads/pr-{n}", made[-1].hash)
        ws = home.workspace()
        for commit in made:
            steps.first_draft(ws, Job(commit.hash, commit.committed, branch=f"pr-{n}"), catalog.Past(ws))


def rebased(home, trunk, branches, ours, mixed):
    """The same trunk as if the rebase button had been used wherever it applies cleanly, and each copy's original."""
    home.git("sparse-checkout", "set", "--cone", "--sparse-index")
    home.git("checkout", "-q", "--detach", trunk[0].parents[0])
    truth = {}
    for landed in trunk:
        made, before = branches.get(landed.hash, []), home.git("rev-parse", "HEAD")
        is_linear = 0 < len(made) <= LONGEST and all(len(commit.parents) == 1 for commit in made)
        if is_linear and not home.run("git", "cherry-pick", *(c.hash for c in made), check=False).returncode:
            copies = home.git("rev-list", "--reverse", f"{before}..").split()
            truth |= {copy: {c.hash} for copy, c in zip(copies, made, strict=True) if landed.hash in ours}
            truth |= dict.fromkeys(copies if landed.hash in mixed else ())
            continue
        home.git("cherry-pick", "--quit")
        author = {"GIT_AUTHOR_NAME": landed.author, "GIT_AUTHOR_EMAIL": landed.email}
        copy = home.git("commit-tree", landed.tree, "-p", before, stdin=landed.message, env=author)
        home.git("reset", "-q", "--hard", copy)
        if landed.hash in ours or landed.hash in mixed:
            truth[copy] = None
    return home.git("rev-list", "--reverse", f"{trunk[0].parents[0]}..").split(), truth


def borrowing(source, name):
    """An empty repository that can see all of the source's objects."""
    repo = empty(source.sandbox, name)
    objects = source.git("rev-parse", "--path-format=absolute", "--git-path", "objects")
    (repo.root / ".git/objects/info/alternates").write_text(objects)
    return repo


def holding(home, name, tip):
    """One that has the trunk's objects and no others."""
    repo = empty(home.sandbox, name)
    home.git("pack-objects", "-q", "--revs", "--missing=allow-any", repo.root / ".git/objects/pack/pack", stdin=tip)
    return repo


def empty(sandbox, name):
    sandbox.run("git", "init", "-q", name)
    return Repository(sandbox, sandbox.folder / name)


def receiver(home, repo, start):
    repo.git("fetch", "-q", "--no-tags", home.root, f"{MEMORIES}:{MEMORIES}")
    repo.git("update-ref", TRUNK, start)
    repo.git("config", "user.email", "receiver@example.com")
    reconcile.begin(ws := repo.workspace())
    (ws.private.folder / "hook.sh").touch()
    return repo


def score(title, repo, trunk, truth):
    """`truth` has the sources of each commit that is ours, or None for one that is left out of the count."""
    for tip in [*trunk[PULL::PULL], trunk[-1]]:
        repo.git("update-ref", TRUNK, tip)
        worker.drafts(repo.workspace())
    stored, tally = repo.workspace().index.many(trunk), Counter()
    for commit in (commit for commit in trunk if truth.get(commit, True)):
        sources = {link.commit for link in stored[commit].memory.sources} if commit in stored else set()
        right = truth.get(commit, set())
        outcome = "wrong" if sources - right else "whole" if sources == right else "partly" if sources else "missed"
        tally[bool(right), outcome] += 1
        if outcome != "whole":
            print(f"    {outcome}: {repo.git('log', '-1', '--format=%h %s', commit)[:90]}", file=sys.stderr)
    ours, others = (sum(n for (is_ours, _), n in tally.items() if is_ours == kind) for kind in (True, False))
    found = tally[True, "whole"] + tally[True, "partly"]
    print(
        f"{title}: found {found} of {ours} ({found / ours:.1%}; {tally[True, 'partly']} with only some of their "
        f"commits), wrong {tally[True, 'wrong']}; wrong among {others} unrelated commits: {tally[False, 'wrong']}"
    )
    shutil.rmtree(repo.root)


if __name__ == "__main__":
    main(*sys.argv[1:])
