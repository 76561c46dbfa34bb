"""Mirroring the Memory Bank between one person's devices, through a private git remote."""

import contextlib
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Literal

import msgspec

from jolli_server.context import Env, config_dir
from jolli_server.errors import BadInput, GitError, NotARepository, NotFound
from jolli_server.features import importing
from jolli_server.features.bank_sync import conflicts, merge, sides
from jolli_server.features.bank_sync.conflicts import Choice, Conflict
from jolli_server.features.bank_sync.sides import Folder, Vault
from jolli_server.features.space.binding import canonical
from jolli_server.features.sync import SHOWN, Consent, Skipped
from jolli_server.files import locked, remove_tree, write_atomic
from jolli_server.git import network
from jolli_server.records import Record, Shape, timestamp
from jolli_server.render import count
from jolli_server.store import bank
from jolli_server.store.private import Private
from jolli_server.store.workspace import Workspace

ROUND_LIMIT = 1_000_000_000
_STATE = "state.json"
_BASE = "base.json"


class BankSyncResult(Shape):
    state: Literal["synced", "syncing", "conflicts", "offline"] | None
    """Null before the first sync."""
    message: str
    remote: str
    last_synced_at: str
    conflicts: list[Conflict]
    unconfirmed: bool = False
    """Nothing was done: show `message`, and call again with `yes`."""
    uploads: list[str] = msgspec.field(default_factory=list)
    """Paths on the remote: the first 100, with a person's own files first. Likewise `downloads`."""
    downloads: list[str] = msgspec.field(default_factory=list)
    skipped: list[Skipped] = msgspec.field(default_factory=list)


class _State(Record):
    url: str = ""
    root: str = ""
    agreed: list[bool] = []
    """Whether with transcripts, for each kind of upload that the user has said yes to."""
    conflicts: dict[str, Conflict] = {}
    synced_at: str = ""
    problem: str = ""


def status(env: Env) -> BankSyncResult:
    store = _store(env)
    result = _result(store.load(_STATE, _State) or _State())
    with locked(store.folder / "sync.lock", 0) if store.folder.exists() else contextlib.nullcontext(True) as free:
        return result if free else msgspec.structs.replace(result, state="syncing", message="Syncing the Memory Bank.")


def sync(ws: Workspace, remote: str, consent: Consent, transcripts: bool, choices: dict[str, Choice]) -> BankSyncResult:
    if ws.settings.storage_mode == "orphan":
        raise BadInput("There is no Memory Bank while `storageMode` is `orphan`.", "Set it to `dual-write`.")
    store = _store(ws.env)
    store.folder.parent.mkdir(parents=True, exist_ok=True)
    with store.lock("sync"):
        state = store.load(_STATE, _State) or _State()
        url, root = _address(ws, remote) if remote else state.url, str(bank.root(ws))
        if not url:
            raise BadInput("No remote is named yet.", "Create a private git repository, and pass it with --remote.")
        base = store.load(_BASE, dict[str, str]) or {}
        if (url, root) != (state.url, state.root):
            state, base = _State(url, root), {}
        if choices and consent != "preview":
            _resolve(ws, store, state, base, choices)
        try:
            return _sync(ws, store, state, base, consent, transcripts or ws.settings.sync_transcripts)
        except GitError as error:
            state.problem = str(error)
            if state.synced_at and consent != "preview":
                store.save(_STATE, state)
            return _result(state)


def drop_copy(env: Env) -> None:
    """Delete what we keep of the remote, which may hold text that has since been forgotten."""
    if (store := _store(env)).folder.exists():
        with store.lock("sync"):
            remove_tree(store.folder / "vault")


def _sync(
    ws: Workspace, store: Private, state: _State, base: dict[str, str], consent: Consent, transcripts: bool
) -> BankSyncResult:
    root, vault = Path(state.root), Vault(ws.ctx, store.folder / "vault", state.url)
    agreed = consent == "given" or (consent == "earlier" and transcripts in state.agreed)
    # Conversation is copied into the bank only once the user has said yes.
    if transcripts and agreed:
        ws = Workspace(ws.ctx)
        ws.settings = msgspec.structs.replace(ws.settings, sync_transcripts=True)
    if (inside := _in_repository(ws)) and ws.history.tip():
        bank.mirror(ws)
    race = network.Race(ws.ctx)
    while True:
        ws.ctx.progress("Syncing the Memory Bank")
        vault.fetch()
        race.check(vault.tip)
        here = Folder(root, vault)
        known = base if vault.tip and (root / sides.WITNESS).exists() else {}
        _check_size(here, here.sizes.keys() - vault.files.keys() - known.keys())  # Before any of it is read.
        here.identify()
        plan = merge.plan(here, vault, known, transcripts=transcripts)
        _check_size(here, filter(plan.up.get, plan.up))
        if consent == "preview" or (not agreed and (plan.up or (transcripts and not ws.settings.sync_transcripts))):
            return _preview(state, plan, transcripts, unconfirmed=consent != "preview")
        try:
            uploads = ((path, here.read(path) if blob else None) for path, blob in plan.up.items())
            done = vault.push(uploads) if plan.up else {}
            break
        except GitError as error:
            race.lost(vault.tip, error)
    done |= _download(here, vault, plan, store.folder)
    state.conflicts = _list_conflicts(here, vault, plan, store.folder / "theirs")
    state.synced_at, state.problem = timestamp(), ""
    state.agreed = sorted({*state.agreed, *[False, transcripts] * (consent == "given")})
    write_atomic(root / sides.WITNESS, b"")
    store.save(_BASE, {path: blob for path, blob in (plan.agreed | done).items() if blob})
    store.save(_STATE, state)
    if plan.forgotten:
        remove_tree(vault.repo.root)
    said = [f"Uploaded {count(len(plan.up), 'change')} and downloaded {len(plan.down):,}."]
    for folder in _folders_of(ws, here) if inside else ():
        if restored := importing.restore_from(ws, folder):
            said.append(f"Brought {count(restored, 'memory', 'memories')} into this repository.")
    result = _with_files(_result(state), plan)
    result.message = " ".join([*said * bool(plan.up or plan.down), result.message])
    return result


def _check_size(here: Folder, uploads: Iterable[str]) -> None:
    if sum(here.sizes.get(path, 0) for path in uploads) > ROUND_LIMIT:
        raise BadInput(f"{here.root} has more than 1 GB to upload.", "Move some files out, and bring them back later.")


def _download(here: Folder, vault: Vault, plan: merge.Plan, keep: Path) -> dict[str, str | None]:
    deleted = [(path, None) for path, blob in plan.down.items() if not blob]
    # A folder's marker goes first, so that after a crash the folder is still known for what it is.
    wanted = sorted(filter(plan.down.get, plan.down), key=lambda path: not path.endswith(bank.MARKER))
    for path, content in chain(deleted, vault.contents(wanted)):
        try:
            if here.can_write(path):
                if path in here.files and path not in plan.forgotten and not merge.is_generated(path, here.read(path)):
                    conflicts.set_aside(keep / "replaced", path, here.read(path))
                here.write(path, content)
                continue
            plan.skipped[path] = "something else is in its place, or it has just changed"
        except OSError as error:  # Such as a name that only the other device's file system takes.
            plan.skipped[path] = error.strerror or "cannot be written"
        del plan.down[path]
    return plan.down


def _list_conflicts(here: Folder, vault: Vault, plan: merge.Plan, folder: Path) -> dict[str, Conflict]:
    remove_tree(folder)
    listed = {}
    for path, content in vault.contents(plan.conflicts):
        write_atomic(folder / path, content)
        place = here.place(path)
        listed[path] = Conflict(place.relative_to(here.root).as_posix(), str(place), str(folder / path))
    return listed


def _resolve(ws: Workspace, store: Private, state: _State, base: dict[str, str], choices: dict[str, Choice]) -> None:
    paths = {name: path for path, conflict in state.conflicts.items() for name in (conflict.path, conflict.mine)}
    if unknown := sorted(choices.keys() - paths.keys()):
        raise NotFound(f"{unknown[0]} has no conflict.", "Give its path as `jolli sync-memory-bank --status` lists it.")
    for path, choice in {paths[name]: choice for name, choice in choices.items()}.items():
        conflicts.settle(ws, state.conflicts[path], choice, store.folder / "replaced")
        base[path] = sides.blob_id(Path(state.conflicts.pop(path).theirs).read_bytes())
        store.save(_BASE, base)
        store.save(_STATE, state)


def _address(ws: Workspace, typed: str) -> str:
    url = typed if re.match(r"[^/\\]{2,}:", typed) else str(ws.ctx.path(typed).resolve())
    own = ws.repo.git("remote", "-v").splitlines() if _in_repository(ws) else []
    urls = [line.partition("\t")[2].rpartition(" (")[0] for line in own]
    if (canonical(url) or url) in [canonical(each) or str((ws.repo.root / each).resolve()) for each in urls]:
        raise BadInput(
            "That is this repository's own remote, and the Memory Bank holds all your repositories' memories.",
            "Name a private repository, or use `jolli sync` to share with your team.",
        )
    return url


def _in_repository(ws: Workspace) -> bool:
    try:
        return bool(ws.repo)
    except NotARepository:
        return False


def _folders_of(ws: Workspace, here: Folder) -> list[Path]:
    """Clones of one remote have one id, whatever their folders are called."""
    id = bank.state(ws).id[:8]
    return [here.root / name for key, name in here.repositories.items() if f"-{id}" in key]


def _preview(state: _State, plan: merge.Plan, transcripts: bool, *, unconfirmed: bool) -> BankSyncResult:
    result = _with_files(_result(state), plan)
    result.unconfirmed = unconfirmed
    result.message = (
        f"Would upload {count(len(plan.up), 'change')} from {state.root} to {result.remote}, "
        f"{'with' if transcripts else 'without'} conversations, and download {len(plan.down):,}. The bank has your own "
        "files, and every repository's memories, plans and notes, pushed or not: only you should be able to read there."
    )
    return result


def _with_files(result: BankSyncResult, plan: merge.Plan) -> BankSyncResult:
    result.uploads, result.downloads = (
        sorted(paths, key=lambda path: ("/.jolli/" in path, path.count("/")))[:SHOWN] for paths in (plan.up, plan.down)
    )
    named = ((path.encode(errors="replace").decode(), why) for path, why in sorted(plan.skipped.items())[:SHOWN])
    result.skipped = [Skipped(*pair) for pair in named]
    return result


def _result(state: _State) -> BankSyncResult:
    remote = network.shown(state.url)
    facts = remote, state.synced_at, list(state.conflicts.values())
    if state.problem:
        return BankSyncResult("offline", f"Offline: {state.problem} Nothing here is lost.", *facts)
    if state.conflicts:
        what = count(len(state.conflicts), "file")
        return BankSyncResult("conflicts", f"Conflicts: {what} changed on two devices. Both sides are kept.", *facts)
    if state.synced_at:
        return BankSyncResult("synced", f"Synced with {remote}.", *facts)
    return BankSyncResult(None, "The Memory Bank has never been synced.", *facts)


def _store(env: Env) -> Private:
    return Private(config_dir(env), "bank-sync")
