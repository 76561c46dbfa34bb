"""What is searched, and what a search returns."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from jolli_server import render
from jolli_server.records import Evidence, Memory, Record, Status, Topic
from jolli_server.summary import Summary

_WRAP = re.compile(r"\n(?<!\n\n)(?![\n*-])")

Kind = Literal["commit", "topic"]
Passages = dict[str, list[str]]
"""The sentences of each field."""


class Document(Record):
    type: Kind
    key: str
    """A commit's hash, or a wiki page's slug."""
    title: str
    date: str
    status: Status
    branches: list[str]
    """Its own first, then those that it came from."""
    authors: list[str]
    passages: Passages
    stands_for: str = ""
    """The commit that this is another telling of. Of all such, a search shows only the best."""

    @property
    def id(self) -> str:
        return f"{self.type}:{self.key}"


class Hit(Record):
    id: str
    """`commit:<hash>`, or `topic:<slug>` for a wiki page."""
    type: Kind
    title: str
    snippet: str
    branch: str
    commit_date: str
    slug: str
    hash: str
    score: float
    status: Status
    matched_in: str
    """The field that the snippet is from. `evidence` is private conversation."""
    repo: str = ""
    """With `allRepos`: the repository's folder in the Memory Bank."""
    superseded_by: str = ""
    recap: str = ""
    topics: list[Topic] = []
    """Only with `hashes`, as `recap` is."""


class Results(Record):
    hits: list[Hit]
    words: list[str] = []
    """The words in the snippets that matched, for highlighting."""
    corrections: dict[str, str] = {}
    """Words of the query that are found nowhere, each with what was looked for instead."""
    truncated: bool = False
    """The budget left something out."""


def of_memory(memory: Memory | Summary, status: Status, evidence: Iterable[Evidence] = ()) -> Document:
    subject, _, message = memory.commit_message.partition("\n")
    prose = [("subject", subject), ("recap", memory.recap), *_topic_fields(memory.topics), ("message", message)]
    fields = [(field, _WRAP.sub(" ", text) if "\n" in text else text) for field, text in prose]
    fields += [("evidence", item.text or "") for item in evidence]
    fields += [("plan", text) for plan in memory.plans for text in (plan.title, plan.content)]
    fields += [("note", text) for note in memory.notes for text in (note.title, note.content)]
    fields += [("reference", f"{item.native_id} {item.title}") for item in memory.references]
    fields += [("file", path) for path in [*memory.files, *(p for t in memory.topics for p in t.files_affected)]]
    fields += [("ticket", memory.ticket_id), ("branch", memory.branch), ("hash", memory.commit_hash)]
    authors = [memory.commit_author, getattr(memory, "author_email", "")]
    title = render.subject(subject)
    return Document(
        "commit", memory.commit_hash, title, memory.commit_date, status, [memory.branch], authors, sentences(fields)
    )


def sentences(fields: Iterable[tuple[str, str]]) -> Passages:
    """Each sentence once: a draft repeats its commit message, which must not count double."""
    seen, passages = {""}, Passages()
    for field, text in fields:
        for line in map(str.strip, text.replace(". ", ".\n").replace("。", "。\n").split("\n")) if text else ():
            if line not in seen:
                seen.add(line)
                passages.setdefault(field, []).append(line)
    return passages


def _topic_fields(topics: list[Topic]) -> Iterator[tuple[str, str]]:
    for topic in topics:
        yield from (("title", topic.title), ("decisions", topic.decisions), ("trigger", topic.trigger))
        yield from (("response", topic.response), ("todo", topic.todo), ("category", topic.category))
