"""The chat completions API, as Ollama, llama.cpp and many hosted services speak it."""

import json
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from jolli_server.context import Env
from jolli_server.errors import ModelError
from jolli_server.llm import replies
from jolli_server.llm.base import Reply
from jolli_server.llm.endpoint import Endpoint
from jolli_server.records import LlmCall
from jolli_server.settings import Settings

CHARACTERS_PER_TOKEN = 2
"""Low on purpose: diffs are dense, and the instructions take room too."""
SET_UP = "Set `openaiBaseUrl` (such as http://localhost:11434/v1) and `openaiModel` with `jolli configure --set`."


class ChatCompletions:
    source = "openai-compatible"

    def __init__(self, settings: Settings, env: Env) -> None:
        url = settings.openai_base_url.strip().rstrip("/").removesuffix("/chat/completions")
        self.model = settings.openai_model.strip()
        if not url or not self.model:
            raise ModelError("Provider `openai-compatible` needs an address and a model.", SET_UP, retry=False)
        self.endpoint = Endpoint(
            url,
            settings.openai_api_key.strip(),
            env,
            fix_key="Set a working key with `jolli configure --set openaiApiKey=...`.",
            fix_address="Check `openaiBaseUrl`, `openaiModel` and `openaiContextTokens` in `jolli configure`.",
        )
        context = settings.openai_context_tokens
        self.max_tokens = min(settings.max_tokens, context // 4)
        self.budget = min((context - self.max_tokens) * CHARACTERS_PER_TOKEN, replies.BUDGET)
        self.identity = replies.identity(url, self.endpoint.key, self.model, self.max_tokens, context)

    def complete(self, system: str, user: str, shape: type[Reply]) -> tuple[Reply, LlmCall]:
        started = time.monotonic()
        text, stop, model = [], None, self.model
        usage: dict[str, Any] = {}
        try:
            for event in self._events(self._request(system, user, shape)):
                model, usage = event.get("model") or model, event.get("usage") or usage
                for choice in event.get("choices") or ():
                    text.append((choice.get("delta") or {}).get("content") or "")
                    stop = choice.get("finish_reason") or stop
            cached = int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
            call = LlmCall(
                model=str(model),
                input_tokens=max(int(usage.get("prompt_tokens") or 0) - cached, 0),
                output_tokens=int(usage.get("completion_tokens") or 0),
                cached_tokens=cached,
                api_latency_ms=round((time.monotonic() - started) * 1000),
                stop_reason="end_turn",
                source=self.source,
            )
            if stop != "stop":
                raise replies.unfinished(stop, self.max_tokens)
            return replies.decode("".join(text).rpartition("</think>")[2], shape), call
        except (ValueError, TypeError, AttributeError) as error:
            raise ModelError(f"{self.endpoint.host} sent no readable reply ({type(error).__name__}).") from None

    def _request(self, system: str, user: str, shape: type[Reply]) -> dict[str, Any]:
        # OpenAI's own API refuses the older name for newer models, and Ollama knows only the older one.
        limit = "max_completion_tokens" if self.endpoint.host == "api.openai.com" else "max_tokens"
        schema = {"name": "reply", "strict": True, "schema": replies.schema(shape)}
        return {
            "model": self.model,
            # A local server turns the schema into a grammar and never shows it to the model.
            "messages": [
                {"role": "system", "content": replies.with_schema(system, shape)},
                {"role": "user", "content": user},
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
            limit: self.max_tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
        }

    def _events(self, request: dict[str, Any]) -> Iterator[Any]:
        import httpx2

        endpoint = self.endpoint
        headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        url = f"{endpoint.url}{'' if urlsplit(endpoint.url).path else '/v1'}/chat/completions"
        try:
            with endpoint.client().stream("POST", url, json=request, headers=headers) as response:
                if response.status_code != 200:
                    body = response.read().decode(errors="replace")
                    raise endpoint.failed(response, replies.json_or_text(body))
                for line in _lines(response.iter_bytes()):
                    if line.startswith(b"data:") and (data := line[5:].strip()) != b"[DONE]":
                        event = json.loads(data)
                        if event.get("error"):
                            raise endpoint.failed(response, event)
                        yield event
        except httpx2.HTTPError as error:
            raise endpoint.unreachable(error) from None


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The client's own `iter_lines` also breaks at U+2028, which JSON may hold unescaped."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines
    yield rest
