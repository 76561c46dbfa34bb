"""Narrowing a search."""

import re
import time
from datetime import UTC, datetime
from typing import NamedTuple

from jolli_server.errors import BadInput
from jolli_server.features.search.documents import Document
from jolli_server.records import timestamp

_DAYS = {"d": 1, "w": 7, "m": 30, "y": 365}


class Filters(NamedTuple):
    type: str = ""
    since: str = ""
    """A timestamp, as `moment` gives."""
    branch: str = ""
    file: str = ""
    """A path, a folder, or any run of whole names within a path."""
    author: str = ""
    repo: str = ""

    def sql(self) -> tuple[list[str], list[str]]:
        """Conditions on the columns that `facets` fills, and their values."""
        conditions = {
            "type = ?": self.type,
            "date >= ?": self.since,
            "instr(branches, ?)": self.branch and f"\n{self.branch}\n",
            "instr(files, ?)": self.file and f"/{self.file.strip('/')}/",
            "instr(authors, ?)": self.author.casefold(),
            "repo = ?": self.repo,
        }
        used = {sql: value.encode(errors="replace").decode() for sql, value in conditions.items() if value}
        return list(used), list(used.values())


def facets(document: Document) -> tuple[str, ...]:
    """The values of `date`, `branch`, `branches`, `files` and `authors`."""
    files = "\n".join(f"/{text}/" for text in document.passages.get("file", ()))
    branches = "\n".join(["", *document.branches, ""])
    return document.date, document.branches[0], branches, files, "\n".join(document.authors).casefold()


def moment(typed: str) -> str:
    """An ISO date or time (UTC unless it says otherwise), or an age such as `7d`, as a timestamp."""
    try:
        if age := re.fullmatch(r"(\d{1,9})([dwmy])", typed.strip().lower()):
            return timestamp(max(0, time.time() - int(age[1]) * _DAYS[age[2]] * 86_400))
        parsed = datetime.fromisoformat(typed.strip())
        return timestamp(max(0, parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()))
    except (ValueError, OverflowError):
        raise BadInput(f"{typed!r} is not a date.", "Write it like 2026-04-01, or 7d, 2w, 1m or 3y.") from None
