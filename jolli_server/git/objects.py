"""Files in commits of our own, which have no work tree, signature or hooks."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

from jolli_server.errors import GitError
from jolli_server.git.repo import Repo

T = TypeVar("T")
Files = Mapping[str, bytes | None]
"""New content by path. None deletes a file."""

_NAME, _EMAIL = "jolli", "jolli@localhost"
_FEW = 50
_ARGUMENTS = 300
"""As many of our paths as fit in a command line on Windows."""
_LISTING_LIMIT = 100_000_000
_BATCH = 32_000_000


def listing(repo: Repo, commit: str, folders: Iterable[str] = ()) -> dict[str, str]:
    """Blob ids by path, for the whole tree or for some folders."""
    names, entries = list(folders), []
    for start in range(0, len(names) or 1, _ARGUMENTS):
        batch = names[start : start + _ARGUMENTS]
        entries += repo.git("ls-tree", "-r", "-z", "--full-tree", commit, "--", *batch).split("\0")
    return {path: meta.rpartition(" ")[2] for meta, _, path in (entry.partition("\t") for entry in entries if entry)}


def entries(repo: Repo, commit: str, folders: Iterable[str] = ()) -> Iterator[tuple[str, str, str, int]]:
    """The path, mode, blob id and size of each file in a commit that came from elsewhere."""
    for entry in bounded(repo, "ls-tree", "--long", "--full-tree", commit, "--", *folders):
        meta, _, path = entry.partition("\t")
        mode, _, blob, size = meta.split()
        yield path, mode, blob, int(size) if size.isdigit() else 0


def bounded(repo: Repo, command: str, *args: str) -> list[str]:
    """A recursive listing, up to a limit: a few small trees can describe billions of files."""
    with repo.start(command, "-r", "-z", *args, quiet=True) as process:
        assert process.stdout
        output = process.stdout.read(_LISTING_LIMIT + 1)
    if process.returncode or len(output) > _LISTING_LIMIT:
        raise GitError("What the remote holds is damaged, or is too many files to read.")
    return output.decode(errors="replace").split("\0")[:-1]


def changed(repo: Repo, old: str, new: str) -> list[str]:
    return [path for path in repo.git("diff-tree", "-r", "-z", "--name-only", old, new).split("\0") if path]


def read(repo: Repo, blobs: Iterable[str]) -> Iterator[bytes]:
    """The content of each blob in turn. One that is missing reads as empty."""
    remaining = iter(blobs)
    while batch := list(islice(remaining, 2000)):
        output, at = repo.raw("cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in batch).encode()), 0
        for _ in batch:
            start = output.index(b"\n", at) + 1
            size = output[at:start].split()[-1]
            end = start + int(size) if size.isdigit() else start - 1
            yield output[start:end]
            at = end + 1


def batches(sized: Iterable[tuple[T, int]]) -> Iterator[list[T]]:
    """Things with their sizes, in groups that are small enough to hold at once."""
    batch: list[T] = []
    total = 0
    for item, size in sized:
        if batch and total + size > _BATCH:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size
    if batch:
        yield batch


def commit(repo: Repo, parent: str, files: Files, message: str) -> str:
    """Write a commit on `parent` ("" for none) and return its hash. No ref moves."""
    # libgit2 cannot write SHA-256, and would leave a large import as thousands of loose files.
    return (_with_pygit2 if len(parent) == 40 and len(files) <= _FEW else _with_git)(repo, parent, files, message)


def without_parents(repo: Repo, commit: str, message: str) -> str:
    """A first commit with the same files."""
    who = f"{_NAME} <{_EMAIL}> {int(time.time())} +0000"
    text = f"tree {repo.git('rev-parse', commit + '^{tree}')}\nauthor {who}\ncommitter {who}\n\n{message}\n"
    return repo.git("hash-object", "-t", "commit", "-w", "--stdin", stdin=text)


def move(repo: Repo, ref: str, new: str, old: str) -> None:
    """Compare and swap: a GitError unless `ref` is at `old` ("" for absent)."""
    repo.git("update-ref", "--no-create-reflog", ref, new, old)


def _with_pygit2(repo: Repo, parent: str, files: Files, message: str) -> str:
    import pygit2

    # The object database alone opens where the repository would not: reftable, partial and sparse clones.
    store = pygit2.Repository()
    store.set_odb(pygit2.Odb(str(repo.common_dir / "objects")))

    def build(tree: Any, changes: Files) -> Any:
        builder = store.TreeBuilder(tree) if tree is not None else store.TreeBuilder()
        folders: dict[str, dict[str, bytes | None]] = {}
        for path, content in changes.items():
            name, slash, rest = path.partition("/")
            if slash:
                folders.setdefault(name, {})[rest] = content
            elif content is not None:
                builder.insert(name, store.create_blob(content), pygit2.enums.FileMode.BLOB)
            elif builder.get(name) is not None:
                builder.remove(name)
        for name, inner in folders.items():
            existing = builder.get(name)
            below = store[existing.id] if existing is not None and existing.type_str == "tree" else None
            built = build(below, inner)
            if len(built):
                builder.insert(name, built.write(), pygit2.enums.FileMode.TREE)
            elif below is not None:  # A file that has just taken the folder's place stays.
                builder.remove(name)
        return builder

    signature = pygit2.Signature(_NAME, _EMAIL)
    tree = build(store[parent].peel(pygit2.Tree), files).write()
    return str(store.create_commit(None, signature, signature, message, tree, [parent]))


def _with_git(repo: Repo, parent: str, files: Files, message: str) -> str:
    def data(content: bytes) -> bytes:
        return b"data %d\n%s\n" % (len(content), content)

    # The scratch branch is reset before the stream ends, so git never creates it.
    branch = f"refs/jollimemory/scratch-{os.getpid()}"
    stream = [f"commit {branch}\nmark :1\ncommitter {_NAME} <{_EMAIL}> {int(time.time())} +0000\n".encode()]
    stream += [data(message.encode()), f"from {parent}\n".encode() if parent else b""]
    for path, content in files.items():
        name = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").encode()
        stream.append(b'D "%s"\n' % name if content is None else b'M 100644 inline "%s"\n' % name + data(content))
    stream.append(f"\nget-mark :1\nreset {branch}\n\n".encode())
    # Each file would be tried as a delta of the one before, which is slow and finds little.
    return repo.raw("fast-import", "--quiet", "--depth=0", stdin=b"".join(stream)).decode().strip()
