"""Restoring memories from our own Memory Bank, which holds the same revisions as the history."""

import glob
import os
from pathlib import Path

import msgspec

from jolli_server.features.sync.copies import is_sound
from jolli_server.git import objects
from jolli_server.records import Turn
from jolli_server.redact import redact_value
from jolli_server.store import history
from jolli_server.store.private import turn_file
from jolli_server.store.workspace import Workspace


def restore(ws: Workspace, folder: Path, problems: list[str]) -> int:
    """Returns how many memories are new or changed."""
    hidden, tip = folder / ".jolli", ws.history.tip()
    have = objects.listing(ws.repo, tip) if tip else {}
    names = [name.replace(os.sep, "/") for name in glob.glob("memories/*/*/*/*", root_dir=hidden)]
    forgotten = {history.commit_of(name) for name in [*names, *have] if name.endswith(history.TOMBSTONE)}
    files: dict[str, bytes] = {}
    for name in names:
        if name in have or not (commit := history.commit_of(name)) or not (hidden / name).is_file():
            continue
        if name.endswith(history.TOMBSTONE):
            files[name] = b""
        elif commit not in forgotten:
            content = (hidden / name).read_bytes().replace(b"\r\n", b"\n")
            memory = history.decode(commit, content)
            if not (memory and is_sound(memory) and name == history.path_of(commit, content)):
                problems.append(f"{hidden / name}: damaged, or from a later release")
                continue
            if (clean := redact_value(memory)) != memory:
                name, content = history.encode(msgspec.structs.replace(clean, copy_of=clean.copy_of or Path(name).stem))
            if name not in have:
                files[name] = content
    ws.history.write(files, "Restore from the Memory Bank")
    _restore_turns(ws, hidden, problems)
    return len({history.commit_of(name) for name in files if not name.endswith(history.TOMBSTONE)})


def _restore_turns(ws: Workspace, hidden: Path, problems: list[str]) -> None:
    """Only those that a memory still points at: the others may have been forgotten."""
    ids = {path.parent.name + path.stem for path in hidden.glob("turns/*/*.json") if not path.is_symlink()}
    if missing := {id for id in ids if not (ws.private.folder / turn_file(id)).exists()}:
        heads = (memory for each in ws.history.read(ws.history.tip()) for memory in each.heads().values())
        for id in missing & {turn.id for memory in heads for turn in memory.turns}:
            try:
                turn = msgspec.json.decode((hidden / turn_file(id)).read_bytes(), type=Turn)
            except ValueError as error:
                problems.append(f"{hidden / turn_file(id)}: {error}")
            else:
                ws.private.save(turn_file(id), redact_value(turn), durable=False)
