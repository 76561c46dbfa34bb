"""Finding the parts of a Docusaurus project, and its documents' ids and addresses."""

import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jolli_server import jsonc
from jolli_server.errors import BadInput
from jolli_site import content, folder
from jolli_site.docusaurus import literals
from jolli_site.page import join

_ENDINGS = ("js", "ts", "mjs", "cjs", "mts", "json")
_OTHERS = {
    "mint.json": "Mintlify",
    "docs.json": "Mintlify",
    ".vitepress": "VitePress",
    "mkdocs.yml": "MkDocs",
    "SUMMARY.md": "GitBook",
}


@dataclass
class Doc:
    name: str
    place: str
    id: str
    route: str
    front: dict[str, Any]
    text: str


class Project:
    """`source` may be the site's folder, its repository, or its folder of documents."""

    def __init__(self, source: Path, warnings: list[str]) -> None:
        self.warnings = warnings
        inside = [source, source / "website"]
        beside = [source.parent, source.parent / "website"] if source.name == "docs" else []
        found = (
            file for stem in ("docusaurus.config", "sidebars") for at in inside + beside if (file := _at(at, stem))
        )
        self.home = next(found, source / "none").parent
        self.config_file = _at(self.home, "docusaurus.config")
        self.config = self.data(self.config_file)
        plugins = [*listed(self.config.get("presets")), *listed(self.config.get("plugins"))]
        options = [dig(each, 1, "docs") or ("content-docs" in str(dig(each, 0)) and dig(each, 1)) for each in plugins]
        own = next((each for each in options if each), None)
        self.docs = (self.home / text(own, "path", default="docs")).resolve()
        if not self.docs.is_dir():
            self.docs = source / "docs" if (source / "docs").is_dir() else source
        self.static = self.home / "static"
        repository = next((at for at in [source, *source.parents] if (at / ".git").exists()), source.parent)
        named = self.home / text(own, "sidebarPath")
        self.sidebars_file = named if named.is_file() else _at(self.home, "sidebars")
        for part in (self.docs, self.static, self.sidebars_file):
            if part and not part.resolve().is_relative_to(repository):
                raise BadInput(f"{part} leads out of the project.", "Copy it in first.")
        self.prefixes = [text(self.config, "baseUrl").strip("/"), text(own, "routeBasePath", default="docs").strip("/")]
        self.files = folder.scan(self.docs, [], warnings)
        self.pages = [self._doc(name) for name in self.files if folder.is_page(name)]
        if not self.pages:
            raise BadInput(f"{self.docs} has no Markdown files.", "Name the folder of a Docusaurus site.")
        others = {kind for name, kind in _OTHERS.items() for at in (source, self.docs) if (at / name).exists()}
        if others and not (self.config_file or self.sidebars_file):
            warnings.append(f"This looks like a {min(others)} site. Only Docusaurus settings and sidebars are read.")

    def data(self, file: Path | None) -> dict[str, Any]:
        if not file:
            return {}
        if file.suffix == ".json":
            return jsonc.read(file)
        source = folder.read(file)
        value = folder.parse_yaml(source, file.name) if file.suffix in (".yml", ".yaml") else literals.exported(source)
        if isinstance(value, dict):
            return value
        self.warnings.append(f"{file.name}: left out, as it cannot be read without running it.")
        return {}

    def _doc(self, name: str) -> Doc:
        front, body = folder.front_matter(folder.read(self.files[name]), name)
        *parents, stem = map(unnumbered, posixpath.splitext(name)[0].split("/"))
        parent = "/".join(parents)
        own = str(front.get("id") or stem)
        is_index = stem.lower() in ("index", "readme", *(each.lower() for each in parents[-1:]))
        route = join(parent, str(front.get("slug") or ("" if is_index else own)))
        return Doc(name, content.placed(name, self.files), join(parent, own), route, front, body)


def unnumbered(name: str) -> str:
    """Docusaurus orders `01-intro` by its number, and leaves the number out. A date or version is no such number."""
    return name if re.match(r"\d+[-_.]\d", name) else re.sub(r"^\d+\s*[-_.]+\s*(?=[^-_.\s])", "", name)


def dig(value: Any, *steps: str | int) -> Any:
    try:
        for step in steps:
            value = None if isinstance(value, str) else value[step]
    except (LookupError, TypeError):
        return None
    return value


def text(value: Any, *steps: str | int, default: str = "") -> str:
    return found if isinstance(found := dig(value, *steps), str) else default


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _at(place: Path, stem: str) -> Path | None:
    return next((file for ending in _ENDINGS if (file := place / f"{stem}.{ending}").is_file()), None)
