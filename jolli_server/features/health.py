"""The state of each part, in words, with the next step for any that needs one. It changes nothing."""

from collections import Counter
from pathlib import Path
from typing import Literal

from jolli_server import render, settings
from jolli_server.agents import agents
from jolli_server.capture import model, schedule
from jolli_server.capture.catalog import Catalog
from jolli_server.errors import JolliError
from jolli_server.features.hosts import HostState
from jolli_server.features.install import scripts
from jolli_server.features.install.git_hooks import GitHooks
from jolli_server.records import Shape, timestamp
from jolli_server.store import bank
from jolli_server.store.workspace import Workspace

FIX = "Run `jolli doctor --fix`."


class Check(Shape):
    name: str
    level: Literal["ok", "warning", "failure"]
    """A failure stops memories from being written. With a warning they are, but late or with less in them."""
    detail: str
    next_step: str = ""


def failed(name: str, error: JolliError | OSError) -> Check:
    if isinstance(error, JolliError):
        return Check(name, "failure", error.message, error.next_step)
    return Check(name, "failure", f"{error}.", "Check that folder's permissions, and the free space on its disk.")


def capture(ws: Workspace, hooks: GitHooks) -> Check:
    if not ws.private.enabled:
        return Check("Capture", "failure", "Not enabled in this repository.", "Run `jolli enable`.")
    if not scripts.can_launch(ws.env):
        return Check("Capture", "failure", "The launcher is gone, or the install that it starts is.", FIX)
    if not scripts.is_current(ws.private.folder / "hook.sh", scripts.hook(ws.env)):
        return Check("Capture", "warning", "The hook script is from another release or home folder.", FIX)
    if lost := [event for event in hooks.missing if event not in hooks.blocked]:
        return Check("Capture", "failure", f"Git does not run our {', '.join(lost)} hook{'s' * (len(lost) > 1)}.", FIX)
    if hooks.obstacle:
        return Check("Capture", "warning", hooks.obstacle, "With git 2.54 or later, `jolli enable` needs no hook file.")
    return Check("Capture", "ok", f"Enabled, with git hooks in {hooks.path}")


def misspelt(ws: Workspace) -> list[Check]:
    """Keys that we do not know are the original Jolli's, but one that is nearly ours was meant to do something."""

    def bare(key: str) -> str:
        return "".join(filter(str.isalnum, key.lower())).removesuffix("s")

    ours = {bare(key): key for key in settings.Settings.__struct_encode_fields__}
    return [
        Check("Settings", "warning", f"`{key}` has no effect.", f"Rename it `{meant}` in {settings.path(ws.env)}.")
        for key in settings.stored(ws.env)
        if (meant := ours.get(bare(key), key)) != key
    ]


def provider(ws: Workspace) -> Check:
    try:
        found = model.provider(ws)
    except JolliError as error:
        return failed("Summaries", error)
    if found:
        return Check("Summaries", "ok", f"By {found.model} ({found.source})")
    if schedule.awaits_key(ws):
        detail = "ANTHROPIC_API_KEY is not set here, so summaries wait for a commit or command that has it."
        return Check("Summaries", "warning", detail, "Store the key with `jolli configure --set apiKey=...`.")
    hint = "To add a model, run `jolli enable` at a terminal." if ws.settings.ai_provider == "auto" else ""
    return Check("Summaries", "ok", "Drafts, made without a model.", hint)


def queue(ws: Workspace) -> list[Check]:
    """One line for each reason to wait."""
    jobs = schedule.active(ws)
    checks, first = [], {job.error: job for job in reversed(jobs)}
    for error, number in list(Counter(job.error for job in jobs).items())[:5]:
        job, many = first[error], render.count(number, "memory", "memories")
        if not error:
            checks.append(Check("Queue", "ok", f"Writing {many}"))
            continue
        when = "when the settings change" if job.stuck is not None else f"at {timestamp(job.due)[11:19]} UTC"
        level: Literal["warning", "failure"] = "failure" if job.stuck is not None or job.stage == "draft" else "warning"
        next_step = f"The next try is {when}, or now with `jolli queue-status --wait`."
        checks.append(Check("Queue", level, f"{many} waiting, from {job.commit[:8]}: {error}", next_step))
    return checks or [Check("Queue", "ok", "Empty")]


def memories(ws: Workspace) -> Check:
    stored = render.count(ws.index.count(), "memory", "memories")
    if unreadable := ws.index.query("SELECT count(*) FROM memories WHERE unreadable > 0")[0][0]:
        detail = f"{stored}; {render.count(unreadable, 'commit')} with a revision that this release cannot read."
        return Check("Memories", "warning", detail, "Upgrade jolli-server. The revisions are kept meanwhile.")
    return Check("Memories", "ok", stored)


def memory_bank(ws: Workspace) -> Check:
    if ws.settings.storage_mode == "orphan":
        return Check("Memory Bank", "ok", "Off")
    state = bank.state(ws)
    if state.problem:
        next_step = "Mend that folder or set `localFolder`, then run `jolli heal-folder`."
        return Check("Memory Bank", "warning", f"{state.problem}.", next_step)
    return Check("Memory Bank", "ok", state.folder)


def sessions(found: Catalog) -> list[Check]:
    titles = {agent.NAME: agent.TITLE for agent in agents()}
    counts = ", ".join(f"{number} of {titles[name]}" for name, number in session_counts(found).items())
    checks = [Check("Sessions", "ok", f"{counts or 'None'} in the last 48 hours")]
    for name, problem in found.problems.items():
        next_step = "Make it readable, then `jolli regenerate` any commit that lacks its conversation."
        checks.append(Check("Sessions", "warning", f"{titles[name]} cannot be read: {problem}.", next_step))
    for name, kinds in found.unknown().items():
        detail = f"{titles[name]} wrote records that this release does not understand: {', '.join(kinds[:8])}."
        checks.append(Check("Sessions", "warning", detail, "Upgrade jolli-server, which reads them again."))
    return checks


def session_counts(found: Catalog) -> dict[str, int]:
    return dict(Counter(log.session.agent for log in found.logs if not log.session.parent))


def work_trees(unprepared: list[Path]) -> list[Check]:
    named = ", ".join(map(str, unprepared[:3])) + f" and {len(unprepared) - 3} more" * (len(unprepared) > 3)
    detail = f"Agents lack Jolli's tools, hooks or skills in {named}."
    next_step = "Run `jolli enable` after adding a work tree, then restart the agents there."
    return [Check("Work trees", "warning", detail, next_step)] * bool(unprepared)


def hosts(states: list[HostState]) -> list[Check]:
    absent = dict.fromkeys(state.title for state in states if not state.installed and not state.problem)
    ready = dict.fromkeys(state.title for state in states if state.installed and state.title not in absent)
    checks = [Check("Agents", "ok", ", ".join(ready))] * bool(ready)
    checks += [Check("Agents", "warning", f"Not fully set up: {', '.join(absent)}.", FIX)] * bool(absent)
    problems = dict.fromkeys(state.problem for state in states if state.problem)
    return checks + [Check("Agents", "warning", problem) for problem in problems]
