"""The Markdown that generated pages share."""

from collections.abc import Iterable, Sequence


def page(title: str, *blocks: str) -> str:
    notice = "<!-- Written by scripts/generate.py from the code. Do not edit. -->"
    return "\n\n".join(block.strip() for block in (f"# {title}", notice, *blocks) if block) + "\n"


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(_cell(cell) for cell in line) + " |" for line in lines)


def fenced(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```"


def _cell(value: object) -> str:
    return " ".join(str(value).split()).replace("|", "\\|")
