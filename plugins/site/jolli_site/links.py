"""Where each link leads. Broken ones are reported, unsafe ones dropped, and the files that they name published."""

import functools
import posixpath
import re
from html import escape, unescape
from pathlib import Path
from urllib.parse import quote, unquote

from jolli_site import folder
from jolli_site.content import mapped
from jolli_site.page import Page, directory_url, join, relative, url_safe

PLACEHOLDER = "assets/missing.svg"
_SAFE = {"http", "https", "mailto", "tel"}
_TAG = re.compile(r"""<(?!span )[a-zA-Z][\w-]*+\s(?>[^<>"']++|"[^"]*+"|'[^']*+')*+>""")
_VALUE = r"""\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))"""
_ATTRIBUTE = re.compile(rf"(?<!\s)\s++([\w:-]++){_VALUE}")
_ID = re.compile(rf"\s(?:id|name){_VALUE}")
_ADDRESSES = {"href", "src", "poster", "action", "formaction", "xlink:href"}


class Links:
    def __init__(self, pages: list[Page], files: dict[str, Path], mappings: dict[str, str], warnings: list[str]):
        self.files, self.mappings, self.warnings = files, mappings, warnings
        self.published = {self._target(name): path for name, path in files.items() if _is_image(name)}
        # Where two pages answer to one name, the later entry wins: a folder's first page is the weakest.
        self.pages = {posixpath.dirname(page.place): page for page in reversed(pages)}
        self.pages |= {posixpath.splitext(page.source)[0]: page for page in reversed(pages)}
        self.pages |= {page.source: page for page in reversed(pages)}
        self.pages |= {page.route: page for page in pages}

    def resolved(self, page: Page) -> str:
        """The page's HTML, with its addresses as the engine wants them: relative, and naming files."""
        pieces, rest = _addresses(page.html)
        html = []
        for before, name, value in pieces:
            url = self._follow(value, page, image=name != "href")
            html += [before, "" if url is None else f' {name}="{escape(url)}"']
        return "".join(html) + rest

    def setting(self, url: str, field: str) -> str:
        """An address in site.json, from the site's root. One that cannot be used gives ""."""
        if not url:
            return ""
        found = self._follow(url, Page(f"site.json `{field}`".replace("/", " "), "index", "", ""), image=False) or ""
        return found if _scheme(found) else directory_url(found)

    def _follow(self, url: str, page: Page, *, image: bool) -> str | None:
        if (scheme := _scheme(url)) is not None:
            if scheme in _SAFE or (image and url.startswith("data:image/")):
                return url.strip()
            self.warnings.append(f"{page.source}: dropped a link with the unsafe scheme `{scheme}:`.")
            return None
        address, _, fragment = url.strip().partition("#")
        path, anchor = unquote(address.partition("?")[0]), "#" + fragment if fragment else ""
        if name := path and self._file(path, page):
            self.published[self._target(name)] = self.files[name]
            return quote(relative(self._target(name), page.file)) + anchor
        if target := self._page(path, page) if path else page:
            if fragment not in ("", "top") and unquote(fragment) not in _anchors(target.html):
                self.warnings.append(f"{page.source}: broken link to {unquote(url)}: there is no such heading.")
            return quote(relative(target.file, page.file)) + anchor if path else anchor or "#"
        self.warnings.append(f"{page.source}: broken link to {unquote(url)}.")
        if image and _is_image(path):
            return relative(PLACEHOLDER, page.file)
        # Something else on the same host may answer at an absolute path.
        return url if path.startswith("/") else None

    def _page(self, path: str, page: Page) -> Page | None:
        starts = posixpath.dirname(page.source), posixpath.dirname(page.route), page.route, ""
        names = (join(start, path).removesuffix(".html") for start in starts)
        return next((self.pages[name] for name in names if name in self.pages), None)

    def _file(self, path: str, page: Page) -> str | None:
        """An image that is not where the link says is sought in the folders above."""
        if path.lower().endswith(folder.PAGES):
            return None
        start = posixpath.dirname(page.source)
        names = [join(start, path), *(join(source, path.lstrip("/")) for source in self.mappings if path[0] == "/")]
        while _is_image(path) and start:
            start = posixpath.dirname(start)
            names.append(join(start, path))
        return next((name for name in names if name in self.files), None)

    def _target(self, name: str) -> str:
        return url_safe(mapped(name, self.mappings))


def _scheme(url: str) -> str | None:
    """As a browser reads it, which skips control characters and takes a backslash for a slash."""
    match = re.match(r"([a-z][a-z0-9+.-]*):|[/\\]{2}", re.sub(r"[\x00-\x20]", "", url).lower())
    return match and (match[1] or "https")


def _is_image(name: str) -> bool:
    return name.lower().endswith(folder.IMAGES)


@functools.lru_cache(20_000)
def _addresses(html: str) -> tuple[list[tuple[str, str, str]], str]:
    """The text before each attribute that holds an address, its name and its value. Then the text after the last."""
    pieces, at = [], 0
    for tag in _TAG.finditer(html):
        for match in _ATTRIBUTE.finditer(html, *tag.span()):
            if match[1].lower() in _ADDRESSES:
                pieces.append((html[at : match.start()], match[1], unescape(match[2] or match[3] or match[4] or "")))
                at = match.end()
    return pieces, html[at:]


@functools.lru_cache(20_000)
def _anchors(html: str) -> set[str]:
    return {unescape("".join(value)) for value in _ID.findall(html)}
