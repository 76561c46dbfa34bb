"""The status that agents get: short, and in the shape of the original Jolli's MCP tool."""

from urllib.parse import urlsplit

from jolli_server.features import status
from jolli_server.features.health import Check
from jolli_server.features.space import account
from jolli_server.records import Shape
from jolli_server.render import count
from jolli_server.store.workspace import Workspace


class HookStatus(Shape):
    summary: str
    git: bool
    pre_push: bool
    claude: bool
    gemini: bool
    runtime: str


class AccountStatus(Shape):
    signed_in: bool
    jolli_api_key_configured: bool
    ai_provider: str | None
    site: str | None
    site_label: str | None


class Integration(Shape):
    name: str
    detected: bool
    status: str


class AgentStatus(Shape):
    version: str
    enabled: bool
    hooks: HookStatus
    account: AccountStatus
    sessions: int
    integrations: list[Integration]
    """The agents whose sessions were found in the last 48 hours."""
    stored_memories: int
    orphan_branch: str
    problems: list[Check]


def agent_status(ws: Workspace) -> AgentStatus:
    whole, signed = status.status(ws), account.status(ws, check=False)
    hooks = {"git": whole.git_hook_installed, "claude": whole.claude_hook_installed}
    hooks["gemini"] = whole.gemini_hook_installed
    summary = " + ".join(name.title() for name, installed in hooks.items() if installed) or "none"
    provider, label = whole.provider.source if whole.provider else None, urlsplit(signed.site or "").hostname
    return AgentStatus(
        whole.version,
        whole.enabled,
        HookStatus(summary, pre_push=whole.pre_push_hook_installed, runtime=f"jolli-server@{whole.version}", **hooks),
        AccountStatus(signed.signed_in, signed.signed_in, provider, signed.site, label),
        whole.active_sessions,
        [Integration(name, True, count(number, "session")) for name, number in whole.sessions_by_source.items()],
        whole.summary_count,
        whole.orphan_branch,
        [check for check in whole.checks if check.level != "ok"],
    )
