"""The second phase of a search: whole topics for chosen commits, within a budget."""

import re

import msgspec

from jolli_server import render, summary
from jolli_server.errors import BadInput, NotFound
from jolli_server.features.recall.budget import BYTES_PER_TOKEN
from jolli_server.features.search import everywhere
from jolli_server.features.search.documents import Hit, Results
from jolli_server.store.workspace import Workspace


def load(ws: Workspace, hashes: list[str], *, all_repos: bool) -> Results:
    hits: dict[str, Hit] = {}
    for typed in hashes:
        prefix = typed.strip().lower().removeprefix("commit:")
        if not re.fullmatch("[0-9a-f]{4,64}", prefix):
            raise BadInput(f"{typed!r} is not a commit hash.", "Give at least its first four characters.")
        found = _in_bank(ws, prefix) if all_repos else _here(ws, prefix)
        if not found:
            raise NotFound(f"No memory has the hash {prefix}.", "Take a hash from the hits of a search.")
        if len({hit.id for hit in found}) > 1:
            raise BadInput(f"More than one memory begins with {prefix}.", "Give more of the hash.")
        hits.setdefault(found[0].id, found[0])
    return Results(list(hits.values()))


def fit(results: Results, budget: int) -> Results:
    """Cut to `budget` tokens of JSON: first how each topic was done, then the last hits. No hit is cut in half."""

    def excess() -> int:
        return _size(results) - budget * BYTES_PER_TOKEN

    if excess() <= 0:
        return results
    results.truncated, results.words, results.corrections = True, [], {}
    over = excess()
    for hit in reversed(results.hits):
        if over > 0 and hit.topics:
            over -= _size(hit, 2)
            hit.topics = [msgspec.structs.replace(topic, trigger="", response="", evidence=[]) for topic in hit.topics]
            over += _size(hit, 2)
    while over > 0 and results.hits:
        over -= _size(results.hits.pop(), 2)
    return results


def _size(value: object, depth: int = 0) -> int:
    """As the command prints it, indented, which is the longest form."""
    text = msgspec.json.format(msgspec.json.encode(value), indent=2)
    return len(text) + 2 * depth * (text.count(b"\n") + 1) + 1


def _here(ws: Workspace, prefix: str) -> list[Hit]:
    hits = [_hit(summary.shown(stored.memory, stored.status)) for stored in ws.index.starting_with(prefix)]
    for topic in (topic for hit in hits for topic in hit.topics):
        topic.evidence = ws.private.reveal(topic.evidence)
    return hits


def _in_bank(ws: Workspace, prefix: str) -> list[Hit]:
    paths = ((f.name, path) for f in everywhere.folders(ws) for path in f.glob(f".jolli/summaries/{prefix}*.json"))
    return [_hit(found, repo) for repo, path in paths if (found := everywhere.summary(path))]


def _hit(found: summary.Summary, repo: str = "") -> Hit:
    hash, title = found.commit_hash, render.subject(found.commit_message)
    facts = title, "", found.branch, found.commit_date, "", hash, 0.0, found.status, "hash", repo
    return Hit(f"commit:{hash}", "commit", *facts, recap=found.recap, topics=found.topics)
