"""A full-text index of documents."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any

import msgspec

from jolli_server.features.search import ranking, words
from jolli_server.features.search.documents import Document, Hit, Results
from jolli_server.features.search.filters import Filters, facets
from jolli_server.store.cache import Cache
from jolli_server.store.standing import EACH, each

if TYPE_CHECKING:
    from sqlite_utils import Database

_CANDIDATES = 40
_POSTINGS = 3000
"""FTS5 spends about a microsecond on each match, so words beyond this many matches are first tried in titles only."""
_RETOLD = 0.7
"""What a score is worth in a document that stands for another."""
_COLUMNS = ", ".join(ranking.COLUMNS)
_NAMED = "SELECT id FROM documents WHERE repo = ? AND type = ? AND key = ?"
_DECODER = msgspec.json.Decoder(Document)


def _tables(db: "Database") -> None:
    names = ("repo", "type", "key", "stands_for", "date", "branch", "branches", "files", "authors")
    documents = db.create_table("documents", {"id": int} | dict.fromkeys(names, str), pk="id")
    documents.create_index(["repo", "type", "key"], unique=True)
    tokenizer = '''"ascii tokenchars '+#'"'''  # The text is terms already.
    db.execute(f"CREATE VIRTUAL TABLE texts USING fts5({_COLUMNS}, json UNINDEXED, tokenize = {tokenizer})")
    db.execute("INSERT INTO texts (texts, rank) VALUES ('hashsize', 16000000)")
    db.execute("CREATE VIRTUAL TABLE vocabulary USING fts5vocab(texts, row)")


class Engine(Cache):
    migrations = (_tables,)

    def search(self, text: str, filters: Filters, limit: int) -> Results:
        query, total = words.parse(text), int(self.value("count") or 0)
        counts, corrections = self._counts(query.terms), {}
        for term, word in query.terms.items():
            if term not in counts and query.emphasis.get(term, 1) >= 1 and (guess := self._guess(word)):
                counts |= self._counts(guess[1])
                corrections[word] = guess[0]
        weights = {term: ranking.weight(*count, total) * query.emphasis.get(term, 1) for term, count in counts.items()}
        rows = self._candidates(counts, filters, max(_CANDIDATES, limit * 2))
        scores = ranking.scores(query, weights, [row[5:] for row in rows])
        scored: list[Any] = [
            (score * (_RETOLD if row[4] else 1), *row) for score, row in zip(scores, rows, strict=True)
        ]
        stories: dict[tuple[str, str], tuple[int, list[str], float]] = {}
        for score, _, id, repo, key, stands_for, *columns in sorted(scored, reverse=True):
            stories.setdefault((repo, stands_for or key), (id, columns, score))
        hits = [_hit(self._document(id), columns, weights, s) for id, columns, s in islice(stories.values(), limit)]
        return Results([hit for hit, _ in hits], sorted({mark for _, marks in hits for mark in marks}), corrections)

    def newest(self, filters: Filters, limit: int, skip: int) -> list[Hit]:
        conditions, values = filters.sql()
        sql = f"SELECT id FROM documents WHERE {' AND '.join(['1', *conditions])} ORDER BY date DESC LIMIT ? OFFSET ?"
        documents = [self._document(id) for (id,) in self.db.execute(sql, [*values, limit, skip]).fetchall()]
        return [_hit(document, _columns(document), {}, 0)[0] for document in documents]

    def tally(self) -> list[tuple[str, str, str, int]]:
        """How many documents there are of each repository, type and branch, the most recently changed first."""
        sql = "SELECT repo, type, branch, count(*) FROM documents GROUP BY 1, 2, 3 ORDER BY max(date) DESC"
        return self.db.execute(sql).fetchall()

    @contextmanager
    def writing(self) -> Iterator[None]:
        with super().writing():
            yield
            self.set_value("count", self.db.execute("SELECT count(*) FROM documents").fetchone()[0])

    def put(self, documents: Iterable[Document]) -> None:
        # FTS5 writes out its buffer whenever it is read, so all the reading comes first.
        fresh = []
        for document in documents:
            content, name = msgspec.json.encode(document), (document.repo, document.type, document.key)
            if held := self.db.execute(_NAMED, name).fetchone():
                if self.db.execute("SELECT 1 FROM texts WHERE rowid = ? AND json = ?", (*held, content)).fetchone():
                    continue
                self.remove(*name)
            values = (*name, document.stands_for, *facets(document))
            id = self.db.execute(f"INSERT INTO documents VALUES (NULL{', ?' * len(values)})", values).lastrowid
            fresh.append((id, document, content))
        rows = ((id, *_columns(document), content) for id, document, content in fresh)
        self.db.executemany(f"INSERT INTO texts (rowid, {_COLUMNS}, json) VALUES (?, ?, ?, ?, ?, ?)", rows)

    def remove(self, repo: str, type: str, key: str) -> bool:
        if held := self.db.execute(_NAMED, (repo, type, key)).fetchone():
            self.db.execute("DELETE FROM texts WHERE rowid = ?", held)
            self.db.execute("DELETE FROM documents WHERE id = ?", held)
        return bool(held)

    def keys(self, repo: str, type: str) -> set[str]:
        rows = self.db.execute("SELECT key FROM documents WHERE repo = ? AND type = ?", (repo, type))
        return {key for (key,) in rows}

    def scrub(self) -> None:
        """FTS5 only marks a removed document's terms. This rewrites the index without them."""
        self.db.execute("INSERT INTO texts (texts) VALUES ('optimize')")

    def _document(self, id: int) -> Document:
        return _DECODER.decode(self.db.execute("SELECT json FROM texts WHERE rowid = ?", [id]).fetchone()[0])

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

    def _candidates(self, counts: Mapping[str, tuple[int, int]], filters: Filters, wanted: int) -> list[Any]:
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
        found = (
            f"SELECT date, id, repo, key, stands_for, {_COLUMNS} FROM documents CROSS JOIN texts ON id = texts.rowid"
        )
        return self.db.execute(f"{found} WHERE id IN {EACH}", [str(ids)]).fetchall()


def _columns(document: Document) -> list[str]:
    """As `ranking.scores` reads them."""
    columns: list[list[str]] = [[] for _ in ranking.COLUMNS]
    for field, text in document.passages:
        columns[ranking.COLUMN_OF.get(field, 1)].append(text)
    return list(map(words.lines, columns))


def _hit(document: Document, columns: list[str], weights: dict[str, float], score: float) -> tuple[Hit, list[str]]:
    lines = [iter(column.split("\n")) for column in columns]
    needles = [(f" {term} ", weight) for term, weight in weights.items() if any(term in each for each in columns)]
    # The subject is shown anyway, so another title or a path is worth showing only for a term that it lacks.
    unseen = [(needle, weight) for needle, weight in needles if needle not in columns[0].partition("\n")[0]]
    best, (field, text) = -1.0, ("subject", "")
    for passage in document.passages:
        line = next(lines[column := ranking.COLUMN_OF.get(passage[0], 1)])
        worth = 0.0
        for needle, weight in needles if column in (1, 2) else unseen:
            if needle in line:
                worth += weight
        if worth > best and (worth or column == 1):
            best, (field, text) = worth, passage
    snippet, marks = words.snippet(text, weights)
    slug, hash = (document.key, "") if document.type == "topic" else ("", document.key)
    facts = document.title, snippet, document.branches[0], document.date, slug, hash, round(score, 3), document.status
    heir = document.stands_for if document.status == "superseded" else ""
    return Hit(document.id, document.type, *facts, field, document.repo, heir), marks
