"""A commit's changes, file by file, in bounded memory. Only plumbing is used, so diff settings have no say."""

import codecs
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

import msgspec

from jolli_server.git.repo import Repo
from jolli_server.git.work import empty_tree

FILE_LIMIT = 400_000
TOTAL_LIMIT = 8_000_000
_PLAIN = "diff-tree", "-r", "--root", "--no-ext-diff", "--no-textconv", "--full-index"
_HEADER = re.compile(r'diff --(?:cc (.*)|git (?:"a/.*" ("b/.*")|a/(.*) b/\3|.*))$')


class FileDiff(msgspec.Struct):
    path: str
    old_path: str = ""
    status: str = "modified"
    blob: str = ""
    binary: bool = False
    insertions: int = 0
    deletions: int = 0
    hunks: list[str] = []
    """Lines of the patch, from the first `@@`."""
    cut: bool = False
    """`hunks` is incomplete."""

    def changed(self, sign: str) -> list[str]:
        """The added (`+`) or removed (`-`) lines."""
        return [line[1:] for line in self.hunks if line[0] == sign]


def of_commit(repo: Repo, commit: str, base: str = "", paths: Iterable[str] = ()) -> list[FileDiff]:
    """The change from `base`, or from the parent. For a merge, only what its author changed while merging."""
    revisions = [base, commit] if base else ["--cc", "--no-commit-id", commit]
    with repo.start(*_PLAIN, "-p", "-M", *revisions, "--", *paths, quiet=True) as process:
        assert process.stdout
        files = list(_parse(_lines(process.stdout)))
    if process.returncode == 0:
        return files
    # A partial clone may lack the old content. The names are still known.
    names = repo.git(*_PLAIN, "--name-only", "-z", *revisions, "--", *paths, check=False)
    return [FileDiff(name, cut=True) for name in names.split("\0") if name]


def staged(repo: Repo, head: str) -> list[FileDiff]:
    return _against(repo, head, "--cached")


def uncommitted(repo: Repo, head: str) -> list[FileDiff]:
    """The work tree's changes, with the files that git neither tracks nor ignores."""
    files, room = _against(repo, head), TOTAL_LIMIT
    for name in filter(None, repo.git("ls-files", "-z", "--others", "--exclude-standard").split("\0")):
        files.append(file := FileDiff(name, status="added", cut=True))
        path = repo.root / name
        with suppress(OSError):
            if path.is_file() and not path.is_symlink() and (size := path.stat().st_size) <= min(FILE_LIMIT, room):
                text, room = path.read_text("utf-8", "replace"), room - size
                file.cut, file.binary = False, "\0" in text
                file.hunks = [] if file.binary else [f"+{line}" for line in text.removesuffix("\n").split("\n")]
    return files


def renames(repo: Repo, old: str, new: str | None = None) -> dict[str, str]:
    """Each file that was moved between two commits, or one and what is staged, with the path that it had before."""
    command = ("diff-tree", "-r", old, new) if new else ("diff-index", "--cached", old)
    fields = repo.git(*command, "-M", "--diff-filter=R", "--name-status", "-z", check=False).split("\0")
    return dict(zip(fields[2::3], fields[1::3], strict=True))


def patch_ids(repo: Repo, commits: Iterable[str]) -> dict[str, str]:
    """Each commit's patch id, unless it changes nothing. `"commit base"` gives that of the whole range."""
    if not (wanted := "".join(f"{commit}\n" for commit in commits).encode()):
        return {}
    with tempfile.TemporaryFile() as names:
        names.write(wanted)
        names.seek(0)
        with (
            repo.start(*_PLAIN, "--stdin", "-p", "-U0", "--no-renames", source=names, quiet=True) as patches,
            repo.start("patch-id", "--stable", source=patches.stdout, quiet=True) as ids,
        ):
            pairs = ids.communicate()[0].decode().split()
    return dict(zip(pairs[1::2], pairs[::2], strict=True))


def _against(repo: Repo, head: str, *options: str) -> list[FileDiff]:
    command = "diff-index", "--no-ext-diff", "--no-textconv", "-p", "-M", *options, head or empty_tree(repo), "--"
    with repo.start(*command, quiet=True) as process:
        assert process.stdout
        return list(_parse(_lines(process.stdout)))


def _lines(stream: IO[bytes]) -> Iterator[str]:
    while line := stream.readline(FILE_LIMIT):
        yield line.decode(errors="replace").removesuffix("\n")
        while line and not line.endswith(b"\n"):
            line = stream.readline(FILE_LIMIT)


def _parse(lines: Iterator[str]) -> Iterator[FileDiff]:
    file, room, total, columns = None, 0, TOTAL_LIMIT, 0
    for line in lines:
        if line.startswith("diff --") and (header := _HEADER.match(line)):
            path = header[3] or unquote(header[1] or header[2] or "").removeprefix("b/" if header[2] else "")
            if file and file.path == path:
                file.status = "replaced"  # A file that became a link comes as a deletion and an addition.
            else:
                if file:
                    yield file
                file, room = FileDiff(path), min(FILE_LIMIT, total)
            columns = 0
        elif file is None:
            continue
        elif not columns and not line.startswith("@@"):
            _read_header(file, line)
        elif line and line[0] != "\\":
            if line[0] == "@":
                columns = len(line.partition(" ")[0]) - 1
            elif columns > 1:  # In a merge, only a line that differs from every parent is the author's.
                line = (line[0] if len(set(line[:columns])) == 1 else " ") + line[columns:]
            file.insertions += line[0] == "+"
            file.deletions += line[0] == "-"
            room -= len(line)
            if room < 0:
                file.cut = True
            else:
                file.hunks.append(line)
                total -= len(line)
    if file:
        yield file


def _read_header(file: FileDiff, line: str) -> None:
    if line.startswith("rename from "):
        file.old_path, file.status = unquote(line.removeprefix("rename from ")), "renamed"
    elif line.startswith("rename to "):
        file.path = unquote(line.removeprefix("rename to "))
    elif line.startswith(("new file", "deleted file")) and file.status == "modified":
        file.status = "added" if line[0] == "n" else "deleted"
    elif line.startswith("index "):
        file.blob = line.split()[1].rpartition("..")[2]
    elif line.startswith("Binary files"):
        file.binary = True


def unquote(name: str) -> str:
    if not name.startswith('"'):
        return name
    return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
