"""A page, whatever it was made from."""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Page:
    source: str
    """The file that it came from. Messages name it, and relative links start beside it."""
    place: str
    """Its path in the sidebar's tree, such as `guides/setup` or `guides/index`."""
    title: str
    html: str
    description: str = ""
    label: str = ""
    position: float | None = None
    slug: str | None = None
    listed: bool = True

    @cached_property
    def file(self) -> str:
        """Its name for the engine, which takes `index` and `README` for their folder's own page."""
        name = self.place
        if self.slug is not None:
            name = join(posixpath.dirname(self.place), self.slug).lstrip("./")
            name = posixpath.join(name, "index") if not name or posixpath.basename(self.place) == "index" else name
        return re.sub(r"(^|/)README$", r"\1readme", url_safe(name)) + ".md"

    @cached_property
    def route(self) -> str:
        return route(self.file)


def route(file: str) -> str:
    """The address of the page in that file, with no outer slashes."""
    return re.sub(r"(^|/)index$", "", file.removesuffix(".md"))


def directory_url(link: str) -> str:
    """A relative link to a page's file, as one to its address."""
    file, mark, fragment = link.partition("#")
    return f"{route(file) or '.'}/{mark}{fragment}" if file.endswith(".md") else link


def join(folder: str, link: str) -> str:
    """Where a link leads, from the root and with no outer slashes. It starts with `..` if it leads out."""
    path = posixpath.normpath(posixpath.join(folder, link).lstrip("/"))
    return "" if path == "." else path


def relative(target: str, file: str) -> str:
    return posixpath.relpath("/" + target, "/" + posixpath.dirname(file))


def label(text: str) -> str:
    """Text for the engine, which puts it into pages unescaped and into search results escaped: so escape sparingly."""
    return re.sub(r"&(?=[#\w])", "&amp;", text).replace("<", "&lt;")


def url_safe(path: str) -> str:
    return re.sub(r"""[\x00-\x1f#?%\\"'<>&:*|]""", "-", path)
