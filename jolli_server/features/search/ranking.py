"""Orders the candidates that FTS5 found, by more than it can see. The numbers are fitted to a dev set of queries."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from jolli_server.features.search.words import Query

COLUMNS = ("head", "body", "context", "labels")
COLUMN_OF = {"subject": 0, "title": 0, "plan": 2, "note": 2, "reference": 2}
COLUMN_OF |= dict.fromkeys(("file", "ticket", "branch", "hash", "category"), 3)
"""Each field's column, where that is not `body`."""
BOOSTS = (3.0, 1.0, 0.5, 1.0)


class Signs(NamedTuple):
    frequency: float
    """BM25 over the columns."""
    coverage: float
    """The terms that it has at all, even inside longer words."""
    sentence: float
    """The terms that it has in one sentence."""
    title: float
    """The share of the query that is in its titles."""
    phrases: float
    """How many runs of two and of three words it shares with the query."""


_FACTORS = Signs(0.13, 0.2, 0.21, 4.5, 0.25)


def weight(documents: int, uses: int, total: int) -> float:
    """A term tells more if it is rare, and if the documents that use it use it again: it is what they are about."""
    return math.log(1 + (total - documents + 0.5) / (documents + 0.5)) * math.pow(min(uses / documents, 5), 0.6)


def scores(query: Query, weights: Mapping[str, float], candidates: Sequence[Sequence[str]]) -> list[float]:
    """Each candidate is its columns: a line of terms for each sentence, with a space on both sides of every term."""
    return [sum(map(float.__mul__, _FACTORS, signs)) for signs in _signs(query, weights, candidates)]


def best_line(weights: Mapping[str, float], columns: Sequence[str]) -> tuple[int, int]:
    """The column and line to show of a hit: the one with the most of the query, or else the first of the body."""
    subject, worths = columns[0].partition("\n")[0], {(1, 0): 0.0}
    for term, weight in weights.items():
        word = f" {term} "
        # The subject is shown anyway, so another title or a path is worth showing only for a term that it lacks.
        for number in (1, 2) if word in subject else (0, 1, 2, 3):
            column, at = columns[number] + "\n", 0
            while (at := column.find(word, at)) >= 0:
                place = number, column.count("\n", 0, at)
                worths[place] = worths.get(place, 0) + weight
                at = column.find("\n", at)
    return max(sorted(worths), key=worths.__getitem__)


def _signs(query: Query, weights: Mapping[str, float], candidates: Sequence[Sequence[str]]) -> list[Signs]:
    # A short term must stand alone. A longer one may be part of a word, as `sender` is of `walsender`.
    needles = [(term, f" {term} ", term if len(term) > 2 else f" {term} ", weight) for term, weight in weights.items()]
    phrases, whole = _phrases(query.sequence), sum(weights.values())
    usual = sum(len(columns[1]) for columns in candidates) / (len(candidates) or 1) + 1
    found = []
    for head, body, context, labels in candidates:
        text, stretch = "\n".join((head, body, context, labels, "")), 0.5 + 0.5 * len(body) / usual
        frequency = coverage = title = 0.0
        sentences: dict[int, float] = {}
        absent = set()
        for term, word, part, weight in needles:
            if (at := text.find(part)) < 0:
                absent.add(term)
                continue
            coverage += weight
            title += weight * (at < len(head))
            uses, end, at = 0, -1, max(0, at - 1)
            while (at := text.find(word, at)) >= 0:
                uses += len(head) < at < len(head) + len(body)
                if at > end:
                    end = text.find("\n", at)
                    sentences[end] = sentences.get(end, 0) + weight
                at += len(word)
            count = 3 * head.count(word) + uses / stretch + (word in labels) + 0.5 * (word in context)
            frequency += weight * count / (count + 1)
        shared = 0.0
        for terms, (pair, longer) in phrases.items():
            if absent.isdisjoint(terms) and pair in text:
                shared += 1 + sum(run in text for run in longer)
        found.append(Signs(frequency, coverage, max(sentences.values(), default=0.0), title / whole, shared))
    return found


def _phrases(sequence: list[str]) -> dict[tuple[str, str], tuple[str, set[str]]]:
    """Each pair of neighbours in the query: its text, and the runs of three that begin with it."""
    phrases = {(a, b): (f" {a} {b} ", set[str]()) for a, b in pairwise(sequence)}
    for (a, b), c in zip(pairwise(sequence), sequence[2:], strict=False):
        phrases[a, b][1].add(f" {a} {b} {c} ")
    return phrases
