"""A content folder as the files of an engine project."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import yaml

from jolli_server.errors import BadInput
from jolli_site import config, content, folder, look, openapi, sidebar
from jolli_site.links import Links
from jolli_site.page import Page, label


@dataclass
class Site:
    files: dict[str, str | Path]
    """Text to write, or a file to copy."""
    pages: int
    warnings: list[str]


def assemble(root: Path, more: Sequence[Page] = ()) -> Site:
    warnings: list[str] = []
    settings = config.load(root, warnings)
    files = folder.scan(root, settings.exclude, warnings)
    pages = [*content.pages(files, settings.path_mappings, warnings), *openapi.pages(files, warnings), *more]
    if not pages:
        raise BadInput(f"{root} has no Markdown or OpenAPI files.", "Start a site with `jolli new`.")
    home = None if "" in _by_route(pages) else Page("site.json", "index", settings.title, "", label="Home")
    pages += [home] if home else []
    links = Links(pages, files, settings.path_mappings, warnings)
    nav = sidebar.build(pages, settings.sidebar, links, warnings)
    staged: dict[str, str | Path] = {
        f"docs/{page.file}": _staged(page, _contents(settings, nav) if page is home else links.resolved(page))
        for page in pages
    }
    project = look.project(settings, links) | {"nav": nav}
    staged |= {f"docs/{name}": path for name, path in links.published.items()}
    return Site(staged | {"mkdocs.yml": _yaml(project)}, len(pages), list(dict.fromkeys(warnings)))


def _by_route(pages: list[Page]) -> dict[str, Page]:
    """Some file systems ignore case, so two addresses may not differ by that alone."""
    routes: dict[str, Page] = {}
    for page in pages:
        if (other := routes.setdefault(page.route.lower(), page)) is not page:
            raise BadInput(f"{other.source} and {page.source} would both be the page /{page.route}.", "Rename one.")
    return routes


def _contents(settings: config.Config, nav: sidebar.Nav) -> str:
    """The home page of a site that has none: a card for each line of the sidebar."""
    cards = ""
    for line in nav:
        [(name, target)] = line.items()
        while isinstance(target, list):
            [target] = target[0].values()
        cards += f'<a href="{target}"><strong>{name}</strong></a>' * (target != "index.md")
    return f'<h1>{escape(settings.title)}</h1><p>{escape(settings.description)}</p><div class="cards">{cards}</div>'


def _staged(page: Page, html: str) -> str:
    # The engine's templates escape the description, but not the title.
    return f"---\n{_yaml({'title': label(page.title), 'description': page.description})}---\n{html}"


def _yaml(values: dict[str, Any]) -> str:
    return yaml.dump(values, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False, width=1 << 20)
