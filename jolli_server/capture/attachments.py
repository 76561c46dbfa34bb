"""Gives a memory its plans, notes and references."""

from msgspec.structs import replace

from jolli_server.agents.base import Entry, Session
from jolli_server.capture import pending, plans, references, shelf
from jolli_server.capture.attribute import Pick
from jolli_server.capture.edits import Scene
from jolli_server.capture.reference_sources import BY_NAME
from jolli_server.records import Memory, Reference
from jolli_server.store.workspace import Workspace


def attach(ws: Workspace, memory: Memory, scene: Scene, picks: list[Pick], entries: list[Entry]) -> Memory:
    """From the picked turns. Doing it again changes nothing."""
    choices = pending.load(ws)
    found = {plan.slug: plan for plan, _ in plans.find(scene, picks, choices) if plan.slug not in choices.left_out}
    consulted = [f for f in references.find(ws, entries) if reference_id(f.reference) not in choices.left_out]
    for each in consulted:
        if each.body:
            ws.private.save(references.body_file(each.reference), each.body)
    by_key = {references.key(r): r for r in (*(each.reference for each in consulted), *memory.references)}
    return replace(
        memory,
        plans=list(({plan.slug: plan for plan in memory.plans} | found).values()),
        references=[replace(r, archived_key=f"{key}-{memory.commit_hash[:8]}") for key, r in by_key.items()],
    )


def take_waiting(ws: Workspace, memory: Memory, scene: Scene) -> Memory:
    """Add what is on the shelf for this commit, and mark it and the pulled-in turns as spent."""
    if not shelf.items(ws) and not pending.load(ws).pulled_in:
        return memory
    commit = memory.commit_hash
    notes, held = {note.id: note for note in memory.notes}, {plan.slug: plan for plan in memory.plans}
    with pending.changing(ws) as choices:
        for item in shelf.items(ws):
            is_due = item.claim.holds(commit, scene.moment, scene.roots)
            is_due |= item.pinned and item.claim.precedes(commit, scene.moment)
            if not is_due or item.id in choices.left_out:
                continue
            if note := item.current_note():
                item.note = notes.setdefault(note.id, note)
            elif item.plan:
                item.plan = held[item.id] = max(held.get(item.id, item.plan), item.plan, key=lambda p: p.updated_at)
            item.claim.went_with = item.claim.went_with or commit
            shelf.save(ws, item)
        for claim in choices.pulled_in.values():
            if claim.holds(commit, scene.moment, scene.roots):
                claim.went_with = commit
    return replace(memory, notes=list(notes.values()), plans=list(held.values()))


def unwanted(ws: Workspace, session: Session, entries: list[Entry]) -> set[str]:
    """The ids of the entries that would bring a bookmark's text, or something left out, into a saved turn."""
    left_out = pending.load(ws).left_out
    planned = (entry for entry in entries if left_out and entry.role == "plan")
    # The call that proposes a plan holds its text too, and comes from the same record.
    places = {entry.position for entry in planned if plans.of_entry(session, entry).slug in left_out}
    return {entry.id for entry in entries if entry.position in places and entry.role in ("plan", "tool")} | {
        entry.id
        for entry, each in references.readings(ws, entries)
        if BY_NAME[each.reference.source].bookmark or reference_id(each.reference) in left_out
    }


def reference_id(reference: Reference) -> str:
    return pending.item_id("reference", references.key(reference))
