"""Proves that capture works by running it, and repairs what can be repaired without a person."""

import contextlib
import os
import subprocess
import time
from collections.abc import Callable

from jolli_server import render
from jolli_server.capture import nudge, scan
from jolli_server.capture.queue import Queue
from jolli_server.errors import Cancelled, JolliError
from jolli_server.features import health, install, status
from jolli_server.features.health import FIX, Check
from jolli_server.features.install import git_hooks
from jolli_server.git import commits, objects
from jolli_server.git.refs import MEMORIES
from jolli_server.git.repo import Repo
from jolli_server.processes import shell
from jolli_server.records import Shape
from jolli_server.store import bank, history
from jolli_server.store.workspace import Workspace

PATIENCE = 30
_HOOK_SECONDS = 30
_RECENT = 1000


class Diagnosis(Shape):
    healthy: bool
    """No check is a failure."""
    checks: list[Check]
    fixed: list[Check]
    """With `fix`: what was wrong before, and no longer is."""


def diagnose(ws: Workspace, *, fix: bool) -> Diagnosis:
    _ = ws.repo  # Outside a repository there is one error, not a list of them.
    checks, fixed = _examine(ws), []
    faults = [check for check in checks if check.level != "ok"]
    if fix and faults and ws.private.enabled:
        trouble = _guarded("Repair", _repair, ws)
        checks = trouble + _examine(Workspace(ws.ctx))
        still = {check.name for check in checks if check.level != "ok"}
        fixed = [fault for fault in faults if fault.name not in still]
    return Diagnosis(all(check.level != "failure" for check in checks), checks, fixed)


def _examine(ws: Workspace) -> list[Check]:
    proofs = {"Storage": _storage, "Index": _index}
    if ws.private.enabled:
        proofs = {"Trial hook": _trial, **proofs, "Commits": _commits}
    checks = [check for name, proof in proofs.items() for check in _guarded(name, proof, ws)]
    return _guarded("Status", lambda ws: status.status(ws).checks, ws) + checks


def _guarded(name: str, step: Callable[[Workspace], list[Check]], ws: Workspace) -> list[Check]:
    try:
        return step(ws)
    except Cancelled:
        raise
    except (JolliError, OSError) as error:
        return [health.failed(name, error)]


def _repair(ws: Workspace) -> list[Check]:
    install.enable(ws)
    if any(check.level != "ok" for check in _guarded("Index", _index, ws)):
        ws.index.rebuild()
    nudge.wait(ws, PATIENCE, stop_on_error=True)
    bank.mirror(ws)
    return []


def _trial(ws: Workspace) -> list[Check]:
    """Runs post-commit up to the end of our part. The person's own hooks could deploy something, so they do not run."""
    hooks = git_hooks.inspect(ws.repo)
    if "post-commit" in hooks.missing:
        return []
    note, answer = ws.private.folder / "probe", ws.private.folder / "probe-answer"
    with ws.private.lock("probe"):
        try:
            answer.unlink(missing_ok=True)
            _run_post_commit(ws, hooks)
            if not (note.exists() and note.read_bytes().endswith(b"\nend\n") and _can_note(ws)):
                next_step = f"{FIX} If that does not help, look for a `hook.*` setting in `git config --list`."
                return [Check("Trial hook", "failure", "Git's post-commit hook left no note.", next_step)]
            deadline = time.monotonic() + PATIENCE
            while not answer.exists():
                if time.monotonic() > deadline:
                    return [Check("Trial hook", "failure", "The hook left its note, but no worker started.", FIX)]
                ws.ctx.sleep(0.01)
        finally:
            note.unlink(missing_ok=True)
            answer.unlink(missing_ok=True)
    return [Check("Trial hook", "ok", "It left its note, and the worker started and found this repository")]


def _run_post_commit(ws: Workspace, hooks: git_hooks.GitHooks) -> None:
    env = ws.repo.env | {"JOLLI_PROBE": "1"}
    if hooks.kind == "config":
        names = {key.removesuffix(".command") for key in git_hooks.configured(ws.repo) if key.endswith(".command")}
        others = [word for name in names - {git_hooks.name("post-commit")} for word in ("-c", f"{name}.enabled=false")]
        Repo(ws.repo.root, env).execute(*others, "hook", "run", "post-commit")
        return
    command, quiet = [shell(env), "-c", '"$0"', os.path.join(hooks.path, "post-commit")], subprocess.DEVNULL
    env |= {"GIT_DIR": str(ws.repo.git_dir)}
    with contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.run(command, cwd=ws.repo.root, env=env, stdin=quiet, capture_output=True, timeout=_HOOK_SECONDS)


def _can_note(ws: Workspace) -> bool:
    return os.access(ws.private.folder / "notes", os.W_OK)


def _storage(ws: Workspace) -> list[Check]:
    tip = ws.history.tip()
    if not tip and (ws.repo.common_dir / MEMORIES).exists():
        next_step = f"`git fsck --lost-found` finds its last commit for `git update-ref {MEMORIES}`."
        return [Check("Storage", "failure", f"{MEMORIES} is damaged.", next_step)]
    if tip and not ws.repo.succeeds("rev-list", "--objects", "--quiet", "-1", tip):
        return [Check("Storage", "failure", "Git has lost objects that memories need.", "Run `git fsck` to see which.")]
    if ws.private.enabled and not all(os.access(ws.repo.common_dir / name, os.W_OK) for name in ("objects", "refs")):
        return [Check("Storage", "failure", f"{ws.repo.common_dir} cannot be written.", "Check its permissions.")]
    return [Check("Storage", "ok", f"{MEMORIES} is intact" if tip else "Nothing is stored yet")]


def _index(ws: Workspace) -> list[Check]:
    paths = objects.listing(ws.repo, tip) if (tip := ws.history.tip()) else {}
    stored = set(filter(None, map(history.commit_of, paths)))
    ws.index.refresh()  # Not before: the worker may store more meanwhile.
    if ws.index.query("PRAGMA quick_check")[0][0] != "ok" or ws.index.known(stored) != stored:
        return [Check("Index", "failure", "It does not match the stored memories.", FIX)]
    return [Check("Index", "ok", "It matches the stored memories")]


def _commits(ws: Workspace) -> list[Check]:
    """Asks git's history, and not the reflogs and notes that capture itself goes by."""
    nudge.catch_up(ws)
    if scan.seen(ws) != scan.now(ws):
        nudge.wait(ws, PATIENCE, stop_on_error=True)
    if scan.seen(ws) != scan.now(ws):
        next_step = f"The end of {ws.private.folder / 'debug.log'} says why."
        return [Check("Commits", "failure", "The worker does not pick up new commits.", next_step)]
    place = ws.private.load(scan.FILE, scan.Scan) or scan.Scan(0, set(), set())
    me = ws.repo.git("var", "GIT_COMMITTER_IDENT", check=False).lower()
    recent = commits.log(ws.repo, ws.index.tips.local, f"--max-age={place.since}", f"-n{_RECENT}")
    mine = [c.hash for c in recent if f"<{c.committer_email.lower()}>" in me and c.hash not in place.before]
    covered = {job.commit for job in Queue(ws.private).jobs()}
    ws.index.refresh()
    covered |= ws.index.known(mine)
    if missing := [commit[:8] for commit in mine if commit not in covered]:
        detail = f"{render.count(len(missing), 'commit')} of yours since `enable` with no memory."
        next_step = (
            f"If made on another machine, `jolli sync`; else `jolli backfill --hashes {','.join(missing[:10])}`."
        )
        return [Check("Commits", "warning", detail, next_step)]
    return [Check("Commits", "ok", f"None missed, of {len(mine):,} that you made since `enable`")]
