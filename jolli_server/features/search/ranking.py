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


def _signs(query: Query, weights: Mapping[str, float], candidates: Sequence[Sequence[str]]) -> list[Signs]:
    # A short term must stand alone. A longer one may be part of a word, as `sender` is of `walsender`.
    needles = [(f" {term} ", term if len(term) > 2 else f" {term} ", weight) for term, weight in weights.items()]
    phrases = _phrases(query.sequence)
    usual = sum(len(columns[1]) for columns in candidates) / (len(candidates) or 1) + 1
    found = []
    for head, body, context, labels in candidates:
        text, stretch = "\n".join((head, body, context, labels, "")), 0.5 + 0.5 * len(body) / usual
        frequency = coverage = title = 0.0
        sentences: dict[int, float] = {}
        for word, part, weight in needles:
            if part not in text:
                continue
            coverage += weight
            title += weight * (part in head)
            count = 3 * head.count(word) + body.count(word) / stretch + (word in labels) + 0.5 * (word in context)
            frequency += weight * count / (count + 1)
            end = 0
            while (at := text.find(word, end)) >= 0:
                end = text.find("\n", at)
                sentences[end] = sentences.get(end, 0) + weight
        shared = sum(1 + sum(run in text for run in longer) for pair, longer in phrases.items() if pair in text)
        best = max(sentences.values(), default=0.0)
        found.append(Signs(frequency, coverage, best, title / sum(weights.values()), float(shared)))
    return found


def _phrases(sequence: list[str]) -> dict[str, set[str]]:
    """Each pair of neighbours in the query, with the runs of three that begin with it."""
    phrases: dict[str, set[str]] = {f" {a} {b} ": set() for a, b in pairwise(sequence)}
    for (a, b), c in zip(pairwise(sequence), sequence[2:], strict=False):
        phrases[f" {a} {b} "].add(f" {a} {b} {c} ")
    return phrases
