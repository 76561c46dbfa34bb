"""Text as search terms. Documents, queries and snippets all pass through here, so they always agree."""

import re
import string
import sys
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import islice
from typing import NamedTuple

# Scripts with no spaces between words (or, in Korean, none before a particle) are indexed in pairs of characters.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"  # To Python, Indic vowel signs are not letters.
_PIECE = re.compile(rf"([{_UNSPACED}]+)|\b([A-Za-z](?:\+\+|#))|({_LETTER}+(?:[_-]+{_LETTER}+)*)")
_SEAM = re.compile(r"[_-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SILENT = re.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad]|(?<=\w)['’](?:s\b|(?=t\b))")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
MARKS = string.punctuation.replace("+", "").replace("#", "")
"""Punctuation, less that of `C++` and `C#`."""
_LONGEST_TERM = 64
_MOST_TERMS = 64
_LONGEST_TEXT = 20_000
"""How much is read of a query, and of a run of text that has no space in it."""
_SNIPPET = 240
_FILLER = """a about also am an and any are as at be been being but by can could did do does for from had has have how i
if in into is it its me my no not now of on or our should so such than that the their them then there these they this
those to us was we were what when where whether which while who why will with would you your"""
FILLER = frozenset(_FILLER.split())


class Query(NamedTuple):
    terms: dict[str, str]
    """What to look for, each with the word that it came from."""
    sequence: list[str]
    """Every term in order, filler included."""
    emphasis: dict[str, float]
    """For the terms that count for more or less than their rarity says."""


def terms(text: str) -> str:
    """The terms of a text, in order, with spaces between them."""
    return " ".join(filter(None, map(_chunk, text.split())))


def lines(texts: list[str]) -> str:
    """The terms of each of these lines on a line of their own, with a space on both sides of every term."""
    return " " + " ".join(filter(None, map(_chunk, " \n ".join(texts).split(" ")))) + " "


def parse(query: str) -> Query:
    """There is no syntax: every character is text. Filler words count only in a query that has nothing else."""
    words = (word for chunk in query[:_LONGEST_TEXT].split() for word in _words(chunk, singles=False))
    found = [(stem(word), word, emphasis) for word, emphasis in islice(words, _MOST_TERMS * 4)]
    telling = ([item for item in found if item[1] not in FILLER or item[2] > 1] or found)[:_MOST_TERMS]
    emphases = {term: emphasis for term, _, emphasis in telling if emphasis != 1}
    return Query({term: word for term, word, _ in telling}, [term for term, _, _ in found], emphases)


def stem(word: str) -> str:
    return (_stemmer()(word) if word.isalpha() else word)[:_LONGEST_TERM]


def respellings(word: str) -> dict[str, str]:
    """The terms that are one slip of the keyboard away, each with its spelling."""
    if not (4 <= len(word) <= 30 and word.isalpha()):
        return {}
    letters = sorted({*(string.ascii_lowercase if word.isascii() else ""), *word})
    near = []
    for left, right in ((word[:at], word[at:]) for at in range(len(word) + 1)):
        near += [left + right[1:], left + right[1:2] + right[:1] + right[2:]]
        near += [left + letter + rest for letter in letters for rest in (right, right[1:])]
    return {stem(spelling): spelling for spelling in sorted(near, key=len, reverse=True) if len(spelling) > 3}


def snippet(line: str, weights: Mapping[str, float]) -> tuple[str, list[str]]:
    """The stretch of a line that holds the most of these terms, and the words in it that match."""
    found = [
        (word, matched) for word in re.finditer(r"\S+", line) if (matched := weights.keys() & _chunk(word[0]).split())
    ][:50]

    def near(start: int) -> list[tuple[re.Match[str], set[str]]]:
        return [(word, matched) for word, matched in found if start <= word.start() < start + _SNIPPET * 3 // 4]

    def worth(start: int) -> float:
        return sum(weights[term] for term in set().union(*(matched for _, matched in near(start))))

    first = max((word.start() for word, _ in found), key=worth, default=0)
    # A sentence in an unspaced script is one long word, in which the terms themselves stand.
    marks = [
        mark
        for word, matched in near(first)
        for mark in sorted(t for t in matched if not t.isascii() and t in word[0] and len(t) < 3)
        or [word[0].strip(MARKS)]
    ]
    first = min((line.find(mark, first) for mark in marks), default=first)
    start = max(0, min(first - _SNIPPET // 4, len(line) - _SNIPPET))
    start = line.find(" ", start, first) + 1 or start if start else 0
    end = start + _SNIPPET
    end = max(line.rfind(" ", end - 30, end), 0) or end if end < len(line) else end
    text = "…" * (start > 0) + " ".join(line[start:end].split()) + "…" * (end < len(line))
    return text, [mark for mark in marks if mark in text]


@cache
def _stemmer() -> Callable[[str], str]:
    if sys.version_info >= (3, 15):  # PyStemmer has no wheel for it, and needs a compiler and the network to build.
        from snowballstemmer import stemmer

        return lambda word: stemmer("english").stemWord(word)  # One stemmer cannot serve two threads.
    import Stemmer  # type: ignore[import-not-found]

    stem_word: Callable[[str], str] = Stemmer.Stemmer("english", 0).stemWord
    return stem_word


class _Terms(dict[str, str]):
    """The terms of each chunk between spaces. Indexing is mostly this look-up, and `lru_cache` takes twice as long."""

    def __missing__(self, chunk: str) -> str:
        if len(self) > 100_000:
            self.clear()
        bare = chunk.strip(MARKS)
        if bare.isascii() and bare.isalnum() and bare[1:].islower():  # Most are, and need none of the rules.
            found = stem(bare.lower())
        elif chunk == "\n":
            found = chunk
        else:
            found = " ".join([stem(word) for piece in chunk.split() for word, _ in _words(piece, singles=True)])
        return self.setdefault(chunk, found) if len(chunk) <= _LONGEST_TERM else found


_chunk = _Terms().__getitem__


def _words(chunk: str, *, singles: bool) -> Iterator[tuple[str, float]]:
    """Each word with its emphasis. A name gives its parts and then the whole, so that `RateLimiter`, `rate_limiter`
    and `ratelimiter` meet. The whole counts for little, as its parts have been counted.
    """
    chunk = unicodedata.normalize("NFC", _SILENT.sub("", unicodedata.normalize("NFKD", chunk[:_LONGEST_TEXT])))
    for unspaced, language, name in _PIECE.findall(chunk):
        if unspaced:
            yield from ((unspaced[at : at + 2], 1) for at in range(len(unspaced) - 1))
            yield from ((single, 1) for single in unspaced if singles or len(unspaced) == 1)
        else:
            parts = [part.casefold().translate(_STROKED) for part in _SEAM.split(language or name)]
            yield from ((part, 1.3 if name[:2].isupper() and name[1:] else 1) for part in parts)
            yield from [("".join(parts), 0.3)] if len(parts) > 1 else ()
