"""The team's side: which remote it is, which commits it has, and the memories on its team ref."""

from collections.abc import Collection

from jolli_server.errors import BadInput, GitError, NotFound
from jolli_server.features.sync import copies
from jolli_server.git import commits, network, objects
from jolli_server.git.refs import FETCHED
from jolli_server.git.repo import Repo
from jolli_server.store import history
from jolli_server.store.history import Revisions
from jolli_server.store.workspace import Workspace

REF = "refs/jollimemory/team"
FILE_LIMIT = 1_000_000
TOO_LARGE = "larger than 1 MB"


class Team:
    def __init__(self, ws: Workspace, name: str, patience: float) -> None:
        self.repo = ws.repo
        self.name = _choose(ws.repo, name)
        fetch, push = (self.repo.git("remote", "get-url", *o, "--", self.name) for o in ([], ["--push", "--all"]))
        # One address serves both ways, or we would learn what one host has and publish it to another.
        url = push.partition("\n")[0]
        self.remote = network.Remote(ws.ctx, ws.repo, self.name if fetch == push else url, patience)
        self.url = network.shown(url)
        self.tip = ""
        self._code: dict[str, str] = {}

    def fetch(self) -> None:
        self._code = self.remote.refs("refs/heads/*", "refs/tags/*", REF)
        self.tip = self._code.pop(REF, "")
        if self.tip and self.tip != self.repo.resolve(FETCHED):
            self.remote.fetch(f"+{REF}:{FETCHED}")
            self.tip = self.repo.resolve(FETCHED) or ""
            if not self.tip:
                raise GitError(f"{REF} on {self.name} is not a commit.", "Delete that ref there, and sync again.")

    def has(self, wanted: Collection[str]) -> set[str]:
        """Those of these commits that a branch or tag on the remote reaches now."""
        tips = [tip for ref, tip in self._code.items() if ref.startswith(("refs/heads/", "refs/tags/"))]
        present = set(commits.get(self.repo, wanted))
        absent = set(commits.between(self.repo, present, tips)) & present
        if absent and (moved := self._moved()) and absent - set(commits.between(self.repo, absent, moved.values())):
            # They were on a branch that has since moved to commits we lack. Only those can say if they still are.
            self.remote.fetch(*moved, whole=False)
            absent &= set(commits.between(self.repo, absent, tips))
        return present - absent

    def changed(self, since: str) -> list[str]:
        return objects.bounded(self.repo, "diff-tree", "--name-only", since, self.tip) if since != self.tip else []

    def read(self, wanted: Collection[str] | None) -> tuple[dict[str, Revisions], dict[str, str]]:
        """What the remote holds for these commits, or for all; and why each file that is left out was."""
        found: dict[str, Revisions] = {}
        skipped: dict[str, str] = {}
        if not self.tip or (wanted is not None and not wanted):
            return found, skipped
        folders = map(history.folder, wanted) if wanted and len(wanted) <= 300 else []
        files = []
        for path, mode, blob, size in objects.entries(self.repo, self.tip, folders):
            if not (commit := history.commit_of(path)) or mode != "100644":
                skipped[path] = "wrongly named" if not commit else "not a plain file"
            elif wanted is None or commit in wanted:
                revisions = found.setdefault(commit, Revisions(commit))
                if path.endswith(history.TOMBSTONE):
                    revisions.forgotten = True
                elif size > FILE_LIMIT:
                    skipped[path] = TOO_LARGE
                else:
                    files.append(((revisions, path, blob), size))
        contents = (each for batch in objects.batches(files) for each in objects.read(self.repo, (f[2] for f in batch)))
        for ((revisions, path, _), _), content in zip(files, contents, strict=True):
            memory = history.decode(revisions.commit, content)
            if not (memory and memory.copy_of and copies.is_sound(memory)):
                skipped[path] = "malformed, or from a later release"
            elif path != history.path_of(revisions.commit, content):
                skipped[path] = "wrongly named"
            else:
                revisions.keep(memory.copy_of, copies.listed(memory, plans=True))
        return found, skipped

    def publish(self, files: dict[str, bytes], withdrawn: list[str]) -> None:
        changes: dict[str, bytes | None] = dict(files)
        for commit in withdrawn:
            changes |= dict.fromkeys(objects.listing(self.repo, self.tip, [history.folder(commit)]))
            changes[f"{history.folder(commit)}/{history.TOMBSTONE}"] = b""
        new = objects.commit(self.repo, self.tip, changes, "Share memories")
        if withdrawn:
            # Earlier commits still hold the text. Every merge is a union, so nobody needs them.
            new = objects.without_parents(self.repo, new, "Share memories")
        self.remote.push(new, REF, self.tip)
        self.repo.git("update-ref", "--no-create-reflog", FETCHED, new)
        self.tip = new

    def let_go(self) -> None:
        """Let git discard what was fetched."""
        self.repo.git("update-ref", "-d", FETCHED)

    def _moved(self) -> dict[str, str]:
        """The last known tip of each branch that is elsewhere now."""
        prefix = f"refs/remotes/{self.name}/"
        lines = self.repo.git("for-each-ref", "--format=%(refname) %(objectname)", prefix).splitlines()
        known = {f"refs/heads/{ref.removeprefix(prefix)}": tip for ref, tip in (line.split(" ") for line in lines)}
        return {ref: tip for ref, tip in known.items() if self._code.get(ref, tip) != tip}


def _choose(repo: Repo, name: str) -> str:
    names = repo.git("remote").splitlines()
    if not names:
        raise NotFound("This repository has no remote to share through.", "Add one with `git remote add`.")
    chosen = name or (names[0] if len(names) == 1 else "origin")
    if chosen not in names:
        raise BadInput(
            f"There is no remote named {network.shown(chosen)}.", f"Choose one of {', '.join(names)} with --remote."
        )
    return chosen
