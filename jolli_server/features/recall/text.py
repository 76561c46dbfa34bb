"""Recall as Markdown, for a person or to hand to an agent."""

from jolli_server import render
from jolli_server.features.recall import digest, payload
from jolli_server.features.recall.branches import Branch
from jolli_server.features.recall.budget import tokens
from jolli_server.features.recall.catalog import Catalog
from jolli_server.features.recall.payload import Recall, RecalledCommit, RecalledNote, RecalledPlan
from jolli_server.render import code, count, plain
from jolli_server.store.workspace import Workspace


def short(ws: Workspace, branch: Branch, budget: int, *, plans: bool) -> str:
    glance = digest.Digest(ws, branch)
    sections = glance.sections(8) | {"Main files": glance.files()}
    if not plans:
        del sections["Plans"]
    foot = "`jolli recall --full` gives the whole of it."
    return digest.written([f"# {plain(branch.name)}", *glance.facts()], sections, foot, budget)


def full(ws: Workspace, branch: Branch, budget: int, *, plans: bool, transcripts: bool) -> str:
    """Markdown is nearly always smaller than the JSON that the budget was spent on, but escapes can swell it."""
    room = budget
    while True:
        text = _recall(payload.fill(ws, branch, room, plans=plans, transcripts=transcripts))
        if tokens(text) < budget or room <= 0:
            return text
        room = room * budget // (tokens(text) + 1) - 1


def catalog(found: Catalog) -> str:
    if not found.branches:
        return "There are no memories here yet. After `jolli enable`, each commit gets one."
    title = "Branches with memories:"
    if found.query:
        title = f"Several branches fit {code(found.query)}:" if found.matched else f"{_none(found.query)} {title}"
    lines = [
        f"- {code(b.branch)}: {count(b.commit_count, 'commit')} to {b.period.end[:10]}, {digest.STATES[b.state]}."
        + "".join(f" Last: {plain(subject)}" for subject in b.commit_messages[-1:])
        for b in found.branches
    ]
    cut = " A larger budget lists more." * found.truncated
    return "\n\n".join([title, "\n".join(lines), f"Recall one with `jolli recall BRANCH`.{cut}"])


def _none(query: str) -> str:
    return f"No memories were found for {code(query)}."


def _recall(recall: Recall) -> str:
    size = f"{count(recall.total_files_changed, 'file')}, +{recall.total_insertions} −{recall.total_deletions}"
    facts = [count(recall.commit_count, "commit"), digest.period(recall.period.start, recall.period.end), size]
    parts = [f"# {plain(recall.branch)}", " · ".join([*facts * bool(recall.commits), digest.STATES[recall.state]])]
    for commit in recall.commits:
        parts += _commit(commit)
    context: list[RecalledPlan | RecalledNote] = [*recall.plans, *recall.notes]
    for item in context:
        parts += [f"## {'Plan' if isinstance(item, RecalledPlan) else 'Note'}: {plain(item.title)}"]
        parts += [_quoted(item.content)] * (item.content.strip() != item.title)
    if recall.omitted:
        parts.append(f"*Cut to fit the budget: some {', '.join(recall.omitted)}.*")
    return "\n\n".join(filter(None, parts))


def _commit(commit: RecalledCommit) -> list[str]:
    facts = [code(commit.hash), plain(commit.commit_author), commit.commit_date[:10], plain(commit.ticket_id)]
    facts.append("" if commit.status in ("current", "unmerged") else f"**{commit.status}**")
    parts = [f"## {plain(render.subject(commit.commit_message))}", " · ".join(filter(None, facts))]
    parts.append(commit.recap or _quoted(commit.commit_message.partition("\n")[2]))
    is_titled = [topic.title for topic in commit.topics] != [render.subject(commit.commit_message)]
    for topic in commit.topics:
        parts += [f"### {plain(topic.title)}" * is_titled, render.topic(topic)]
    if commit.transcript:
        parts += ["### Conversation", *(_quoted(f"**{said.role}:** {said.text}") for said in commit.transcript)]
    return parts


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.strip().splitlines())
