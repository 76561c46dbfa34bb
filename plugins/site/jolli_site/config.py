"""site.json."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct, field

from jolli_server import jsonc
from jolli_server.errors import BadInput
from jolli_server.files import write_atomic

T = TypeVar("T")
Hue = Annotated[float, Meta(ge=0, le=360)]
Pack = Literal["forge", "atlas", "default"]
Mode = Literal["light", "dark", "system"]
Font = Literal["inter", "space-grotesk", "ibm-plex", "source-sans", "source-serif"]
_CHOICES = {"theme.pack": Pack, "theme.defaultTheme": Mode, "theme.fontFamily": Font}


class Labelled(Struct):
    label: str = ""
    title: str = ""
    href: str = ""
    url: str = ""

    def __post_init__(self) -> None:
        self.label, self.href = self.label or self.title, self.href or self.url


class Link(Labelled):
    items: list["Link"] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.label or not (self.href or self.items):
            raise ValueError("Expected a `label`, and an `href` or `items`")


class Entry(Labelled):
    """A line of the sidebar: a page or folder, a link, or a group of its `items`."""

    items: dict[str, Any] = {}
    hidden: bool = False


class Header(Struct):
    items: list[Link] = []


class Column(Struct):
    title: str = ""
    links: list[Link] = []


class Social(Struct):
    github: str = ""
    twitter: str = ""
    discord: str = ""
    linkedin: str = ""
    youtube: str = ""


class Footer(Struct, rename="camel"):
    copyright: str = ""
    columns: list[Column] = []
    social_links: Social = field(default_factory=Social)


class Theme(Struct, rename="camel"):
    pack: Pack = "forge"
    primary_hue: Hue | None = None
    accent_hue: Hue | None = None
    default_theme: Mode | None = None
    font_family: Font | None = None
    logo_url: str = ""
    logo_url_dark: str = ""
    favicon: str = ""


class Config(Struct, rename="camel"):
    title: str = ""
    description: str = ""
    nav: list[Link] = []
    header: Header = field(default_factory=Header)
    footer: Footer = field(default_factory=Footer)
    sidebar: dict[str, Any] = {}
    path_mappings: dict[str, Any] = {}
    exclude: list[str] = []
    favicon: str = ""
    theme: Theme = field(default_factory=Theme)


def load(root: Path, warnings: list[str]) -> Config:
    raw = jsonc.read(root / "site.json")
    if half := re.search("[\ud800-\udfff]", json.dumps(raw, ensure_ascii=False)):
        raise BadInput(f"site.json has \\u{ord(half[0]):x}, which is half of a character.", "Correct the file.")
    config = checked(raw, Config, "site.json")
    config.title = config.title or humanised(root.name)
    unknown = list(_unknown(raw, config, ""))
    config.sidebar = {
        folder.strip("/"): _entries(entries, f"sidebar.{folder}", unknown) for folder, entries in config.sidebar.items()
    }
    config.path_mappings = {
        _folder(source, source): _folder(target, source) for source, target in config.path_mappings.items()
    }
    warnings += [f"site.json: `{name}` is not a setting, and is ignored." for name in unknown if name != "$schema"]
    return config


def save(root: Path, settings: dict[str, Any]) -> None:
    write_atomic(root / "site.json", encoded(settings))


def encoded(settings: dict[str, Any]) -> bytes:
    return (json.dumps(settings, indent=2, ensure_ascii=False) + "\n").encode()


def checked(value: object, shape: type[T], file: str, where: str = "") -> T:
    """The value as that shape, or an error that names the file and the field."""
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        problem, _, inner = str(error).partition(" - at `$")
        name = (where + inner.rstrip("`")).lstrip(".")
        choices = f"Use one of: {', '.join(get_args(_CHOICES[name]))}." if name in _CHOICES else ""
        raise BadInput(f"{file}: {f'`{name}`: ' if name else ''}{problem}.", choices) from None


def humanised(name: str) -> str:
    words = name.replace("-", " ").replace("_", " ").strip()
    return words[:1].upper() + words[1:]


def _entries(raw: object, where: str, unknown: list[str]) -> dict[str, Entry]:
    entries = {}
    for key, value in checked(raw, dict[str, Any], "site.json", where).items():
        entry = Entry(value) if isinstance(value, str) else checked(value, Entry, "site.json", f"{where}.{key}")
        unknown += _unknown(value, entry, f"{where}.{key}.")
        entry.items = _entries(entry.items, f"{where}.{key}.items", unknown)
        entries[key] = entry
    return entries


def _folder(value: object, key: str) -> str:
    parts = checked(value, str, "site.json", f"pathMappings.{key}").replace("\\", "/").split("/")
    if any(part.startswith(".") and part != "." for part in parts):
        raise BadInput(f"site.json: `pathMappings.{key}`: {value} is hidden, or leads out of the site.")
    return "/".join(part for part in parts if part not in ("", "."))


def _unknown(raw: Any, value: object, where: str) -> Iterator[str]:
    if isinstance(value, list):
        for number, (inner, item) in enumerate(zip(raw, value, strict=True)):
            yield from _unknown(inner, item, f"{where[:-1]}[{number}].")
    elif isinstance(value, Struct) and isinstance(raw, dict):
        names = {each.encode_name: each.name for each in msgspec.structs.fields(value)}
        for key, inner in raw.items():
            yield from _unknown(inner, getattr(value, names[key]), f"{where}{key}.") if key in names else [where + key]
