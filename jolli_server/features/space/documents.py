"""What a push sends. Fields are listed one by one, so a new one in a memory stays at home until it is added here."""

import msgspec

from jolli_server import render
from jolli_server.errors import BadInput
from jolli_server.features.space.wire import MOST_TEXT, MOST_TITLE, DocType, Document
from jolli_server.records import Note, Plan, Reference, Topic
from jolli_server.redact import redact, redact_value
from jolli_server.store.index import Stored
from jolli_server.summary import Summary


def of(stored: Stored, repo_url: str) -> dict[str, Document]:
    """The summary first, then each plan and note, by a name that is the same at the next push."""
    memory, summary = stored.memory, redact_value(_shared(stored))
    found: dict[str, Document] = {}

    def add(kind: DocType, title: str, content: str, as_json: str = "") -> None:
        title = stem = " ".join(title.split())[: MOST_TITLE - 10] or "Untitled"
        while f"{kind}:{title}" in found:
            title = f"{stem} ({len(found)})" if title == stem else title + "'"
        if max(len(content.encode()), len(as_json.encode())) > MOST_TEXT:
            raise BadInput(f"The {kind} “{title}” of {memory.commit_hash[:8]} is over a Space's limit of 1.5 MiB.")
        found["summary" if kind == "summary" else f"{kind}:{title}"] = Document(
            title,
            content,
            memory.commit_hash,
            kind,
            summary.branch,
            None,
            repo_url,
            render.slug(summary.branch),
            as_json,
        )

    text = render.memory(summary)
    add("summary", render.subject(summary.commit_message), text, msgspec.json.encode(summary).decode())
    for plan in memory.plans:
        add("plan", redact(plan.title), redact(plan.content))
    for note in memory.notes:
        add("note", redact(note.title), redact(note.content))
    return found


def _shared(stored: Stored) -> Summary:
    memory = stored.memory
    return Summary(
        version=5,
        commit_hash=memory.commit_hash,
        commit_message=memory.commit_message,
        commit_author=memory.commit_author,
        commit_date=memory.commit_date,
        branch=memory.branch,
        generated_at=memory.generated_at,
        commit_type=memory.commit_type,
        status=stored.status,
        written_by=memory.author,
        diff_stats=memory.diff_stats,
        recap=memory.recap,
        topics=[
            Topic(t.title, t.trigger, t.response, t.decisions, t.todo, t.files_affected, t.category, t.importance)
            for t in memory.topics
        ],
        children=[],
        ticket_id=memory.ticket_id,
        files=memory.files,
        plans=[Plan(p.slug, p.title, p.added_at, p.updated_at) for p in memory.plans],
        notes=[Note(n.id, n.title, n.format, n.added_at, n.updated_at) for n in memory.notes],
        references=[
            Reference("", r.source, r.native_id, r.title, r.referenced_at, "", r.url) for r in memory.references
        ],
    )
