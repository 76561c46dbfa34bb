"""A pull request's title and text, from the branch's memories. Private evidence is never read."""

import re
from collections.abc import Iterable
from typing import Literal

from jolli_server import render
from jolli_server.capture import budget, nudge
from jolli_server.capture.queue import Queue
from jolli_server.errors import BadInput, NotFound
from jolli_server.features import messages
from jolli_server.features.pull_request import block
from jolli_server.git import commits
from jolli_server.git.commits import Commit
from jolli_server.llm import ship_prompts
from jolli_server.records import Memory, Reference, Shape, Topic
from jolli_server.redact import redact
from jolli_server.store.workspace import Workspace

_ITEM_LIMIT = 4000
_ACTIVE = re.compile(
    rf"(^ *```(?s:.*?)^ *```|`[^`\n]+`)|(\\|<(?=[\w/!?])|\](?=[(:]))|((?<![\w/])@[\w/-]+|{render.DUNDER})", re.M
)


class Description(Shape):
    type: Literal["pr_description"]
    branch: str
    base_branch: str
    title: str
    body: str
    commit_count: int
    summary_count: int
    missing_count: int
    queue_active: int
    """How many memories were still being written when the wait ended."""
    worker_blocking: bool
    warnings: list[str]


def describe(ws: Workspace, base: str, timeout: float, *, markers: bool, beside: str = "") -> Description:
    """`beside` is the description that the text must share GitHub's limit with."""
    base, found = branch_commits(ws, base)
    if not found:
        raise BadInput(f"There are no commits here that {base} lacks.", "Switch to the branch, or name another base.")
    queue = Queue(ws.private)

    def unfinished() -> int:
        return sum(bool((job := queue.get(commit.hash)) and job.active) for commit in found)

    if unfinished() or len(ws.index.known(commit.hash for commit in found)) < len(found):
        nudge.wait(ws, timeout, stop_on_error=True)
    waiting = unfinished()
    ws.index.refresh()
    stored = ws.index.many(commit.hash for commit in found)
    if not stored:
        raise NotFound(f"No commit since {base} has a memory.", "Run `jolli enable`, then `jolli backfill`.")
    # Work that was reverted within the branch, and its revert, change nothing.
    undone = {hash for hash, one in stored.items() if one.status == "reverted"}
    undone |= {h for h, one in stored.items() if any(link.commit in undone for link in one.memory.derived_from)}
    standing = [commit for commit in found if commit.hash not in undone] or found
    memories = {commit.hash: stored[commit.hash].memory for commit in standing if commit.hash in stored}

    reply, problem = None, ""
    if len(standing) > 1:
        told = [messages.told(commit.message, memories.get(commit.hash)) for commit in standing]
        prompt, shape = ship_prompts.PULL_REQUEST, ship_prompts.Headline
        reply, problem = messages.ask(ws, prompt, lambda room: messages.fitted(told, room), shape)
    branch = ws.repo.branch()
    title = (reply and " ".join(reply.title.split())) or _title(branch, standing, memories)
    body = _fit(_sections(reply.summary if reply else "", standing, memories), block.room(beside))

    missing = len(found) - len(stored)
    warnings = [problem] * bool(problem)
    warnings += [f"No memory: {missing} of {len(found)} commits. Only their subjects are listed."] * bool(missing)
    warnings += [f"Still being written: {render.count(waiting, 'memory', 'memories')}."] * bool(waiting)
    if private := [hash[:8] for hash, m in memories.items() if any(t.has_only_private_reasons for t in m.topics)]:
        warnings.append(
            f"Left out: the reasons for {render.count(len(private), 'commit')}, which are still private conversation. "
            f"Choose passages to quote with `jolli edit {private[0]}`."
        )
    counts = len(found), len(stored), missing, waiting, waiting > 0
    body = block.wrap(body) if markers else body
    return Description("pr_description", branch, base, redact(title)[:250], body, *counts, warnings)


def branch_commits(ws: Workspace, base: str) -> tuple[str, list[Commit]]:
    """The base's name, and the commits since it, oldest first. A remote's base counts before the local one."""
    tips = ws.index.tips
    if not (base := base or tips.trunk):
        raise BadInput("There is no telling which branch this one merges into.", "Name the base.")
    ends = [tip for name, tip in tips.remotes.items() if name.partition("/")[2] == base]
    if not (ends := ends or list(filter(None, [ws.repo.resolve(base)]))):
        raise NotFound(f"There is no branch {base} here.", "Fetch it, or name another base.")
    return base, commits.log(ws.repo, ["HEAD", *(f"^{end}" for end in ends)], "--no-merges", "--reverse")


def _title(branch: str, found: list[Commit], memories: dict[str, Memory]) -> str:
    """The subjects if they fit, else the branch's name if it says something, else the largest commit's subject."""
    subjects = list(dict.fromkeys(c.subject for c in found if not messages.NOISE.match(c.subject)))
    if len(subjects) == 1 or 0 < len("; ".join(subjects)) <= messages.SUBJECT_LIMIT:
        return "; ".join(subjects) or branch
    words = re.sub(r"(?<![A-Z])-|-(?!\d)|_", " ", branch.rpartition("/")[2])
    if sum(word.isalpha() for word in words.split()) > 1:
        return words[0].upper() + words[1:]
    sizes = {hash: m.diff_stats.insertions + m.diff_stats.deletions for hash, m in memories.items()}
    largest = max(found, key=lambda commit: sizes.get(commit.hash, 0))
    return render.subject(largest.message) + f", and {render.count(len(found) - 1, 'more change')}" * (len(found) > 1)


def _sections(summary: str, found: list[Commit], memories: dict[str, Memory]) -> dict[str, list[str]]:
    topics = [topic for memory in memories.values() for topic in memory.topics]
    steps = []
    for commit in found:
        recap = memories[commit.hash].recap if commit.hash in memories else ""
        steps.append(_item(f"{commit.subject} ({commit.hash[:8]})", "" if recap == commit.subject else recap))
    plans = {plan.slug: plan.title for memory in memories.values() for plan in memory.plans}
    references = {(r.source, r.native_id): r for memory in memories.values() for r in memory.references}
    return {
        "Summary": [_inert(" ".join(summary.split())) + "\n"] * bool(summary.strip()) + steps,
        "Motivation": [_item(topic.trigger) for topic in topics if topic.trigger],
        "Decisions": [_item(topic.title, text) for topic in topics if (text := _decisions(topic))],
        "Follow-ups": [_item(topic.todo) for topic in topics if topic.todo],
        "References": [_reference(reference) for reference in references.values()],
        "Plans": [_item(title) for title in plans.values()],
    }


def _decisions(topic: Topic) -> str:
    """With only the evidence that its author promoted to a quotation."""
    quotations = [f"> {' '.join(evidence.text.split())}" for evidence in topic.evidence if evidence.text]
    return "\n\n".join([topic.decisions, *quotations]).strip()


def _reference(reference: Reference) -> str:
    url = reference.url if re.fullmatch(r"https?://[^\s<>]{1,1000}", reference.url) else ""
    return _item(f"{reference.source}: {reference.title or reference.native_id}") + f" <{redact(url)}>" * bool(url)


def _item(text: str, detail: str = "") -> str:
    """A list item. Indenting it ends any fence or heading of its own where the item ends."""
    text = f"**{_inert(' '.join(text.split()))}**\n\n{_inert(detail)}" if detail else _inert(text)
    lines = text.splitlines()
    return text if all(line.startswith("- ") for line in lines) else messages.bullet("\n".join(lines))


def _inert(text: str) -> str:
    """Markdown with no HTML, image or hidden link, and that notifies nobody."""
    text = redact(text).strip()
    text = text if len(text) <= _ITEM_LIMIT else text[:_ITEM_LIMIT] + "…"
    return block.inside(_ACTIVE.sub(lambda m: m[1] or (f"\\{m[2]}" if m[2] else f"`{m[3]}`"), text))


def _fit(sections: dict[str, list[str]], room: int) -> str:
    """Short sections stay whole. Long ones share what is left, and say how much they leave out."""
    sections = {title: list(dict.fromkeys(items)) for title, items in sections.items() if items}
    share = budget.fair_share([_size(items) for items in sections.values()], room - 80 * len(sections))
    parts = []
    for title, items in sections.items():
        left, kept = share, []
        for item in items:
            if (needed := _size([item])) <= left:
                kept.append(item)
                left -= needed
        more = [f"- *{len(items) - len(kept):,} more, left out for length*"] * (len(kept) < len(items))
        parts.append("\n".join([f"## {title}", "", *kept, *more]))
    return "\n\n".join(parts)


def _size(items: Iterable[str]) -> int:
    return sum(block.size(item) + 1 for item in items)
