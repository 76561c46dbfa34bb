"""Decides each file's fate from three facts: what it is here, what it is there, and what both last agreed on."""

import re
from collections.abc import Iterator

import msgspec

from jolli_server.features.bank_sync.sides import Folder, Vault
from jolli_server.store import bank, history

_OURS = re.compile(r"[^/]+/\.jolli/(memories/|turns/|summaries/|wiki/|repository\.json)")
_NAMED_BY_COMMIT = re.compile(r"([^/]+)/(?:\.jolli/summaries/(\w{8})\w+\.json|[^/]+/[^/]*-(\w{8})\.md)")


class Plan(msgspec.Struct):
    up: dict[str, str | None] = {}
    """Blob ids by path. None deletes."""
    down: dict[str, str | None] = {}
    agreed: dict[str, str] = {}
    """The base for next time, before `up` and `down` are carried out."""
    conflicts: list[str] = []
    forgotten: set[str] = set()
    skipped: dict[str, str] = {}


def plan(here: Folder, there: Vault, base: dict[str, str], *, transcripts: bool) -> Plan:
    result = Plan(skipped=here.skipped | there.skipped)
    paths = here.files.keys() | there.files.keys()
    tombstones = {_memory_of(path) for path in paths if path.endswith(f"/{history.TOMBSTONE}")} - {None}
    tops = {path.partition("/")[0] for path in here.files}
    for path in sorted(paths):
        mine, theirs, old = here.files.get(path), there.files.get(path), base.get(path)
        kind = match[1] if (match := _OURS.match(path)) else ""
        top = path.partition("/")[0]
        if top in here.repositories and top not in tops:
            old = None  # A repository's whole folder is missing, so it is fetched again.
        if old:
            result.agreed[path] = old
        if result.skipped and any(part in result.skipped for part in (path, *_parents(path))):
            continue
        buried = tombstones and not path.endswith(f"/{history.TOMBSTONE}") and _memory_of(path) in tombstones
        if buried or (kind == "turns/" and old and not (mine and theirs)):
            keep = None
            result.forgotten.add(path)
        elif kind == "turns/" and not transcripts:
            continue
        elif mine == theirs:
            keep = mine
        elif kind in ("memories/", "repository.json"):
            keep = theirs or mine  # Never changed, and deleted only by a tombstone.
        elif not (mine and theirs):
            keep = None if (mine or theirs) == old else mine or theirs
        elif kind:
            keep = theirs if mine == old else mine
        elif not (keep := _of_two(here, there, path, old)):
            result.conflicts.append(path)
            continue
        if keep != theirs:
            result.up[path] = keep
        if keep != mine:
            result.down[path] = keep
        if keep == mine == theirs and keep:
            result.agreed[path] = keep
    _keep_files_and_folders_apart(result, there)
    return result


def is_generated(path: str, content: bytes) -> bool:
    return bool(_OURS.match(path)) or bank.is_sealed(content)


def _of_two(here: Folder, there: Vault, path: str, old: str | None) -> str | None:
    """A person's version beats one that we generated, whichever is newer. None if both are a person's, and new."""
    mine, theirs = here.files[path], there.files[path]
    mine_generated, theirs_generated = bank.is_sealed(here.read(path)), bank.is_sealed(there.read(path))
    if mine_generated != theirs_generated:
        return theirs if mine_generated else mine
    if mine == old:
        return theirs
    return mine if theirs == old or mine_generated else None


def _memory_of(path: str) -> tuple[str, str] | None:
    """The repository's folder, and the start of the commit's hash."""
    top, _, rest = path.partition("/.jolli/")
    if commit := history.commit_of(rest):
        return top, commit[:8]
    return (match[1], match[2] or match[3]) if (match := _NAMED_BY_COMMIT.fullmatch(path)) else None


def _keep_files_and_folders_apart(result: Plan, there: Vault) -> None:
    """Git would let a file replace a folder of the same name, and all that is in it."""
    staying = {path for path in there.files if result.up.get(path, True)}
    folders = {parent for path in staying for parent in _parents(path)}
    for path in [path for path, blob in result.up.items() if blob and path not in staying]:
        if path in folders or not staying.isdisjoint(_parents(path)):
            del result.up[path]
            result.skipped[path] = "a file on one device and a folder on another"


def _parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
