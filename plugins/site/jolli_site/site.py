"""A content folder as the files of an engine project."""

import functools
from collections.abc import Iterable, Sequence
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
    pages: dict[str, str]
    """Front matter and HTML, by the page's file."""
    assets: dict[str, Path]
    look: dict[str, Any]
    nav: sidebar.Nav
    warnings: list[str]

    def whole(self) -> dict[str, str | Path]:
        return self.part(self.pages) | {f"docs/{name}": path for name, path in self.assets.items()}

    def part(self, pages: Iterable[str]) -> dict[str, str | Path]:
        """A project in which these pages come out as in the whole. Breadcrumbs need the home page."""
        chosen = {*pages, "index.md"}
        project = _yaml(self.look | {"nav": sidebar.around(self.nav, chosen)})
        return {"mkdocs.yml": project, **{f"docs/{file}": self.pages[file] for file in chosen}}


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
    staged = {
        page.file: _front_matter(page.title, page.description)
        + (_contents(settings, nav) if page is home else links.resolved(page))
        for page in pages
    }
    return Site(staged, links.published, look.project(settings, links), nav, list(dict.fromkeys(warnings)))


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
        target, (name, *_) = next(sidebar.trails([line]))
        cards += f'<a href="{target}"><strong>{name}</strong></a>' * (target != "index.md")
    return f'<h1>{escape(settings.title)}</h1><p>{escape(settings.description)}</p><div class="cards">{cards}</div>'


@functools.lru_cache(20_000)
def _front_matter(title: str, description: str) -> str:
    # The engine's templates escape the description, but not the title.
    return f"---\n{_yaml({'title': label(title), 'description': description})}---\n"


def _yaml(values: dict[str, Any]) -> str:
    return yaml.dump(values, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False, width=1 << 20)
