"""The original Jolli's summaries and transcripts, as our memories and turns."""

import codecs
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from jolli_server.capture.references import body_file
from jolli_server.git.commits import Commit
from jolli_server.records import (
    FORMAT,
    Conversation,
    DiffStats,
    Link,
    LinkKind,
    LlmCall,
    Memory,
    Message,
    ModelUsage,
    Note,
    Plan,
    Record,
    Reference,
    Topic,
    Turn,
    TurnRef,
    timestamp,
)
from jolli_server.redact import redact_value
from jolli_server.store.private import Private

T = TypeVar("T")
Node = dict[str, Any]
"""A summary in the original's form, with hashes for `children`, and complete in itself whatever its version."""

WHY = "imported from the original Jolli"
TEXT_LIMIT = 200_000_000
"""Bytes of one transcript."""
HASH = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_KINDS: dict[str, LinkKind] = {"amend": "amend", "rebase": "rebase", "squash": "squash", "cherry-pick": "cherry-pick"}
_PLACED = {
    *("commitHash", "commitMessage", "commitAuthor", "commitDate", "branch", "generatedAt", "commitType", "treeHash"),
    *("topics", "recap", "ticketId", "children", "diffStats", "stats", "llm", "plans", "notes", "references"),
}


class _Entry(Record):
    role: str = ""
    content: str | None = None
    timestamp: str | None = None


class _Session(Record):
    session_id: str = ""
    source: str | None = None
    entries: list[_Entry] = []
    usage_by_model: list[dict[str, Any]] | None = None


class _Transcript(Record):
    sessions: list[_Session]


def nodes(content: bytes) -> list[Node]:
    """A tree's summaries, the root first. A ValueError if it is not one."""
    try:
        return _flatten(decode(content, Node))
    except (TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ValueError(f"not a summary ({error!r})") from None


def attachments(node: Node) -> Iterator[str]:
    """The paths of the files that belong to a summary."""
    yield from (f"transcripts/{id}.json" for id in node["transcripts"])
    for plan in node["plans"]:
        yield from (f"plans/{plan.get('slug')}.md", f"plan-progress/{plan.get('slug')}.json")
    yield from (f"notes/{note.get('id')}.md" for note in node["notes"])
    yield from map(_reference_path, node["references"])


def memory(node: Node, files: Mapping[str, bytes], commit: Commit | None) -> Memory:
    """Redacted, and with no conversation yet. A ValueError names a field that has the wrong type."""
    topics = [_filled(Topic, {**topic, "evidence": None}) for topic in node["topics"]]
    kind = _KINDS.get(str(node.get("commitType"))) or ("squash" if len(node["children"]) > 1 else "amend")
    extra = {key: value for key, value in node.items() if key not in _PLACED and value != []}
    if progress := [_text(files, path) for path in attachments(node) if "-progress/" in path and path in files]:
        extra["planProgress"] = progress
    stats = node.get("diffStats") or node.get("stats") or {}
    texts = ("commitMessage", "commitAuthor", "branch", "recap", "ticketId", "treeHash")
    result = _filled(
        Memory,
        {key: node.get(key) for key in texts}
        | {"format": FORMAT, "author": "draft" if node.get("summaryError") else "model"}
        | {"commitType": node.get("commitType") or "commit", "diffStats": _filled(DiffStats, stats), "topics": topics},
    )
    result.extra = extra
    result.llm = _filled(LlmCall, {"source": "the original Jolli"} | node["llm"]) if node.get("llm") else None
    result.plans = [_filled(Plan, {"content": _text(files, f"plans/{p.get('slug')}.md")} | p) for p in node["plans"]]
    result.notes = [_filled(Note, {"content": _text(files, f"notes/{n.get('id')}.md")} | n) for n in node["notes"]]
    result.references = [_filled(Reference, reference) for reference in node["references"]]
    result = redact_value(result)
    result.commit_hash = node["commitHash"]
    result.commit_date, result.generated_at = _time(node.get("commitDate")), _time(node.get("generatedAt"))
    result.files = sorted({path for topic in result.topics for path in topic.files_affected})
    result.derived_from = [Link(child, kind, WHY, "aliasOf" in node) for child in node["children"]]
    if commit:
        result.author_email, result.committed_at = commit.email, timestamp(commit.committed)
        result.tree_hash, result.parents = commit.tree, commit.parents
    return result


def conversations(content: bytes, private: Private) -> list[Conversation]:
    """Save a transcript as private turns, each from one human message to the next."""
    if len(content) > TEXT_LIMIT:
        raise ValueError(f"it is larger than {TEXT_LIMIT // 10**6} MB")
    found = []
    for session in decode(content, _Transcript).sessions:
        turns: list[Turn] = []
        for entry in session.entries:
            if entry.role == "human" or not turns:
                turns.append(Turn(FORMAT, _time(entry.timestamp), []))
            turns[-1].messages.append(Message("human" if entry.role == "human" else "assistant", entry.content or ""))
        ids = [private.save_turn(redact_value(turn), durable=False) for turn in turns]
        refs = [TurnRef(id, id, WHY, messages=len(turn.messages)) for id, turn in zip(ids, turns, strict=True)]
        if refs:
            refs[-1].usage = [_filled(ModelUsage, usage) for usage in session.usage_by_model or ()]
            found.append(Conversation(session.source or "claude", session.session_id, refs))
    return found


def save_references(node: Node, files: Mapping[str, bytes], private: Private) -> None:
    for reference in node["references"]:
        body = re.sub(r"\A---\r?\n.*?\n---\r?\n", "", _text(files, _reference_path(reference)), flags=re.DOTALL).strip()
        if body and not (private.folder / (name := body_file(_filled(Reference, reference)))).exists():
            private.save(name, redact_value(body), durable=False)


def decode(content: bytes, shape: type[T]) -> T:
    # JavaScript can write half of a surrogate pair, which is not text.
    whole = re.sub(rb"\\(?i:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", lambda m: b"?" if m[1] else m[0], content)
    return msgspec.json.decode(whole.removeprefix(codecs.BOM_UTF8), type=shape)


def _flatten(summary: Node) -> list[Node]:
    if not HASH.fullmatch(summary["commitHash"]):
        raise ValueError("its commitHash is not a hash")
    version = int(summary.get("version") or 3)
    if version < 3:
        raise ValueError(f"it is of version {version}; run the original's `jolli migrate` first")
    trees = [_flatten(child) for child in summary.get("children") or ()]
    node = summary | {"version": version, "children": [tree[0]["commitHash"] for tree in trees]}
    for key in ("topics", "plans", "notes", "references"):
        node[key] = [dict(item) for item in summary.get(key) or ()]
    oldest_first = [tree[0] for tree in reversed(trees)]
    if version == 3:
        node["topics"] = [topic for each in [*oldest_first, node] for topic in each["topics"]]
    ids = summary.get("transcripts")
    if ids is None:
        ids = [*(id for child in oldest_first for id in child["transcripts"]), summary["commitHash"]]
    node["transcripts"] = list(dict.fromkeys(map(str, ids)))
    return [node, *(each for tree in trees for each in tree)]


def _filled(shape: type[T], values: Any) -> T:
    """The original leaves out, or sets to null, much that we require."""
    given = {key: value for key, value in msgspec.convert(values, dict).items() if value is not None}
    return msgspec.convert(_BLANKS[shape] | given, shape, strict=False)


_BLANKS: dict[type, Node] = {
    shape: {f.encode_name: f.type() for f in msgspec.structs.fields(shape) if f.required and f.type in (str, int)}
    for shape in (Memory, Topic, DiffStats, LlmCall, Plan, Note, Reference, ModelUsage)
}


def _reference_path(reference: Node) -> str:
    return f"references/{str(reference.get('archivedKey')).replace(':', '/', 1)}.md"


def _text(files: Mapping[str, bytes], path: str) -> str:
    return files.get(path, b"").decode("utf-8-sig", "replace")


def _time(text: object) -> str:
    try:
        moment = datetime.fromisoformat(str(text))
        return timestamp(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    except (ValueError, OverflowError):
        return timestamp(0)
