"""Committing the staged changes, or some checked files, with a message to review first."""

import tempfile
from pathlib import Path

from jolli_server.capture import budget
from jolli_server.errors import BadInput, GitError
from jolli_server.features import messages
from jolli_server.git import commits, diff, work
from jolli_server.git.repo import Repo
from jolli_server.llm import ship_prompts
from jolli_server.records import Author, Shape
from jolli_server.store.workspace import Workspace


class Proposal(Shape):
    message: str
    written_by: Author
    files: list[str]
    """What the commit would change."""
    warnings: list[str]


class Committed(Shape):
    done: bool
    """False for the preview of an amend."""
    commit_hash: str
    """The new commit, or in a preview the one that would be replaced."""
    subject: str
    output: str
    """What git and the hooks printed."""
    warnings: list[str]
    undo: str
    """The command that takes an amend back."""


def propose(ws: Workspace, files: list[str] | None, amend: bool) -> Proposal:
    """The model sees the diff and recent messages, and never the conversation."""
    repo, head = ws.repo, _head(ws.repo, amend)
    base = next(iter(head.parents), "") if head and amend else head.hash if head else ""
    changed = diff.of_commit(repo, _tree(repo, head, files, amend), base or work.empty_tree(repo))
    warnings, paths = _already_pushed(repo) if amend else [], [file.path for file in changed]
    if (prepared := repo.git_dir / "MERGE_MSG").exists():  # The end of a merge, cherry-pick or revert.
        message = repo.raw("stripspace", "--strip-comments", stdin=prepared.read_bytes()).decode(errors="replace")
        return Proposal(message.strip(), "draft", paths, warnings)
    if not changed:
        if head and amend:
            return Proposal(head.message, "person", [], warnings)
        raise BadInput("Nothing is staged.", "Stage your changes with `git add` first.")
    recent, replaced = messages.recent(ws, base), [head.message] if head and amend else []

    def material(room: int) -> str:
        earlier = "".join(f"The message that this one replaces:\n{text}\n\n" for text in replaced)
        return earlier + budget.diff_text(ws, changed, room - len(earlier))[0]

    message, problem = messages.write(ws, ship_prompts.COMMIT, material, recent)
    warnings += [problem] * bool(problem)
    if message:
        return Proposal(messages.with_trailers(message, replaced), "model", paths, warnings)
    if replaced:
        return Proposal(replaced[0], "person", paths, warnings)
    return Proposal(messages.from_files(changed, recent), "draft", paths, warnings)


def commit(ws: Workspace, message: str, files: list[str] | None, amend: bool, yes: bool) -> Committed:
    repo, message, old = ws.repo, messages.checked(message), _head(ws.repo, amend)
    chosen = [] if files is None else _chosen(repo, files, amend)
    warnings = _already_pushed(repo) if amend else []
    if old and amend and not yes:
        return Committed(False, old.hash, old.subject, "", warnings, "")
    untracked = _listed([change.path for change in chosen if change.status == "untracked"])
    with tempfile.TemporaryDirectory(prefix="jolli-") as folder:
        Path(folder, "message").write_bytes(message.encode())
        options = ["--file", f"{folder}/message", *["--amend"] * amend, *["--only"] * (files is not None)]
        if untracked:
            repo.git("add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=untracked)
        options += ["--pathspec-from-file=-", "--pathspec-file-nul"] * bool(chosen)
        paths = _listed([f":(literal){path}" for path in _paths(chosen)])
        ws.ctx.progress("Committing")
        passed, output = work.run_as_user(repo, *work.IN_UTF8, "commit", *options, stdin=paths.encode())
    if not passed:
        if untracked:
            repo.git("update-index", "--force-remove", "-z", "--stdin", stdin=untracked)
        raise GitError(f"Nothing was committed. {output or 'A hook rejected the commit.'}")
    new = commits.log(repo, ["HEAD"], "-1")[0]
    undo = f"git reset --soft {old.hash[:12]}" if old and amend else ""
    return Committed(True, new.hash, new.subject, output, warnings, undo)


def _head(repo: Repo, amend: bool) -> commits.Commit | None:
    head = repo.resolve("HEAD")
    if amend and not head:
        raise BadInput("There is no commit to amend yet.", "Make a plain commit.")
    return commits.get(repo, [head])[head] if head else None


def _tree(repo: Repo, head: commits.Commit | None, files: list[str] | None, amend: bool) -> str:
    """The tree that the commit would have. The real index is not touched."""
    with work.scratch_index(repo, "" if files is None else head.tree if head else work.empty_tree(repo)) as scratch:
        if files is not None:
            paths = _listed(_paths(_chosen(repo, files, amend)))
            scratch.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=paths)
        elif scratch.git("ls-files", "--unmerged"):
            raise BadInput("Some files still have conflicts.", "Resolve them and `git add` them first.")
        return scratch.git("write-tree")


def _chosen(repo: Repo, files: list[str], amend: bool) -> list[work.Change]:
    changes = {change.path: change for change in work.changes(repo)}
    if not files and not amend:
        if not changes:
            raise BadInput("Nothing has changed since the last commit.")
        raise BadInput("No file is checked.", "Check the files to commit.")
    for path in files:
        if path not in changes:
            raise BadInput(f"{path} has no changes to commit.", "Name changed files, from the top of the work tree.")
        if changes[path].status == "conflicted":
            raise BadInput(f"{path} still has conflicts.", "Resolve them and `git add` it first.")
    return [changes[path] for path in files]


def _paths(changes: list[work.Change]) -> list[str]:
    return [path for change in changes for path in (change.old_path, change.path) if path]


def _listed(paths: list[str]) -> str:
    return "".join(f"{path}\0" for path in paths)


def _already_pushed(repo: Repo) -> list[str]:
    if repo.git("rev-list", "-1", "HEAD", "--not", "--remotes", "--"):
        return []
    return ["The last commit is already pushed, so amending it rewrites history that others may have."]
