"""Finds the commits whose change a new commit carries on, when git has not said. No link is better than a wrong one."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from jolli_server.capture import marks
from jolli_server.git import commits, diff
from jolli_server.records import Link, LinkKind, Memory
from jolli_server.store.index import identity
from jolli_server.store.standing import TRUNK
from jolli_server.store.workspace import Workspace

_RUN, _BRANCHES = 200, 5
DISTINCT = 3
"""Fewer changed lines than this may well have been written twice."""


class Lineage:
    """`memory` is the new commit's bare memory, and `change` its `marks.change`. `action` is the reflog's word."""

    def __init__(self, ws: Workspace, memory: Memory, change: set[int], action: str) -> None:
        self.ws = ws
        self.memory = memory
        self.change = change
        self._is_fresh = action == "commit" and memory.commit_date == memory.committed_at
        """Its date is its own, so another commit can share that only by chance."""
        self._changes: dict[str, set[int]] = {}

    def sources(self, left: str = "") -> list[Link]:
        """`left` is the tip that a reset or rebase had just left behind, whose commits need less proof."""
        abandoned = self.run([left]) if left else []
        if copy := self._copy(abandoned) or self._copy(self.alike):
            return self.links(copy)
        near = self._parts(abandoned, abandoned=True)
        lacking, surplus = self._misfit(near)
        if near and not lacking and (not surplus or (len(near) == 1 and not self._stands_whole())):
            return self.links(near)
        runs = (self._parts(run, abandoned=False) for run in islice(self._neighbours(), _BRANCHES))
        far = self._whole_branch() or min(filter(None, runs), key=self._misfit, default=[])
        if near and self._unexplained(near) <= self._unexplained(far) and self._misfit(near) <= self._misfit(far):
            return self.links(near)
        # What was left behind may only resemble a branch that was squashed in afterwards.
        is_needed = self._unexplained(near + far) != self._unexplained(far)
        return self.links([memory for memory in near if is_needed and memory not in far] + far)

    def exact(self) -> list[list[Memory]]:
        """Each branch, then each single commit, that has the very same patch."""
        prints = [(memory, memory.fingerprint) for memory in self.alike if self._patch and memory.fingerprint]
        newest = sorted(prints, key=lambda pair: pair[0].committed_at, reverse=True)
        runs = [self.chain(memory) for memory, known in newest if known.range_patch == self._patch]
        return [run for run in runs if run] + [[memory] for memory, known in prints if known.patch == self._patch]

    def reverted(self) -> list[Link]:
        named = reverts(self.memory.commit_message)
        undone = {mark ^ 1 for mark in self.change}
        alike = self.ws.index.matching(map(str, marks.sample(undone)))
        found = [s.memory for s in self.ws.index.many(named).values() if self.change_of(s.memory) & undone]
        found += [s.memory for s in alike if not found and s.reach and self._undoes(s.memory, undone)][:1]
        return [Link(memory.commit_hash, "revert", "it undoes that change") for memory in found]

    def links(self, found: list[Memory], evidence: str = "the same change") -> list[Link]:
        return [Link(memory.commit_hash, self.kind(memory, len(found)), evidence, inferred=True) for memory in found]

    def kind(self, source: Memory, count: int) -> LinkKind:
        if count > 1:
            return "squash"
        theirs, stored = self.change_of(source), self.ws.index.get(source.commit_hash)
        is_kept = stored and stored.reach and self.ws.repo.git("branch", "--contains", source.commit_hash, check=False)
        if is_kept and self.is_same_commit(source):
            return "cherry-pick"
        if self.is_part_of(source):
            return "split"
        if is_kept:
            return "squash"
        return "rebase" if theirs == self.change and source.parents != self.memory.parents else "amend"

    def is_part_of(self, source: Memory) -> bool:
        theirs = self.change_of(source)
        return bool(theirs - self.change) and len(self.change & theirs) >= 0.9 * len(self.change) > 0

    def is_same_commit(self, other: Memory) -> bool:
        return _identity(other) == _identity(self.memory)

    def change_of(self, memory: Memory) -> set[int]:
        """Only a sample, once git has discarded the commit."""
        if (commit := memory.commit_hash) not in self._changes:
            kept = memory.fingerprint.lines if memory.fingerprint else []
            self._changes[commit] = marks.change(diff.of_commit(self.ws.repo, commit)) or set(kept)
        return self._changes[commit]

    def run(self, tips: Iterable[str]) -> list[Memory]:
        """The memories that these tips reach and the new commit does not, oldest first."""
        hashes = commits.between(self.ws.repo, tips, [self.memory.commit_hash], "--topo-order", f"-n{_RUN}")
        return self._open(stored.memory for stored in self.ws.index.many(reversed(hashes)).values())

    def chain(self, tip: Memory) -> list[Memory]:
        """The same for one tip that git may have discarded: its memories know their parents."""
        if self.ws.repo.resolve(tip.commit_hash):
            return self.run([tip.commit_hash])
        found = [tip]
        while found[0].parents and (up := self.ws.index.get(found[0].parents[0])) and not up.reach & TRUNK:
            found.insert(0, up.memory)
        return self._open(found)

    @cached_property
    def alike(self) -> list[Memory]:
        """Memories that share a print, those that still stand first."""
        prints = [_identity(self.memory), f"patch:{self._patch}", f"range:{self._patch}"]
        found = self.ws.index.matching([*prints, *map(str, marks.sample(self.change, 5000))])
        found.sort(key=lambda stored: (stored.status == "superseded", not stored.reach))
        present = commits.get(self.ws.repo, (stored.memory.commit_hash for stored in found)).keys()
        behind = present - set(commits.between(self.ws.repo, present, [self.memory.commit_hash]))
        return self._open(stored.memory for stored in found if stored.memory.commit_hash not in behind)

    @property
    def _patch(self) -> str:
        return self.memory.fingerprint.patch if self.memory.fingerprint else ""

    def _open(self, memories: Iterable[Memory]) -> list[Memory]:
        """Those that come before the new commit, and that its history does not carry on already."""
        return [memory for memory in memories if not self._is_carried(memory.commit_hash, set())]

    def _is_carried(self, commit: str, seen: set[str]) -> bool:
        if commit == self.memory.commit_hash:
            return True
        seen.add(commit)
        for later in (stored.memory for stored in self.ws.index.successors(commit)):
            is_whole = not any(link.commit == commit and link.kind == "split" for link in later.sources)
            if is_whole and later.commit_hash not in seen:
                is_behind = self.ws.repo.is_ancestor(later.commit_hash, self.memory.commit_hash)
                if is_behind or self._is_carried(later.commit_hash, seen):
                    return True
        return False

    def _copy(self, pool: list[Memory]) -> list[Memory]:
        equal = [m for m in pool if m.fingerprint and m.fingerprint.patch == self._patch]
        return list(filter(self.is_same_commit, equal))[:1]

    def _whole_branch(self) -> list[Memory]:
        """The longest: steps that cancel each other out leave no trace in the patch."""
        return max((run for run in self.exact() if len(run) > 1), key=len, default=[])

    def _neighbours(self) -> Iterator[list[Memory]]:
        """The branches of the memories that look like parts of this change, the likeliest first."""
        seen: list[Memory] = []
        for memory in (memory for memory in self.alike if memory not in seen):
            sample = memory.fingerprint.lines if memory.fingerprint else []
            if self.is_same_commit(memory) or (sample and len(self.change.intersection(sample)) * 2 >= len(sample)):
                seen += (run := self._branch_of(memory))
                yield run

    def _branch_of(self, memory: Memory) -> list[Memory]:
        tip = self.ws.index.tips.branches.get(memory.branch)
        if tip and self.ws.repo.is_ancestor(memory.commit_hash, tip):
            return self.run([tip])
        chains = map(self.chain, [other for other in self.alike if other.branch == memory.branch][:10])
        return max((chain for chain in chains if memory in chain), key=len, default=[memory])

    def _stands_whole(self) -> bool:
        """Does some ref reach the very same patch? Then this is no part of a split."""
        return any(stored.reach for stored in self.ws.index.many(run[-1].commit_hash for run in self.exact()).values())

    def _unexplained(self, sources: list[Memory]) -> set[int]:
        return self.change.difference(*map(self.change_of, sources))

    def _misfit(self, sources: list[Memory]) -> tuple[int, int]:
        """How many of the new commit's lines they lack, and how many of theirs it lacks."""
        theirs = set().union(*map(self.change_of, sources))
        return len(self.change - theirs), sum(mark ^ 1 not in theirs for mark in theirs - self.change)

    def _parts(self, run: list[Memory], *, abandoned: bool) -> list[Memory]:
        """Those commits of a run that are in the new one, with the steps that they or others wrote over."""
        changes = {memory.commit_hash: self.change_of(memory) for memory in run}
        everything = set().union(*changes.values())
        kept, cancelled = set(), set()
        for memory in run:
            theirs = changes[memory.commit_hash]
            lasting = {mark for mark in theirs if mark ^ 1 not in everything} | (theirs & self.change)
            shared = len(theirs & self.change)
            enough = 0.5 * min(len(lasting), len(self.change)) if abandoned else 0.7 * len(lasting)
            if shared >= max(1, enough):
                kept.add(memory.commit_hash)
            elif not lasting:
                cancelled.add(memory.commit_hash)
        # A conflict may leave only the author, date and subject. But commits made in one second can share those too.
        same = {m.commit_hash for m in run if self.is_same_commit(m) and set(m.files) & set(self.memory.files)}
        if not self._is_fresh and (not kept or (abandoned and not kept & same)):
            kept |= same
        if kept and not (abandoned or any(map(self.is_same_commit, run)) or self._shares_a_file(run)):
            return []
        taken = set().union(*(changes[commit] for commit in kept))
        if kept and len(kept | cancelled) == len(run):
            return run
        is_sure = abandoned or len(taken & self.change) >= DISTINCT or any(map(self.is_same_commit, run))
        kept |= {commit for commit in cancelled if any(mark ^ 1 in taken for mark in changes[commit])}
        return [memory for memory in run if memory.commit_hash in kept and is_sure]

    def _undoes(self, memory: Memory, undone: set[int]) -> bool:
        """Exactly, and saying so or at some length: deleting a line need not be a revert of its commit."""
        meant = len(undone) >= DISTINCT or self.memory.subject.lower().startswith(("revert", "undo"))
        is_behind = meant and self.ws.repo.is_ancestor(memory.commit_hash, self.memory.commit_hash)
        return is_behind and self.change_of(memory) == undone and self._shares_a_file([memory])

    def _shares_a_file(self, run: list[Memory]) -> bool:
        """Or one that has been moved since. The same lines in `api/setup.py` and `web/setup.py` are two changes."""
        ours, theirs = set(self.memory.files), {path for memory in run for path in memory.files}
        if not ours.isdisjoint(theirs):
            return True
        bases = run[0].parents[:1] + self.memory.parents[:1]
        moved = diff.renames(self.ws.repo, *bases) if len(bases) == 2 else {}
        return any(moved.get(path) in theirs for path in ours)


def reverts(message: str) -> list[str]:
    return re.findall(r"This reverts commit ([0-9a-f]{40,64})", message)


def _identity(memory: Memory) -> str:
    return identity(memory.author_email, memory.commit_date, memory.subject)
