"""Everything about one repository at a glance. The field names are the original Jolli's, plus our own."""

import contextlib
import time

import msgspec

from jolli_server import __version__, attach, render
from jolli_server.agents import agents
from jolli_server.capture import catalog, model, scan
from jolli_server.capture.catalog import Catalog
from jolli_server.context import config_dir
from jolli_server.errors import BadInput, JolliError
from jolli_server.features import bank_sync, health, hosts, queue, sync
from jolli_server.features.health import Check
from jolli_server.features.install import git_hooks, scripts
from jolli_server.features.queue import QueueStatus
from jolli_server.features.sync import SyncStatus
from jolli_server.git.refs import MEMORIES
from jolli_server.records import Shape, timestamp
from jolli_server.store import bank
from jolli_server.store.workspace import Workspace


class RecentSession(Shape):
    session_id: str
    transcript_path: str
    updated_at: str
    source: str


class MemoryBank(Shape):
    kind: str
    """`active`, `orphan-only` or `unwritable`."""
    mode: str
    folder: str


class ProviderInUse(Shape):
    source: str
    model: str


class Server(Shape):
    pid: int
    editors: int
    agents: int


class Source(Shape):
    source: str
    version: str
    dist_dir: str
    available: bool


class RepositoryStatus(Shape, kw_only=True):
    version: str
    root: str
    enabled: bool
    checks: list[Check]
    """Each part's state in words, ready to draw."""
    queue: QueueStatus
    summary_count: int
    sync: SyncStatus
    server: Server | None = None
    """The resident server, if one is running."""
    provider: ProviderInUse | None = None
    """Who writes the next summary. Null for drafts, and for a provider that is not set up."""
    memory_bank: MemoryBank | None = None
    memory_bank_sync: bank_sync.BankSyncResult | None = None
    git_hook_installed: bool
    pre_push_hook_installed: bool = False
    """It is in place, and `syncOnPush` is on."""
    claude_hook_installed: bool = False
    gemini_hook_installed: bool = False
    worktree_hooks_installed: bool = False
    """This work tree has every agent hook."""
    enabled_worktrees: int
    active_sessions: int = 0
    """Those of the last 48 hours, without sub-agents."""
    sessions_by_source: dict[str, int] = {}
    most_recent_session: RecentSession | None = None
    unreadable_sources: dict[str, str] = {}
    unknown_records: dict[str, list[str]] = {}
    claude_detected: bool
    codex_detected: bool
    gemini_detected: bool
    open_code_detected: bool
    cursor_detected: bool
    cursor_cli_detected: bool
    copilot_detected: bool
    copilot_chat_detected: bool
    cline_detected: bool
    cline_cli_detected: bool
    devin_detected: bool
    antigravity_detected: bool
    kimi_detected: bool
    orphan_branch: str = MEMORIES.removeprefix("refs/")
    push_disabled: bool = True
    """`syncOnPush` is off."""
    global_config_dir: str
    worktree_state_path: str
    hook_source: str = "jolli-server"
    hook_version: str = __version__
    all_sources: list[Source]


def status(ws: Workspace, *, refresh: bool = False) -> RepositoryStatus:
    enabled, hooks = ws.private.enabled, git_hooks.inspect(ws.repo)
    detected = {
        f"{agent.NAME.replace('-', '_').replace('opencode', 'open_code')}_detected": agent.detected(ws.env)
        for agent in agents()
    }
    found = RepositoryStatus(
        version=__version__,
        root=str(ws.repo.root),
        enabled=enabled,
        checks=[health.capture(ws, hooks), health.memories(ws), health.provider(ws), *health.queue(ws)],
        queue=queue.status(ws),
        sync=sync.status(ws),
        summary_count=ws.index.count(),
        git_hook_installed=enabled and not hooks.missing,
        enabled_worktrees=len(ws.index.tips.worktrees) * enabled,
        global_config_dir=str(config_dir(ws.env)),
        worktree_state_path=str(ws.private.folder),
        all_sources=[Source("jolli-server", __version__, str(scripts.PACKAGE.parent), scripts.can_launch(ws.env))],
        **detected,  # type: ignore[arg-type]
    )
    if about := attach.tell("about", str(ws.repo.root), dict(ws.env), start=False):
        found.server = server = msgspec.json.decode(about, type=Server)
        attached = f"{render.count(server.editors, 'editor')} and {render.count(server.agents, 'agent')} attached"
        found.checks.append(Check("Server", "ok", f"Process {server.pid}, with {attached}."))
    try:
        found.push_disabled = not ws.settings.sync_on_push
        found.pre_push_hook_installed = enabled and not found.push_disabled and "pre-push" not in hooks.missing
    except BadInput:
        return found  # The provider's check has named the fault, and all that follows depends on the settings.
    with contextlib.suppress(JolliError):
        if provider := model.provider(ws):
            found.provider = ProviderInUse(provider.source, provider.model)
    if enabled and refresh:
        bank.mirror(ws)
        for path in (ws.private.folder / catalog.FOLDER).glob("*.json"):
            path.unlink(missing_ok=True)
    found.checks += health.misspelt(ws)
    _add_bank(ws, found)
    _add_sharing(ws, found)
    if enabled:
        _add_hosts(hosts.inspect(ws, scripts.launcher_path(ws.env)), found)
        if found.enabled_worktrees > 1:
            found.checks += health.work_trees(hosts.unprepared(ws, scripts.launcher_path(ws.env)))
        _add_sessions(catalog.load(ws, {str(ws.repo.root), *scan.roots(ws)}, time.time()), found)
    return found


def _add_bank(ws: Workspace, found: RepositoryStatus) -> None:
    mode, state = ws.settings.storage_mode, bank.state(ws)
    kind = "orphan-only" if mode == "orphan" else "unwritable" if state.problem else "active"
    found.memory_bank = MemoryBank(kind, mode, state.folder)
    found.checks.append(health.memory_bank(ws))


def _add_sharing(ws: Workspace, found: RepositoryStatus) -> None:
    team, found.memory_bank_sync = found.sync, bank_sync.status(ws.env)
    found.checks.append(Check("Team", "warning" if team.state == "failed" else "ok", team.message))
    if (devices := found.memory_bank_sync).state:
        step = "Run `jolli sync-memory-bank`." * (devices.state in ("conflicts", "offline"))
        found.checks.append(Check("Devices", "warning" if step else "ok", devices.message, step))


def _add_hosts(states: list[hosts.HostState], found: RepositoryStatus) -> None:
    hooked = {state.agent: state.installed for state in states if state.kind == "hook"}
    found.claude_hook_installed, found.gemini_hook_installed = hooked.get("claude", False), hooked.get("gemini", False)
    found.worktree_hooks_installed = all(hooked.values())
    found.checks += health.hosts(states)


def _add_sessions(sessions: Catalog, found: RepositoryStatus) -> None:
    found.sessions_by_source = health.session_counts(sessions)
    found.active_sessions = sum(found.sessions_by_source.values())
    found.unreadable_sources, found.unknown_records = sessions.problems, sessions.unknown()
    if last := max((log.session for log in sessions.logs), key=lambda s: (not s.parent, s.updated), default=None):
        found.most_recent_session = RecentSession(last.id, last.path, timestamp(last.updated), last.agent)
    found.checks += health.sessions(sessions)
