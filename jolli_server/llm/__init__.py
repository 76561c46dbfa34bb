"""Model providers. Choosing one is cheap: an SDK is imported only when a request is made."""

from jolli_server.context import Env
from jolli_server.errors import ModelError
from jolli_server.llm import anthropic, jolli
from jolli_server.llm.base import Provider
from jolli_server.settings import Settings


def provider(settings: Settings, env: Env) -> Provider | None:
    """Who writes summaries, or None if drafts stay. A chosen provider that is not set up is a ModelError."""
    match settings.ai_provider:
        case "none":
            return None
        case "auto":
            return anthropic.find(settings, env) or jolli.find(settings, env)
        case "jolli":
            return jolli.require(settings, env)
        case "anthropic":
            if found := anthropic.find(settings, env):
                return found
            raise ModelError("There is no Anthropic API key.", anthropic.SET_KEY, retry=False)
        case "local-agent":
            from jolli_server.llm.local_agent import LocalAgent

            return LocalAgent(settings, env)
        case "openai-compatible":
            from jolli_server.llm.openai import ChatCompletions

            return ChatCompletions(settings, env)
