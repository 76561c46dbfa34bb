"""Pages from the OpenAPI files in a folder."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from jolli_site.page import Page

_DECLARED = re.compile(rb"""(?m)(?:^(?:\xef\xbb\xbf)?["']?|[{,]\s*+")(openapi|swagger)["']?\s*+:\s*+["']?(\d\.\d)""")


def pages(files: dict[str, Path], warnings: list[str]) -> Iterator[Page]:
    data = [(name, path) for name, path in files.items() if name.lower().endswith((".json", ".yaml", ".yml"))]
    made, problems = _read(tuple((name, path, path.stat().st_mtime_ns) for name, path in data if name != "site.json"))
    warnings += problems
    yield from made


@functools.lru_cache(1)
def _read(data: tuple[tuple[str, Path, int], ...]) -> tuple[list[Page], list[str]]:
    """Kept until one of the files changes, as any of them may be referred to."""
    files = {name: path for name, path, _ in data}
    made: list[Page] = []
    warnings: list[str] = []
    taken: set[str] = set()
    for name, path in files.items():
        if _DECLARED.search(path.read_bytes()):
            from jolli_site.openapi import reference

            made += reference.pages(name, files, taken, warnings)
    return made, warnings
