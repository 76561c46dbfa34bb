"""The sidebar: what site.json lists, in its order, and then every other page as the folders have it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterator
from html import escape
from typing import Any

from jolli_site.config import Entry, humanised
from jolli_site.folder import PAGES
from jolli_site.links import Links
from jolli_site.page import Page, join, label

Nav = list[dict[str, Any]]
LONGEST = 100
"""Every page carries its neighbours' links, so a longer list is folded into ranges."""


def build(pages: list[Page], settings: dict[str, dict[str, Entry]], links: Links, warnings: list[str]) -> Nav:
    left = {page.place: page for page in pages if page.listed}
    known = dict(left)
    children: dict[str, set[str]] = defaultdict(set)
    for place in left:
        while place:
            children[posixpath.dirname(place)].add(place)
            place = posixpath.dirname(place)
    claimed = {place for parent, entries in settings.items() for place in _places(parent, entries)}
    walked: set[str] = set()

    def own_page(place: str) -> Page | None:
        return known.get(place) or known.get(place + "/index")

    def order(place: str) -> tuple[Any, ...]:
        page = own_page(place)
        position = page.position if page and page.position is not None else float("inf")
        natural = re.sub(r"\d+", lambda digits: digits[0].zfill(12), place.lower())
        generated = page is not None and not page.source.lower().endswith(PAGES)
        return posixpath.basename(place) != "index", position, generated, place in children, natural, place

    def item(place: str, name: str) -> Nav:
        page = own_page(place)
        name = label(name or (page.label or page.title if page else humanised(posixpath.basename(place))))
        own = [{name: left.pop(place).file}] if place in left else []
        inner = folder(place) if place in children and place not in walked else []
        return [{name: own + inner}] if inner else own

    def listed(parent: str, entries: dict[str, Entry]) -> Nav:
        nav: Nav = []
        for key, entry in entries.items():
            place = join(parent, key)
            if entry.items:
                inner = listed(parent, entry.items)
                nav += [{label(entry.label or key): inner}] if inner else []
            elif entry.href:
                url = links.setting(entry.href, f"sidebar.{key}")
                nav += [{label(entry.label or key): escape(url)}] if url else []
            elif place in known or place in children:
                nav += item(place, entry.label)[: 0 if entry.hidden else None]
            else:
                warnings.append(f"site.json: `sidebar` names {place}, which is no page or folder.")
        return nav

    def folder(parent: str) -> Nav:
        walked.add(parent)
        nav = listed(parent, settings.get(parent, {}))
        rest = sorted(children[parent] - claimed, key=order)
        first = item(rest.pop(0), "") if rest and posixpath.basename(rest[0]) == "index" else []
        return first + _folded(nav + [line for place in rest for line in item(place, "")])

    warnings += [f"site.json: `sidebar./{name}` is no folder." for name in settings if name not in children]
    return folder("")


def trails(nav: Nav, above: tuple[str, ...] = ()) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each file or address, with the labels that lead to it."""
    for line in nav:
        [(name, target)] = line.items()
        yield from trails(target, (*above, name)) if isinstance(target, list) else [(target, (*above, name))]


def around(nav: Nav, files: Container[str], *, closed: bool = False) -> Nav:
    """As much as those pages show: of a section without them, only the ends, for its link and for Previous and Next."""
    return [
        {name: around(target, files, closed=not any(file in files for file, _ in trails(target)))}
        if isinstance(target, list)
        else line
        for line in ([nav[0], nav[-1]] if closed and len(nav) > 2 else nav)
        for name, target in line.items()
    ]


def _places(parent: str, entries: dict[str, Entry]) -> list[str]:
    return [
        place
        for key, entry in entries.items()
        if not entry.href
        for place in (_places(parent, entry.items) if entry.items else [join(parent, key)])
    ]


def _folded(nav: Nav) -> Nav:
    if len(nav) <= LONGEST:
        return nav
    ranges = [nav[start : start + LONGEST // 2] for start in range(0, len(nav), LONGEST // 2)]
    return _folded([{f"{next(iter(part[0]))} – {next(iter(part[-1]))}": part} for part in ranges])
