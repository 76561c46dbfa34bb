"""The choice of who writes summaries, worded once for the terminal and the editors."""

import shutil

from jolli_server import settings
from jolli_server.context import Env
from jolli_server.records import Shape

_LOCAL_AGENTS = (
    ("claude", "claude-code", "Claude Code"),
    ("codex", "codex", "Codex"),
    ("gemini", "gemini", "Gemini CLI"),
)


class Question(Shape):
    key: str
    """The setting that takes the answer."""
    prompt: str
    secret: bool = False
    optional: bool = False


class ProviderChoice(Shape):
    label: str
    detail: str
    settings: dict[str, str]
    """To pass to `jolli/configure`, together with the answers."""
    questions: list[Question] = []


class Providers(Shape):
    chosen: bool
    """A provider or a key is set already, so there is no need to ask."""
    question: str
    choices: list[ProviderChoice]


def offer(env: Env) -> Providers:
    current = settings.load(env)
    key = [] if current.api_key or env.get("ANTHROPIC_API_KEY") else [Question("apiKey", "Anthropic API key", True)]
    server = [
        Question("openaiBaseUrl", "Its address, up to /v1"),
        Question("openaiModel", "Model"),
        Question("openaiApiKey", "Key, if it needs one", secret=True, optional=True),
    ]
    choices = [
        ProviderChoice("An Anthropic API key", "billed to that key", {"aiProvider": "anthropic"}, key),
        *(
            ProviderChoice(
                title, "uses your sign-in, with no key", {"aiProvider": "local-agent", "localAgentTool": tool}
            )
            for program, tool, title in _LOCAL_AGENTS
            if shutil.which(program, path=env.get("PATH", ""))
        ),
        ProviderChoice("An OpenAI-compatible server", "such as Ollama", {"aiProvider": "openai-compatible"}, server),
        ProviderChoice("No model", "memories quote your reasons, and nothing is sent", {"aiProvider": "none"}),
    ]
    return Providers(current.ai_provider != "auto" or not key, "Who should write the summaries?", choices)
