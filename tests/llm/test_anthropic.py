import sys
from typing import Literal

import httpx2
import msgspec
import pytest

from jolli_server.errors import ModelError
from jolli_server.llm import provider
from jolli_server.llm.endpoint import Endpoint
from jolli_server.settings import Settings


class Part(msgspec.Struct):
    title: str
    kind: Literal["fix", "feature"] = "fix"


class Answer(msgspec.Struct):
    recap: str
    parts: list[Part] = []
    note: str | None = None


def ask(env, **settings):
    return provider(Settings(**settings), env).complete("Be brief.", "Déjà vu?", Answer)


def test_a_reply_is_decoded_and_the_call_recorded(sandbox, model):
    answer, call = ask(sandbox.env, model="haiku", max_tokens=64000)
    assert answer == Answer("Model recap", [Part("Model title", "feature")], "Model note")
    assert (call.model, call.source, call.stop_reason) == ("claude-haiku-5-5", "anthropic-env", "end_turn")
    assert (call.input_tokens, call.output_tokens, call.cached_tokens) == (100, 20, 10)
    assert model.prompts == ["Be brief.\nDéjà vu?"]
    assert model.requests[0]["max_tokens"] == 64000


def test_the_configured_key_comes_first(sandbox, model):
    assert ask(sandbox.env, api_key=" configured\n")[1].source == "anthropic-config"
    assert model.headers[0]["authorization"] == "Bearer configured"


def test_only_the_callers_environment_counts(sandbox, model, monkeypatch):
    with_trap = {"ANTHROPIC_BASE_URL": f"{model.url}/process", "ANTHROPIC_CUSTOM_HEADERS": "X-Process: 1"}
    for name, value in (with_trap | {"ANTHROPIC_API_KEY": "process", "HTTP_PROXY": model.url}).items():
        monkeypatch.setenv(name, value)
    assert provider(Settings(), {}) is None
    assert provider(Settings(api_key="k"), {}).endpoint.url == "https://api.anthropic.com"
    ask(sandbox.env | {"ANTHROPIC_CUSTOM_HEADERS": "X-Caller: a:b"})
    assert model.paths == ["/v1/messages"]
    assert model.headers[0]["x-caller"] == "a:b"
    assert "process" not in str(model.headers).lower()


def test_choosing(sandbox):
    assert provider(Settings(ai_provider="none", api_key="k"), {}) is None
    with pytest.raises(ModelError, match="apiKey=") as caught:
        provider(Settings(ai_provider="anthropic"), {})
    assert not caught.value.retry
    variants = [Settings(api_key="a"), Settings(api_key="b"), Settings(api_key="a", model="opus")]
    assert len({provider(settings, {}).identity for settings in variants * 2}) == 3
    program = (
        "import sys; from jolli_server import llm; llm.provider(llm.Settings(api_key='k'), {}); print(*sys.modules)"
    )
    assert not {"anthropic", "httpx2"} & set(sandbox.run(sys.executable, "-c", program).stdout.split())


@pytest.mark.parametrize(
    ("failure", "reason", "retry"),
    [
        (429, "rate", True),
        (500, "HTTP 500", True),
        (529, "overloaded", True),
        ("cut", "cut off", True),
        ("hangup", "No answer", True),
        ("error-event", "middle of its reply: Overloaded", True),
        ("max_tokens", "maxTokens", True),
        ("refusal", "refused", True),
        ("not-schema", "schema", True),
        (307, "HTTP 307", False),
        (400, "Scripted status 400", False),
        (401, "refused the API key", False),
        (402, "credit", False),
        (403, "denied", False),
        (404, "model", False),
    ],
)
def test_a_failure_has_a_reason_and_is_not_retried_here(sandbox, model, failure, reason, retry):
    model.failures = [failure]
    with pytest.raises(ModelError, match=reason) as caught:
        ask(sandbox.env)
    assert caught.value.retry == retry
    assert retry or caught.value.next_step
    assert len(model.requests) == 1
    assert ask(sandbox.env)[0].recap


@pytest.mark.parametrize(
    ("header", "wait"), [(7, 7), ("1.5", 1.5), ("soon", 0), (10**9, 3600), ("Fri, 01 Jan 2100 00:00:00 GMT", 3600)]
)
def test_retry_after(sandbox, model, header, wait):
    model.outage, model.retry_after = 429, header
    with pytest.raises(ModelError) as caught:
        ask(sandbox.env)
    assert caught.value.wait == wait


@pytest.mark.parametrize(
    ("status", "said"), [(400, "Your credit balance is too low."), (429, "You exceeded your current quota.")]
)
def test_an_empty_account_is_known_by_its_words(status, said):
    endpoint = Endpoint("https://example.com", "", {}, "Fix the key.", "Fix the address.")
    error = endpoint.failed(httpx2.Response(status), {"error": {"message": said}})
    assert error.next_step.startswith("Add credit") and not error.retry
