"""The settings that every surface shares, in `~/.jolli/jollimemory/config.json`."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from jolli_server import jsonc
from jolli_server.context import Env, config_dir
from jolli_server.errors import BadInput
from jolli_server.records import Shape

SECRET = {"secret": True}
UNUSED = "Accepted for the original Jolli, which shares this file. It has no effect here."


class Slack(Shape):
    workspace_url: Annotated[str, Meta(description="Slack workspace address, for links to threads.")] = ""


class Settings(Shape):
    ai_provider: Annotated[
        Literal["auto", "none", "anthropic", "local-agent", "openai-compatible", "jolli"],
        Meta(description="Who writes summaries. `auto` uses the first key that it finds; `none` keeps drafts."),
    ] = "auto"
    api_key: Annotated[str, Meta(description="Anthropic API key; else `ANTHROPIC_API_KEY`.", extra=SECRET)] = ""
    model: Annotated[str, Meta(description="Anthropic model id, or `sonnet`, `haiku` or `opus`.")] = "sonnet"
    max_tokens: Annotated[int, Meta(ge=1, description="Most output tokens in one model call.")] = 8192
    max_calls_per_day: Annotated[int, Meta(ge=0, description="Most model calls a day, over all repositories.")] = 200
    local_agent_tool: Annotated[
        Literal["claude-code", "codex", "gemini", "cursor-agent", "opencode", "kimi"],
        Meta(description="The signed-in program that provider `local-agent` runs."),
    ] = "claude-code"
    local_agent_path: Annotated[str, Meta(description="That program's path, if it is not on PATH.")] = ""
    local_agent_model: Annotated[str, Meta(description="The model to ask that program for.")] = ""
    openai_base_url: Annotated[str, Meta(description="Address for provider `openai-compatible`, up to `/v1`.")] = ""
    openai_model: Annotated[str, Meta(description="Model for provider `openai-compatible`.")] = ""
    openai_context_tokens: Annotated[
        int, Meta(ge=4096, description="The context window that provider `openai-compatible` is served with.")
    ] = 32768
    openai_api_key: Annotated[str, Meta(description="Key for provider `openai-compatible`.", extra=SECRET)] = ""

    jolli_api_key: Annotated[str, Meta(description="Key for a Jolli Space server.", extra=SECRET)] = ""
    auth_token: Annotated[str, Meta(description="Token from signing in to a Space server.", extra=SECRET)] = ""
    jolli_url: Annotated[str, Meta(description="Address of the Space server to sign in to.")] = ""

    claude_enabled: Annotated[bool, Meta(description="Read Claude Code sessions.")] = True
    codex_enabled: Annotated[bool, Meta(description="Read Codex sessions.")] = True
    gemini_enabled: Annotated[bool, Meta(description="Read Gemini CLI sessions.")] = True
    open_code_enabled: Annotated[bool, Meta(description="Read OpenCode sessions.")] = True
    cursor_enabled: Annotated[bool, Meta(description="Read Cursor editor and CLI sessions.")] = True
    copilot_enabled: Annotated[bool, Meta(description="Read GitHub Copilot CLI and chat sessions.")] = True
    cline_enabled: Annotated[bool, Meta(description="Read Cline extension and CLI sessions.")] = True
    devin_enabled: Annotated[bool, Meta(description="Read Devin sessions.")] = True
    antigravity_enabled: Annotated[bool, Meta(description="Read Antigravity sessions.")] = True
    kimi_enabled: Annotated[bool, Meta(description="Read Kimi Code sessions.")] = True
    exclude_patterns: Annotated[
        list[str], Meta(description="Files whose content no model sees, as `.gitignore` patterns, in any case.")
    ] = []
    slack: Slack = msgspec.field(default_factory=Slack)

    local_folder: Annotated[str, Meta(description="The Memory Bank's folder.")] = "~/Documents/jolli"
    storage_mode: Annotated[
        Literal["dual-write", "orphan", "folder"],
        Meta(description="`orphan` writes no Memory Bank. The other two write git and the Memory Bank."),
    ] = "dual-write"
    wiki_rebuild: Annotated[Literal["auto", "manual"], Meta(description="`auto`: after each commit.")] = "auto"
    sync_transcripts: Annotated[bool, Meta(description="Copy redacted conversations into the Memory Bank.")] = False
    sync_on_push: Annotated[bool, Meta(description="Run `jolli sync` after each `git push`.")] = False
    sync_plans: Annotated[bool, Meta(description="Let `jolli sync` publish plans and notes too.")] = False
    log_level: Annotated[Literal["debug", "info", "warn", "error"], Meta(description="Detail in the log.")] = "info"

    backup_folder: Annotated[str, Meta(description=UNUSED)] = ""
    backup_retention_days: Annotated[int, Meta(ge=1, description=UNUSED)] = 30
    sync_sessions: Annotated[bool, Meta(description=UNUSED)] = False
    sync_poll_interval_sec: Annotated[int, Meta(ge=5400, le=86400, description=UNUSED)] = 5400
    global_instructions: Annotated[Literal["enabled", "disabled"], Meta(description=UNUSED)] = "disabled"
    mcp_platform_tools_enabled: Annotated[bool, Meta(description=UNUSED)] = False


def path(env: Env) -> Path:
    return config_dir(env) / "config.json"


def load(env: Env) -> Settings:
    """A damaged file is an error, never the defaults: those could send what the file was meant to hold back."""
    return _parsed(jsonc.read_text(file := path(env)), str(file))


def stored(env: Env) -> dict[str, Any]:
    """The file's own content, with keys that we do not know."""
    return _object(jsonc.read_text(file := path(env)), str(file))


def _object(text: str, name: str) -> dict[str, Any]:
    value = jsonc.parse(text, name)
    try:
        msgspec.json.encode(value)
    except UnicodeEncodeError:
        raise BadInput(f"{name} has a \\u escape that is half of a character.", "Correct the file.") from None
    return value


@lru_cache(maxsize=1)
def _parsed(text: str, name: str) -> Settings:
    """It is shared, so never change it."""
    try:
        given = {key: value for key, value in _object(text, name).items() if value is not None}
        return msgspec.convert(given, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(f"{name}: {error}.", "Correct it with `jolli configure --set` or `--remove`.") from None
