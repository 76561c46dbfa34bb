"""The two sides of a Memory Bank sync, each as blob ids by the path that a file has on the remote."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec

from jolli_server.context import Context
from jolli_server.errors import GitError
from jolli_server.files import write_atomic
from jolli_server.git import network, objects
from jolli_server.git.repo import Repo
from jolli_server.store.bank import MARKER

BRANCH = "refs/heads/jolli-memory-bank"
WITNESS = ".jolli-synced"
"""A file in the bank's root. Without it the bank is new or was lost, and a missing file is not a deletion."""
FILE_LIMIT = 50_000_000
_LONGEST_NAME = 255
_TOO_LARGE = "larger than 50 MB"
_UNUSABLE = "not a plain file with a usable name"
_IGNORED = re.compile(rf"(?i)\.git|\.DS_Store|\.\d+-\d+\.tmp|{re.escape(WITNESS)}")
_UNSAFE = re.compile(r"(?i)(^|/)(\.{0,2}|\.git[. ]*|git~1)(/|$)|^\w:|[\\\x00-\x1f\ud800-\udfff\ufffd]")


class _Marker(msgspec.Struct):
    id: str
    name: str


class Vault:
    """The remote, through a scratch repository that holds its last commit."""

    def __init__(self, ctx: Context, folder: Path, url: str) -> None:
        self.repo = Repo.create(folder, ctx.env)
        self.remote = network.Remote(ctx, self.repo, url)
        self.tip = ""
        self.files: dict[str, str] = {}
        self.sizes: dict[str, int] = {}
        self.skipped: dict[str, str] = {}

    def fetch(self) -> None:
        self.tip = self.remote.refs(BRANCH).get(BRANCH, "")
        if self.tip and self.tip != self.repo.resolve(BRANCH):
            self.remote.fetch(f"+{BRANCH}:{BRANCH}", depth=1)
            self.tip = self.repo.resolve(BRANCH) or ""
        self.files, self.sizes, self.skipped = {}, {}, {}
        for path, mode, blob, size in objects.entries(self.repo, self.tip) if self.tip else ():
            if _UNSAFE.search(path) or not mode.startswith("100"):
                self.skipped[path] = _UNUSABLE
            elif size > FILE_LIMIT:
                self.skipped[path] = _TOO_LARGE
            elif not _IGNORED.fullmatch(path.rpartition("/")[2]):
                self.files[path], self.sizes[path] = blob, size

    def read(self, path: str) -> bytes:
        return next(self.contents([path]))[1]

    def contents(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        for batch in objects.batches((path, self.sizes[path]) for path in paths):
            for path, content in zip(batch, objects.read(self.repo, map(self.files.__getitem__, batch)), strict=True):
                if blob_id(content) != self.files[path]:
                    raise GitError(
                        f"The copy of the remote in {self.repo.root} is damaged.", "Delete it, and sync again."
                    )
                yield path, content

    def push(self, files: Iterable[tuple[str, bytes | None]]) -> dict[str, str | None]:
        """Returns the blob ids of what was sent. Much content makes several commits, which arrive together."""
        new, sent = self.tip, dict[str, str | None]()
        for batch in objects.batches((file, len(file[1] or b"")) for file in files):
            new = objects.commit(self.repo, new, dict(batch), "Sync the Memory Bank")
            sent |= {path: None if content is None else blob_id(content) for path, content in batch}
        self.remote.push(new, BRANCH, self.tip)
        objects.move(self.repo, BRANCH, new, self.repo.resolve(BRANCH) or "")
        return sent


class Folder:
    """The bank on this device. On the remote a repository's folder has its id in its name, as names can clash."""

    def __init__(self, root: Path, vault: Vault) -> None:
        self.root = root.resolve()
        self.sizes: dict[str, int] = {}
        self.files: dict[str, str] = {}
        """Empty until `identify`."""
        self.skipped: dict[str, str] = {}
        self.repositories: dict[str, str] = {}
        """The names here of repositories' folders, by their names on the remote."""
        self.originals: set[str] = set()
        """The original Jolli's folders, which hold raw transcripts, and which we never write."""
        names = sorted(os.listdir(root)) if root.exists() else []
        for name in names:
            self._scan(name)
        for path in vault.files:
            top, _, rest = path.partition("/")
            if rest == MARKER and top not in self.repositories:
                stem = (_marker(vault.read(path)) or _Marker("", top)).name
                choices = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
                self.repositories[top] = free = next(name for name in choices if name not in names)
                names.append(free)

    def identify(self) -> None:
        for path in self.sizes:
            top, slash, rest = path.partition("/")
            try:
                with open(f"{self.root}/{self.repositories.get(top, top)}{slash}{rest}", "rb") as file:
                    self.files[path] = blob_id(file.read())
            except OSError as error:
                self.skipped[path] = error.strerror or "cannot be read"

    def place(self, path: str) -> Path:
        top, _, rest = path.partition("/")
        return self.root / self.repositories.get(top, top) / rest

    def read(self, path: str) -> bytes:
        return self.place(path).read_bytes()

    def can_write(self, path: str) -> bool:
        """The file is as it was when we looked, and nothing on the way to it leads elsewhere."""
        place = self.place(path)
        if place.resolve() != place or place.relative_to(self.root).parts[0] in self.originals:
            return False
        if place.exists():
            return place.is_file() and blob_id(place.read_bytes()) == self.files.get(path)
        return next(parent for parent in place.parents if parent.exists()).is_dir()

    def write(self, path: str, content: bytes | None) -> None:
        place = self.place(path)
        if content is not None:
            return write_atomic(place, content, durable=False)
        place.unlink(missing_ok=True)
        with suppress(OSError):  # Only empty folders go, and a file may need their place.
            while (place := place.parent) != self.root:
                place.rmdir()
        return None

    def _scan(self, name: str) -> None:
        top, key = self.root / name, name
        if os.path.isfile(top / MARKER) and (marker := _marker((top / MARKER).read_bytes())):
            key = f"{marker.name}-{marker.id[:8]}"
            key = key if key not in self.repositories else f"{key}-{name}"
            self.repositories[key] = name
        elif os.path.isfile(top / ".jolli/config.json"):
            self.originals.add(name)
            return
        pending = [(str(top), key)]
        while pending:
            place, path = pending.pop()
            try:
                if _IGNORED.fullmatch(os.path.basename(place)):
                    continue
                if stat.S_ISLNK((found := os.lstat(place)).st_mode) or _UNSAFE.search(path):
                    self.skipped[path] = _UNUSABLE
                elif stat.S_ISDIR(found.st_mode):
                    pending += ((f"{place}/{each}", f"{path}/{each}") for each in os.listdir(place))
                elif found.st_size > FILE_LIMIT:
                    self.skipped[path] = _TOO_LARGE
                elif stat.S_ISREG(found.st_mode):
                    self.sizes[path] = found.st_size
            except OSError as error:
                self.skipped[path] = error.strerror or "cannot be read"


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def _marker(content: bytes) -> _Marker | None:
    try:
        marker = msgspec.json.decode(content, type=_Marker)
    except (ValueError, RecursionError):
        return None
    is_name = "/" not in marker.name and not _UNSAFE.search(marker.name) and len(marker.name.encode()) <= _LONGEST_NAME
    return marker if marker.id.isalnum() and is_name else None
