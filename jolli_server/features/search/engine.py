"""A full-text index of documents in one SQLite file. It is a cache: when in doubt, it starts again."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from jolli_server.features.search import ranking, words
from jolli_server.features.search.documents import Document, Hit, Results
from jolli_server.features.search.filters import Filters, facets
from jolli_server.files import locked
from jolli_server.store.standing import EACH, each

if TYPE_CHECKING:
    from sqlite_utils import Database

T = TypeVar("T")

_VERSION = 1
_CANDIDATES = 40
_POSTINGS = 3000
"""FTS5 spends about a microsecond on each match, so words beyond this many matches are first tried in titles only."""
_COLUMNS = ", ".join(ranking.COLUMNS)
_DECODER = msgspec.json.Decoder(Document)


def run(path: Path | None, job: Callable[["Engine"], T]) -> T:
    """Do a job on the index at `path`. The job must fill it if it is empty, as it is after any damage."""
    for _ in range(2 if path else 0):
        assert path
        try:
            with closing(_open(path)) as db:
                return job(Engine(db))
        except (sqlite3.DatabaseError, msgspec.DecodeError):
            discard(path)
        except PermissionError:
            break
    with closing(_create(sqlite3.connect(":memory:", isolation_level=None))) as db:  # A full or read-only disk.
        return job(Engine(db))


def discard(path: Path) -> None:
    for file in path.parent.glob(f"{path.name}*"):
        try:
            file.unlink(missing_ok=True)
        except PermissionError:
            return


class Engine:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def search(self, text: str, filters: Filters, limit: int) -> Results:
        query, total = words.parse(text), int(self.cursor("count") or 0)
        counts, corrections = self._counts(query.terms), {}
        for term, word in query.terms.items():
            if term not in counts and (guesses := self._guesses(term, word)):
                counts |= self._counts(guesses)
                corrections[word] = " ".join(guesses.values())
        weights = {term: ranking.weight(*count, total) * query.emphasis.get(term, 1) for term, count in counts.items()}
        rows = self._candidates(
            {term: count[0] for term, count in counts.items()}, filters, max(_CANDIDATES, limit * 2)
        )
        scores = ranking.scores(query, weights, [row[2:] for row in rows])
        results, told = Results([], corrections=corrections), set()
        for score, (id, _, *columns) in sorted(zip(scores, rows, strict=True), key=_order, reverse=True):
            document = _DECODER.decode(self.db.execute("SELECT json FROM texts WHERE rowid = ?", [id]).fetchone()[0])
            if (story := (document.repo, document.stands_for or document.key)) not in told:
                told.add(story)
                hit, marks = _hit(document, columns, weights, score)
                results.hits.append(hit)
                results.words += marks
                if len(told) == limit:
                    break
        results.words = sorted(set(results.words))
        return results

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield
            self.set_cursor("count", str(self.db.execute("SELECT count(*) FROM documents").fetchone()[0]))

    def cursor(self, name: str) -> str:
        """How far the index has followed one of its sources."""
        row = self.db.execute("SELECT value FROM cursors WHERE name = ?", [name]).fetchone()
        return str(row[0]) if row else ""

    def set_cursor(self, name: str, value: str) -> None:
        self.db.execute("REPLACE INTO cursors VALUES (?, ?)", [name, value])

    def put(self, documents: Iterable[Document]) -> None:
        # FTS5 writes out its buffer whenever another table is touched between two of its rows.
        fresh = []
        for document in documents:
            content, name = msgspec.json.encode(document), (document.repo, document.type, document.key)
            if not self._holds(name, content):
                self.remove(*name)
                row = self.db.execute(
                    "INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", name + facets(document)
                )
                fresh.append((row.lastrowid, document, content))
        rows = ((id, *_columns(document), content) for id, document, content in fresh)
        self.db.executemany(f"INSERT INTO texts (rowid, {_COLUMNS}, json) VALUES (?, ?, ?, ?, ?, ?)", rows)

    def remove(self, repo: str, type: str, key: str) -> bool:
        where = "FROM documents WHERE repo = ? AND type = ? AND key = ?"
        if row := self.db.execute(f"SELECT id {where}", (repo, type, key)).fetchone():
            self.db.execute("DELETE FROM texts WHERE rowid = ?", row)
            self.db.execute("DELETE FROM documents WHERE id = ?", row)
        return bool(row)

    def keys(self, repo: str, type: str) -> set[str]:
        return {
            key for (key,) in self.db.execute("SELECT key FROM documents WHERE repo = ? AND type = ?", (repo, type))
        }

    def scrub(self) -> None:
        """FTS5 only marks a removed document's terms. This rewrites the index without them."""
        self.db.execute("INSERT INTO texts (texts) VALUES ('optimize')")

    def _holds(self, name: tuple[str, str, str], content: bytes) -> bool:
        id = "SELECT id FROM documents WHERE repo = ? AND type = ? AND key = ?"
        return bool(
            self.db.execute(f"SELECT 1 FROM texts WHERE rowid = ({id}) AND json = ?", (*name, content)).fetchone()
        )

    def _counts(self, terms: Iterable[str]) -> dict[str, tuple[int, int]]:
        """For each term that is found at all: in how many documents, and how many times."""
        rows = self.db.execute(f"SELECT term, doc, cnt FROM vocabulary WHERE term IN {EACH}", [each(terms)])
        return {term: (documents, uses) for term, documents, uses in rows}

    def _guesses(self, term: str, word: str) -> dict[str, str]:
        """For a word that is found nowhere: the terms that it begins, or else the commonest that it misspells."""
        longer = "SELECT term FROM vocabulary WHERE term >= ? AND term <= ? LIMIT 5"
        if len(word) > 2 and (rows := self.db.execute(longer, [word, word + "\uffff"]).fetchall()):
            return {term: f"{word}…" * (number == 0) for number, (term,) in enumerate(rows)}
        spellings = words.respellings(word)
        counts = self._counts(spellings.keys() - words.FILLER)
        return {term: spellings[term] for term in sorted(counts, key=counts.__getitem__)[-1:]}

    def _candidates(self, counts: dict[str, int], filters: Filters, wanted: int) -> list[tuple[int, str, str]]:
        conditions, values = filters.sql()
        phrases, thrifty, spent = [], [], 0
        for term in sorted(counts, key=counts.__getitem__):
            spent += counts[term]
            phrases.append(f'"{term}"')
            thrifty.append("head:" * (spent > _POSTINGS) + phrases[-1])
        source = "texts CROSS JOIN documents ON id = texts.rowid" if conditions else "texts"
        where = " AND ".join(["texts MATCH ?", *conditions])
        best = f"SELECT texts.rowid FROM {source} WHERE {where} ORDER BY bm25(texts, {str(ranking.BOOSTS)[1:-1]})"
        ids = []
        for match in dict.fromkeys(" OR ".join(attempt) for attempt in (thrifty, phrases) if attempt):
            ids = [id for (id,) in self.db.execute(f"{best} LIMIT ?", [match, *values, wanted])]
            if len(ids) == wanted:
                break
        found = f"SELECT id, date, {_COLUMNS} FROM documents CROSS JOIN texts ON id = texts.rowid WHERE id IN {EACH}"
        return self.db.execute(found, [str(ids)]).fetchall()


def _order(scored: tuple[float, tuple[int, str, str]]) -> tuple[float, str]:
    return scored[0], scored[1][1]


def _columns(document: Document) -> list[str]:
    """Each passage's terms on a line of their own, with a space on both sides of every term."""
    columns: list[list[str]] = [[] for _ in ranking.COLUMNS]
    for field, text in document.passages:
        columns[ranking.COLUMN_OF.get(field, 1)].append(f" {words.terms(text)} ")
    return ["\n".join(lines) for lines in columns]


def _hit(document: Document, columns: list[str], weights: dict[str, float], score: float) -> tuple[Hit, list[str]]:
    lines = [iter(column.split("\n")) for column in columns]
    needles = [(f" {term} ", weight) for term, weight in weights.items()]
    best, (field, text) = -1.0, ("subject", "")
    for passage in document.passages:
        line = next(lines[ranking.COLUMN_OF.get(passage[0], 1)])
        worth = sum([weight for needle, weight in needles if needle in line])
        if passage[0] != "subject" and worth > best:  # The subject is shown anyway.
            best, (field, text) = worth, passage
    snippet, marks = words.snippet(text, weights)
    slug, hash = (document.key, "") if document.type == "topic" else ("", document.key)
    facts = document.title, snippet, document.branches[0], document.date, slug, hash, round(score, 3), document.status
    heir = document.stands_for if document.status == "superseded" else ""
    return Hit(document.id, document.type, *facts, field, document.repo, heir), marks


def _open(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=600, isolation_level=None)
    db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
    if db.execute("PRAGMA user_version").fetchone()[0] != _VERSION:
        with locked(path.with_suffix(".lock")):
            _create(db)
    return db


def _create(db: sqlite3.Connection) -> sqlite3.Connection:
    """Importing sqlite-utils takes longer than a search, so only a new file pays for it."""
    import sqlite_utils

    migrations = sqlite_utils.Migrations("search")
    migrations()(_tables)
    migrations.apply(sqlite_utils.Database(db, execute_plugins=False))
    db.execute(f"PRAGMA user_version = {_VERSION}")
    return db


def _tables(db: "Database") -> None:
    db.create_table("cursors", {"name": str, "value": str}, pk="name")
    names = ("repo", "type", "key", "date", "branches", "files", "authors")
    documents = db.create_table("documents", {"id": int} | dict.fromkeys(names, str), pk="id")
    documents.create_index(["repo", "type", "key"], unique=True)
    db.execute(
        f"""CREATE VIRTUAL TABLE texts USING fts5({_COLUMNS}, json UNINDEXED, tokenize = "ascii tokenchars '+#'")"""
    )
    db.execute("INSERT INTO texts (texts, rank) VALUES ('hashsize', 16000000)")
    db.execute("CREATE VIRTUAL TABLE vocabulary USING fts5vocab(texts, row)")
