"""What of a memory is published, and what is accepted from others."""

import re

from msgspec.structs import replace

from jolli_server.records import Link, Memory
from jolli_server.store.history import Revisions

# A field that is added to Memory stays on this machine until it is listed here.
_LISTED = (
    *("format", "author", "commit_hash", "commit_message", "commit_author", "author_email", "commit_date"),
    *("committed_at", "tree_hash", "parents", "branch", "commit_type", "diff_stats", "files", "fingerprint"),
    *("generated_at", "topics", "recap", "recap_edited", "ticket_id", "llm", "omitted", "predecessors", "copy_of"),
)
_PRIVATE = "conversations", "plans", "notes", "extra"
_HASH = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_REVISION = re.compile("[0-9a-f]{20}")
_TIME = re.compile(r"\d{4,}-\d\d-\d\dT[\d:.]+Z")
_PATH_LIKE = re.compile(r"^[-/\\]|^\w:|(^|[/\\])\.\.($|[/\\])|[\x00-\x1f]")


def published(revisions: Revisions, id: str, *, plans: bool) -> Memory:
    """The copy of one revision. It names all its ancestors, as those in between may never be published."""
    ancestors, stack = set[str](), [id]
    while stack:
        if memory := revisions.by_id.get(stack.pop()):
            stack += set(memory.predecessors) - ancestors
            ancestors.update(memory.predecessors)
    return replace(listed(revisions.by_id[id], plans=plans), copy_of=id, predecessors=sorted(ancestors))


def listed(memory: Memory, *, plans: bool) -> Memory:
    return Memory(
        **{name: getattr(memory, name) for name in _LISTED},
        derived_from=[Link(link.commit, link.kind, "", link.inferred) for link in memory.derived_from],
        references=[
            replace(item, fields=[], url=item.url if item.url.startswith(("https://", "http://")) else "")
            for item in memory.references
        ],
        plans=memory.plans if plans else [],
        notes=memory.notes if plans else [],
    )


def is_sound(memory: Memory) -> bool:
    """No value that git or the file system will be given can be read as an option, or as a path that leads out."""
    hashes = [*memory.parents, *(link.commit for link in memory.derived_from), *filter(None, [memory.tree_hash])]
    times = [memory.commit_date, memory.generated_at, *filter(None, [memory.committed_at])]
    names = [memory.branch, *(plan.slug for plan in memory.plans), *(note.id for note in memory.notes)]
    return (
        all(map(_HASH.fullmatch, hashes))
        and all(map(_REVISION.fullmatch, [*memory.predecessors, *filter(None, [memory.copy_of])]))
        and memory.copy_of not in memory.predecessors
        and all(map(_TIME.fullmatch, times))
        and not any(map(_PATH_LIKE.search, names))
    )


def with_private_parts(copy: Memory, mine: Memory | None) -> Memory:
    """A teammate's edit was made without what we never published, and must not take that away from us."""
    if mine is None:
        return copy
    return replace(copy, **{name: getattr(copy, name) or getattr(mine, name) for name in _PRIVATE})
