"""Each host: how to tell that it is installed, and which of its files take which entry."""

import shutil
import sys
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from jolli_server.agents.editors import FAMILY
from jolli_server.context import Env, home
from jolli_server.features.hosts.entries import Entry, Hook, Hooks, Server, TomlServer
from jolli_server.features.hosts.skills import NAMES, Skill
from jolli_server.processes import shell

Kind = Literal["hook", "mcp", "skills"]


class Item(NamedTuple):
    """Goes to the first of `places` that we may write. A relative place is in the work tree."""

    kind: Kind
    entry: Entry
    places: list[Path]
    hint: str = ""


class Host(NamedTuple):
    agent: str
    title: str
    switch: str
    detected: bool
    items: list[Item]


def hosts(env: Env, launcher: Path, platform: str = sys.platform) -> list[Host]:
    user = home(env)

    def folder(variable: str, default: Path) -> Path:
        """A relative value would mean another folder in each place that the agent starts."""
        value = Path(env.get(variable, ""))
        return value if value.is_absolute() else default

    def found(program: str, *folders: Path) -> bool:
        return any(path.is_dir() for path in folders) or bool(shutil.which(program, path=env.get("PATH", "")))

    config = folder("XDG_CONFIG_HOME", user / ".config")
    roaming = folder("APPDATA", user / "AppData/Roaming")
    apps = {"win32": roaming, "darwin": user / "Library/Application Support"}.get(platform, config)
    claude = folder("CLAUDE_CONFIG_DIR", user / ".claude")
    codex = folder("CODEX_HOME", user / ".codex")
    gemini = folder("GEMINI_CLI_HOME", user) / ".gemini"
    copilot = folder("COPILOT_HOME", user / ".copilot")
    kimi = folder("KIMI_CODE_HOME", user / ".kimi-code")
    cline = folder("CLINE_DATA_DIR", folder("CLINE_DIR", user / ".cline") / "data")
    devin = (roaming if platform == "win32" else config) / "devin"
    devin_data = (roaming if platform == "win32" else folder("XDG_DATA_HOME", user / ".local/share")) / "devin"
    antigravity = [user / ".gemini" / f"antigravity{variant}" for variant in ("", "-ide", "-cli")]

    # Windows cannot start a shell script by itself.
    run = ["sh", launcher.as_posix()] if platform == "win32" else [str(launcher)]
    serve = [shell(env), *run[1:], "mcp"] if platform == "win32" else [*run, "mcp"]
    plain = {"command": serve[0], "args": serve[1:]}

    def mcp(*places: Path, key: str = "mcpServers", value: dict[str, object] | None = None, hint: str = "") -> Item:
        return Item("mcp", Server(key, value or dict(plain)), list(places), hint)

    def hooks(events: list[Hook], *places: Path, hint: str = "") -> Item:
        return Item("hook", Hooks(run, [*events, Hook("SessionStart", "briefing --hook")]), list(places), hint)

    def skills(*folders: Path) -> list[Item]:
        return [Item("skills", Skill(name, run), [path / name / "SKILL.md" for path in folders]) for name in NAMES]

    @cache
    def shared(fallback: Path = user / ".agents") -> list[Item]:
        return skills(Path(".agents/skills"), fallback / "skills")

    claude_items = [
        hooks([Hook("Stop", "nudge")], Path(".claude/settings.local.json"), claude / "settings.json"),
        mcp(Path(".mcp.json"), folder("CLAUDE_CONFIG_DIR", user) / ".claude.json"),
        *skills(Path(".claude/skills"), claude / "skills"),
    ]
    codex_items = [
        hooks([], codex / "hooks.json", Path(".codex/hooks.json"), hint="Codex runs a hook once you approve it there."),
        Item("mcp", TomlServer(plain), [codex / "config.toml", Path(".codex/config.toml")]),
        *shared(),
    ]
    # Gemini loads no project file when started in a subfolder, and its shell tool turns git's hooks off.
    # Skills stay in the work tree: it warns at every start about one that is in both scopes.
    gemini_files = gemini / "settings.json", Path(".gemini/settings.json")
    gemini_items = [
        hooks([Hook("AfterAgent", "nudge"), Hook("AfterTool", "nudge", "run_shell_command")], *gemini_files),
        mcp(*gemini_files),
        *shared(),
    ]
    cursor_items = [
        mcp(Path(".cursor/mcp.json"), user / ".cursor/mcp.json", hint="Switch jollimemory on in Cursor's settings."),
        *shared(user / ".cursor"),
    ]
    local = {"type": "local", "command": serve, "enabled": True}
    opencode_items = [mcp(config / "opencode/opencode.json", Path("opencode.json"), key="mcp", value=local), *shared()]
    copilot_items = [mcp(copilot / "mcp-config.json"), *shared()]
    cline_items = [mcp(cline / "settings/cline_mcp_settings.json"), *shared()]
    # Devin before 3000.3 reads only config.json; later versions move its servers to mcp_config.json.
    devin_files = [devin / "mcp_config.json", devin / "config.json"]
    if not devin_files[0].exists() and devin_files[1].exists():
        devin_files.reverse()
    devin_items = [mcp(*devin_files, value={**plain, "transport": "stdio"}), *shared(devin)]
    antigravity_items = [mcp(user / ".gemini/config/mcp_config.json"), *shared(user / ".gemini/config")]
    kimi_items = [mcp(kimi / "mcp.json", Path(".kimi-code/mcp.json")), *shared()]

    table = [
        Host("claude", "Claude Code", "claude_enabled", True, claude_items),
        Host("codex", "Codex", "codex_enabled", found("codex", codex), codex_items),
        Host("gemini", "Gemini CLI", "gemini_enabled", found("gemini", gemini), gemini_items),
        Host(
            "cursor", "Cursor", "cursor_enabled", found("cursor-agent", user / ".cursor", apps / "Cursor"), cursor_items
        ),
        Host("opencode", "OpenCode", "open_code_enabled", found("opencode", config / "opencode"), opencode_items),
        Host("copilot", "Copilot CLI", "copilot_enabled", copilot.is_dir(), copilot_items),
        Host("cline", "Cline", "cline_enabled", found("cline", cline), cline_items),
        Host("devin", "Devin", "devin_enabled", found("devin", devin, devin_data), devin_items),
        Host(
            "antigravity", "Antigravity", "antigravity_enabled", found("antigravity", *antigravity), antigravity_items
        ),
        Host("kimi", "Kimi Code", "kimi_enabled", kimi.is_dir(), kimi_items),
    ]
    for editor in FAMILY:
        profile = apps / editor / "User"
        storage = profile / "globalStorage/saoudrizwan.claude-dev"
        items = [mcp(storage / "settings/cline_mcp_settings.json"), *shared()]
        table.append(Host("cline", f"Cline in {editor}", "cline_enabled", storage.is_dir(), items))
        if editor.startswith("Code"):
            items = [mcp(profile / "mcp.json", key="servers", value={"type": "stdio", **plain}), *shared(copilot)]
            table.append(
                Host("copilot-chat", f"Copilot Chat in VS {editor}", "copilot_enabled", profile.is_dir(), items)
            )
    return table
