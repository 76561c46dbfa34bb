"""Readers of coding agents' sessions: one module for each source, behind `base.Agent`."""

from jolli_server.agents.base import Agent


def agents() -> tuple[Agent, ...]:
    from jolli_server.agents import claude, codex, gemini

    return (claude, codex, gemini)
