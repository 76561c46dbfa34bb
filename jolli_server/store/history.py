"""The truth: every revision of every memory, in an orphan history outside `refs/heads`."""

import hashlib
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import groupby

import msgspec

from jolli_server.errors import GitError
from jolli_server.git import objects
from jolli_server.git.refs import FETCHED, MEMORIES
from jolli_server.git.repo import Repo
from jolli_server.records import FORMAT, Memory
from jolli_server.store.private import Private

TOMBSTONE = "forgotten"
_PATH = re.compile(r"memories/([0-9a-f]{2})/([0-9a-f])/([0-9a-f]{37}|[0-9a-f]{61})/([0-9a-f]{20}\.json|forgotten)")
_RANK = {"draft": 0, "model": 1, "person": 2}
_DECODER = msgspec.json.Decoder(Memory)


class Revisions(msgspec.Struct):
    """All that is stored for one commit."""

    commit: str
    by_id: dict[str, Memory] = {}
    forgotten: bool = False
    unreadable: int = 0

    def keep(self, id: str, memory: Memory) -> bool:
        """Take a revision in. It and its published copies share one id, and the fullest of them stands."""
        id = memory.copy_of or id
        if better := id not in self.by_id or _fullness(memory) > _fullness(self.by_id[id]):
            self.by_id[id] = memory
        return better

    def heads(self) -> dict[str, Memory]:
        """The revisions that no other replaces, best first: a person's beats a model's, which beats a draft."""
        replaced = {id for memory in self.by_id.values() for id in memory.predecessors}
        heads = [(id, memory) for id, memory in self.by_id.items() if id not in replaced and not self.forgotten]
        return dict(sorted(heads, key=lambda h: (_RANK[h[1].author], h[1].generated_at, h[0]), reverse=True))


def folder(commit: str) -> str:
    """Two levels keep each tree small, so a write costs about the same however many memories there are."""
    return f"memories/{commit[:2]}/{commit[2]}/{commit[3:]}"


def commit_of(path: str) -> str | None:
    """The commit that a well-named file belongs to."""
    match = _PATH.fullmatch(path)
    return "".join(match.groups()[:3]) if match else None


def encode(memory: Memory) -> tuple[str, bytes]:
    """A revision's path and content. Its name is its content's hash, which makes every merge a union."""
    content = msgspec.json.format(msgspec.json.encode(memory), indent=1) + b"\n"
    return path_of(memory.commit_hash, content), content


def path_of(commit: str, content: bytes) -> str:
    return f"{folder(commit)}/{hashlib.sha256(content).hexdigest()[:20]}.json"


def decode(commit: str, content: bytes) -> Memory | None:
    """None for a revision that is damaged, misplaced or from a later release."""
    try:
        memory = _DECODER.decode(content)
    except (ValueError, RecursionError):
        return None
    return memory if memory.format <= FORMAT and memory.commit_hash == commit else None


class History:
    def __init__(self, repo: Repo, private: Private) -> None:
        self.repo = repo
        self.private = private

    def tip(self) -> str:
        return self.repo.resolve(MEMORIES) or ""

    def get(self, commit: str) -> Revisions:
        return next(self.read(self.tip(), {commit}), Revisions(commit))

    def read(self, tip: str, commits: Collection[str] | None = None) -> Iterator[Revisions]:
        """What `tip` holds for these commits, or for all."""
        if not tip or (commits is not None and not commits):
            return
        folders = _covering(map(folder, commits)) if commits else ["memories"]
        files = [
            (commit, path.rpartition("/")[2], blob)
            for path, blob in objects.listing(self.repo, tip, folders).items()
            if (commit := commit_of(path)) and (commits is None or commit in commits)
        ]
        contents = objects.read(self.repo, (blob for _, _, blob in files))
        for commit, group in groupby(zip(files, contents, strict=True), lambda pair: pair[0][0]):
            revisions = Revisions(commit)
            for (_, name, _), content in group:
                if name == TOMBSTONE:
                    revisions.forgotten = True
                elif memory := decode(commit, content):
                    revisions.keep(name.removesuffix(".json"), memory)
                else:
                    revisions.unreadable += 1
            yield revisions

    def changed(self, old: str, new: str) -> set[str]:
        return {commit for path in objects.changed(self.repo, old, new) if (commit := commit_of(path))}

    def add(self, memories: Iterable[Memory], message: str) -> None:
        """New revisions: one that was made from a teammate's copy is not itself a copy."""
        self.write(dict(encode(msgspec.structs.replace(memory, copy_of="")) for memory in memories), message)

    def write(self, files: objects.Files, message: str) -> None:
        """Add one commit. A revision that was on its way while its memory was forgotten is dropped."""

        def build(tip: str) -> str:
            folders = {path.rpartition("/")[0] for path in files}
            stones = _covering(f"{name}/{TOMBSTONE}" for name in folders)
            there = objects.listing(self.repo, tip, stones) if tip else {}
            kept = {p: c for p, c in files.items() if not c or f"{p.rpartition('/')[0]}/{TOMBSTONE}" not in there}
            return objects.commit(self.repo, tip, kept, message) if kept else tip

        if files:
            self._advance(build)

    def erase(self, commits: Iterable[str]) -> None:
        """Leave only tombstones for these. The last commit holds every revision, so history starts again there."""
        folders = list(map(folder, commits))

        def build(tip: str) -> str:
            files: dict[str, bytes | None] = dict.fromkeys(objects.listing(self.repo, tip, folders) if tip else ())
            files |= {f"{name}/{TOMBSTONE}": b"" for name in folders}
            return objects.without_parents(self.repo, objects.commit(self.repo, tip, files, "Forget"), "Forget")

        self._advance(build)
        if fetched := self.repo.resolve(FETCHED):  # What is left of it still tells which memories were published.
            objects.move(self.repo, FETCHED, build(fetched), fetched)
        self.repo.git("reflog", "expire", "--expire=all", MEMORIES, FETCHED, check=False)  # There is seldom one.

    def _advance(self, build: Callable[[str], str]) -> None:
        """The lock orders our own writers; compare-and-swap guards against anyone else."""
        with self.private.lock("history"):
            for attempts_left in reversed(range(5)):
                tip = self.tip()
                try:
                    objects.move(self.repo, MEMORIES, build(tip), tip)
                    return
                except GitError:
                    if not attempts_left:
                        raise
                    self._clear_dead_lock()

    def _clear_dead_lock(self) -> None:
        """Git leaves its lock file if it is killed. A live git holds one for far less than a second."""
        lock = self.repo.common_dir / f"{MEMORIES}.lock"
        if lock.exists():
            time.sleep(1)
            lock.unlink(missing_ok=True)


def _covering(paths: Iterable[str]) -> set[str]:
    """These paths, or their top folders if they are too many for a command line."""
    return exact if len(exact := set(paths)) <= 300 else {"/".join(path.split("/")[:2]) for path in exact}


def _fullness(memory: Memory) -> tuple[bool, int, bytes]:
    content = msgspec.json.encode(memory)
    return not memory.copy_of, len(content), content
