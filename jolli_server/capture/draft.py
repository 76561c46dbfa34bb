"""The memory that needs no model: from the commit message and the diff, with pointers into the conversation."""

import re

from jolli_server import render
from jolli_server.capture import marks, withheld
from jolli_server.git import commits, diff
from jolli_server.git.commits import Commit
from jolli_server.git.diff import FileDiff
from jolli_server.records import FORMAT, DiffStats, Evidence, Fingerprint, Memory, Topic, timestamp
from jolli_server.store import standing
from jolli_server.store.workspace import Workspace

_LISTED = 12
_FILES = 2000
_TRAILER = re.compile(r"^(?:[A-Za-z]+(?:-[A-Za-z]+)+: .*|\(cherry picked from .*|.{0,3}Generated with .*)$", re.M)
_TICKET = re.compile(r"(?<![A-Za-z\d])(?!(?:UTF|SHA|ISO|RFC|AES|GPT|HTTP|TLS|PEP)-)[A-Z][A-Z\d]{1,9}-\d{1,7}\b")
_CATEGORIES = {
    "bugfix": r"fix|bug|hotfix|repair|correct|revert",
    "performance": r"perf|speed|optimi|cache",
    "refactor": r"refactor|rename|move|extract|simplify|clean|tidy|split",
    "test": r"test",
    "docs": r"doc|readme",
    "devops": r"ci\b|build|chore|bump|release|deploy",
    "security": r"secur|harden",
    "feature": r"feat|add|implement|support|introduce|create|allow",
}


def bare(ws: Workspace, commit: Commit, files: list[FileDiff], branch: str) -> Memory:
    """All that git says about a commit, and no topics yet."""
    ticket = _TICKET.search(f"{commit.message}\n{branch}")
    patch, range_patch = patches(ws, commit)
    return Memory(
        format=FORMAT,
        author="draft",
        commit_hash=commit.hash,
        commit_message=commit.message[:50_000],
        commit_author=commit.author,
        author_email=commit.email,
        commit_date=timestamp(commit.authored),
        committed_at=timestamp(commit.committed),
        tree_hash=commit.tree,
        parents=commit.parents,
        branch=branch,
        generated_at=timestamp(),
        commit_type="merge" if len(commit.parents) > 1 else "commit",
        diff_stats=DiffStats(len(files), sum(f.insertions for f in files), sum(f.deletions for f in files)),
        files=[file.path for file in files[:_FILES]],
        topics=[],
        ticket_id=ticket[0] if ticket else "",
        fingerprint=Fingerprint(patch, marks.sample(marks.change(files)), range_patch),
    )


def patches(ws: Workspace, commit: Commit) -> tuple[str, str]:
    """The patch ids of a commit, and of its branch from the trunk up to it if that is longer."""
    tips = ws.index.tips
    trunks = (tips.landed & set(tips.remotes.values())) or tips.landed
    base = "" if standing.is_long_in(ws.repo, trunks, commit) else commits.merge_base(ws.repo, commit.hash, *trunks)
    is_range = base not in ("", commit.hash) and [base] != commit.parents
    whole = diff.patch_ids(ws.repo, [f"{commit.hash} {base}"]) if is_range else {}
    return diff.patch_ids(ws.repo, [commit.hash]).get(commit.hash, ""), whole.get(commit.hash, "")


def topic(ws: Workspace, memory: Memory, files: list[FileDiff], evidence: list[Evidence]) -> Topic:
    held_back = withheld.reasons(ws.settings)
    largest = sorted(files, key=lambda file: (withheld.is_generated(file.path), -file.insertions - file.deletions))
    lines = [f"- {_described(file, bool(held_back(file.path)))}" for file in largest[:_LISTED]]
    lines += [f"- and {render.count(len(files) - _LISTED, 'more file')}"] * (len(files) > _LISTED)
    if len(memory.parents) > 1:
        merged = render.count(len(commits.between(ws.repo, memory.parents[1:], memory.parents[:1])), "commit")
        lines.insert(0, f"Merges {merged}." + " Changed while merging:\n" * bool(files))
    return Topic(
        title=render.subject(memory.commit_message),
        trigger=body(memory.commit_message),
        response="\n".join(lines),
        decisions="",
        files_affected=[file.path for file in largest[:_LISTED]],
        category=next((name for name, cue in _CATEGORIES.items() if re.match(cue, memory.subject, re.I)), ""),
        evidence=evidence,
    )


def body(message: str) -> str:
    """What a message says after its subject, less trailers and git's own listings."""
    if message.startswith("Squashed commit of the following:"):
        return ""
    return _TRAILER.sub("", message.partition("\n")[2]).strip()[:4000]


def _described(file: FileDiff, is_withheld: bool) -> str:
    what = {"added": "new", "deleted": "deleted", "renamed": f"was {render.code(file.old_path)}"}.get(file.status)
    size = f"+{file.insertions} −{file.deletions}" if file.insertions or file.deletions else None
    names = [] if is_withheld or file.status == "deleted" else marks.symbols(file, "+") or marks.symbols(file)
    facts = ", ".join(filter(None, [what, "binary" if file.binary else size])) or "changed"
    return f"{render.code(file.path)} ({facts})" + ": " * bool(names) + ", ".join(map(render.code, names[:6]))
