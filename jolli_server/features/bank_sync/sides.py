"""The two sides of a Memory Bank sync, each as blob ids by the path that a file has on the remote."""

import hashlib
import os
import re
from collections.abc import Mapping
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
_TOO_LARGE = "larger than 50 MB"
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
        self.skipped: dict[str, str] = {}

    def fetch(self) -> None:
        self.tip = self.remote.refs(BRANCH).get(BRANCH, "")
        if self.tip and self.tip != self.repo.resolve(BRANCH):
            self.remote.fetch(f"+{BRANCH}:{BRANCH}", depth=1)
            self.tip = self.repo.resolve(BRANCH) or ""
        self.files, self.skipped = {}, {}
        for path, mode, blob, size in objects.entries(self.repo, self.tip) if self.tip else ():
            if _UNSAFE.search(path) or not mode.startswith("100"):
                self.skipped[path] = "not a plain file with a usable name"
            elif size > FILE_LIMIT:
                self.skipped[path] = _TOO_LARGE
            elif not _IGNORED.fullmatch(path.rpartition("/")[2]):
                self.files[path] = blob

    def read(self, blob: str) -> bytes:
        return next(objects.read(self.repo, [blob]))

    def push(self, files: objects.Files) -> None:
        new = objects.commit(self.repo, self.tip, files, "Sync the Memory Bank")
        self.remote.push(new, BRANCH, self.tip)
        objects.move(self.repo, BRANCH, new, self.repo.resolve(BRANCH) or "")


class Folder:
    """The bank on this device. On the remote a repository's folder has its id in its name, as names can clash."""

    def __init__(self, root: Path, vault: Vault) -> None:
        self.root = root.resolve()
        self.files: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        self.repositories: dict[str, str] = {}
        """The names here of repositories' folders, by their names on the remote."""
        self.originals: set[str] = set()
        """The original Jolli's folders, which hold raw transcripts, and which we never write."""
        names = sorted(os.listdir(root)) if root.exists() else []
        for name in names:
            self._scan(name)
        for path, blob in vault.files.items():
            top, _, rest = path.partition("/")
            if rest == MARKER and top not in self.repositories:
                stem = (_marker(vault.read(blob)) or _Marker("", top)).name
                choices = (stem if n == 1 else f"{stem}-{n}" for n in count(1))
                self.repositories[top] = free = next(name for name in choices if name not in names)
                names.append(free)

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
        if content is None:
            self.place(path).unlink(missing_ok=True)
        else:
            write_atomic(self.place(path), content, durable=False)

    def _scan(self, name: str) -> None:
        top, key = self.root / name, name
        if (top / MARKER).is_file() and (marker := _marker((top / MARKER).read_bytes())):
            key = f"{marker.name}-{marker.id[:8]}"
            key = key if key not in self.repositories else f"{key}-{name}"
            self.repositories[key] = name
        elif (top / ".jolli/config.json").is_file():
            self.originals.add(name)
            return
        pending = [(str(top), key)]
        while pending:
            place, path = pending.pop()
            try:
                if _IGNORED.fullmatch(os.path.basename(place)):
                    continue
                if os.path.islink(place) or _UNSAFE.search(path):
                    self.skipped[path] = "not a plain file with a usable name"
                elif os.path.isdir(place):
                    pending += ((f"{place}/{each}", f"{path}/{each}") for each in os.listdir(place))
                elif os.path.getsize(place) > FILE_LIMIT:
                    self.skipped[path] = _TOO_LARGE
                elif os.path.isfile(place):
                    with open(place, "rb") as file:
                        self.files[path] = blob_id(file.read())
            except OSError as error:
                self.skipped[path] = error.strerror or "cannot be read"


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def contents(vault: Vault, blobs: Mapping[str, str]) -> dict[str, bytes]:
    found = dict(zip(blobs, objects.read(vault.repo, blobs.values()), strict=True))
    if any(blob_id(found[path]) != blob for path, blob in blobs.items()):
        raise GitError(f"The copy of the remote in {vault.repo.root} is damaged.", "Delete it, and sync again.")
    return found


def _marker(content: bytes) -> _Marker | None:
    try:
        marker = msgspec.json.decode(content, type=_Marker)
    except ValueError:
        return None
    return marker if marker.id.isalnum() and "/" not in marker.name and not _UNSAFE.search(marker.name) else None
