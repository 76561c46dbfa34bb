"""A theme's decisions in order, and which of them a later one replaced."""

import re

from jolli_server.features.wiki.themes import Entry, Theme, telling
from jolli_server.records import Evidence, Record, Status

_ITEM = re.compile(r"^(?:[-*•]|\d+[.)]) +", re.MULTILINE)
_JOINT = r"\b(?:and|as|because|by|for|in|on|so|to|when|which|with)\b"
_OPTION = rf"(?!{_JOINT})((?:[\w`+#'-]++(?:\.\w+)? ?){{1,4}}?)(?=$|[^\w `+#'-]|{_JOINT})"
_REJECTED = re.compile(
    r"\b(?:instead of|rather than|in place of|no longer|, not|(?:dropp?|abandon|replac|supersed)(?:e|es|s|ed|ing)?"
    rf"|(?:switch|mov|migrat|chang)\w*(?: \w+){{0,3}} from|(?:^|(?<=^\*\*))(?:\w+ ){{1,3}}over) {_OPTION}",
    re.IGNORECASE,
)
_LOOK_BACK = 100
_OPENING = 300


class Decision(Record):
    id: str
    timestamp: str
    branch: str
    source_type: str
    """Always `summary`."""
    source_id: str
    """The commit's hash."""
    status: Status
    """The commit's."""
    topic: str
    decision: str
    """If the topic states none: why it was done, or else its title."""
    evidence: list[Evidence] = []
    replaced_by: str = ""
    """The id of the later decision that took its place."""
    inferred: bool = False
    """It was the wording of that decision, and no model, that said so."""


def of_theme(theme: Theme) -> list[Decision]:
    """Oldest first. Of the copies that a cherry-pick makes, the merged one."""
    best: dict[str, Entry] = {}
    for entry in theme.entries:
        if entry.digest not in best or (best[entry.digest].status == "unmerged" != entry.status):
            best[entry.digest] = entry
    found = [decision for entry in best.values() for decision in _of_entry(entry)]
    _infer(found, set(theme.written.basis if theme.written else ()))
    standing = {decision.id for decision in found if decision.status != "reverted"}
    for decision in found:
        if theme.written and (later := theme.written.replaced.get(decision.id)) in standing:
            decision.replaced_by, decision.inferred = later or "", False
    return found


def _of_entry(entry: Entry) -> list[Decision]:
    texts = [text for item in _ITEM.split(entry.decisions) if (text := " ".join(item.split()))] or [entry.title]
    facts = entry.date, entry.branch, "summary", entry.commit
    found = [
        Decision(f"{entry.digest}.{n}", *facts, entry.status, entry.title, text) for n, text in enumerate(texts, 1)
    ]
    found[-1].evidence = entry.evidence
    return found


def _infer(decisions: list[Decision], judged: set[str]) -> None:
    """One that turns down X ("Y instead of X") replaces an earlier one that chose X, unless a model has judged it."""
    for at, later in enumerate(decisions):
        if (
            later.source_id == decisions[0].source_id
            or later.status == "reverted"
            or later.id.partition(".")[0] in judged
        ):
            continue
        claims = [later.decision[:_OPENING].partition(". ")[0], later.topic * later.id.endswith(".1")]
        for option in (option for claim in claims for option in _REJECTED.findall(claim)):
            rejected = telling(option).keys() - _chosen(later.decision)
            for earlier in decisions[max(0, at - _LOOK_BACK) : at] if rejected else ():
                undecided = earlier.source_id != later.source_id and not earlier.replaced_by
                if undecided and rejected <= _chosen(earlier.decision):
                    earlier.replaced_by, earlier.inferred = later.id, True


def _chosen(decision: str) -> set[str]:
    """The terms of what was chosen, without the reasons or what was turned down."""
    headline = re.split(r"[.:;] |\*\*:| because | so that | since ", decision[:_OPENING], maxsplit=1)[0]
    return set(telling(_REJECTED.sub("", headline)))
