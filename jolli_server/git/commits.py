"""Reading commits."""

from collections.abc import Iterable

import msgspec

from jolli_server.git.repo import Repo

_FORMAT = "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%ce%n%ct%n%B"


class Commit(msgspec.Struct):
    hash: str
    tree: str
    parents: list[str]
    author: str
    email: str
    authored: int
    committer_email: str
    committed: int
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def get(repo: Repo, hashes: Iterable[str]) -> dict[str, Commit]:
    """Those of these commits that git still has."""
    return {commit.hash: commit for commit in log(repo, hashes, "--no-walk=unsorted")}


def log(repo: Repo, revisions: Iterable[str], *options: str) -> list[Commit]:
    """Revisions may be negated with `^`, and those that git no longer has are passed over."""
    output = _walk(repo, "log", revisions, "-z", "--no-notes", _FORMAT, *options)
    return [_parse(record) for record in output.split("\0") if record]


def between(repo: Repo, new: Iterable[str], old: Iterable[str], *options: str) -> list[str]:
    """The hashes that `new` reaches and `old` does not, newest first."""
    old = set(old)
    if not (new := set(new) - old):
        return []
    return _walk(repo, "rev-list", [*new, *(f"^{tip}" for tip in old)], *options).split()


def merge_base(repo: Repo, commit: str, *others: str) -> str:
    return repo.git("merge-base", commit, *others, check=False) if others else ""


def _walk(repo: Repo, command: str, revisions: Iterable[str], *options: str) -> str:
    stdin = "".join(f"{revision}\n" for revision in revisions)
    return repo.git(command, "--ignore-missing", "--stdin", *options, stdin=stdin) if stdin else ""


def _parse(record: str) -> Commit:
    hash, tree, parents, author, email, authored, committer, committed, message = record.split("\n", 8)
    times = int(authored or 0), int(committed or 0)
    return Commit(hash, tree, parents.split(), author, email, times[0], committer, times[1], message.strip())
