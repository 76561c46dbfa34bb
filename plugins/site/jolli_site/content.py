"""Pages from a folder's Markdown and MDX files."""

import functools
import posixpath
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from msgspec import Struct

from jolli_server.errors import BadInput
from jolli_site import folder, mdx, render
from jolli_site.config import checked, humanised
from jolli_site.page import Page, join, relative

MAX_IMPORTS = 200


class FrontMatter(Struct, frozen=True):
    title: str | int | float | None = None
    description: str | None = None
    sidebar_label: str | int | float | None = None
    sidebar_position: float | None = None
    slug: str | int | None = None
    draft: bool = False


def pages(files: dict[str, Path], mappings: dict[str, str], warnings: list[str]) -> Iterator[Page]:
    for name in filter(folder.is_page, files):
        front, text = _split(name, folder.read(files[name]))
        if not front.draft:
            markdown = reduced(name, text, files, warnings) if name.lower().endswith(".mdx") else text
            yield _page(name, mapped(placed(name, files), mappings), front, markdown)


def placed(name: str, files: dict[str, Path]) -> str:
    """A page's path without its ending. A README stands in for a missing index."""
    parent, stem = posixpath.split(posixpath.splitext(name)[0])
    if stem.lower() == "readme" and not any(join(parent, "index" + ending) in files for ending in folder.PAGES):
        stem = "index"
    return posixpath.join(parent, stem)


def mapped(path: str, mappings: dict[str, str]) -> str:
    for source in sorted(mappings, key=len, reverse=True):
        if not source or path.startswith(source + "/"):
            return posixpath.join(mappings[source], path.removeprefix(source).lstrip("/"))
    return path


def reduced(name: str, text: str, files: dict[str, Path], warnings: list[str]) -> str:
    """A file's MDX as Markdown, with the Markdown that it imports written in."""
    lost: list[str] = []
    imports: list[str] = []

    def reduce(file: str, text: str) -> str:
        def include(path: str) -> str | None:
            other = join(posixpath.dirname(file), re.sub(r"^@site/(docs/)?", "/", path))
            if other not in files or not other.endswith(folder.PAGES):
                return None
            imports.append(other)
            if len(imports) > MAX_IMPORTS or imports.count(file) > 40:
                raise BadInput(f"{name} imports {other} in a circle, or has too many imports.")
            inner = reduce(other, folder.front_matter(folder.read(files[other]), other)[1])
            return mdx.relink(inner, lambda url: _moved(url, other, file))

        markdown, left_out = mdx.reduce(text, include)
        lost.extend(left_out)
        return markdown

    markdown = reduce(name, text)
    if lost:
        warnings.append(f"{name}: left out of the MDX: {', '.join(dict.fromkeys(lost))}.")
    return markdown


@functools.lru_cache(20_000)
def _split(name: str, source: str) -> tuple[FrontMatter, str]:
    values, text = folder.front_matter(source, name)
    return checked(values, FrontMatter, name), text


@functools.lru_cache(20_000)
def _page(name: str, place: str, front: FrontMatter, markdown: str) -> Page:
    html = render.page(markdown)
    heading = re.search(r"(?s)<h1\b[^<>]*>((?:(?!<h1\b).)*?)</h1>", html)
    named = "home" if place == "index" else posixpath.basename(place.removesuffix("/index"))
    title = str(front.title or render.plain(heading[1] if heading else "") or humanised(named))
    return Page(
        name,
        place,
        title,
        html if heading else f"<h1>{escape(title)}</h1>\n{html}",
        front.description or "",
        str(front.sidebar_label or ""),
        front.sidebar_position,
        None if front.slug is None else str(front.slug),
    )


def _moved(url: str, old: str, new: str) -> str:
    if re.match(r"[/#@]|[a-zA-Z][\w+.-]*:", url):
        return url
    return relative(join(posixpath.dirname(old), url), new)
