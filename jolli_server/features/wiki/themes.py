"""A theme is the topics, from any number of commits, that are about one thing. Signs tell which belong together."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, repeat
from pathlib import PurePosixPath

from msgspec.structs import replace

from jolli_server.features.search import words
from jolli_server.records import Evidence, Memory, Record, Status, Topic
from jolli_server.store.bank import page_path
from jolli_server.store.index import Stored

_VERBS = """add allow avoid bug change chore clean create ensure feat fix handle implement improve instead
introduce keep make merge move new only over rather refactor remove rename replace revert set some stop support switch
test up update use via wip without"""
_CHORES = frozenset(_VERBS.split())
"""Words that say what was done, and never what it was done to."""
GONE = ("superseded", "dropped")
_MOST_FILES = 8
_MOST_SIGNS = 32
FULL = 100
"""A theme of this many entries attracts no more. Its page stays readable, and a commit's work stays small."""


class Entry(Record):
    """One topic of one commit."""

    commit: str
    digest: str
    """Of its words, so that it is known again after a rebase."""
    title: str
    decisions: str
    todo: str
    evidence: list[Evidence]
    files: list[str]
    subject: str
    author: str
    date: str
    branch: str
    page: str
    """Its memory's page in the Memory Bank."""
    status: Status
    signs: dict[str, float]
    position: str = ""


class Written(Record):
    """What a model said of a theme. It holds for as long as every entry that it was said of is still there."""

    basis: list[str]
    title: str
    overview: str
    replaced: dict[str, str]
    """Ids of decisions, each with the id of the one that took its place."""


class Theme(Record):
    slug: str
    founder: str
    """The digest of the entry that the slug was taken from."""
    entries: list[Entry]
    written: Written | None = None
    title: str = ""
    """As it was when the theme was saved."""

    @property
    def digests(self) -> set[str]:
        return {entry.digest for entry in self.entries}

    def with_only(self, entries: list[Entry]) -> "Theme":
        theme = Theme(self.slug, self.founder, entries)
        theme.written = self.written if self.written and theme.digests.issuperset(self.written.basis) else None
        return theme


def entries(stored: Stored | None) -> list[Entry]:
    if not stored or stored.status in GONE:
        return []
    memory, found = stored.memory, []
    facts = memory.subject, memory.commit_author, memory.commit_date, memory.branch, page_path(memory)
    for topic in memory.topics:
        topic = replace(topic, decisions=topic.decisions or topic.trigger)  # A draft has only the commit's message.
        digest = hashlib.sha256(f"{topic.title}\0{topic.decisions}".encode()).hexdigest()[:16]
        files = (topic.files_affected or (memory.files if len(memory.topics) == 1 else []))[:_MOST_FILES]
        evidence = [item for item in topic.evidence if item.kind == "decision"]
        said = topic.title, topic.decisions, topic.todo, evidence
        found.append(
            Entry(
                memory.commit_hash, digest, *said, files, *facts, stored.status, _signs(topic, files), position(memory)
            )
        )
    return found


def position(memory: Memory) -> str:
    """Sorts oldest first. Commits of one second keep the order in which they were remembered."""
    return memory.commit_date + memory.generated_at


def telling(text: str) -> dict[str, str]:
    """The terms that could name a theme, each with its word."""
    return dict(_telling(text))


def profile(theme: Theme) -> dict[str, float]:
    """The signs of a theme's latest entries, each with how typical it is, from 0 to 1."""
    latest = theme.entries[-20:]
    counts = Counter(chain.from_iterable([entry.signs for entry in latest]))
    return {sign: math.sqrt(count / len(latest)) for sign, count in counts.most_common(_MOST_SIGNS)}


def _telling(text: str) -> Iterator[tuple[str, str]]:
    return chain.from_iterable(map(_of_chunk, map(str.strip, text.split(), repeat(words.MARKS))))


@lru_cache(1 << 15)
def _of_chunk(chunk: str) -> tuple[tuple[str, str], ...]:
    query = words.parse(chunk)
    return tuple(
        (term, word)
        for term, word in query.terms.items()
        if len(term) > 1 and query.emphasis.get(term, 1) >= 1 and not word.isdigit()
        and word not in words.FILLER and _CHORES.isdisjoint((term, word, term + "e"))
    )  # fmt: skip


def _signs(topic: Topic, files: list[str]) -> dict[str, float]:
    """Files (marked by a slash) carry too little to join a theme alone: every change may touch the same one."""
    title = list(telling(topic.title))[:8]
    named = [term for path in files[:3] for term in telling(PurePosixPath(path).stem)]
    uses = Counter([term for term, _ in _telling(topic.decisions)])
    decided = [term for term, _ in uses.most_common(4)]
    signs: defaultdict[str, float] = defaultdict(float)
    paths = [f"/{path}" for path in files if "\0" not in path]  # SQLite's JSON would cut it short there.
    for group, share in ((title, 0.6), (paths, 0.2), (named, 0.05), (decided, 0.15)):
        for sign in group:
            signs[sign] += share / len(group)
    return {sign: round(share, 3) for sign, share in signs.items()}
