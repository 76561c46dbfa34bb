"""A memory as it is shown in JSON: the original Jolli's summary, plus our own fields."""

from collections.abc import Iterable
from typing import Any

from jolli_server.records import (
    Author,
    Conversation,
    DiffStats,
    Link,
    LlmCall,
    Memory,
    ModelUsage,
    Note,
    Plan,
    Record,
    Reference,
    Shape,
    Status,
    Topic,
)


class Tokens(Shape):
    input: int
    output: int
    cached: int


class Summary(Record):
    version: int
    commit_hash: str
    commit_message: str
    commit_author: str
    commit_date: str
    branch: str
    generated_at: str
    commit_type: str
    status: Status
    written_by: Author
    diff_stats: DiffStats
    recap: str
    topics: list[Topic]
    children: list["Summary"]
    """The memories that this one was derived from, newest first."""
    ticket_id: str = ""
    files: list[str] = []
    agents: list[str] = []
    conversations: list[Conversation] = []
    transcripts: list[str] = []
    """The ids of its private turns."""
    transcript_entries: int = 0
    conversation_turns: int = 0
    conversation_tokens: int = 0
    conversation_token_breakdown: Tokens | None = None
    conversation_models: list[ModelUsage] = []
    derived_from: list[Link] = []
    llm: LlmCall | None = None
    omitted: list[str] = []
    plans: list[Plan] = []
    notes: list[Note] = []
    references: list[Reference] = []
    summary_error: str = ""
    """Why the model has not written this memory yet."""
    concurrent_edits: list["Summary"] = []
    extra: dict[str, Any] = {}


class Listed(Shape):
    """A row of a list of memories."""

    commit_hash: str
    parent_commit_hash: str | None
    """Always null: a list holds only memories that no other has absorbed."""
    tree_hash: str
    commit_type: str
    commit_message: str
    commit_date: str
    branch: str
    generated_at: str
    topic_count: int
    diff_stats: DiffStats
    status: Status
    written_by: Author
    recap: str
    agents: list[str]


def shown(memory: Memory, status: Status) -> Summary:
    """With nothing private in it, and no children yet."""
    turns = memory.turns
    models = total_usage(usage for turn in turns for usage in turn.usage)
    tokens = Tokens(*(sum(getattr(usage, name) for usage in models) for name in Tokens.__struct_fields__))
    return Summary(
        **_same_fields(memory, Summary),
        version=5,
        status=status,
        written_by=memory.author,
        children=[],
        agents=_agents(memory),
        transcripts=[turn.id for turn in turns],
        transcript_entries=sum(turn.messages for turn in turns),
        conversation_turns=sum(len(c.turns) for c in memory.conversations if not c.subagent),
        conversation_tokens=tokens.input + tokens.output + tokens.cached,
        conversation_token_breakdown=tokens if models else None,
        conversation_models=models,
    )


def listed(memory: Memory, status: Status) -> Listed:
    return Listed(
        **_same_fields(memory, Listed),
        parent_commit_hash=None,
        topic_count=len(memory.topics),
        status=status,
        written_by=memory.author,
        agents=_agents(memory),
    )


def total_usage(usages: Iterable[ModelUsage]) -> list[ModelUsage]:
    totals: dict[str, ModelUsage] = {}
    for usage in usages:
        total = totals.setdefault(usage.model, ModelUsage(usage.model, 0, 0, 0))
        total.input += usage.input
        total.output += usage.output
        total.cached += usage.cached
    return list(totals.values())


def _agents(memory: Memory) -> list[str]:
    return list(dict.fromkeys(conversation.agent for conversation in memory.conversations))


def _same_fields(memory: Memory, shape: type[Summary | Listed]) -> dict[str, Any]:
    return {name: getattr(memory, name) for name in shape.__struct_fields__ if name in Memory.__struct_fields__}
