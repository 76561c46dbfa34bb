"""Making one commit of the last few. It is built beside the branch, which then moves in a single step."""

import contextlib
import tempfile
from pathlib import Path

from jolli_server import render
from jolli_server.capture import notes, nudge
from jolli_server.errors import BadInput, Cancelled, GitError, NotFound
from jolli_server.features import messages
from jolli_server.git import commits, refs, work
from jolli_server.git.commits import Commit
from jolli_server.git.repo import Repo
from jolli_server.llm import ship_prompts
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace

LIMIT = 1000
_MEMORY_WAIT = 5
"""Seconds. A slower model finishes the merged memory in the background."""
_CHOOSE = "Choose the oldest commit to squash."
_UNMOVED = "The branch is where it was."


class Source(Shape):
    commit_hash: str
    subject: str
    pushed: bool


class Squash(Shape):
    done: bool
    """False for a preview."""
    branch: str
    head: str
    """The last of the commits. Send it back with `yes`, so that only what was previewed is squashed."""
    commits: list[Source]
    """Oldest first."""
    message: str
    warnings: list[str]
    push_to: str
    """The remote branch that `push` replaces, or empty."""
    question: str
    """What to ask before going ahead."""
    commit_hash: str = ""
    undo: str = ""
    """The command that brings the commits back."""
    pushed: bool = False
    push_error: str = ""
    """Why the push failed. The squash itself stands."""


def select(repo: Repo, revisions: list[str], count: int | None, head: str) -> list[Commit]:
    """The commits to squash, oldest first."""
    if under_way := work.operation(repo):
        ending = "reset" if under_way == "bisect" else "--continue` or `--abort"
        raise BadInput(f"A git {under_way} is in progress.", f"End it first, with `git {under_way} {ending}`.")
    if not (tip := repo.resolve("HEAD")):
        raise BadInput("This branch has no commits yet.")
    if head and head != tip:
        raise BadInput("The branch has moved since the preview.", "Preview the squash again.")
    if revisions and count is not None:
        raise BadInput("Give either commits or a count, not both.")
    line = commits.log(repo, [tip], "--first-parent", f"-{min(abs(count or LIMIT), LIMIT) + 1}")
    count = _count(repo, revisions, [commit.hash for commit in line]) if count is None else count
    if count > LIMIT:
        raise BadInput(f"At most {LIMIT:,} commits can be squashed at once.", "Choose fewer.")
    if count > len(line):
        raise BadInput(f"This branch has only {render.count(len(line), 'commit')}.", "Choose fewer.")
    if count < 2:
        raise BadInput("A squash needs at least two commits.", _CHOOSE)
    chosen = line[:count][::-1]
    if merge := next((commit for commit in chosen if len(commit.parents) > 1), None):
        raise BadInput(f"{merge.hash[:8]} is a merge, which a squash would flatten.", "Choose the commits after it.")
    if not chosen[0].parents and repo.git("rev-parse", "--is-shallow-repository") == "true":
        raise BadInput("This shallow clone lacks the commit before these.", "Run `git fetch --deepen=1` first.")
    return chosen


def squash(ws: Workspace, chosen: list[Commit], message: str | None, push: bool, yes: bool) -> Squash:
    repo, head, branch = ws.repo, chosen[-1].hash, ws.repo.branch()
    local = set(repo.git("rev-list", f"-{len(chosen)}", head, "--not", "--remotes", "--").split())
    sources = [Source(commit.hash, commit.subject, commit.hash not in local) for commit in chosen]
    remote, lease = _lease(repo, branch, head) if push else ("", "")
    warnings, target = [], f"{remote}/{branch}" if push else ""
    if pushed := sum(source.pushed for source in sources):
        warnings.append(f"Already pushed: {pushed} of these commits. This rewrites history that others may have.")
    if not ws.private.enabled and ws.index.many(source.commit_hash for source in sources):
        warnings.append("jolli is not enabled here, so these commits' memories will not be merged.")
    if message is None:
        message, problem = _propose(ws, chosen)
        warnings += [problem] * bool(problem)
    question = f"Squash {len(chosen)} commits into one{f', and force-push {target} with a lease' * push}?"
    result = Squash(False, branch, head, sources, messages.checked(message).strip(), warnings, target, question)
    if not yes:
        return result

    ws.ctx.progress("Committing")
    new = _build(repo, chosen, result.message)
    ws.ctx.sleep(0)  # The last moment to cancel.
    if repo.branch() != branch or not repo.succeeds("update-ref", "-m", f"squash: {len(chosen)}", "HEAD", new, head):
        raise GitError("The branch moved or is locked, so nothing was squashed.", "Preview the squash again.")
    if ws.private.enabled:
        notes.write(ws, "post-rewrite", "squash", new, (f"{commit.hash} {new}" for commit in chosen))
    result.done, result.commit_hash, result.undo = True, new, f"git reset --soft {head[:12]}"
    result.message = commits.get(repo, [new])[new].message
    work.run_hook(repo, "post-commit")
    if push:
        ref = f"refs/heads/{branch}"
        options = f"--force-with-lease={ref}:{lease}", "--no-follow-tags"
        result.pushed, output = work.run_as_user(repo, "push", *options, "--", remote, f"{new}:{ref}")
        result.push_error = "" if result.pushed else f"The commits are squashed here, but not on {target}.\n{output}"
    with contextlib.suppress(Cancelled):  # Whoever stops waiting must still learn that it is done.
        nudge.wait(ws, _MEMORY_WAIT, stop_on_error=True)
    return result


def _count(repo: Repo, revisions: list[str], line: list[str]) -> int:
    """How far down `line` the choice goes."""
    if not revisions:
        tips = refs.snapshot(repo)[0]
        if not tips.landed or repo.branch() == tips.trunk:
            raise BadInput("There is no telling where this branch's work begins.", _CHOOSE)
        return len(commits.between(repo, line[:1], tips.landed, "--first-parent"))
    depths = set()
    for revision in revisions:
        if not (commit := repo.resolve(revision)):
            raise NotFound(f"There is no commit {revision}.")
        if commit not in line:
            raise BadInput(f"{revision} is not among the last {LIMIT:,} commits of this branch.")
        depths.add(line.index(commit) + 1)
    if len(depths) > 1 and len(depths) != max(depths):
        raise BadInput("The commits must follow one another, up to the last on the branch.", "Add those between.")
    return max(depths)


def _lease(repo: Repo, branch: str, head: str) -> tuple[str, str]:
    """The remote, and the only commit that the push may replace there ("" for none)."""
    if not branch or not (remote := work.push_remote(repo, branch)):
        raise BadInput("There is no branch with a remote to push to.", "Squash without pushing.")
    theirs = repo.resolve(f"refs/remotes/{remote}/{branch}") or ""
    if theirs and not repo.is_ancestor(theirs, head):  # A lease alone would pass, as they have been fetched.
        raise BadInput(f"{remote}/{branch} has commits that this branch lacks.", "Pull them, or do not push.")
    return remote, theirs


def _propose(ws: Workspace, chosen: list[Commit]) -> tuple[str, str]:
    def material(room: int) -> str:
        memories = {hash: stored.memory for hash, stored in ws.index.many(c.hash for c in chosen).items()}
        return messages.fitted([messages.told(c.message, memories.get(c.hash)) for c in chosen], room)

    recent = messages.recent(ws, next(iter(chosen[0].parents), ""))
    message, problem = messages.write(ws, ship_prompts.SQUASH, material, recent)
    if not message:
        texts = [messages.split_trailers(c.message)[0] for c in chosen if not messages.NOISE.match(c.message)]
        first, *rest = dict.fromkeys(filter(None, texts)) or [chosen[0].subject or "Squash"]
        message = "\n".join([first, "", *map(messages.bullet, rest)])
    me = ws.repo.raw("var", "GIT_AUTHOR_IDENT", check=False, as_user=True).decode(errors="replace").lower()
    credits = [f"\nCo-authored-by: {c.author} <{c.email}>" for c in chosen if f"<{c.email.lower()}>" not in me]
    return messages.with_trailers(message, [*(commit.message for commit in chosen), *credits]), problem


def _build(repo: Repo, chosen: list[Commit], message: str) -> str:
    """The new commit, approved by the hooks and signed. Its tree is the last commit's, whatever a hook stages."""
    tree = chosen[-1].tree
    with work.scratch_index(repo, tree) as scratch, tempfile.TemporaryDirectory(prefix="jolli-") as folder:
        file = Path(folder, "COMMIT_EDITMSG")
        file.write_bytes(f"{message}\n".encode())
        for name, *args in [("pre-commit",), ("prepare-commit-msg", str(file), "message"), ("commit-msg", str(file))]:
            passed, output = work.run_hook(scratch, name, *args)
            if not passed:
                raise GitError(f"The {name} hook rejected the commit. {output}".strip(), _UNMOVED)
        text = repo.raw("stripspace", stdin=file.read_bytes())
    signs = repo.git("config", "--type=bool", "commit.gpgSign", check=False) == "true"
    options = [*["-S"] * signs, *(word for parent in chosen[0].parents for word in ("-p", parent))]
    made = repo.execute(*work.IN_UTF8, "commit-tree", *options, tree, stdin=text, as_user=True)
    if made.returncode:
        raise GitError(f"Git could not make the commit. {made.stderr.decode(errors='replace').strip()}", _UNMOVED)
    return made.stdout.decode().strip()
