"""The repository's wiki and decisions as a section of the site: the trunk's only, and with no evidence."""

from html import escape
from itertools import groupby
from pathlib import Path

from msgspec.structs import replace

from jolli_server.context import Context, Env
from jolli_server.errors import NotFound
from jolli_server.features.wiki import pages as wiki
from jolli_server.features.wiki.upkeep import trunk_pages
from jolli_server.render import count
from jolli_server.store.workspace import Workspace
from jolli_site import render
from jolli_site.page import Page

ROOT = "memory"
SOURCE = "the repository's memories"


def pages(root: Path, env: Env) -> list[Page]:
    themes = trunk_pages(Workspace(Context(root, env)))
    if not themes:
        raise NotFound("The trunk has no memories to publish.", "Leave out --memories, or run `jolli backfill`.")
    themes = [replace(theme, decisions=[replace(each, evidence=[]) for each in theme.decisions]) for theme in themes]
    cards = "".join(
        f'<a href="{_address(theme)}"><strong>{escape(theme.title)}</strong>'
        f"{count(theme.commit_count, 'commit')}, last on {escape(theme.updated_at[:10])}</a>"
        for theme in themes
    )
    home = (
        "<h1>Project memory</h1><p>Why the code is as it is, from the memories of its commits. Read it by theme, or as "
        f'<a href="/{ROOT}/decisions">decisions in order</a>.</p><div class="cards" data-search-exclude>{cards}</div>'
    )
    made = [("index", "Project memory", home), ("decisions", "Decisions", _decisions(themes))]
    made += [
        (f"wiki/{theme.slug}", theme.title, render.untrusted(wiki.markdown(theme, links=False))) for theme in themes
    ]
    return [
        Page(SOURCE, f"{ROOT}/{name}", title, html, position=n or None) for n, (name, title, html) in enumerate(made)
    ]


def _decisions(themes: list[wiki.Page]) -> str:
    standing = [
        (each, theme)
        for theme in themes
        for each in theme.decisions
        if not each.replaced_by and each.status != "reverted"
    ]
    standing.sort(key=lambda pair: pair[0].timestamp, reverse=True)
    html = ["<h1>Decisions</h1><p>Those still in force, newest first.</p><div data-search-exclude>"]
    for month, pairs in groupby(standing, lambda pair: escape(pair[0].timestamp[:7])):
        html.append(f'<h2 id="{month}">{month}</h2>')
        html += [
            f'<div class="field">{render.untrusted(each.decision)}<p class="fact">{escape(each.timestamp[:10])} · '
            f"<code>{escape(each.source_id[:8])}</code> · "
            f'<a href="{_address(theme)}">{escape(theme.title)}</a></p></div>'
            for each, theme in pairs
        ]
    return "\n".join(html) + "</div>"


def _address(theme: wiki.Page) -> str:
    return escape(f"/{ROOT}/wiki/{theme.slug}")
