"""Anthropic's Messages API, at Anthropic or at any other address that takes a bearer key."""

import time
from typing import TYPE_CHECKING

from jolli_server.context import Env
from jolli_server.errors import ModelError
from jolli_server.llm import replies
from jolli_server.llm.base import Reply
from jolli_server.llm.endpoint import Endpoint
from jolli_server.records import LlmCall
from jolli_server.settings import Settings

if TYPE_CHECKING:
    from anthropic import Anthropic
    from anthropic.types import Message

ALIASES = {"sonnet": "claude-sonnet-5-6", "haiku": "claude-haiku-5-5", "opus": "claude-opus-5-6"}
SET_KEY = "Set one with `jolli configure --set apiKey=...`, or in ANTHROPIC_API_KEY."


def find(settings: Settings, env: Env) -> "Messages | None":
    """The provider for the user's own Anthropic key, if they have one."""
    configured = settings.api_key.strip()
    key = configured or env.get("ANTHROPIC_API_KEY", "").strip()
    if not key:
        return None
    endpoint = Endpoint(
        env.get("ANTHROPIC_BASE_URL", "").strip() or "https://api.anthropic.com",
        key,
        env,
        fix_key="Set a working key with `jolli configure --set apiKey=...`." if configured else SET_KEY,
        fix_address="Check `model` and `maxTokens` in `jolli configure`, and ANTHROPIC_BASE_URL if it is set.",
    )
    lines = (line.partition(":") for line in env.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines())
    headers = {name.strip(): value.strip() for name, colon, value in lines if colon}
    return Messages("anthropic-config" if configured else "anthropic-env", endpoint, settings, headers)


class Messages:
    budget = replies.BUDGET

    def __init__(self, source: str, endpoint: Endpoint, settings: Settings, headers: dict[str, str]) -> None:
        name = settings.model.strip() or "sonnet"
        self.source = source
        self.model = ALIASES.get(name.lower(), name)
        self.endpoint = endpoint
        self.headers = headers
        self.max_tokens = settings.max_tokens
        self.identity = replies.identity(endpoint.url, endpoint.key, self.model, self.max_tokens, headers)

    def complete(self, system: str, user: str, shape: type[Reply]) -> tuple[Reply, LlmCall]:
        client = self._client()
        started = time.monotonic()
        message = self._ask(client, system, user, shape)
        if message.stop_reason != "end_turn":
            raise replies.unfinished(message.stop_reason, self.max_tokens)
        usage = message.usage
        return replies.decode("".join(block.text for block in message.content if block.type == "text"), shape), LlmCall(
            model=message.model or self.model,
            input_tokens=usage.input_tokens or 0,
            output_tokens=usage.output_tokens or 0,
            cached_tokens=(usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0),
            api_latency_ms=round((time.monotonic() - started) * 1000),
            stop_reason="end_turn",
            source=self.source,
        )

    def _client(self) -> "Anthropic":
        import anthropic

        client = anthropic.Anthropic(
            api_key=self.endpoint.key,
            base_url=self.endpoint.url,
            http_client=self.endpoint.client(),
            max_retries=0,
            open_telemetry=False,
        )
        # The SDK always adds this process's ANTHROPIC_CUSTOM_HEADERS, which are some other caller's.
        client._custom_headers = self.headers
        return client

    def _ask(self, client: "Anthropic", system: str, user: str, shape: type[Reply]) -> "Message":
        import anthropic
        import httpx2

        schema = anthropic.transform_schema(replies.schema(shape))
        try:
            with client.messages.stream(
                model=self.model,
                max_tokens=self.max_tokens,
                system=system,
                messages=[{"role": "user", "content": user}],
                output_config={"format": {"type": "json_schema", "schema": schema}},
            ) as stream:
                return stream.get_final_message()
        except anthropic.APIStatusError as error:
            raise self.endpoint.failed(error.response, error.body) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise self.endpoint.unreachable(error.__cause__ or error) from None
        except Exception as error:  # the SDK has no one class for a stream that is empty or malformed
            raise ModelError(f"{self.endpoint.host} sent no readable reply ({type(error).__name__}).") from None
