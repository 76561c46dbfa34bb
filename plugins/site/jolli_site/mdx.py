"""MDX reduced to Markdown. None of it is run: what needs JavaScript is left out, and named."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape, unescape

Importer = Callable[[str], str | None]
"""Gives the Markdown of an imported file, if it is one that may be read."""

MAX_DEPTH = 50
_CODE = (
    r"(?P<fence>^[ \t>]*+(?:(?:[-*+]|\d++[.)])[ \t]++)?(?P<bar>`{3,}+(?![^\n]*`)|~{3,}+)(?P<info>[^\n]*+)"
    r"(?P<code>(?s:.*?))(?:\n[ \t>]*+(?P=bar)[`~]*+[ \t]*+$|\Z))"
    r"|(?P<ticks>`++)(?:(?>[^`\n]|\n(?![ \t]*\n)|(?!(?P=ticks)(?!`))`++)*+(?P=ticks))?|\\."
)
_TOKEN = re.compile(
    _CODE + r"|(?P<comment><!--(?s:.*?)(?:-->|\Z)|\{/\*(?s:.*?)(?:\*/\s*\}|\Z))|\{#[^\s{}]++\}"
    r"|(?P<module>^(?:import\s++(?:[{*'\"]|[\w$]++\s*+(?:,|from\b))|export\s++(?:const|let|var|function|default|\{)))"
    r"|<(?P<closing>/?)(?P<tag>[A-Za-z][\w.-]*+(?=[\s/>])|(?=>))|(?P<brace>\{)",
    re.MULTILINE,
)
_LINK = re.compile(
    _CODE + r"""|(?P<lead>\]\(<(?=[^<>\n]*+>)|\]\(|^ {0,3}\[(?!\^)[^\]\n]++\]:[ \t]*+|\b(?:src|href)=["'])"""
    r"""(?P<url>(?<=<)[^<>\n]++|(?<=["'])[^"'\n]++|(?>[^\s()]|\([^\s()]*+\))++)""",
    re.MULTILINE,
)
_SCRIPT = re.compile(
    r"""[{}()\[\]]|\n[ \t]*+\n|(?<!\\)(?:"(?>[^"\\\n]|\\.)*+"|'(?>[^'\\\n]|\\.)*+'|`(?>[^`\\]|\\.)*+`)"""
)
_ATTRIBUTE = re.compile(r"""\s*+(?:(?P<end>/?>)|(?P<name>[\w:-]++)(?:=(?:"([^"]*+)"|'([^']*+)'|(?=\{)))?|(?=\{))""")
_STRING = re.compile(
    r"""\s*(?:(?:require|useBaseUrl)\(\s*)?(["'`])((?>(?!\1|\$\{).)*+)\1(?:\s*\)(?:\.default)?)?\s*""", re.S
)
_VOID = {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}


def reduce(text: str, importer: Importer = lambda _: None) -> tuple[str, list[str]]:
    """The Markdown, and what was left out of it."""
    reducer = _Reducer(importer)
    return reducer.run(text), list(dict.fromkeys(reducer.lost))


def relink(text: str, change: Callable[[str], str]) -> str:
    """Markdown with every link's and image's address changed. Code is left alone."""
    return _LINK.sub(lambda match: match["lead"] + change(match["url"]) if match["lead"] else match[0], text)


@dataclass
class _Element:
    name: str
    values: dict[str, str]
    indent: str = ""
    parts: list[str] = field(default_factory=list)


class _Reducer:
    def __init__(self, importer: Importer) -> None:
        self.importer = importer
        self.imported: dict[str, str] = {}
        self.lost: list[str] = []
        self.open = [_Element("", {})]
        self.unbalanced = False

    def run(self, text: str) -> str:
        self.scan(text)
        while len(self.open) > 1:
            self.close()
        return "".join(self.open[0].parts)

    def write(self, text: str) -> None:
        self.open[-1].parts.append(text)

    def scan(self, text: str) -> None:
        at = 0
        while match := _TOKEN.search(text, at):
            self.write(text[at : match.start()])
            at = match.end()
            if match["fence"] and match["info"].strip() == "mdx-code-block":
                self.scan(match["code"])
            elif match["comment"]:
                self.write(_comment(match[0]))
            elif match["module"]:
                at = self.script_end(text, match.start(), statement=True) or len(text)
                self.module(text[match.start() : at])
            elif match["brace"] and (end := self.script_end(text, match.start())):
                self.write(self.value(text[at : end - 1]) or "")
                at = end
            elif match["tag"] is not None and (end := self.tag(text, match)):
                at = end
            else:
                self.write(match[0])
        self.write(text[at:])

    def script_end(self, text: str, start: int, *, statement: bool = False) -> int | None:
        """Where the braces close or, for a statement, the first blank line outside brackets."""
        depth, blank = 0, None
        for match in _SCRIPT.finditer(text, start):
            depth += (match[0] in "{([") - (match[0] in "})]")
            if match[0][0] == "\n":
                blank = blank or match.start()
            if depth <= 0 and (not statement or match[0][0] == "\n"):
                return match.start() if statement else match.end()
            # Looking to the end again for each stray brace would be quadratic.
            if self.unbalanced and (blank or match.end() - start > 500):
                break
        self.unbalanced |= depth > 0
        return blank if statement else None

    def module(self, source: str) -> None:
        self.imported |= dict(re.findall(r"""(?m)^import\s+([\w$]+)\s+from\s+["']([^"']+)""", source))
        self.lost += [f"export {name}" for name in re.findall(r"(?m)^export\s+(?:const |let |function )?(\w+)", source)]

    def value(self, source: str, key: str = "") -> str | None:
        if string := _STRING.fullmatch(source):
            return string[2]
        if re.fullmatch(r"[\d.]+", source):
            return source
        if source.strip() not in self.imported:
            short = " ".join(source.split())
            self.lost.append(f"{key}={{…}}" if key else f"{{{short[:40]}{'…' * (len(short) > 40)}}}")
        return self.imported.get(source.strip())

    def tag(self, text: str, start: re.Match[str]) -> int | None:
        """Take in one tag. Returns where it ends, or None if it is no tag after all."""
        name, at, values, scripts = start["tag"], start.end(), {}, {}
        while (match := _ATTRIBUTE.match(text, at)) and not match["end"]:
            at = match.end()
            if not match["name"] or match[0].endswith("="):
                if not (end := self.script_end(text, at)):
                    return None
                scripts[match["name"] or ""], at = text[at + 1 : end - 1], end
            else:
                values[match["name"]] = unescape(match[3] or match[4] or "")
        if not match:
            return None
        if name == "Tabs":
            values = dict(_tab_labels(scripts.get("values", "")))
        elif name[:1].islower() or name in _KNOWN:
            values |= {key: value for key, source in scripts.items() if (value := self.value(source, key)) is not None}
        if name[:1].islower():
            self.write(f"</{name}>" if start["closing"] else _html(name, values, empty=match["end"] == "/>"))
        elif start["closing"]:
            while any(element.name == name for element in self.open[1:]) and self.close() != name:
                pass
        elif len(self.open) <= MAX_DEPTH:
            before = text[max(0, start.start() - 80) : start.start()].rpartition("\n")[2]
            self.open.append(_Element(name, values, before if before.isspace() else ""))
            if match["end"] == "/>":
                self.close()
        return match.end()

    def close(self) -> str:
        element = self.open.pop()
        first, _, rest = "".join(element.parts).partition("\n")
        inner = (first + "\n" + textwrap.dedent(rest)).strip()
        self.write(self.markdown(element.name, element.values, inner).replace("\n", "\n" + element.indent))
        return element.name

    def markdown(self, name: str, values: dict[str, str], inner: str) -> str:
        title = values.get("title") or values.get("summary", "")
        if name == "TabItem":
            value = values.get("value", "")
            return _box("tab", values.get("label") or self.open[-1].values.get(value, value), inner)
        if name in ("Admonition", "Callout"):
            return _box(values.get("type", "note"), title, inner)
        if name == "Details":
            return f"<details>\n{inner}\n\n</details>"
        if name == "CodeBlock":
            bar = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", inner)))
            info = values.get("language", "text") + (f' title="{title}"' if title else "")
            return f"\n{bar}{info}\n{inner}\n{bar}\n"
        if name == "Link":
            return f"[{inner}](<{values.get('to') or values.get('href', '')}>)"
        if name in self.imported and (included := self.importer(self.imported[name])) is not None:
            return f"\n{included.strip()}\n"
        if name not in ("", "Tabs"):
            self.lost.append(f"<{name}>")
        return _box("details", title, inner) if title and inner else inner


_KNOWN = {"TabItem", "Admonition", "Callout", "CodeBlock", "Link"}


def _comment(source: str) -> str:
    if anchor := re.fullmatch(r"(?:\{/\*|<!--)\s*(#[\w-]+)\s*(?:\*/\}|-->)", source):
        return f"{{{anchor[1]}}}"
    return source if source[0] == "<" else f"<!--{source[3:].rpartition('*/')[0].replace('-->', '')}-->"


def _box(kind: str, title: str, inner: str) -> str:
    return f"\n:::{kind} {' '.join(title.split())}".rstrip() + f"\n\n{inner}\n\n:::\n"


def _tab_labels(source: str) -> list[tuple[str, str]]:
    items = [dict(re.findall(r"""\b(label|value):\s*["'](.*?)["']""", item)) for item in source.split("}")]
    return [(item["value"], item["label"]) for item in items if len(item) == 2]


def _html(name: str, values: dict[str, str], *, empty: bool) -> str:
    renamed = {"className": "class", "htmlFor": "for"}
    attributes = "".join(f' {renamed.get(key, key)}="{escape(value)}"' for key, value in values.items() if key)
    return f"<{name}{attributes}>" + (f"</{name}>" if empty and name not in _VOID else "")
