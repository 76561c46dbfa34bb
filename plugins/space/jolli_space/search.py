"""Full-text search. The core turns text into terms; the database only looks them up, newest first.

The order uses no statistics of the whole index, because those would tell of Spaces that the reader cannot see.
"""

import math
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from jolli_server.features.search import words
from jolli_server.features.space.wire import Document

_CANDIDATES = 100
"""For each word, when no document has them all."""
_MOST_WORDS = 12

_PUT = {
    "sqlite": sa.text("REPLACE INTO search (rowid, terms) VALUES (:id, :terms)"),
    "postgresql": sa.text(
        "INSERT INTO search VALUES (:id, :space, array_to_tsvector(string_to_array(:terms, ' ')))"
        " ON CONFLICT (id) DO UPDATE SET terms = excluded.terms"
    ),
}
_MOST_INDEXED = 500_000
"""Bytes of a document's distinct terms. PostgreSQL takes a megabyte."""


class Found(NamedTuple):
    ids: list[int]
    terms: dict[str, float]
    complete: bool
    """Each document has every word."""


def index(db: sa.Connection, space: int, documents: dict[int, Document]) -> None:
    rows = [{"id": id, "space": space, "terms": _terms(space, document)} for id, document in documents.items()]
    db.execute(_PUT[db.dialect.name], rows)


def find(db: sa.Connection, within: Collection[int], query: str, most: int) -> Found:
    """Those with every word in a heading, then those with every word anywhere. Failing that, the closest."""
    terms = list(words.parse(query).terms)[:_MOST_WORDS]
    weights = dict.fromkeys(terms, 1.0)
    if not terms or not within:
        return Found([], weights, True)
    ids = _newest(db, within, [f"^{term}" for term in terms], most)
    if len(ids) < most:
        ids = list(dict.fromkeys(ids + _newest(db, within, terms, most)))[:most]
    if ids or len(terms) == 1:
        return Found(ids, weights, True)
    having = {term: ids for term in terms if (ids := _newest(db, within, [term], _CANDIDATES))}
    if 1 < len(having) < len(terms) and (ids := _newest(db, within, list(having), most)):
        return Found(ids, weights, False)
    scores: Counter[int] = Counter()
    for ids in having.values():
        scores.update(dict.fromkeys(ids, round(100 * math.log(1 + _CANDIDATES / len(ids)))))
    return Found(sorted(scores, key=lambda id: (-scores[id], -id))[:most], weights, False)


def _terms(space: int, document: Document) -> str:
    """A term of a heading is also kept with `^` before it, and the Space as `@id`."""
    headings = [document.title, *re.findall(r"^## (.*)", document.content, re.MULTILINE)]
    heading, commit = words.terms(" ".join(headings)).split(), document.commit_hash
    hashes = [commit[:length] for length in (7, 8, 12, None)]
    body = words.terms(" ".join([document.repo_url.rpartition("/")[2], *hashes, document.content])).split()
    terms = " ".join(dict.fromkeys([f"@{space}", *(f"^{term}" for term in heading[:500]), *heading, *body]))
    return terms.encode()[:_MOST_INDEXED].decode(errors="ignore").strip()


def _newest(db: sa.Connection, within: Collection[int], terms: list[str], most: int) -> list[int]:
    """A term has letters, digits and `+#^` only, so quotes around it are enough."""
    if db.dialect.name == "sqlite":
        match = " AND ".join([*(f'"{term}"' for term in terms), "(" + " OR ".join(f'"@{id}"' for id in within) + ")"])
        sql = "SELECT rowid FROM search WHERE search MATCH :match ORDER BY rowid DESC LIMIT :most"
    else:
        match = " & ".join(f"'{term}'" for term in terms)
        sql = "SELECT id FROM search WHERE terms @@ CAST(:match AS tsquery) AND space_id = ANY(:within)"
        sql += " ORDER BY id DESC LIMIT :most"
    return list(db.scalars(sa.text(sql), {"match": match, "within": list(within), "most": most}))
