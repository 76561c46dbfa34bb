"""Runs inside the engine, in place of its Markdown parser, which is not CommonMark. Our pages are already HTML."""

import re
from typing import Any

from markdown import Extension, Markdown
from markdown.extensions.toc import nest_toc_tokens

_HEADING = re.compile(r'<h([1-3]) id="([^"]+)">((?:(?!<h[1-3] ).)*?)</h\1>')


class Passthrough(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        def convert(source: str) -> str:
            headings: list[Any] = []

            def note(match: re.Match[str]) -> str:
                level, name, html = match.groups()
                text = re.sub(r"<[^<>]*>", "", html)
                headings.append({"level": int(level), "id": name, "name": text, "html": text, "data-toc-label": ""})
                link = f'<a class="headerlink" href="#{name}" title="Link to this section">¶</a>'
                return f'<h{level} id="{name}">{html}{link}</h{level}>'

            html = _HEADING.sub(note, source)
            vars(md)["toc_tokens"] = nest_toc_tokens(headings)
            return html

        vars(md)["convert"] = convert


makeExtension = Passthrough
