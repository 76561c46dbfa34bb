"""Merges what the original Jolli's stores hold into our history."""

import hashlib
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from jolli_server.features.importing import convert
from jolli_server.features.importing.convert import Node
from jolli_server.features.importing.sources import Source
from jolli_server.git import commits, diff
from jolli_server.records import Conversation, Fingerprint, Memory
from jolli_server.store.history import Revisions
from jolli_server.store.workspace import Workspace

SEEN = "imported.json"
_BATCH = 1000


def bring_in(ws: Workspace, sources: Sequence[Source], problems: list[str], *, again: bool) -> int:
    """Returns how many memories are new or changed. Unless `again`, only summaries that changed are looked at."""
    nodes = _best_nodes(sources, problems)
    seen = ws.private.load(SEEN, dict[str, str]) or {}
    digests = {c: hashlib.sha256(msgspec.json.encode(n, order="sorted")).hexdigest()[:16] for c, n in nodes.items()}
    todo = {commit for commit in nodes if again or seen.get(commit) != digests[commit]}
    if not todo:
        return 0
    families = {commit: _with_sources(commit, nodes) for commit in sorted(todo)}
    ours = {found.commit: found for found in ws.history.read(ws.history.tip(), todo.union(*families.values()))}
    # A summary carries the text of its sources, so their tombstones hold for it too.
    forgotten = {commit for commit, found in ours.items() if found.forgotten}
    wanted = [nodes[commit] for commit, family in families.items() if forgotten.isdisjoint(family)]
    memories: list[Memory] = []
    for start in range(0, len(wanted), _BATCH):
        ws.ctx.progress("Importing memories from the original Jolli", start, len(wanted))
        for memory in _convert(ws, wanted[start : start + _BATCH], sources, problems):
            if revision := _as_revision(memory, ours.get(memory.commit_hash)):
                memories.append(revision)
    ws.history.add(memories, "Import from the original Jolli")
    ws.private.save(SEEN, seen | digests)
    return len(memories)


def _best_nodes(sources: Sequence[Source], problems: list[str]) -> dict[str, Node]:
    """A summary as it was stored beats the emptied copy inside its parent; then the newest, then the later source."""
    best: dict[str, tuple[tuple[bool, str], Node]] = {}
    for source in sources:
        for label, content in source.summaries():
            try:
                tree = convert.nodes(content)
            except ValueError as error:
                problems.append(f"{label}: {error}")
                continue
            for node in tree:
                rank = node is tree[0] or bool(node["topics"]), str(node.get("generatedAt"))
                if node["commitHash"] not in best or rank >= best[node["commitHash"]][0]:
                    best[node["commitHash"]] = rank, node
    nodes = {commit: node for commit, (_, node) in best.items()}
    for alias, target in (pair for source in sources for pair in source.aliases().items()):
        if alias not in nodes and target in nodes and convert.HASH.fullmatch(str(alias)):
            link = {"commitHash": alias, "children": [target], "commitType": "cherry-pick", "aliasOf": target}
            nodes[alias] = nodes[target] | link
    return nodes


def _with_sources(commit: str, nodes: dict[str, Node]) -> set[str]:
    found, edge = {commit}, {commit}
    while edge := {child for each in edge for child in nodes[each]["children"]} - found:
        found |= edge
    return found


def _convert(ws: Workspace, nodes: list[Node], sources: Sequence[Source], problems: list[str]) -> list[Memory]:
    paths, files = {path for node in nodes for path in convert.attachments(node)}, dict[str, bytes]()
    for source in reversed(sources):
        files |= source.files(paths - files.keys())
    present = commits.get(ws.repo, (node["commitHash"] for node in nodes))
    # Only a commit that has yet to land will need recognising.
    patches = diff.patch_ids(ws.repo, set(commits.between(ws.repo, present, ws.index.tips.landed)) & present.keys())
    spoken: dict[str, list[Conversation]] = {}
    for path in (path for path in files if path.startswith("transcripts/")):
        try:
            spoken[path] = convert.conversations(files[path], ws.private)
        except ValueError as error:
            problems.append(f"{path}: {error}")
    memories = []
    for node in nodes:
        try:
            memory = convert.memory(node, files, present.get(node["commitHash"]))
        except (ValueError, TypeError) as error:
            problems.append(f"the summary of {node['commitHash']}: {error}")
            continue
        memory.conversations = [each for path in convert.attachments(node) for each in spoken.get(path, ())]
        memory.fingerprint = Fingerprint(patches[memory.commit_hash]) if memory.commit_hash in patches else None
        convert.save_references(node, files, ws.private)
        memories.append(memory)
    return memories


def _as_revision(memory: Memory, ours: Revisions | None) -> Memory | None:
    """It follows an earlier import of the same summary, and never a revision that was made here."""
    earlier = {
        id: other
        for id, other in (ours.by_id if ours else {}).items()
        if other.author != "person" and "version" in other.extra and other.generated_at <= memory.generated_at
    }
    # What git knows of a commit changes with time, and is no reason for a new revision.
    facts = "predecessors", "fingerprint", "author_email", "committed_at", "tree_hash", "parents"
    if any(replace(memory, **{name: getattr(other, name) for name in facts}) == other for other in earlier.values()):
        return None
    return replace(memory, predecessors=sorted(earlier))
