"""Readers of coding agents' sessions: one module for each source, behind `base.Agent`."""

from jolli_server.agents.base import Agent


def agents() -> tuple[Agent, ...]:
    from jolli_server.agents import (
        antigravity,
        claude,
        cline,
        cline_cli,
        codex,
        copilot,
        copilot_chat,
        cursor,
        cursor_cli,
        devin,
        gemini,
        kimi,
        opencode,
    )

    return (
        claude,
        codex,
        gemini,
        opencode,
        cursor,
        cursor_cli,
        copilot,
        copilot_chat,
        cline,
        cline_cli,
        devin,
        antigravity,
        kimi,
    )
