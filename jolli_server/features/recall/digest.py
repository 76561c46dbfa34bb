"""A branch at a glance: the short form of recall, and the heart of the briefing."""

import re
from collections import Counter
from itertools import zip_longest

from jolli_server.capture.inherit import REPLACED
from jolli_server.features.recall.branches import Branch
from jolli_server.features.recall.budget import Room, tokens
from jolli_server.features.recall.payload import essence
from jolli_server.records import Memory, Topic
from jolli_server.render import code, count, plain
from jolli_server.store.workspace import Workspace

DEPTH = 50
STATES = {
    "trunk": "the trunk's recent history",
    "unmerged": "not merged",
    "merged": "merged",
    "renamed": "now under another name",
    "deleted": "deleted without a merge",
}
_ITEM = re.compile(r"(?:^|\n)(?:[-*+]|\d+[.)]) +|\n[^\S\n]*+\n(?=\S)")
_TABLE_RULE = re.compile(r"^\|[-:| ]+\n", re.MULTILINE)
_LONG = 280


class Digest:
    def __init__(self, ws: Workspace, branch: Branch) -> None:
        self.ws, self.branch = ws, branch
        found = list(ws.index.many([*branch.commits[:DEPTH], *branch.commits[-1:]]).values())
        self.memories = [stored.memory for stored in found]
        self.standing = [stored.memory for stored in found if stored.status != "reverted"]

    def facts(self) -> list[str]:
        if not self.memories:
            return []
        first, last = (pick(memory.commit_date for memory in self.memories) for pick in (min, max))
        size = count(len(self.branch.commits), "commit")
        if len(self.branch.commits) == len(self.memories):
            size += f", {count(sum(len(memory.topics) for memory in self.memories), 'topic')}"
        newest = self.memories[0]
        return [
            f"{size}, {period(first, last)}; {STATES[self.branch.state]}.",
            f"Last commit: {plain(newest.subject[:120])} ({newest.commit_hash[:8]})",
        ]

    def sections(self, most: int) -> dict[str, list[str]]:
        """At most this many lines each, the most telling first."""
        topics = [(memory, topic) for memory in self.standing for topic in memory.topics]
        topics = [pair for pair in topics if not pair[1].decisions.startswith(REPLACED)]
        topics.sort(key=lambda pair: pair[1].importance == "minor")
        decided: list[list[str]] = []
        for memory, topic in topics:
            if len(decided) < most and (lines := self._decisions(memory, topic)):
                decided.append(lines)
        todo = [_cited(item, memory) for memory, topic in topics if topic.todo for item in _items(topic.todo)]
        sections = {
            "Key decisions": [line for row in zip_longest(*decided) for line in row if line],
            "Open follow-ups": todo,
            "Plans": [plain(plan.title) for memory in self.standing for plan in memory.plans],
            "Recent work": [] if len(decided) > 3 else [_work(memory, topic) for memory, topic in topics[:most]],
        }
        return {title: list(dict.fromkeys(lines))[:most] for title, lines in sections.items()}

    def files(self) -> list[str]:
        """The most often changed."""
        changed = Counter(
            path for m in self.memories for path in m.files or {p: 0 for t in m.topics for p in t.files_affected}
        )
        return [f"{code(path)} ({count(times, 'commit')})" for path, times in changed.most_common(5)]

    def _decisions(self, memory: Memory, topic: Topic) -> list[str]:
        items = _items(topic.decisions) or [f'"{said.text}"' for said in essence(self.ws, topic).evidence]
        return [_cited(item, memory) for item in items]


def period(start: str, end: str) -> str:
    return " to ".join(dict.fromkeys([start[:10], end[:10]]))


def written(head: list[str], sections: dict[str, list[str]], foot: str, budget: int) -> str:
    """Markdown in which the sections take turns at the budget, a whole line at a time."""
    room = Room(budget - sum(tokens(line) + 1 for line in [*head, foot]))
    kept: dict[str, list[str]] = {title: [] for title in sections}
    for row in zip_longest(*sections.values()):
        for title, line in zip(sections, row, strict=True):
            if line and room.take(tokens(f"- {line}\n" + ("" if kept[title] else f"\n{title}:\n"))):
                kept[title].append(f"- {line}")
    return "\n\n".join([*head, *("\n".join([f"{title}:", *lines]) for title, lines in kept.items() if lines), foot])


def _items(markdown: str) -> list[str]:
    return [item for item in _ITEM.split(_TABLE_RULE.sub("", markdown)) if item.strip()]


def _work(memory: Memory, topic: Topic) -> str:
    return _cited(": ".join(filter(None, [topic.title, topic.trigger])), memory)


def _cited(text: str, memory: Memory) -> str:
    """A long item ends with the last whole sentence that fits."""
    if len(text := plain(text)) > _LONG:
        whole = re.match(r".{40,}(?:[.!?](?= )|[。！？])", text[:_LONG])
        text = (whole[0] if whole else text[:_LONG].rsplit(" ", 1)[0]) + " …"
    return f"{text} ({memory.commit_hash[:8]})"
