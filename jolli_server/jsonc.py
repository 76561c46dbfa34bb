"""JSON files as people save them: with a byte-order mark, comments and trailing commas."""

import json
import re
from pathlib import Path
from typing import Any

from jolli_server.errors import BadInput

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")


def read(path: Path) -> dict[str, Any]:
    """The file's top-level object. A missing or empty file is an empty one."""
    try:
        value = json.loads(blanked(path.read_text(encoding="utf-8-sig")).rstrip() or "{}")
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise BadInput(f"{path} is not valid JSON in UTF-8: {error}.", "Correct the file.") from None
    if not isinstance(value, dict):
        raise BadInput(f"{path} does not hold a JSON object.", "Correct the file.")
    return value


def blanked(text: str) -> str:
    """Strict JSON with everything still at its position: comments and trailing commas become spaces."""
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
    return text
