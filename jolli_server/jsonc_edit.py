"""Changing one value in a person's JSON file, and no other byte: comments, order, layout and line ends stay.

`keys` lead from the top-level object to a value, as object keys and list indexes. `jsonc.read_text` gives the text.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from jolli_server import jsonc
from jolli_server.errors import BadInput

Keys = Sequence[str | int]

_TOKEN = re.compile(r"\S")
_DECODER = json.JSONDecoder()


def set_value(text: str, keys: Keys, value: Any) -> str:
    """Replace or add a value, making any missing objects on the way. `remove` undoes an addition exactly."""
    source = _Source(text)
    parent, member, missing = source.find(keys)
    for key in reversed(missing if member else missing[1:]):
        value = {key: value}
    if missing and not (_can_grow(source, member) and all(isinstance(key, str) for key in missing)):
        raise _misshapen(keys)
    if member:
        return source.replace(member, value)
    if source.strict[parent.start] != "{":
        raise _misshapen(keys)
    return source.add(parent, json.dumps(missing[0], ensure_ascii=False) + ": ", value)


def append(text: str, keys: Keys, item: Any) -> str:
    """Add an item at the end of a list, making the list if there is none."""
    source = _Source(text)
    _, member, missing = source.find(keys)
    if missing or not member or _can_grow(source, member):
        return set_value(text, keys, [item])
    if source.strict[member.value] != "[":
        raise _misshapen(keys)
    return source.add(source.container(member.value), "", item)


def remove(text: str, keys: Keys) -> str:
    """Take a value out, if it is there. The objects and comments around it stay."""
    source = _Source(text)
    parent, member, missing = source.find(keys)
    if missing or not member:
        return text
    text = source.cut(parent, member)
    # An earlier duplicate of the key would now take effect.
    return remove(text, keys) if isinstance(keys[-1], str) else text


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int
    comma: int | None


class _Container(NamedTuple):
    start: int
    close: int
    members: list[_Member]


class _Source:
    def __init__(self, text: str) -> None:
        jsonc.parse(text)
        self.newline = "\r\n" if "\r\n" in text else "\n"
        if not jsonc.uncommented(text).strip():
            text += self.newline * (text.lstrip("\ufeff")[-1:] not in "\n") + "{}" + self.newline
        self.text = text
        self.plain = jsonc.uncommented(text)
        self.strict = jsonc.blanked(text)
        self.root = self.container(self.token(0))
        self.step = next(filter(None, (self.indent(member.start) for member in self.root.members[:1])), "  ")

    def find(self, keys: Keys) -> tuple[_Container, _Member | None, Keys]:
        """The deepest container on the way, its member on the way if it has one, and the keys that were not found."""
        parent, depth = self.root, 0
        while member := next((found for found in reversed(parent.members) if found.key == keys[depth]), None):
            depth += 1
            if depth == len(keys) or self.strict[member.value] not in "{[":
                break
            parent = self.container(member.value)
        return parent, member, keys[depth:]

    def container(self, start: int) -> _Container:
        members: list[_Member] = []
        at = self.token(start + 1)
        while self.plain[at] not in "}]":
            key, value = len(members), at
            if self.plain[start] == "{":
                key, colon = _DECODER.raw_decode(self.strict, at)
                value = self.token(self.token(colon) + 1)
            end = _DECODER.raw_decode(self.strict, value)[1]
            after = self.token(end)
            members.append(_Member(key, at, value, end, after if self.plain[after] == "," else None))
            at = self.token(after + 1) if self.plain[after] == "," else after
        return _Container(start, at, members)

    def replace(self, member: _Member, value: Any) -> str:
        written = self.written(value, self.indent(member.start) if self.starts_line(member.start) else None)
        return self.text[: member.value] + written + self.text[member.end :]

    def add(self, parent: _Container, label: str, value: Any) -> str:
        """The new member goes after the last comment, which may be about the member before."""
        text, last = self.text, parent.members[-1] if parent.members else None
        at = len(text[: parent.close].rstrip(" \t\r\n"))
        if _ends_in_line_comment(text[:at]):
            at += len(re.split(r"[\r\n]", text[at:], maxsplit=1)[0])
        outer, space = self.indent(parent.start), text[at : parent.close]
        bare = at == parent.start + 1
        spread = (
            "\n" in space or "\r" in space or (bare and not space and (parent == self.root or "\n" in text.strip()))
        )
        indent = outer + self.step if spread else None
        if last and self.starts_line(last.start):
            indent = self.indent(last.start)
        lead = " " * bool(space or not bare) if indent is None else self.newline + indent
        new = lead + label + self.written(value, indent)
        if bare and spread:
            new += self.newline + ("" if space else outer)
        if last and last.comma is None:
            return text[: last.end] + "," + text[last.end : at] + new + text[at:]
        return text[:at] + new + "," * bool(last) + text[at:]

    def cut(self, parent: _Container, member: _Member) -> str:
        text, index = self.text, parent.members.index(member)
        before, after = text[: member.start], text[member.end :]
        if member.comma is not None:
            after = text[member.end : member.comma].lstrip(" \t") + text[member.comma + 1 :]
        elif index and (comma := parent.members[index - 1].comma):
            before = text[:comma] + text[comma + 1 : member.start]
        following = after.lstrip(" \t")[0]
        above = re.sub(r"\r?\n\Z", "", before.rstrip(" \t"))
        if following not in "\r\n" and (following not in "}]" or _ends_in_line_comment(above)):
            return before + after.lstrip(" \t")
        if len(above) == parent.start + 1 and len(parent.members) == 1:
            after = re.sub(r"\A\r?\n([ \t]*(?=[}\]]))?", "", after)
        return above + after

    def written(self, value: Any, indent: str | None) -> str:
        """On lines of its own under `indent`, or on one line if there is none."""
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self.step).replace("\n", self.newline + indent)

    def token(self, at: int) -> int:
        return next(_TOKEN.finditer(self.plain, at)).start()

    def line_before(self, at: int) -> str:
        return self.text[self.text.rfind("\n", 0, at) + 1 : at]

    def indent(self, at: int) -> str:
        line = self.line_before(at)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def starts_line(self, at: int) -> bool:
        return not self.line_before(at).strip(" \t")


def _ends_in_line_comment(text: str) -> bool:
    return jsonc.uncommented(text + "}").endswith(" ")


def _can_grow(source: _Source, member: _Member | None) -> bool:
    """Nothing is lost by putting a container here."""
    return member is None or source.strict[member.value : member.end] == "null"


def _misshapen(keys: Keys) -> BadInput:
    place = ".".join(map(str, keys))
    return BadInput(f"The file holds another kind of value where `{place}` belongs.", "Correct the file.")
