"""Showing and changing the settings file. No message here repeats a value: it could be a secret in the wrong place."""

import difflib
import os
import re
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import inspect

from jolli_server import jsonc, jsonc_edit, settings
from jolli_server.context import Context, Env
from jolli_server.errors import BadInput
from jolli_server.files import locked, write_atomic
from jolli_server.records import Shape
from jolli_server.redact import redact_value

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

Value = str | int | bool | list[str]


class Setting(Shape):
    key: str
    """A dot leads into a nested object."""
    type: Literal["string", "integer", "boolean", "enum", "list"]
    description: str
    default: Value
    value: Value | None
    """The value in effect, with secrets masked. Null if the stored one is not valid."""
    is_set: bool = False
    """The file holds a value for this key."""
    secret: bool = False
    choices: list[str] = msgspec.field(default_factory=list)
    """What an `enum` may be."""
    minimum: int | None = None
    maximum: int | None = None
    unused: bool = False
    """Only the original Jolli acts on it, so a settings page can leave it out."""
    problem: str | None = None
    """Why the stored value is not valid."""


class Configuration(Shape):
    path: str
    """The settings file."""
    settings: list[Setting]
    other_keys: list[str]
    """Keys in the file that this version does not know. They are kept."""


def known() -> dict[str, Setting]:
    """Every setting by key, at its default."""
    return {setting.key: setting for setting in _declared(inspect.type_info(settings.Settings), "")}


def show(env: Env) -> Configuration:
    stored, table = settings.stored(env), known()
    for setting in table.values():
        keys = setting.key.split(".")
        if stored.get(keys[0]) is not None:
            setting.is_set = _at(stored, keys) is not None
            try:
                setting.value = _masked(setting, _checked(keys, stored[keys[0]]))
            except msgspec.ValidationError:
                setting.value, setting.is_set, setting.problem = None, True, _rule(setting)
    ours = {key.partition(".")[0] for key in table}
    return Configuration(str(settings.path(env)), list(table.values()), [key for key in stored if key not in ours])


def change(ctx: Context, values: dict[str, Any], removed: list[str]) -> None:
    """Make every change or none. Only the new values are checked, so a bad one in the file can be mended."""
    table, path = known(), settings.path(ctx.env)
    stored = settings.stored(ctx.env)
    for key in [*values, *(key for key in removed if key not in stored)]:
        if key not in table:
            raise _unknown(key, table)
        if key in values and key in removed:
            raise BadInput(f"`{key}` is both set and removed.", "Choose one.")
    changes = dict.fromkeys(removed) | {key: _parsed(ctx, table[key], value) for key, value in values.items()}

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.chmod(0o700)
    with locked(path.with_suffix(".lock")):
        text = jsonc.read_text(path)
        for key, value in changes.items():
            keys = key.split(".") if key in table else [key]
            old = _at(jsonc.parse(text, str(path)), keys)
            # A settings page sends back the mask that it was given.
            if value is None or value == old or value != _masked(table[key], old):
                text = _edited(text, keys, value)
        write_atomic(path, text.encode(), 0o600)


def expected(setting: Setting) -> str:
    """What a setting takes, in words."""
    if setting.type == "integer":
        return f"a whole number from {setting.minimum}" + (f" to {setting.maximum}" if setting.maximum else " up")
    if setting.key.endswith("Url"):
        return "an address that starts with https:// or http://"
    words = {"string": "one line of text", "boolean": "true or false", "list": "a list of texts"}
    return words.get(setting.type) or "one of " + ", ".join(setting.choices)


def _declared(struct: inspect.Type, prefix: str) -> Iterator[Setting]:
    assert isinstance(struct, inspect.StructType)
    defaults = msgspec.to_builtins(struct.cls())
    for field in struct.fields:
        key, default = prefix + field.encode_name, defaults[field.encode_name]
        if not isinstance(field.type, inspect.Metadata):
            yield from _declared(field.type, key + ".")
            continue
        description = (field.type.extra_json_schema or {})["description"]
        setting = Setting(key, "string", description, default, default, unused=description == settings.UNUSED)
        setting.secret = field.type.extra == settings.SECRET
        match field.type.type:
            case inspect.BoolType():
                setting.type = "boolean"
            case inspect.ListType():
                setting.type = "list"
            case inspect.IntType(ge=least, le=most):
                setting.type, setting.minimum, setting.maximum = "integer", least, most
            case inspect.LiteralType(values=choices):
                setting.type, setting.choices = "enum", [str(choice) for choice in choices]
        yield setting


def _parsed(ctx: Context, setting: Setting, value: Any) -> Any:
    """What to store for a JSON value or for typed text. None takes the key out."""
    if isinstance(value, str):
        value = value.strip()
        if setting.type == "boolean":
            value = _TRUTH.get(value.lower(), value)
        elif setting.type == "list":
            value = [item.strip() for item in value.split(",") if item.strip()]
    if value == "" and setting.secret:
        # An unset shell variable must not wipe a key that is hard to get again.
        raise BadInput(f"The new `{setting.key}` is empty.", f"To delete it, use `--remove {setting.key}`.")
    if value is None or (value == "" and setting.type == "string"):
        return None
    keys = setting.key.split(".")
    for key in reversed(keys[1:]):
        value = {key: value}
    try:
        value = _checked(keys, value)
    except (msgspec.ValidationError, UnicodeError):
        raise BadInput(_rule(setting), "Nothing was changed.") from None
    broken = re.search(r"[\x00-\x1f\ud800-\udfff]", "".join(value) if isinstance(value, str | list) else "")
    if broken or (setting.key.endswith("Url") and not re.fullmatch(r"https?://[^\s/]\S*", value)):
        raise BadInput(_rule(setting), "Nothing was changed.")
    if setting.key.endswith("Folder") or (setting.key.endswith("Path") and os.path.dirname(value)):
        value = os.path.normpath(ctx.path(value))
        if setting.key.endswith("Folder") and os.path.isfile(value):
            raise BadInput(f"`{setting.key}` names a file.", "Choose a folder.")
    return value


def _checked(keys: list[str], top: Any) -> Any:
    """The value at `keys` as `settings.load` would read it, if the first key held `top`."""
    return _at(msgspec.to_builtins(msgspec.convert({keys[0]: top}, settings.Settings, strict=False)), keys)


def _at(value: Any, keys: list[str]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _edited(text: str, keys: list[str], value: Any) -> str:
    parent = keys[:-1]
    if not isinstance(_at(jsonc.parse(text), parent), dict):
        text = jsonc_edit.remove(text, parent)
    if value is not None:
        return jsonc_edit.set_value(text, keys, value)
    text = jsonc_edit.remove(text, keys)
    if parent and _at(jsonc.parse(text), parent) == {}:
        without = jsonc_edit.remove(text, parent)
        # In an empty object, only a comment has a slash.
        return without if without.count("/") == text.count("/") else text
    return text


def _masked(setting: Setting, value: Any) -> Any:
    if setting.secret and isinstance(value, str) and value:
        return "********" + value[-4:] * (len(value) >= 20)
    return redact_value(value)


def _rule(setting: Setting) -> str:
    return f"`{setting.key}` must be {expected(setting)}."


def _unknown(key: str, table: dict[str, Setting]) -> BadInput:
    by_lower = {name.lower(): name for name in table}
    close = difflib.get_close_matches(key[:40].lower(), by_lower, n=1)
    hint = f"Did you mean `{by_lower[close[0]]}`?" if close else "`jolli configure --list-keys` lists them."
    name = f"`{key}`" if re.fullmatch(r"[A-Za-z._-]{1,30}", key) else "of that name"
    return BadInput(f"There is no setting {name}.", hint)
