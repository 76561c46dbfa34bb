"""Makes a commit's first memory, which needs no model: its sources, its conversation and a draft."""

import os
from datetime import datetime
from functools import cached_property

from msgspec.structs import replace

from jolli_server.agents.base import Entry
from jolli_server.capture import (
    attachments,
    attribute,
    catalog,
    conversation,
    draft,
    inherit,
    landed,
    marks,
    reasons,
    scan,
)
from jolli_server.capture.attribute import Made, Pick
from jolli_server.capture.catalog import Log
from jolli_server.capture.edits import Scene
from jolli_server.capture.lineage import Lineage
from jolli_server.capture.queue import BACKFILL, LANDED, Job
from jolli_server.git import diff
from jolli_server.git.commits import Commit
from jolli_server.records import Link, Memory, timestamp
from jolli_server.redact import redact_value
from jolli_server.store import history
from jolli_server.store.workspace import Workspace

_REPLAYS = ("pick", "rebase", "cherry-pick", "am", LANDED)


class Capture:
    """One commit on its way to a memory."""

    def __init__(self, ws: Workspace, job: Job, commit: Commit, past: catalog.Past | None = None) -> None:
        self.ws, self.job, self.commit, self.past = ws, job, commit, past
        self.files = diff.of_commit(ws.repo, commit.hash)

    def first(self) -> None:
        """Store the draft, unless this is somebody else's commit. Sets the job's `links`, `copy` and `open`."""
        self.job.links = self._links()
        if self.job.action == LANDED and not self.job.links:
            self.job.copy = True
            return
        sources = {link.commit for link in self.job.links if link.kind != "revert"}
        if sources and not self.ws.index.many(sources) and self.ws.index.known(sources) == sources:
            self.job.copy = True  # What was forgotten stays forgotten under a new hash.
            self.ws.history.write({f"{history.folder(self.commit.hash)}/{history.TOMBSTONE}": b""}, "Forget")
            return
        store(self.ws, self.drafted())

    def drafted(self, earlier: Memory | None = None) -> Memory:
        """From its sources as they are now. `earlier` has the turns that were saved before."""
        ws, job = self.ws, self.job
        sources = self._sources()
        had = {turn.key for source in sources for turn in source.turns}
        own, entries = conversation.save(ws, self.scene, [p for p in self.picks if p.trace.key not in had])
        memory = replace(self.lineage.memory, derived_from=job.links, commit_type=self._type(), conversations=own)
        if earlier:
            memory = inherit.with_context(memory, [earlier])
        memory = self._attach(memory, entries)
        new = [turn for turn in memory.turns if turn.key not in had]
        topic = draft.topic(ws, memory, self.files, reasons.evidence(ws.private, new))
        is_worked = any(turn.files for turn in new)
        is_same = len(sources) == 1 and self.lineage.change == self.lineage.change_of(sources[0])
        is_split = any(link.kind == "split" for link in job.links)
        job.copy = not is_worked and (self._is_replay or is_same or is_split or self._is_bare_merge)
        job.open = attribute.is_open(self.picks) or (bool(job.sessions) and not self.picks and not self._is_replay)
        return inherit.unite(memory, sources, topic, is_copy=job.copy) if sources else replace(memory, topics=[topic])

    def followed(self, memory: Memory) -> Memory:
        """A finished memory, with what the agent has said since."""
        own, _ = conversation.save(self.ws, self.scene, self.picks)
        self.job.open = attribute.is_open(self.picks)
        return replace(memory, conversations=conversation.merge(memory.conversations, own))

    @cached_property
    def lineage(self) -> Lineage:
        branch = self.job.branch or (self.ws.index.tips.trunk if self.job.action == LANDED else "")
        memory = draft.bare(self.ws, self.commit, self.files, branch)
        return Lineage(self.ws, memory, marks.change(self.files), self.job.action)

    @cached_property
    def scene(self) -> Scene:
        here = [tree.root for tree in self.ws.index.tips.worktrees]
        gone = [root for root in scan.roots(self.ws) if not os.path.isdir(root)]
        # Two agents in two work trees may well write the same lines. A repository that has moved is one work tree.
        roots = [self.job.root] if self.job.root and len(here) > 1 else [*here, *gone, self.job.root]
        sources = [link.commit for link in self.job.links if link.kind != "revert"]
        forgotten = self.ws.index.known(sources) - self.ws.index.many(sources).keys()
        hidden = {file.path for commit in forgotten for file in diff.of_commit(self.ws.repo, commit)}
        files = [file for file in self.files if file.path not in hidden]
        parent = self.commit.parents[0] if self.commit.parents else ""
        return Scene(self.ws.repo, files, parent, list(filter(None, dict.fromkeys(roots))), self.job.moment)

    @cached_property
    def logs(self) -> list[Log]:
        job, roots = self.job, {*self.scene.roots, *(tree.root for tree in self.ws.index.tips.worktrees)}
        if self.past and job.action == BACKFILL:
            return self.past.logs(roots, self.commit.authored, job.moment)
        return catalog.load(self.ws, roots, job.moment, [] if self._is_replay else job.sessions).logs

    @cached_property
    def picks(self) -> list[Pick]:
        if self._is_replay and not self._is_reworked():
            return []
        job = self.job
        made = None if self._is_replay else Made(job.commit, self.commit.subject, job.sessions)
        picks = attribute.attribute(self.ws, self.scene, self.logs, made)
        if self._is_replay:  # Only what was written while the rebase stood still is new.
            since = max((self._time(source) for source in self._stored()), default=job.moment)
            picks = [pick for pick in picks if pick.trace.start > since and pick.trace.touches]
        return picks

    @property
    def _is_replay(self) -> bool:
        kinds = {link.kind for link in self.job.links if not link.inferred}
        return self.job.action in _REPLAYS or (not self.job.action and kinds == {"rebase"})

    @property
    def _is_bare_merge(self) -> bool:
        return len(self.commit.parents) > 1 and not self.files

    def _is_reworked(self) -> bool:
        stored = self._stored() if self.job.action != LANDED else []
        return bool(stored) and bool(self.lineage.change.difference(*map(self.lineage.change_of, stored)))

    def _links(self) -> list[Link]:
        job, lineage = self.job, self.lineage
        if job.action == LANDED:
            return landed.links(self.ws, self.commit, lineage)
        if len(self.commit.parents) > 1:
            return job.links
        if job.links or job.action == BACKFILL:
            return self._confirmed() + lineage.reverted()
        found = lineage.sources(job.left)
        if found and not self._is_replay and self._is_retyped(found):
            found = []
        return found + [link for link in lineage.reverted() if link.commit not in {each.commit for each in found}]

    def _confirmed(self) -> list[Link]:
        """Git's map also credits a commit with those that were skipped after it."""
        links, stored = self.job.links, self._stored()
        if len(stored) > 1 and self.job.action in ("pick", "rebase"):
            ours = set(self.lineage.memory.files) if self.job.action == "rebase" else set()
            skipped = {memory.commit_hash for memory in stored[1:] if ours.isdisjoint(memory.files)}
            links = [link for link in links if link.commit not in skipped]
            return links if len(links) > 1 else [replace(links[0], kind="rebase")]
        if len(stored) == 1 and self.job.action != "amend" and self._follows_split(stored[0]):
            return [replace(link, kind="split") for link in links]
        return links

    def _follows_split(self, source: Memory) -> bool:
        """Git maps a commit that a rebase stopped to split to its last part only."""
        parts = (stored.memory for stored in self.ws.index.successors(source.commit_hash))
        return any(
            m.commit_type == "split" and self.ws.repo.is_ancestor(m.commit_hash, self.commit.hash) for m in parts
        )

    def _is_retyped(self, links: list[Link]) -> bool:
        """The same lines, written afresh in another conversation, owe nothing to the old commit."""
        sources = [stored.memory for stored in self.ws.index.many(link.commit for link in links).values()]
        had = {turn.key for source in sources for turn in source.turns}
        since = min(map(self._time, sources))
        fresh = (pick.typed for pick in self.picks if pick.trace.key not in had and pick.trace.start >= since)
        shared = self.lineage.change & set().union(*map(self.lineage.change_of, sources))
        return bool(shared) and not shared.difference(*fresh)

    def _stored(self) -> list[Memory]:
        found = self.ws.index.many(link.commit for link in self.job.links if link.kind != "revert")
        return [stored.memory for stored in found.values()]

    def _sources(self) -> list[Memory]:
        sources = inherit.mark_reversals(self._stored(), self.lineage.change_of)
        if any(link.kind == "split" for link in self.job.links):
            edited = {turn.key for source in sources for turn in source.turns if turn.why.startswith("edited")}
            judged = {trace.key for log in ([] if self._is_replay else self.logs) for trace in log.traces}
            elsewhere = (edited & judged) - {pick.trace.key for pick in self.picks if pick.files}
            return [inherit.part(source, self.lineage.memory.files, elsewhere) for source in sources]
        return sources

    def _attach(self, memory: Memory, entries: list[Entry]) -> Memory:
        memory = attachments.attach(self.ws, memory, self.scene, self.picks, entries)
        is_new = not (self._is_replay or self._is_bare_merge)
        return attachments.take_waiting(self.ws, memory, self.scene) if is_new else memory

    def _type(self) -> str:
        return self.job.links[0].kind if self.job.links else self.lineage.memory.commit_type

    @staticmethod
    def _time(memory: Memory) -> float:
        return datetime.fromisoformat(memory.committed_at or memory.commit_date).timestamp()


def store(ws: Workspace, memory: Memory, replaces: str = "") -> None:
    """Add a revision, unless the commit has been forgotten meanwhile."""
    ws.index.refresh()
    if ws.index.get(memory.commit_hash) or not ws.index.known([memory.commit_hash]):
        memory = replace(memory, generated_at=timestamp(), predecessors=[replaces] if replaces else [])
        ws.history.add([redact_value(memory)], f"{memory.author.capitalize()}: {memory.commit_hash}")
        ws.index.refresh()
