"""Markdown as GitHub and Docusaurus read it, to HTML with the class names that the engine's theme styles."""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from html import escape, unescape

import nh3
import pygments
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound

_BOX = re.compile(r":{3,}[ \t]*(?:([A-Za-z]+)(?:\[(.*)\])?(?:\{.*\})?(?:[ \t]+(.*))?)?")
_STYLES = {"caution": "warning", "important": "info", "secondary": "note"}
_PANEL = '<div class="tabbed-block">'
_FORMATTER = HtmlFormatter(nowrap=True)
_LANGUAGES = {"jsonc": "json", "json5": "json", "yml": "yaml", "mdx": "md", "mjs": "js", "cjs": "js"}


def page(text: str) -> str:
    """An author's own page, which may hold HTML. Its comments are not published."""
    return re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", _PAGE.render(text))


@functools.lru_cache(20_000)
def foreign(text: str) -> str:
    """A description from an API's file. Of its HTML, only what is harmless stays."""
    return nh3.clean(_FOREIGN.render(text), link_rel=None) if text else ""


def untrusted(text: str) -> str:
    """A memory's text. HTML stays text, an image is not loaded, and a link cannot name a file to publish."""
    return str(_UNTRUSTED.render(text))


@functools.lru_cache(2_000)
def code(text: str, language: str, title: str = "", marked: frozenset[int] = frozenset()) -> str:
    lines = pygments.highlight(text, _lexer(language), _FORMATTER).split("\n")[:-1]
    body = "".join(f'<span class="hll">{x}\n</span>' if n in marked else x + "\n" for n, x in enumerate(lines, 1))
    heading = f'<span class="filename">{escape(title)}</span>' if title else ""
    return f'<div class="highlight">{heading}<pre><code>{body}</code></pre></div>\n'


def tabs(panels: Sequence[tuple[str, str]], number: int = 0) -> str:
    """A tab for each label and its HTML."""
    body = "</div>".join(_PANEL + html for _, html in panels)
    return _tab_bar([escape(label) for label, _ in panels], number) + body + "</div></div></div>"


def plain(html: str) -> str:
    return unescape(re.sub(r"<[^<>]*>", "", html)).strip()


def slug(text: str) -> str:
    return re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")


def _tab_bar(labels: list[str], number: int) -> str:
    name = f"__tabbed_{number}"
    inputs = "".join(
        f'<input id="{name}_{n}" name="{name}" type="radio"{" checked" * (n == 0)}>' for n in range(len(labels))
    )
    bar = "".join(f'<label for="{name}_{n}">{label}</label>' for n, label in enumerate(labels))
    return (
        f'<div class="tabbed-set tabbed-alternate" data-tabs="{number}:{len(labels)}">{inputs}'
        f'<div class="tabbed-labels">{bar}</div><div class="tabbed-content">'
    )


@functools.cache
def _lexer(language: str) -> Lexer:
    try:
        lexer: Lexer = get_lexer_by_name(_LANGUAGES.get(language, language), stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    return lexer


def _fence(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    info, text = tokens[at].info.strip(), tokens[at].content
    title = re.search(r"""title=(["'])(.*?)\1""", info)
    lines = re.search(r"\{([\d, -]+)\}", info)
    ranges = re.findall(r"(\d{1,6})(?:-(\d{1,6}))?", lines[1]) if lines else []
    marked = [n for first, last in ranges for n in range(int(first), min(int(last or first), text.count("\n")) + 1)]
    return code(text, re.split(r"[\s{]", info)[0].lower(), title[2] if title else "", frozenset(marked))


def _box_line(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """`:::kind Title` opens a box, and `:::` closes the innermost one."""
    match = _BOX.fullmatch(state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip())
    if not match or state.is_code_block(line):
        return False
    if not silent:
        token = state.push("box", "", 0)
        token.info, token.content = (match[1] or "").lower(), match[2] or match[3] or ""
        state.line = line + 1
    return True


def _boxes(state: StateCore) -> None:
    """Pair the box lines. A box that is left open ends with the list item, quotation or page that holds it."""
    tokens: list[Token] = []
    opened: list[tuple[int, str, list[tuple[Token, str]]]] = []
    groups: list[list[tuple[Token, str]]] = []
    just_closed: list[tuple[Token, str]] = []

    def emit(html: str) -> Token:
        tokens.append(Token("html_block", "", 0, content=html))
        return tokens[-1]

    for token in [*state.tokens, Token("html_block", "", 0, level=-1)]:
        while opened and opened[-1][0] > token.level:
            emit(opened.pop()[1])
        group, just_closed = just_closed, []
        if token.type != "box":
            tokens.append(token)
            continue
        title = state.md.renderInline(token.content or token.info.capitalize())
        if token.info == "tab":
            if group:
                tokens[-1].content = "</div>"
            else:
                groups.append(group)
            group.append((emit(_PANEL), title))
            opened.append((token.level, "</div></div></div>\n", group))
        elif token.info == "details":
            emit(f'<details class="note"><summary>{title}</summary>')
            opened.append((token.level, "</details>\n", []))
        elif token.info:
            emit(f'<div class="admonition {_STYLES.get(token.info, token.info)}">')
            emit(f'<p class="admonition-title">{title}</p>')
            opened.append((token.level, "</div>\n", []))
        elif opened and opened[-1][0] == token.level:
            _, closing, just_closed = opened.pop()
            emit(closing)
    for number, group in enumerate(groups, 1):
        group[0][0].content = _tab_bar([label for _, label in group], number) + _PANEL
    state.tokens[:] = tokens


def _headings_and_alerts(state: StateCore) -> None:
    seen: Counter[str] = Counter()
    for token, inline in zip(state.tokens, state.tokens[1:], strict=False):
        if token.type == "heading_open" and inline.children:
            last = inline.children[-1]
            if last.type == "text" and (chosen := re.search(r"\{#([^\s{}]+)\}$", last.content)):
                last.content, name = last.content[: chosen.start()].rstrip(), chosen[1]
            else:
                name = slug("".join(part.content for part in inline.children if part.type in ("text", "code_inline")))
            token.attrSet("id", f"{name}-{seen[name]}" if seen[name] else name)
            seen[name] += 1
        elif token.type == "alert_open":
            token.attrSet("class", f"admonition {_STYLES.get(token.info.lower(), token.info.lower())}")
        elif token.type == "alert_title_open":
            token.attrSet("class", "admonition-title")


class _WebLinksOnly(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.startswith(("https://", "http://"))


_FOREIGN = MarkdownIt("gfm-like", {"linkify": False}).use(gfm_autolink_plugin)
_UNTRUSTED = _WebLinksOnly("js-default").disable("image")
_UNTRUSTED.core.ruler.push("headings", _headings_and_alerts)
_UNTRUSTED.add_render_rule("fence", _fence)
_PAGE = MarkdownIt("gfm-like2", {"linkify": False, "strikethrough_single_tilde": False})
_PAGE.use(admon_plugin).use(footnote_plugin).use(gfm_autolink_plugin)
_PAGE.add_render_rule("fence", _fence)
_PAGE.block.ruler.before("fence", "box", _box_line, {"alt": ["paragraph", "reference", "blockquote", "list"]})
_PAGE.core.ruler.push("boxes", _boxes)
_PAGE.core.ruler.push("headings", _headings_and_alerts)
