"""A theme as a page: for a client to draw, as Markdown, and for the search index. Nothing private is in it."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby
from urllib.parse import quote

from msgspec.structs import replace

from jolli_server import render
from jolli_server.features.search import documents
from jolli_server.features.wiki import decisions, themes
from jolli_server.features.wiki.decisions import Decision
from jolli_server.features.wiki.themes import Theme
from jolli_server.records import Shape, Status


class Source(Shape):
    hash: str
    subject: str
    author: str
    date: str
    branch: str
    status: Status
    page: str
    """The memory's page, from the repository's folder in the Memory Bank."""


class Heading(Shape):
    slug: str
    title: str
    updated_at: str
    commit_count: int


class Page(Heading):
    overview: str
    """Written by a model. Empty until one has read the theme."""
    topics: list[str]
    decisions: list[Decision]
    follow_ups: list[str]
    files: list[str]
    commits: list[Source]


def heading(theme: Theme) -> Heading:
    title = theme.title or (theme.written.title if theme.written else _title(theme))
    return Heading(theme.slug, title, theme.entries[-1].date, len({entry.commit for entry in theme.entries}))


def build(theme: Theme) -> Page:
    return replace(outline(theme), decisions=decisions.of_theme(theme))


def outline(theme: Theme) -> Page:
    """A page without its decisions, which take most of the time."""
    head, entries = heading(theme), theme.entries
    commits = {e.commit: Source(e.commit, e.subject, e.author, e.date, e.branch, e.status, e.page) for e in entries}
    return Page(
        *(head.slug, head.title, head.updated_at, head.commit_count),
        overview=theme.written.overview if theme.written else "",
        topics=list(dict.fromkeys(entry.title for entry in entries)),
        decisions=[],
        follow_ups=list(dict.fromkeys(e.todo for e in entries if e.todo and e.status != "reverted")),
        files=[path for path, _ in Counter(path for entry in entries for path in entry.files).most_common(20)],
        commits=list(commits.values()),
    )


def file_name(slug: str) -> str:
    return f"topic--{slug}.md"


def markdown(page: Page, *, links: bool = True) -> str:
    """With `links`, each commit links to its memory's page, as seen from `_wiki/`."""

    def commit(hash: str) -> str:
        return f"[`{hash[:8]}`](../{quote(paths[hash])})" if hash in paths else f"`{hash[:8]}`"

    paths = {source.hash: source.page for source in page.commits if links}
    standing, ended = _decisions(page.decisions, commit)
    sections = {
        "Decisions": standing,
        "No longer in force": ended,
        "Follow-ups that were noted": "\n\n".join(page.follow_ups),
        "Files": ", ".join(map(render.code, page.files)),
        "Commits": "\n".join(f"- {commit(source.hash)} {_source(source)}" for source in page.commits),
    }
    parts = [f"# {render.plain(page.title)}", f"*{_facts(page)}*", page.overview]
    parts += [f"## {title}\n\n{text}" for title, text in sections.items() if text]
    return "\n\n".join(filter(None, parts)) + "\n"


def contents(headings: list[Heading], total: int) -> str:
    lines = [f"- [{_link_text(h.title)}]({quote(file_name(h.slug))}) · {_facts(h)}" for h in headings]
    lines += [f"\nThe folder holds {render.count(total - len(lines), 'older page')} too."] * (total > len(lines))
    return "# Wiki\n\n" + "\n".join(lines or ["No memories yet."]) + "\n"


def document(page: Page) -> documents.Document:
    """Its decisions are found through their commits."""
    fields = [("subject", page.title), ("overview", page.overview)]
    fields += [("topic", title) for title in page.topics] + [("file", path) for path in page.files]
    statuses = {commit.status for commit in page.commits}
    status: Status = "current" if "current" in statuses else "unmerged" if "unmerged" in statuses else "reverted"
    branches = list(dict.fromkeys(commit.branch for commit in reversed(page.commits)))
    facts = page.updated_at, status, branches, sorted({commit.author for commit in page.commits})
    only = page.commits[0].hash if len(page.commits) == 1 else ""
    return documents.Document("topic", page.slug, page.title, *facts, documents.sentences(fields), stands_for=only)


def _decisions(all: list[Decision], commit: Callable[[str], str]) -> tuple[str, str]:
    """Those that stand, under their topics, and those that do not. Unmerged work ends no merged decision."""
    by_id = {decision.id: decision for decision in all}
    standing, ended = [], []
    for (hash, topic), group in groupby(all, lambda decision: (decision.source_id, decision.topic)):
        lines = []
        for decision in group:
            later, day = by_id.get(decision.replaced_by), decision.timestamp[:10]
            fate = "\n  - Reverted." * (decision.status == "reverted")
            if later:
                fate += f"\n  - {'Probably replaced' if decision.inferred else 'Replaced'} in "
                fate += f"{commit(later.source_id)}{_unmerged(later.status)} by: {later.decision}"
            if fate and not (later and (decision.status, later.status) == ("current", "unmerged")):
                ended.append(f"- {decision.decision} ({commit(hash)}, {day}){fate}")
            else:
                lines.append(f"- {decision.decision}{fate}" if fate or decision.decision != topic else "")
        if lines:
            standing += [f"### {render.plain(topic)}", f"{commit(hash)} · {day}{_unmerged(decision.status)}"]
            standing += ["\n".join(filter(None, lines)), render.quotes(item for item in decision.evidence if item.text)]
    return "\n\n".join(filter(None, standing)), "\n".join(ended)


def _source(source: Source) -> str:
    facts = [render.plain(source.subject), render.plain(source.author), source.date[:10]]
    facts += [source.branch and render.code(source.branch), "" if source.status == "current" else source.status]
    return " · ".join(filter(None, facts))


def _title(theme: Theme) -> str:
    """The words that most of its topics' titles share, or else the first title."""
    titles = list(dict.fromkeys(entry.title for entry in theme.entries))[:50]
    if len(titles) == 1:
        return titles[0]
    terms = {title: themes.telling(title) for title in titles}
    shares = Counter(term for title in titles for term in terms[title])
    wanted = {term for term, uses in shares.most_common(4) if uses > len(titles) / 2}
    fullest = max(titles, key=lambda title: len(wanted & terms[title].keys()))
    said = {min(found): word for word in fullest.split() if (found := wanted & themes.telling(word).keys())}
    shared = " ".join(word.strip(",.:;") for word in said.values())
    return shared[:1].upper() + shared[1:] if shared.partition(" ")[0].isalpha() else shared or titles[0]


def _facts(head: Heading) -> str:
    return f"{render.count(head.commit_count, 'commit')}, last on {head.updated_at[:10]}"


def _unmerged(status: Status) -> str:
    return " (not merged yet)" * (status == "unmerged")


def _link_text(title: str) -> str:
    return render.plain(title.replace("[", "(").replace("]", ")").replace("\\", "\\\\"))
