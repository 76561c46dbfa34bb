"""The plans that a change carries out: those in its own turns, or an earlier one of the session that names it."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from jolli_server import render
from jolli_server.agents.base import Entry, Session
from jolli_server.capture import catalog, marks, pending
from jolli_server.capture.attribute import Pick
from jolli_server.capture.catalog import Log
from jolli_server.capture.edits import Scene
from jolli_server.capture.shelf import LIMIT
from jolli_server.records import Plan, timestamp
from jolli_server.redact import redact


class Found(NamedTuple):
    plan: Plan
    why: str


def find(scene: Scene, picks: list[Pick], choices: pending.Choices) -> list[Found]:
    found: dict[str, Found] = {}
    for session, group in groupby(picks, lambda pick: pick.log.session):
        own = list(group)
        for each in () if session.parent else _in_session(scene, own[0].log, [pick.at for pick in own], choices):
            found[each.plan.slug] = each
    return list(found.values())


def of_entry(session: Session, entry: Entry) -> Plan:
    """A revision that keeps the title keeps the slug."""
    content = redact(entry.text)[:LIMIT]
    name, time = title(content), timestamp(entry.time or session.updated)
    return Plan(f"{render.slug(name)}-{pending.session_id(session.agent, session.id)[:4]}", name, time, time, content)


def title(markdown: str) -> str:
    """The first heading near the top, or else the first line."""
    text = re.sub(r"(?s)\A---\n.*?\n---\n", "", markdown).strip()
    heading = re.search(r"(?m)^#{1,6} +(\S.*)", "\n".join(text.split("\n", 5)[:5]))
    words = " ".join((heading[1] if heading else text.partition("\n")[0].removeprefix("- ")).split())
    return (words if len(words) <= 80 else f"{words[:79]}…") or "Untitled"


def _in_session(scene: Scene, log: Log, picked: list[int], choices: pending.Choices) -> Iterator[Found]:
    """An agent's to-do list counts only where there is no written plan."""

    def last(places: list[int], kind: str) -> list[Entry]:
        """Of each turn."""
        turns = (catalog.entries(log, at) for at in places if log.traces[at].plan == kind)
        plans = ([e for e in turn if catalog.plan_kind(e) == kind and e.time <= scene.moment] for turn in turns)
        return [entry for entries in plans for entry in entries[-1:]]

    entries, why = last(picked, "document"), "written in this conversation"
    if not entries:
        earlier = [at for at in range(max(picked)) if log.traces[at].plan == "document"][-1:]
        names = marks.hashed(n for file in scene.files[:500] for n in (file.path.split("/")[-1], *marks.symbols(file)))
        allowed = [at for at in earlier if not choices.excludes(log, at)]
        entries = [entry for entry in last(allowed, "document") if names & marks.names(entry.text[:LIMIT])]
        why = "written earlier in the session, and names what changed"
    if not entries:
        entries, why = last(picked, "steps")[-1:], "the agent's to-do list"
    return (Found(of_entry(log.session, entry), why) for entry in entries)
