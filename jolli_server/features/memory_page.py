"""A memory laid out for an editor to draw: its words, what starts open, and what may be done with it."""

from typing import Literal, NamedTuple

from jolli_server import render
from jolli_server.agents import agents
from jolli_server.errors import NotARepository, NotFound
from jolli_server.features import memories
from jolli_server.features.search import browse
from jolli_server.git import commits, diff
from jolli_server.records import Evidence, Memory, Shape, Topic
from jolli_server.store.workspace import Workspace
from jolli_server.summary import Summary

MOST_FILES, FILE_BYTES = 500, 5_000_000
Action = Literal["edit", "regenerate", "export", "share", "forget"]


class Quote(Shape):
    speaker: str
    text: str


class Part(Shape):
    field: Literal["trigger", "decisions", "response", "todo"]
    """Its name in `jolli/edit`."""
    label: str
    markdown: str
    quotes: list[Quote]
    open: bool


class TopicCard(Shape):
    title: str
    tags: list[str]
    parts: list[Part]


class PageRow(Shape):
    """Choosing a row opens the one of `commit`, `file` and `url` that is set, or unfolds `markdown` and `quotes`."""

    label: str
    detail: str = ""
    commit: str = ""
    file: str = ""
    """For `jolli/fileDiff`."""
    url: str = ""
    """Always http or https."""
    markdown: str = ""
    quotes: list[Quote] = []


class PageSection(Shape):
    title: str
    rows: list[PageRow]


class MemoryPage(Shape):
    """Every text may be a teammate's. Show markup, links and images in it as plain words."""

    commit_hash: str
    title: str
    facts: list[str]
    notices: list[str]
    recap: str
    """Markdown."""
    topics: list[TopicCard]
    sections: list[PageSection]
    footer: str
    actions: list[Action]


class Sides(Shape):
    title: str
    before: str
    after: str


class _Local(NamedTuple):
    """What only the memory's own repository knows."""

    transcripts: list[memories.Transcript]
    own_turns: set[str]
    """Those of the evidence that were said on this machine."""
    successors: list[Memory]


def page(ws: Workspace, commit: str, repo: str) -> MemoryPage:
    if repo and not _is_here(ws, commit):
        summary = browse.item(ws, repo, f"commit:{commit}").summary
        assert summary
        return _laid_out(
            summary, _Local([], set(), []), [], [f"This is the Memory Bank's copy. To change it, open {repo}."]
        )
    stored = memories.find(ws, commit)
    summary, is_rewritten = memories.show(ws, stored), stored.status == "superseded"
    local = _Local(
        memories.transcripts(ws, stored.memory),
        {turn for turn in {e.turn for topic in summary.topics for e in topic.evidence} if ws.private.turn(turn)},
        [one.memory for one in ws.index.successors(summary.commit_hash)] if is_rewritten else [],
    )
    actions: list[Action] = [] if is_rewritten else ["edit", "regenerate", "share"]
    notices = ["A concurrent edit is shown below. Saving an edit replaces both."] * bool(summary.concurrent_edits)
    return _laid_out(summary, local, [*actions, "export", "forget"], notices)


def sides(ws: Workspace, revision: str, path: str) -> Sides:
    if "\0" in revision + path or not (commit := ws.repo.resolve(revision)):
        raise NotFound(f"Commit {revision[:12]} is not in this repository.", "Fetch its branch, if it still has one.")
    parent = next(iter(commits.get(ws.repo, [commit])[commit].parents), "")
    before = _content(ws, parent, path)
    if before is None and parent:
        renamed = (file.old_path for file in diff.of_commit(ws.repo, commit, parent) if file.path == path)
        before = _content(ws, parent, next(renamed, ""))
    return Sides(f"{path.rpartition('/')[2]} ({commit[:8]})", before or "", _content(ws, commit, path) or "")


def _is_here(ws: Workspace, commit: str) -> bool:
    try:
        return bool(ws.index.get(commit))
    except NotARepository:
        return False


def _laid_out(summary: Summary, local: _Local, actions: list[Action], notices: list[str]) -> MemoryPage:
    facts = [summary.commit_hash[:8], summary.branch, summary.commit_author, summary.commit_date[:10]]
    facts += [render.size(summary), summary.ticket_id]
    here, files = bool(actions), summary.files[:MOST_FILES]
    sections = {
        "Rewritten as": [
            PageRow(render.subject(one.commit_message), one.commit_hash[:8], commit=one.commit_hash)
            for one in local.successors
        ],
        "Concurrent edits": [
            PageRow(f"From {edit.generated_at[:10]}", markdown=render.memory(edit)) for edit in summary.concurrent_edits
        ],
        "Conversations": _conversations(summary, local.transcripts),
        "Context": _context(summary),
        "Files": [PageRow(path, file=path * here) for path in files]
        + [PageRow(f"and {len(summary.files) - len(files):,} more")] * (len(summary.files) > len(files)),
        "Source commits": _sources(summary),
    }
    return MemoryPage(
        summary.commit_hash,
        render.subject(summary.commit_message),
        list(filter(None, facts)),
        list(filter(None, [render.STATUS.get(summary.status), summary.summary_error, *notices])),
        summary.recap,
        [_card(topic, local.own_turns) for topic in summary.topics],
        [PageSection(title, rows) for title, rows in sections.items() if rows],
        render.provenance(summary),
        actions,
    )


def _card(topic: Topic, own_turns: set[str]) -> TopicCard:
    def speaker(item: Evidence) -> str:
        is_another = item.role == "human" and item.turn not in own_turns
        return "Author" if is_another else memories.SPEAKERS.get(item.role, "Quoted")

    def quotes(kind: str) -> list[Quote]:
        evidence = [item for item in topic.evidence if item.kind == kind]
        said = [Quote(speaker(item), item.text) for item in evidence if item.text]
        private = len(evidence) - len(said)
        return said + [Quote("Private", f"{render.count(private, 'passage')} of conversation")] * bool(private)

    parts = [
        Part("trigger", "Why", topic.trigger, quotes("request"), True),
        Part("decisions", "Decisions", topic.decisions, quotes("decision"), True),
        Part("response", "Implementation", topic.response, [], not topic.trigger and not topic.decisions),
        Part("todo", "Follow-ups", topic.todo, [], False),
    ]
    tags = list(filter(None, [topic.category, topic.importance, "edited" * topic.edited]))
    return TopicCard(topic.title, tags, [part for part in parts if part.markdown or part.quotes])


def _conversations(summary: Summary, turns: list[memories.Transcript]) -> list[PageRow]:
    titles, held, rows = {agent.NAME: agent.TITLE for agent in agents()}, {turn.id: turn for turn in turns}, []
    for conversation in summary.conversations:
        messages = [message for ref in conversation.turns if ref.id in held for message in held[ref.id].messages]
        whys = "; ".join(list(dict.fromkeys(turn.why for turn in conversation.turns))[:3])
        rows.append(
            PageRow(
                titles.get(conversation.agent, conversation.agent) + " sub-agent" * conversation.subagent,
                f"{render.count(len(conversation.turns), 'turn')}{', private' * (not messages)}: {whys}",
                quotes=[Quote(memories.SPEAKERS[message.role], message.text) for message in messages],
            )
        )
    return rows


def _context(summary: Summary) -> list[PageRow]:
    rows = [PageRow(plan.title, "plan", markdown=plan.content) for plan in summary.plans]
    rows += [PageRow(note.title, "note", markdown=note.content) for note in summary.notes]
    for item in summary.references:
        rows.append(PageRow(item.title, item.source, url=item.url * item.url.startswith(("http://", "https://"))))
    return rows


def _sources(summary: Summary) -> list[PageRow]:
    subjects = {child.commit_hash: render.subject(child.commit_message) for child in summary.children}
    return [
        PageRow(
            subjects.get(link.commit, "Its memory is not here"),
            f"{link.commit[:8]}, {link.kind}{', inferred' * link.inferred}",
            commit=link.commit * (link.commit in subjects),
        )
        for link in summary.derived_from
    ]


def _content(ws: Workspace, commit: str, path: str) -> str | None:
    """None if the commit has no such file."""
    size = ws.repo.git("cat-file", "-s", f"{commit}:{path}", check=False) if commit and path else ""
    if not size:
        return None
    if int(size) > FILE_BYTES:
        return f"({int(size):,} bytes, which is too large to show)"
    content = ws.repo.raw("cat-file", "blob", f"{commit}:{path}", check=False)
    return f"({int(size):,} bytes that are not text)" if b"\0" in content else content.decode("utf-8-sig", "replace")
