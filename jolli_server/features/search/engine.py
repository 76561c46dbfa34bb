"""A full-text index of documents."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

import msgspec

from jolli_server.features.search import ranking, words
from jolli_server.features.search.documents import Document, Hit, Kind, Results
from jolli_server.features.search.filters import Filters, facets
from jolli_server.packing import pack, unpack
from jolli_server.store.cache import Cache
from jolli_server.store.standing import EACH, each

_CANDIDATES = 40
_POSTINGS = 3000
"""FTS5 spends about a microsecond on each match, so words beyond this many matches are first tried in titles only."""
_RETOLD = 0.7
"""What a score is worth in a document that stands for another."""
_COLUMNS = ", ".join(ranking.COLUMNS)
_SCHEMA = f"""
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE documents (id INTEGER PRIMARY KEY, repo, type, key, stands_for, date, branch, branches, files, authors);
CREATE UNIQUE INDEX by_name ON documents (repo, type, key);
CREATE TABLE bodies (id INTEGER PRIMARY KEY, body BLOB);
CREATE VIRTUAL TABLE texts USING fts5({_COLUMNS}, content = '', tokenize = "ascii tokenchars '+#'");
INSERT INTO texts (texts, rank) VALUES ('hashsize', 16000000);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(texts, row);
"""
"""`texts` is given terms, and keeps no copy. A body has them, packed together with the document that they repeat."""
_BODY = msgspec.json.Decoder(tuple[list[str], msgspec.Raw])
_DOCUMENT = msgspec.json.Decoder(Document)


class _Candidate(NamedTuple):
    date: str
    id: int
    repo: str
    key: str
    stands_for: str
    columns: list[str]
    document: msgspec.Raw


class Engine(Cache):
    version = 2

    def prepare(self) -> None:
        """A file of another version fails here, and so is built again."""
        self.db.executescript(f"BEGIN; {_SCHEMA} COMMIT")

    def search(self, text: str, filters: Filters, limit: int) -> Results:
        query, total = words.parse(text), int(self.value("count") or 0)
        counts, corrections = self._counts(query.terms), {}
        for term, word in query.terms.items():
            if term not in counts and query.emphasis.get(term, 1) >= 1 and (guess := self._guess(word)):
                counts |= self._counts(guess[1])
                corrections[word] = guess[0]
        weights = {term: ranking.weight(*count, total) * query.emphasis.get(term, 1) for term, count in counts.items()}
        candidates = self._load(self._best(counts, filters, max(_CANDIDATES, limit * 2)))
        scores = ranking.scores(query, weights, [found.columns for found in candidates])
        scored = [(s * (_RETOLD if c.stands_for else 1), c) for s, c in zip(scores, candidates, strict=True)]
        stories: dict[tuple[str, str], tuple[_Candidate, float]] = {}
        for score, found in sorted(scored, reverse=True):
            stories.setdefault((found.repo, found.stands_for or found.key), (found, score))
        hits = [_hit(found, weights, score) for found, score in islice(stories.values(), limit)]
        return Results([hit for hit, _ in hits], sorted({mark for _, marks in hits for mark in marks}), corrections)

    def newest(self, filters: Filters, limit: int, skip: int) -> list[Hit]:
        conditions, values = filters.sql()
        sql = f"SELECT id FROM documents WHERE {' AND '.join(['1', *conditions])} ORDER BY date DESC LIMIT ? OFFSET ?"
        ids = [id for (id,) in self.db.execute(sql, [*values, limit, skip])]
        return [_hit(found, {}, 0)[0] for found in self._load(ids)]

    def tally(self) -> list[tuple[str, str, str, int]]:
        """How many documents there are of each repository, type and branch, the most recently changed first."""
        sql = "SELECT repo, type, branch, count(*) FROM documents GROUP BY 1, 2, 3 ORDER BY max(date) DESC"
        return self.db.execute(sql).fetchall()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with super().writing():
            yield
            self.set_value("count", self.db.execute("SELECT count(*) FROM documents").fetchone()[0])

    def update(self, repo: str, type: Kind, documents: Mapping[str, Document | None]) -> None:
        """Put these in by their keys, and take out those that are None."""
        sql = f"SELECT id FROM documents WHERE repo = ? AND type = ? AND key IN {EACH}"
        ids = sorted(id for (id,) in self.db.execute(sql, [repo, type, each(documents)]))
        fresh = {key: document for key, document in documents.items() if document}
        for held in (found for id in ids for found in self._load([id])):
            if _DOCUMENT.decode(held.document) == fresh.get(held.key):
                del fresh[held.key]
                continue
            deletion = f"INSERT INTO texts (texts, rowid, {_COLUMNS}) VALUES ('delete', ?, ?, ?, ?, ?)"
            self.db.execute(deletion, [held.id, *held.columns])
            self.db.execute("DELETE FROM documents WHERE id = ?", [held.id])
            self.db.execute("DELETE FROM bodies WHERE id = ?", [held.id])
        (last,) = self.db.execute("SELECT coalesce(max(id), 0) FROM documents").fetchone()
        rows = [(id, document, _columns(document)) for id, document in enumerate(fresh.values(), last + 1)]
        self.db.executemany(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(id, repo, type, document.key, document.stands_for, *facets(document)) for id, document, _ in rows],
        )
        self.db.executemany("INSERT INTO bodies VALUES (?, ?)", [(id, pack((terms, d))) for id, d, terms in rows])
        insertion = f"INSERT INTO texts (rowid, {_COLUMNS}) VALUES (?, ?, ?, ?, ?)"
        self.db.executemany(insertion, [(id, *terms) for id, _, terms in rows])

    def keys(self, repo: str, type: str) -> set[str]:
        rows = self.db.execute("SELECT key FROM documents WHERE repo = ? AND type = ?", (repo, type))
        return {key for (key,) in rows}

    def scrub(self) -> None:
        """FTS5 only marks a removed document's terms. This rewrites the index without them."""
        self.db.execute("INSERT INTO texts (texts) VALUES ('optimize')")

    def _load(self, ids: list[int]) -> list[_Candidate]:
        sql = "SELECT date, documents.id, repo, documents.key, stands_for, body FROM json_each(?) AS wanted"
        sql += " CROSS JOIN documents ON documents.id = wanted.value CROSS JOIN bodies ON bodies.id = wanted.value"
        rows = self.db.execute(sql, [str(ids)]).fetchall()
        return [_Candidate._make(row[:-1] + unpack(row[-1], _BODY)) for row in rows]

    def _counts(self, terms: Iterable[str]) -> dict[str, tuple[int, int]]:
        """For each term that is found at all: in how many documents, and how many times."""
        rows = self.db.execute(f"SELECT term, doc, cnt FROM vocabulary WHERE term IN {EACH}", [each(terms)])
        return {term: (documents, uses) for term, documents, uses in rows}

    def _guess(self, word: str) -> tuple[str, list[str]] | None:
        """For a word that is found nowhere: the terms that it begins, the commonest it misspells, or its halves."""
        longer = "SELECT term FROM vocabulary WHERE term >= ? AND term <= ? LIMIT 5"
        if len(word) > 2 and (terms := [term for (term,) in self.db.execute(longer, [word, word + "\uffff"])]):
            return f"{word}…", terms
        spellings = words.respellings(word)
        counts = self._counts(spellings.keys() - words.FILLER)
        if best := max(counts, key=counts.__getitem__, default=""):
            return spellings[best], [best]
        for halves in ((word[:at], word[at:]) for at in range(3, min(len(word) - 2, 30))):
            if len(self._counts(terms := [words.stem(half) for half in halves])) == 2:
                return " ".join(halves), terms
        return None

    def _best(self, counts: Mapping[str, tuple[int, int]], filters: Filters, wanted: int) -> list[int]:
        phrases, thrifty, spent = [], [], 0
        for term in sorted(counts, key=counts.__getitem__):
            spent += counts[term][0]
            phrases.append(f'"{term}"')
            thrifty.append("head:" * (spent > _POSTINGS) + phrases[-1])
        conditions, values = filters.sql()
        source = "texts CROSS JOIN documents ON id = texts.rowid" if conditions else "texts"
        where = " AND ".join(["texts MATCH ?", *conditions])
        best = f"SELECT texts.rowid FROM {source} WHERE {where} ORDER BY bm25(texts, {str(ranking.BOOSTS)[1:-1]})"
        ids = []
        for match in dict.fromkeys(" OR ".join(attempt) for attempt in (thrifty, phrases) if attempt):
            ids = [id for (id,) in self.db.execute(f"{best} LIMIT ?", [match, *values, wanted])]
            if len(ids) == wanted:
                break
        return ids


def _columns(document: Document) -> list[str]:
    """As `ranking.scores` reads them."""
    columns: list[list[str]] = [[] for _ in ranking.COLUMNS]
    for field, texts in document.passages.items():
        columns[ranking.COLUMN_OF.get(field, 1)] += texts
    return list(map(words.lines, columns))


def _passage(document: Document, column: int, line: int) -> tuple[str, str]:
    """The field and the sentence that a line of `_columns` was made from."""
    for field, texts in document.passages.items():
        if ranking.COLUMN_OF.get(field, 1) == column:
            if line < len(texts):
                return field, texts[line]
            line -= len(texts)
    return "subject", ""


def _hit(found: _Candidate, weights: dict[str, float], score: float) -> tuple[Hit, list[str]]:
    document = _DOCUMENT.decode(found.document)
    field, text = _passage(document, *ranking.best_line(weights, found.columns))
    snippet, marks = words.snippet(text, weights)
    slug, hash = (document.key, "") if document.type == "topic" else ("", document.key)
    facts = document.title, snippet, document.branches[0], document.date, slug, hash, round(score, 3), document.status
    heir = document.stands_for if document.status == "superseded" else ""
    return Hit(document.id, document.type, *facts, field, found.repo, heir), marks
