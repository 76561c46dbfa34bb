"""Members' Markdown as HTML that can run nothing and load nothing, and as plain text."""

import re
from collections.abc import Mapping

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from jolli_server.features.search import words

_MARKDOWN = MarkdownIt("js-default").disable("image")
_PROSE = re.compile(r"^(?!#|```|---|\*\*[\w -]+\*\*$|\*[^*\n]+\*$|`[0-9a-f]{8}` ·)[-*> ]*(\S.*)", re.MULTILINE)


def html(markdown: str) -> Markup:
    """A paragraph of nothing but bold words, as a topic's "Why" is, becomes a label."""
    return Markup(
        re.sub("<p><strong>([^<]{1,40})</strong></p>", r'<h3 class="label">\1</h3>', _MARKDOWN.render(markdown))
    )


def teaser(markdown: str) -> str:
    first = _PROSE.search(markdown)
    return words.snippet(_plain(first[1][:1000]), {})[0] if first else ""


def snippet(markdown: str, terms: Mapping[str, float]) -> tuple[str, list[str]]:
    """The stretch that best shows these terms, and the words in it that match."""
    return words.snippet(_plain(" ".join(_PROSE.findall(markdown))), terms)


def marked(text: str, marks: list[str]) -> Markup:
    pattern = "|".join(map(re.escape, sorted(filter(None, set(marks)), key=len, reverse=True)))
    pieces = re.split(f"(?<![A-Za-z])({pattern})(?![a-z])", text) if pattern else [text]
    return Markup().join(Markup("<mark>%s</mark>") % p if at % 2 else escape(p) for at, p in enumerate(pieces))


def _plain(markdown: str) -> str:
    return re.sub(r"\*\*|`", "", markdown)
