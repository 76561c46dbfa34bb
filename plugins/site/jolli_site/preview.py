"""A site that is built as it is read: a page when it is asked for, and of the search index only what has changed."""

import contextlib
import posixpath
import re
import threading
import zlib
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from jolli_site import sidebar
from jolli_site.engine import Engine
from jolli_site.page import directory_url, join, route
from jolli_site.serve import Made
from jolli_site.site import Site

_RELOAD = (Path(__file__).parent / "reload.js").read_text(encoding="utf-8")


class Preview:
    def __init__(self, site: Site, for_pages: Engine, for_search: Engine) -> None:
        """With an engine each, no page waits for the index."""
        self._engine, self._search = for_pages, _Index(for_search)
        self.show(site)
        with for_pages.built(site.part([])) as built:
            self._theme = {name: Made(path.read_bytes()) for name, path in built.items() if name.startswith("assets/")}

    def show(self, site: Site) -> None:
        files = {posixpath.join(route(file), "index.html"): file for file in site.pages}
        self._now = site, files | {"404.html": "index.md"}, dict[str, str]()

    def get(self, name: str) -> Path | Made | None:
        site, files, made = self._now
        if name == "search.json":
            return Made(self._search.of(site))
        if name not in files:
            return site.assets.get(name) or self._theme.get(name)
        if name not in made:
            with self._engine.built(site.part([files[name]])) as built:
                html = built[name].read_text(encoding="utf-8")
            # The engine leaves a link to a page that it was not given as that page's file.
            made[name] = re.sub(r'(?<= href=")(?!//)[^":]*\.md(?=")', lambda link: directory_url(link[0]), html)
        version = str(_version(site, name, made[name]))
        return Made(f'{made[name]}<script data-version="{version}">{_RELOAD}</script>'.encode(), version)


class _Index:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._busy = threading.Lock()
        self._config: object = None
        self._read: dict[str, object] = {}
        self._items: dict[str, list[Any]] = {}

    def of(self, site: Site) -> bytes:
        trails = dict(sidebar.trails(site.nav))
        wanted: dict[str, object] = {file: (text, trails.get(file)) for file, text in site.pages.items()}
        with self._busy:
            if changed := [file for file in wanted if wanted[file] != self._read.get(file)]:
                with self._engine.built(site.part(changed)) as built:
                    index = msgspec.json.decode(built["search.json"].read_bytes())
                fresh: dict[str, list[Any]] = {route(file): [] for file in [*changed, "index.md"]}
                for item in index["items"]:
                    fresh[unquote(item["location"].partition("#")[0]).rstrip("/")].append(item)
                self._config, self._read, self._items = index["config"], wanted, self._items | fresh
            items = [item for file in wanted for item in self._items[route(file)]]
            return msgspec.json.encode({"config": self._config, "items": items})


def _version(site: Site, name: str, html: str) -> int:
    """Changes with the page and its images."""
    version = zlib.crc32(html.encode())
    for address in re.findall(r'<img [^<>]*src="([^":]+)"', html):
        with contextlib.suppress(KeyError, OSError):
            version += site.assets[join(posixpath.dirname(name), unquote(address))].stat().st_mtime_ns
    return version
