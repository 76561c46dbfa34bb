"""JSON files as people save them: with a byte-order mark, comments and trailing commas."""

import json
import re
from pathlib import Path
from typing import Any

from jolli_server.errors import BadInput

# An unclosed string or comment is taken whole and left for the parser to refuse. Retrying inside it is quadratic.
_STRING = r'"(?>[^"\\\n]|\\.)*+"?'
# Group 1 is what stays. It takes whole runs, because a call to `_spaces` for each string is several times slower.
_COMMENT = re.compile(rf'\A\ufeff|((?>[^"/]++|{_STRING})++|/\*(?!.*?\*/).*)|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_TRAILING_COMMA = re.compile(rf'((?>[^",{{\[]++|{_STRING}|[{{\[]\s*+,?|,(?!\s*+[}}\]]))++)|,')


def read(path: Path) -> dict[str, Any]:
    """The file's top-level object. A missing or empty file is an empty one."""
    return parse(read_text(path), str(path))


def read_text(path: Path) -> str:
    """The file's exact text, with its byte-order mark and line ends, or "" if there is no such file."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None


def parse(text: str, name: str = "The file") -> dict[str, Any]:
    try:
        strict = blanked(text)
        value = json.loads(strict.rstrip()) if strict.strip(" \t\r\n") else {}
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON: {error}.", "Correct the file.") from None
    if not isinstance(value, dict):
        raise BadInput(f"{name} does not hold a JSON object.", "Correct the file.")
    return value


def blanked(text: str) -> str:
    """Strict JSON with everything still at its position: comments and trailing commas become spaces."""
    return _TRAILING_COMMA.sub(_spaces, uncommented(text))


def uncommented(text: str) -> str:
    """The text with spaces in place of its comments and byte-order mark."""
    return _COMMENT.sub(_spaces, text)


def _spaces(match: re.Match[str]) -> str:
    return match[1] or re.sub(r"[^\n]", " ", match[0])
