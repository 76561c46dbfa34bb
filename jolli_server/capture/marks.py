"""Hashes that stand for lines and names, so that changes can be compared, and cached, without keeping their text."""

import re
from collections.abc import Iterable
from zlib import crc32

from jolli_server.git.diff import FileDiff

SAMPLE = 8
_SCATTER, _PRIME = 2_654_435_761, 2**32 - 5
_LAYOUT = b" \t\r\"'`,;(){}[]"
"""What formatters add and move."""
_TRIVIAL = {b"", b"else:", b"else", b"try:", b"pass", b"end", b"return", b"break", b"continue", b"fi", b"*/", b"/**"}
_WORD = re.compile(r"\w+")
_NAME = re.compile(r"(?<![\w.-])[\w-]+(?:\.[\w-]+)+|\b(?:[^\W_]*+_\w+|[A-Z]?[a-z\d]++[A-Z]\w*|\w++(?=[(`]))")
_DEFINITION = re.compile(
    r"\b(?:def|class|function|func|fn|struct|enum|interface|trait|type|module)\s+(?:\([^)]{0,80}\)\s*)?([^\W\d]\w{2,})"
    r"(?=\s*[(:<{=\[]|\s+(?:struct|interface|extends|implements)\b)"
)


def lines(text: str) -> set[int]:
    return set(map(crc32, set(text.encode(errors="replace").translate(None, _LAYOUT).split(b"\n")) - _TRIVIAL))


def words(text: str) -> set[int]:
    return hashed(_WORD.findall(text))


def names(text: str) -> set[int]:
    """The words of a sentence that read as code: file names, snake_case, camelCase, `quoted` and called()."""
    found = set(_NAME.findall(text))
    return hashed(found.union(*(name.split(".")[1:] for name in found if "." in name)))


def hashed(texts: Iterable[str]) -> set[int]:
    return {crc32(text.encode(errors="replace")) for text in set(texts)}


def symbols(file: FileDiff, signs: str = "+-@") -> list[str]:
    """The functions and types that a change defines, removes or (`@`) lies in."""
    found = (_DEFINITION.search(line[:300]) for line in file.hunks if line[0] in signs)
    return list(dict.fromkeys(match[1] for match in found if match))


def change(files: Iterable[FileDiff]) -> set[int]:
    """A mark for each changed line. `mark ^ 1` is the change that undoes it."""
    found: set[int] = set()
    for file in files:
        added, removed = (lines("\n".join(file.changed(sign))) for sign in "+-")
        if added == removed:  # No lines tell it apart, as with a binary file, a move or a change of layout.
            added, removed = hashed([file.blob + file.status]), set()
        found |= signed(file.path, added - removed, "+") | signed(file.path, removed - added, "-")
    return found


def signed(path: str, marks: Iterable[int], sign: str) -> set[int]:
    """The file's name counts, and not its folder, which may be moved. Not by XOR: two CRCs can cancel each other."""
    salt = crc32(path.rpartition("/")[2].encode())
    return {(mark * _SCATTER + salt) % _PRIME << 1 | (sign == "+") for mark in marks}


def sample(marks: Iterable[int], size: int = SAMPLE) -> list[int]:
    """The smallest, so that two changes that share most lines share most of their samples."""
    return sorted(marks)[:size]
