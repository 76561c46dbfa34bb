"""A memory as Markdown, for the terminal, exports and the Memory Bank."""

import re
from collections.abc import Iterable

from jolli_server.records import Evidence, Topic
from jolli_server.summary import Summary

_SPEAKER = {"human": "the author", "assistant": "the agent", "plan": "the plan", "tool": "tool output"}
"""Never "you": teammates and agents read this too."""
DUNDER = r"\b__\w+__\b(?:\.\w+)?"
_MARKUP = re.compile(rf"(`[^`]*`)|(<(?=[\w/!?])|\](?=\())|({DUNDER})")
STATUS = {
    "superseded": "This commit was rewritten, and another memory stands in its place.",
    "reverted": "This commit was reverted.",
    "dropped": "This commit is no longer on any branch.",
}


def memory(summary: Summary) -> str:
    facts = [code(summary.commit_hash[:8]), summary.branch and code(summary.branch), plain(summary.commit_author)]
    facts += [summary.commit_date[:10], size(summary), plain(summary.ticket_id)]
    parts = [f"# {plain(subject(summary.commit_message))}", " · ".join(filter(None, facts))]
    parts += [f"*{STATUS[summary.status]}*" if summary.status in STATUS else "", summary.recap]
    parts += _topics(summary.topics, subject(summary.commit_message))
    for edit in summary.concurrent_edits:
        parts += [f"## A concurrent edit, from {edit.generated_at[:10]}", edit.recap, *_topics(edit.topics, "", "###")]
    parts += [_section("Context", _context(summary)), _section("Sources", _sources(summary))]
    parts += [_section("Conversations", _conversations(summary)), "---", f"*{plain(provenance(summary))}*"]
    return "\n\n".join(filter(None, parts)) + "\n"


def topic(item: Topic) -> str:
    """A topic's body, without its title."""
    asked = quotes(e for e in item.evidence if e.kind == "request")
    said = quotes(e for e in item.evidence if e.kind == "decision")
    fields = {
        "Why": [item.trigger, asked],
        "Decisions": [item.decisions, said],
        "Implementation": [item.response],
        "Follow-ups": [item.todo],
        "Files": [", ".join(code(path) for path in item.files_affected if code(path) not in item.response)],
    }
    parts = [part for label, texts in fields.items() if any(texts) for part in (f"**{label}**", *texts)]
    return "\n\n".join(filter(None, parts))


def quotes(evidence: Iterable[Evidence]) -> str:
    items = list(evidence)
    lines = [f"> {' '.join(e.text.split())} *({_SPEAKER.get(e.role, 'quoted')})*" for e in items if e.text]
    if private := len(items) - len(lines):
        lines.append(f"> *{count(private, 'passage')} of private conversation*")
    return "\n>\n".join(lines)


def provenance(summary: Summary) -> str:
    if summary.written_by == "person":
        text = "Edited by a person."
    elif summary.written_by == "model":
        text = f"Written by {summary.llm.model} ({summary.llm.source})." if summary.llm else "Written by a model."
    elif summary.summary_error:
        text = f"A draft, until the model answers. {summary.summary_error}"
    else:
        text = "A draft, made without a model."
    return " ".join([text, *summary.omitted])


def size(summary: Summary) -> str:
    stats = summary.diff_stats
    return f"{count(stats.files_changed, 'file')}, +{stats.insertions} −{stats.deletions}"


def subject(message: str) -> str:
    return message.partition("\n")[0] or "(no message)"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"`{text}`" if len(fence) == 1 else f"{fence} {text} {fence}"


def plain(text: str) -> str:
    """One line of a person's text, kept from being read as HTML or a link, and `__init__` from being read as bold."""
    return _MARKUP.sub(lambda m: m[1] or (f"\\{m[2]}" if m[2] else f"`{m[3]}`"), " ".join(text.split()))


def slug(text: str) -> str:
    """Safe as a file name everywhere, in any script."""
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-")[:50].strip("-") or "untitled"


def _topics(topics: list[Topic], above: str, level: str = "##") -> list[str]:
    """A draft's one topic has the title that stands just above it."""
    parts, is_titled = [], [item.title for item in topics] != [above]
    for number, item in enumerate(topics, 1):
        parts += [f"{level} {f'{number}. ' * (len(topics) > 1)}{plain(item.title)}"] * is_titled
        parts += [f"*{' · '.join(tags)}*" if (tags := [t for t in (item.category, item.importance) if t]) else ""]
        parts.append(topic(item))
    return parts


def _context(summary: Summary) -> list[str]:
    lines = [f"Plan: {plain(plan.title)}" for plan in summary.plans]
    lines += [f"Note: {plain(note.title)}" for note in summary.notes]
    return lines + [plain(f"{r.source}: {r.title} {r.url}") for r in summary.references]


def _sources(summary: Summary) -> list[str]:
    subjects = {child.commit_hash: plain(subject(child.commit_message)) for child in summary.children}
    return [
        f"{code(link.commit[:8])} {subjects.get(link.commit, '')}".strip()
        + f" ({link.kind}{', inferred' * link.inferred})"
        for link in summary.derived_from
    ]


def _conversations(summary: Summary) -> list[str]:
    return [
        f"{c.agent}{' sub-agent' * c.subagent} {code(c.session[:13])}, {count(len(c.turns), 'turn')}: "
        + plain("; ".join(list(dict.fromkeys(turn.why for turn in c.turns))[:6]))
        for c in summary.conversations
    ]


def _section(title: str, lines: list[str]) -> str:
    return f"## {title}\n\n" + "\n".join(f"- {line}" for line in lines) if lines else ""
