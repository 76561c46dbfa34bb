"""Our entries in a host's settings, as edits of the file's text. Damaged text raises ValueError or BadInput."""

import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from jolli_server import jsonc, jsonc_edit

NAME = "jollimemory"
_SERVER_KEYS = ("mcpServers", "servers", "mcp")
_OURS = re.compile(r"jollimemory[/\\]+run-jolli\b")
_ANY_JOLLI = re.compile(r"jollimemory[/\\]+run-(jolli|hook|cli)\b", re.IGNORECASE)
# One of our tables, down to its last key: comments below that belong to what follows.
_TOML_TABLE = re.compile(
    rf"(?:^\r?\n)?^\[mcp_servers\.{NAME}[.\]].*\n(?:(?>[ \t\r]*(?:#.*)?\n)*+[ \t]*[^\s#\[].*\n?)*", re.MULTILINE
)

Keys = list[str | int]


class Occupied(Exception):
    """The person has something of their own under our name."""


class Entry(Protocol):
    def add(self, text: str) -> str:
        """The text with this entry, in place of an older one or the original Jolli's. Unchanged if it is there."""


class Hook(NamedTuple):
    event: str
    arguments: str
    matcher: str = ""


class Hooks(NamedTuple):
    run: list[str]
    hooks: list[Hook]

    def add(self, text: str) -> str:
        wanted = {hook.event: f"{shlex.join(self.run)} {hook.arguments}" for hook in self.hooks}
        present = [(keys[1], command) for keys, command in _hooks(text, _ANY_JOLLI)]
        if sorted(present) == sorted(wanted.items()):
            return text
        text = _without_hooks(text, _ANY_JOLLI, [])
        for event, _, matcher in self.hooks:
            if not isinstance(_table(jsonc.parse(text), "hooks").get(event, []), list):
                raise ValueError(f"hooks.{event} is not a list")
            group = {"hooks": [{"type": "command", "command": wanted[event]}]}
            text = jsonc_edit.append(text, ["hooks", event], {"matcher": matcher, **group} if matcher else group)
        return text


class Server(NamedTuple):
    key: str
    value: Mapping[str, object]

    def add(self, text: str) -> str:
        if _is_current(_table(jsonc.parse(text), self.key).get(NAME), self.value):
            return text
        return jsonc_edit.set_value(text, [self.key, NAME], self.value)


class TomlServer(NamedTuple):
    value: Mapping[str, object]

    def add(self, text: str) -> str:
        if _is_current(_table(tomllib.loads(text), "mcp_servers").get(NAME), self.value):
            return text
        import tomlkit

        text = _without_toml_server(text)
        block = "\n" + tomlkit.dumps({"mcp_servers": {NAME: self.value}})
        appended = text + (block.replace("\n", "\r\n") if "\r\n" in text else block)
        if _toml(appended) is not None:
            return appended
        # The servers are an inline table.
        document = tomlkit.parse(text)
        document["mcp_servers"][NAME] = self.value
        return document.as_string()


def mentions_jolli(text: str) -> bool:
    return bool(_ANY_JOLLI.search(text))


def json_without_ours(text: str, keep: list[Keys]) -> str:
    """Lists and objects that this empties go too, but for those in `keep`."""
    if not _OURS.search(text):
        return text
    text = _without_hooks(text, _OURS, keep)
    for key, servers in jsonc.parse(text).items():
        if key in _SERVER_KEYS and isinstance(servers, dict) and _OURS.search(str(servers.get(NAME))):
            text = _prune(text, [key, NAME], keep)
    return text


def toml_without_ours(text: str) -> str:
    ours = _OURS.search(text) and _OURS.search(str(_table(tomllib.loads(text), "mcp_servers").get(NAME)))
    return _without_toml_server(text) if ours else text


def empty_containers(text: str) -> list[Keys]:
    """The empty lists and objects that an entry of ours could fill."""
    document = jsonc.parse(text)
    found: list[Keys] = [[key] for key in ("hooks", *_SERVER_KEYS) if document.get(key) == {}]
    if isinstance(events := document.get("hooks"), dict):
        found += [["hooks", event] for event, groups in events.items() if groups == []]
    return found


def _is_current(present: object, wanted: Mapping[str, object]) -> bool:
    """Only the command counts: hosts and people add keys of their own, such as approvals or an off switch."""
    if present is None:
        return False
    if not isinstance(present, dict) or not _ANY_JOLLI.search(str(present)):
        raise Occupied(f"an MCP server named {NAME}")
    return all(present.get(key) == wanted.get(key) for key in ("command", "args"))


def _table(document: dict[str, Any], key: str) -> dict[str, Any]:
    table = document.get(key, {})
    if not isinstance(table, dict):
        raise ValueError(f"{key} is not an object")
    return table


def _hooks(text: str, owner: re.Pattern[str]) -> Iterator[tuple[Keys, str]]:
    def objects(value: object) -> list[tuple[int, dict[str, Any]]]:
        return [(n, item) for n, item in enumerate(value) if isinstance(item, dict)] if isinstance(value, list) else []

    events = jsonc.parse(text).get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group_index, group in objects(groups):
            for index, hook in objects(group.get("hooks")):
                if owner.search(command := str(hook.get("command"))):
                    # A group that holds nothing else goes as a whole, with its matcher.
                    inner: Keys = ["hooks", index] if len(group["hooks"]) > 1 else []
                    yield ["hooks", event, group_index, *inner], command


def _without_hooks(text: str, owner: re.Pattern[str], keep: list[Keys]) -> str:
    while found := next(_hooks(text, owner), None):
        text = _prune(text, found[0], keep)
    return text


def _prune(text: str, keys: Keys, keep: list[Keys]) -> str:
    """Remove a value, and the containers that hold nothing else."""
    containers: list[Any] = [jsonc.parse(text)]
    for key in keys[:-1]:
        containers.append(containers[-1][key])
    while len(keys) > 1 and len(containers.pop()) == 1 and keys[:-1] not in keep:
        keys = keys[:-1]
    return jsonc_edit.remove(text, keys)


def _toml(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None


def _without_toml_server(text: str) -> str:
    """Cuts lines where it can, as tomlkit leaves a blank line behind and drops the next table's comments."""
    expected = tomllib.loads(text)
    if expected.get("mcp_servers", {}).pop(NAME, None) is None:
        return text
    cut = _TOML_TABLE.sub("", text)
    if text.startswith(cut + "[") and cut.endswith("\n"):
        # With no blank line above our table, the line end before it is the one that we added.
        cut = cut[:-1].removesuffix("\r")
    if (left := _toml(cut)) is not None and {"mcp_servers": {}} | left == expected:
        return cut
    import tomlkit

    document = tomlkit.parse(text)
    del document["mcp_servers"][NAME]
    return document.as_string()
