"""Sharing a hook file with whatever is there already, for a git that has no config hooks.

A shell script takes our block after its first line, so hook managers still know their own file. Any other hook moves to
a folder beside the hooks, where it keeps its name, its depth and links to its neighbours.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from jolli_server.features.install import scripts
from jolli_server.files import write_atomic

_BLOCK = re.compile(rb"# >>> jolli >>>\n.*?# <<< jolli <<<\n", re.DOTALL)
_SHELL = re.compile(rb"#![ \t]*\S*(?:/|/env[ \t]+)(?:ba|da|k|z)?sh(?:[ \t][^\r\n]*)?\n")
_OWN_FILE = b"#!/bin/sh\n# Created by `jolli enable`. Add your own commands at the end.\n"


def add(path: Path) -> None:
    if is_chained(path):
        return
    remove(path)
    text = _read(path)
    if os.access(path, os.X_OK) and (shell := _SHELL.match(text)):
        write_atomic(path, shell[0] + _block(path.name) + text[shell.end() :])
        return
    onward = b""
    if os.path.lexists(path):
        _set_aside(path)
        onward = _onward(path)
    write_atomic(path, _OWN_FILE + _block(path.name) + onward, 0o755)


def remove(path: Path) -> None:
    """Hook managers rename the hook that they find, so ours may be `post-commit.legacy` or `post-commit.old` by now."""
    kept = aside(path.parent) / path.name
    for file in [path, *path.parent.glob(f"{path.name}.*")]:
        if not _BLOCK.search(text := _read(file)):
            continue
        rest = _BLOCK.sub(b"", text)
        if rest == _OWN_FILE + _onward(path) and os.path.lexists(kept):
            kept.replace(file)
        elif rest in (_OWN_FILE, _OWN_FILE + _onward(path)):
            file.unlink()
        else:
            write_atomic(file, rest.replace(_OWN_FILE, b"#!/bin/sh\n"))
    _tidy(path.parent)


def is_chained(path: Path) -> bool:
    """Does git run our block, and before anything else in the file?"""
    text = _read(path).replace(_OWN_FILE, b"#!/bin/sh\n")
    return os.access(path, os.X_OK) and text.partition(b"\n")[2].startswith(_block(path.name))


def aside(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.before-jolli")


def _block(event: str) -> bytes:
    run = f"({scripts.call(event)}) || :"
    lines = [run]
    if scripts.EVENTS[event]:
        again = ['[ -z "$jolli_input" ] || exec <<JOLLI', "$jolli_input", "JOLLI"]
        lines = ["jolli_input=$(cat)", f"printf '%s\\n' \"$jolli_input\" | {run}", *again]
    return "\n".join(["# >>> jolli >>>", *lines, '[ -z "${JOLLI_PROBE-}" ] || exit 0', "# <<< jolli <<<\n"]).encode()


def _onward(path: Path) -> bytes:
    kept = f'"${{0%/*}}.before-jolli/{path.name}"'
    return f'[ ! -x {kept} ] || exec {kept} "$@"\n'.encode()


def _set_aside(path: Path) -> None:
    folder = aside(path.parent)
    folder.mkdir(exist_ok=True)
    kept = folder / path.name
    if os.path.lexists(kept):  # Set aside before, and then something overwrote the file that ran it.
        kept.replace(next(p for n in range(1, 1000) if not os.path.lexists(p := folder / f"{path.name}.{n}")))
    path.replace(kept)
    for neighbour in path.parent.iterdir():
        link = folder / neighbour.name
        if neighbour.name not in scripts.EVENTS and neighbour.suffix != ".sample" and not os.path.lexists(link):
            with suppress(OSError):  # Windows lets few users make links, and the hook must be put back to work.
                link.symlink_to(Path("..", path.parent.name, neighbour.name))


def _tidy(hooks: Path) -> None:
    folder = aside(hooks)
    entries = list(folder.glob("*"))
    if folder.is_dir() and all(e.is_symlink() and e.readlink() == Path("..", hooks.name, e.name) for e in entries):
        for link in entries:
            link.unlink()
        folder.rmdir()


def _read(path: Path) -> bytes:
    """A link leads to a file that is not ours to change."""
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""
