"""The stored shapes. A field that is renamed or changes meaning needs a new FORMAT and a migration."""

from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

FORMAT = 1
_LATEST = 32_503_680_000
"""The year 3000. Git and agents accept times that Python, above all on Windows, does not."""

Category = Literal[
    "feature", "bugfix", "refactor", "tech-debt", "performance", "security", "test", "docs", "ux", "devops"
]
Author = Literal["draft", "model", "person"]
LinkKind = Literal["amend", "rebase", "squash", "split", "cherry-pick", "revert"]
Status = Literal["current", "unmerged", "superseded", "reverted", "dropped"]


class Record(msgspec.Struct, rename="camel", omit_defaults=True):
    """Camel case in JSON, with default values left out."""


class Shape(msgspec.Struct, rename="camel"):
    """Camel case in JSON, with every field always present."""


class Evidence(Record):
    """Points at words in a private turn. `text` is stored only if its author promoted it to a quotation."""

    turn: str
    message: int
    start: int
    end: int
    role: str = ""
    kind: Literal["decision", "request"] = "decision"
    text: str | None = None


class Topic(Record):
    title: str
    trigger: str
    response: str
    decisions: str
    todo: str = ""
    files_affected: list[str] = []
    category: str = ""
    importance: str = ""
    evidence: list[Evidence] = []
    edited: bool = False
    """A person wrote this, so no model may reword it."""

    @property
    def has_only_private_reasons(self) -> bool:
        said = [evidence.text for evidence in self.evidence if evidence.kind == "decision"]
        return bool(said) and not any([self.decisions, *said])


class DiffStats(Record):
    files_changed: int
    insertions: int
    deletions: int


class ModelUsage(Record):
    """Tokens that a coding agent spent. `input` leaves out `cached`."""

    model: str
    input: int
    output: int
    cached: int


class LlmCall(Record):
    """The call that wrote a summary."""

    model: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    api_latency_ms: int
    stop_reason: str
    source: str


class Message(Record):
    role: Literal["human", "assistant", "tool", "plan"]
    text: str


class Turn(Record):
    """A redacted piece of conversation. Private, immutable, and named by the hash of its content."""

    version: int
    time: str
    messages: list[Message]


class TurnRef(Record):
    key: str
    """Stays the same while the agent is still adding to the turn."""
    id: str
    """Names the private `Turn`."""
    why: str
    files: list[str] = []
    messages: int = 0
    usage: list[ModelUsage] = []


class Conversation(Record):
    """The turns of one session that produced a commit."""

    agent: str
    session: str
    turns: list[TurnRef]
    subagent: bool = False


class Link(Record):
    commit: str
    kind: LinkKind
    evidence: str
    inferred: bool = False


class Plan(Record):
    slug: str
    title: str
    added_at: str
    updated_at: str
    content: str = ""


class Note(Record):
    id: str
    title: str
    format: str
    added_at: str
    updated_at: str
    content: str = ""


class Reference(Record):
    """An issue or page that the conversation consulted. Its body is private."""

    archived_key: str
    source: str
    native_id: str
    title: str
    referenced_at: str
    source_tool_name: str
    url: str = ""
    fields: list[dict[str, str]] = []


class Fingerprint(Record):
    """Recognises a commit's change after git has discarded the commit."""

    patch: str = ""
    lines: list[int] = []
    """A small sample of hashes of its changed lines."""
    range_patch: str = ""
    """The patch id of the whole branch, from the trunk up to this commit."""


class Memory(Record):
    """One immutable revision of a commit's memory."""

    format: int
    author: Author
    commit_hash: str
    commit_message: str
    commit_author: str
    commit_date: str
    branch: str
    generated_at: str
    commit_type: str
    diff_stats: DiffStats
    topics: list[Topic]
    recap: str = ""
    recap_edited: bool = False
    """A person wrote the recap, so no model may reword it."""
    removed: list[str] = []
    """The titles of topics that a person took out, which no model may bring back."""
    ticket_id: str = ""
    predecessors: list[str] = []
    author_email: str = ""
    committed_at: str = ""
    tree_hash: str = ""
    parents: list[str] = []
    files: list[str] = []
    conversations: list[Conversation] = []
    derived_from: list[Link] = []
    fingerprint: Fingerprint | None = None
    llm: LlmCall | None = None
    omitted: list[str] = []
    """What the model was not shown, and why."""
    plans: list[Plan] = []
    notes: list[Note] = []
    references: list[Reference] = []
    extra: dict[str, Any] = {}
    """Fields of an imported summary that have no place above."""
    copy_of: str = ""
    """Set on a published copy, which has fewer fields: the id of the revision that it stands for."""

    @property
    def subject(self) -> str:
        return self.commit_message.partition("\n")[0]

    @property
    def sources(self) -> list[Link]:
        """The commits whose reasoning this one carries on."""
        return [link for link in self.derived_from if link.kind != "revert"]

    @property
    def turns(self) -> list[TurnRef]:
        return [turn for conversation in self.conversations for turn in conversation.turns]


def timestamp(seconds: float | None = None) -> str:
    """UTC in the one spelling that all records use, so that text order is time order."""
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(min(max(0, seconds), _LATEST), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
