"""Sharing memories with a team, through one ref on one git remote."""

from typing import Literal

import msgspec

from jolli_server.capture import landed, nudge, schedule, worker
from jolli_server.errors import Cancelled, GitError, JolliError
from jolli_server.features.search import repository as search
from jolli_server.features.sync import exchange
from jolli_server.features.sync.exchange import Exchange, Mark
from jolli_server.features.sync.team import REF, Team
from jolli_server.features.wiki import upkeep as wiki
from jolli_server.git import network
from jolli_server.records import FORMAT, Record, Shape, timestamp
from jolli_server.render import count
from jolli_server.store import bank, standing
from jolli_server.store.workspace import Workspace

Consent = Literal["preview", "none", "earlier", "given"]
"""To publishing. With `earlier`, a destination that the user has agreed to before is not asked about again."""
Outcome = Literal["synced", "preview", "unconfirmed"]

_STATE = "sync.json"
_CAPTURE_WAIT = 30
_JOIN_PATIENCE = 10
SHOWN = 100


class Published(Shape):
    commit_hash: str
    subject: str


class Skipped(Shape):
    path: str
    reason: str


class SyncResult(Shape):
    state: Outcome
    """`unconfirmed`: the team's memories were received, and ours wait for `yes`. Show `message` and `disclosure`."""
    message: str
    disclosure: str
    """What publishing sends, and where. Empty when there is nothing to publish."""
    remote: str
    url: str
    ref: str
    received: int
    """Memories that are new here, or have a new revision."""
    published: list[Published]
    """Unless `state` is `synced`, these are still to be published; likewise `withdrawn`."""
    withdrawn: list[str]
    """Commits that were forgotten here, and whose memories are taken off the remote."""
    forgotten: list[str]
    """Commits that a teammate forgot, and whose memories are no longer shown here."""
    held_back: int
    """Memories that stay here until their commits are pushed."""
    skipped: list[Skipped]
    """The first 100 files that were left out."""


class SyncStatus(Shape):
    state: Literal["never", "synced", "unconfirmed", "failed"]
    message: str
    remote: str
    last_synced_at: str


class _State(Record):
    remote: str = ""
    terms: str = ""
    """The address, and which fields go there. `mark` is good for these only."""
    agreed: str = ""
    """The terms that the user has said yes to."""
    format: int = 0
    mark: Mark = msgspec.field(default_factory=Mark)
    synced_at: str = ""
    problem: str = ""


def sync(ws: Workspace, remote: str, consent: Consent) -> SyncResult:
    if consent != "preview" and schedule.times(ws):
        # The queue holds commits that the host has merged, and drafts that the model is about to replace.
        nudge.wait(ws, _CAPTURE_WAIT, stop_on_error=True)
    with ws.private.lock("sync"):
        state = ws.private.load(_STATE, _State) or _State()
        try:
            team = Team(ws, remote or state.remote, network.PATIENCE)
            result = _sync(ws, team, state, consent)
        except JolliError as error:
            if consent != "preview" and not isinstance(error, Cancelled):
                state.problem = str(error)
                ws.private.save(_STATE, state, durable=False)
            raise
        if consent != "preview":
            state.remote, state.problem = team.name, ""
            ws.private.save(_STATE, state, durable=False)
    return result


def join(ws: Workspace) -> str:
    """For `enable`: receive what the team has published, if anything, and say so. It never fails, or publishes."""
    with ws.private.lock("sync"):
        state = ws.private.load(_STATE, _State) or _State()
        try:
            team = Team(ws, state.remote, _JOIN_PATIENCE)
        except JolliError:
            return ""
        try:
            if not team.remote.refs(REF):
                return ""
            team.remote.patience = network.PATIENCE
            received = _sync(ws, team, state, "none").received
        except GitError:
            return f"{team.name} could not be asked for your team's memories. Try `jolli sync` later."
        state.remote = team.name
        ws.private.save(_STATE, state, durable=False)
    return f"Received {count(received, 'memory', 'memories')} from your team, through {team.name}." * bool(received)


def status(ws: Workspace) -> SyncStatus:
    state = ws.private.load(_STATE, _State) or _State()
    facts = state.remote, state.synced_at
    if state.problem:
        return SyncStatus("failed", f"The last sync failed: {state.problem}", *facts)
    if due := len(state.mark.due):
        waiting = f"{count(due, 'memory', 'memories')} could be published or withdrawn. Run `jolli sync`."
        return SyncStatus("unconfirmed", waiting, *facts)
    if state.synced_at:
        return SyncStatus("synced", f"Last synced with {state.remote or 'the team'} on {state.synced_at[:10]}.", *facts)
    return SyncStatus("never", "Nothing is published. `jolli sync` shares memories with your team.", *facts)


def _sync(ws: Workspace, team: Team, state: _State, consent: Consent) -> SyncResult:
    terms = f"{team.url} plans={ws.settings.sync_plans}"
    if (state.terms, state.format) != (terms, FORMAT):
        state.terms, state.format, state.mark = terms, FORMAT, Mark()
    received: set[str] = set()
    forgotten: list[str] = []
    race = network.Race(ws.ctx)
    while True:
        ws.ctx.progress(f"Syncing with {team.name}")
        team.fetch()
        step = exchange.plan(ws, team, state.mark)
        received |= step.received
        forgotten += step.forgotten
        pending = bool(step.outgoing or step.withdrawn)
        agreed = consent == "given" or (consent == "earlier" and state.agreed == terms and not step.withdrawn)
        try:
            if consent != "preview":
                _receive(ws, step, state)
            if not (pending and agreed):
                break
            race.check(team.tip)
            try:
                team.publish(step.outgoing, step.withdrawn)
            except GitError as error:
                race.lost(team.tip, error)
            else:
                state.mark, pending = msgspec.structs.replace(step.mark, theirs=team.tip), False
                break
        finally:
            if pending and step.withdrawn:
                team.let_go()  # It holds text that was forgotten here.
    if consent == "given":
        state.agreed = terms
    if consent != "preview" and not pending:
        state.synced_at = timestamp()
    if consent != "preview" and (received or forgotten):
        ws.index.refresh()
        if ws.private.enabled and landed.arrived_before(ws, received):
            worker.drafts(ws)
        bank.mirror(ws)
        wiki.refresh(ws)
        if forgotten:
            search.purge(ws)
    step.received, step.forgotten = received, forgotten
    return _result(ws, team, step, "preview" if consent == "preview" else "unconfirmed" if pending else "synced")


def _receive(ws: Workspace, step: Exchange, state: _State) -> None:
    ws.history.write(step.incoming, "Receive the team's memories")
    if step.incoming and (ws.repo.resolve(f"{(tip := ws.history.tip())}^") or "") == step.mark.ours:
        step.mark.ours = tip
    state.mark = msgspec.structs.replace(step.mark, due=[*step.published, *step.withdrawn])


def _result(ws: Workspace, team: Team, step: Exchange, state: Outcome) -> SyncResult:
    sql = f"SELECT count(*) FROM memories WHERE status IN ('current', 'unmerged') AND hash IN {standing.EACH}"
    held = ws.index.query(sql, standing.each(step.mark.waiting))[0][0] if step.mark.waiting else 0
    done, local = state == "synced", state != "preview"
    sentences = {
        f"{'Received' if local else 'Would receive'} {{}} from {team.name}.": len(step.received),
        f"{'Hid' if local else 'Would hide'} {{}} that a teammate forgot.": len(step.forgotten),
        f"{'Published' if done else 'Would publish'} {{}} to {team.name}.": len(step.published),
        f"{'Withdrew' if done else 'Would withdraw'} {{}} that you forgot, for the whole team.": len(step.withdrawn),
    }
    said = [text.replace("{}", count(n, "memory", "memories"), 1) for text, n in sentences.items() if n]
    said = said or [f"Up to date with {team.name}."]
    said += [f"Kept back {count(held, 'memory', 'memories')} of commits that {team.name} does not have."] * bool(held)
    said += [f"Skipped {count(len(step.mark.skipped), 'file')}."] * bool(step.mark.skipped)
    plans = ", plans, notes"
    disclosure = (
        f"They go to {REF} at {team.url}, for everyone who can read that repository: commit details, branch names, "
        f"recaps, topics{plans * ws.settings.sync_plans}, and the titles and links of references. "
        f"Conversations{plans * (not ws.settings.sync_plans)} and earlier revisions stay on this machine."
    )
    some = ws.index.many(list(step.published)[:SHOWN]).values()
    if any(topic.has_only_private_reasons for stored in some for topic in stored.memory.topics):
        disclosure += " So do the reasons in a draft, unless you quote them with `jolli edit`."
    return SyncResult(
        state=state,
        message=" ".join(said),
        disclosure=disclosure if step.published else "",
        remote=team.name,
        url=team.url,
        ref=REF,
        received=len(step.received),
        published=[Published(*item) for item in step.published.items()],
        withdrawn=step.withdrawn,
        forgotten=step.forgotten,
        held_back=held,
        skipped=[Skipped(path[:200], why) for path, why in sorted(step.mark.skipped.items())[:SHOWN]],
    )
