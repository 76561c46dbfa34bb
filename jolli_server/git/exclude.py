"""Our block in `info/exclude`, which keeps what we add to a work tree out of `git status`."""

import codecs
import os
import re
from collections.abc import Iterable

from jolli_server.files import write_atomic
from jolli_server.git.repo import Repo

_BEGIN, _END = b"# >>> jolli >>>\n", b"# <<< jolli <<<\n"
_BLOCK = re.compile(rb"# >>> jolli >>>\r?\n(.*?)# <<< jolli <<<\r?\n", re.DOTALL)


def add(repo: Repo, paths: Iterable[str]) -> None:
    """Hide these paths, given from the top of the work tree."""
    _rewrite(repo, {b"/" + re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", os.fsencode(path)) for path in paths})


def clear(repo: Repo) -> None:
    _rewrite(repo, None)


def _rewrite(repo: Repo, added: set[bytes] | None) -> None:
    path = repo.common_dir / "info" / "exclude"
    old = path.read_bytes() if path.exists() else b""
    lines = set() if added is None else added.union(*(block.splitlines() for block in _BLOCK.findall(old)))
    # The block goes first, so the user's own last line needs no line end.
    ours = _BEGIN + b"".join(line + b"\n" for line in sorted(lines)) + _END if lines else b""
    mark = codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8)  # Git passes over one only at the very start.
    new = mark + ours + _BLOCK.sub(b"", old.removeprefix(mark))
    if new != old:
        write_atomic(path, new)
