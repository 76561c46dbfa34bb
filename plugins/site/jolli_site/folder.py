"""The files of a content folder that may be published, and how to read them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from pathspec import GitIgnoreSpec

from jolli_server import jsonc
from jolli_server.errors import BadInput

PAGES = (".md", ".mdx", ".markdown")
IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".ico")
MANIFEST = ".jolli-site"
"""Lists what `build` wrote into an output folder, and so marks that folder as no content."""

MAX_VALUES = 5_000_000
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?!\s*\n)(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)


def scan(root: Path, exclude: list[str], warnings: list[str]) -> dict[str, Path]:
    """Files by their path from the root. Nothing else is ever read or published."""
    try:
        excluded = GitIgnoreSpec.from_lines(exclude)
    except ValueError as error:
        raise BadInput(f"site.json: `exclude`: {error}.") from None
    found = {}
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        for entry in list(os.scandir(root / folder)):
            name = folder + entry.name
            if hidden(entry.name) or excluded.match_file(name + "/" * entry.is_dir()):
                continue
            if (legible := name.encode(errors="replace").decode()) != name:
                warnings.append(f"{legible}: not published, as its name is not UTF-8.")
            elif entry.is_dir(follow_symlinks=False):
                waiting += [] if os.path.exists(f"{entry.path}/{MANIFEST}") else [name + "/"]
            elif entry.is_symlink() and not _stays_inside(Path(entry.path), root, excluded):
                warnings.append(f"{name}: not published, as it links to a folder or to a file that is not content.")
            elif entry.is_file():
                found[name] = Path(entry.path)
    return dict(sorted(found.items()))


def changes(root: Path) -> Iterator[None]:
    """Yields once the watch has begun, and then after each change."""
    import watchfiles

    def matters(_change: object, path: str) -> bool:
        return not any(map(hidden, Path(path).relative_to(root).parts))

    batches = watchfiles.watch(root, watch_filter=matters, step=25, rust_timeout=100, yield_on_timeout=True)
    return (None for turn, changed in enumerate(batches) if changed or not turn)


def hidden(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def is_page(name: str) -> bool:
    """Markdown under a name that starts with `_` is only there to be imported."""
    return name.lower().endswith(PAGES) and "/_" not in "/" + name


def read(path: Path) -> str:
    return jsonc.read_text(path).removeprefix("\ufeff").replace("\r\n", "\n")


def front_matter(text: str, name: str) -> tuple[dict[str, Any], str]:
    if (match := _FRONT_MATTER.match(text)) and isinstance(values := parse_yaml(match[1], name) or {}, dict):
        return values, text[match.end() :]
    return {}, text


def parse_yaml(text: str, name: str) -> Any:
    try:
        return _plain(yaml.load(text, _Loader), [MAX_VALUES])
    except (yaml.YAMLError, ValueError) as error:
        raise BadInput(f"{name} is not valid YAML: {' '.join(str(error).split())}.") from None
    except (RecursionError, OverflowError):
        raise BadInput(f"{name} has a YAML alias that holds itself, or over {MAX_VALUES:,} values.") from None


class _Loader(yaml.CSafeLoader):
    """Nearer to YAML 1.2, which OpenAPI uses: dates, `no`, `on` and `12:30` are text."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        if tag.endswith((":timestamp", ":value")) or (
            tag.endswith((":bool", ":int", ":float")) and re.search(r"(?i)^(yes|no|on|off|0\d+)$|:", value)
        ):
            return self.DEFAULT_SCALAR_TAG
        return tag


def _plain(value: Any, budget: list[int]) -> Any:
    """What JSON would have given: text keys, and aliases written out."""
    budget[0] -= 1
    if budget[0] < 0:
        raise OverflowError
    if isinstance(value, dict):
        return {str(key): _plain(inner, budget) for key, inner in value.items()}
    if isinstance(value, list):
        return [_plain(inner, budget) for inner in value]
    return value if isinstance(value, str | int | float | None) else str(value)


def _stays_inside(link: Path, root: Path, excluded: GitIgnoreSpec) -> bool:
    target = Path(os.path.realpath(link))
    if not (target.is_relative_to(root) and target.is_file()):
        return False
    inside = target.relative_to(root)
    return not any(map(hidden, inside.parts)) and not excluded.match_file(inside)
