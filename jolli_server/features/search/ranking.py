"""Orders the candidates that FTS5 found, by more than it can see: fields, neighbouring words and coverage."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

COLUMNS = ("head", "body", "context", "labels")
COLUMN_OF = {"subject": 0, "title": 0, "plan": 2, "note": 2, "reference": 2}
COLUMN_OF |= dict.fromkeys(("file", "ticket", "branch", "hash", "category"), 3)
WEIGHTS = (3.0, 1.0, 0.5, 1.0)


def rarity(matching: int, total: int) -> float:
    return math.log(1 + (total - matching + 0.5) / (matching + 0.5))


def scores(weights: Mapping[str, float], sequence: list[str], candidates: Sequence[Sequence[str]]) -> list[float]:
    pairs = {f" {a} {b} ": min(weights[a], weights[b]) for a, b in pairwise(sequence) if a in weights and b in weights}
    result = []
    for columns in candidates:
        score = 0.0
        for term, weight in weights.items():
            count = sum(w * text.count(f" {term} ") for w, text in zip(WEIGHTS, columns, strict=True))
            score += weight * count / (count + 0.6 + len(columns[1]) / 1500)
        result.append(score + 0.2 * sum(w for pair, w in pairs.items() if any(pair in text for text in columns)))
    return result
