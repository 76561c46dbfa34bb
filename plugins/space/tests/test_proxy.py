import logging
import socket
import threading

import msgspec
import pytest

import rig
from jolli_server import llm
from jolli_server.errors import ModelError
from jolli_server.llm.endpoint import Endpoint
from jolli_server.settings import Settings


class Answer(msgspec.Struct):
    text: str


def ask(member, provider="auto"):
    return llm.provider(Settings(ai_provider=provider, jolli_api_key=member.key), {}).complete("S", "PAYLOAD", Answer)


def test_the_core_provider_goes_through_it_and_nothing_is_kept(team, admin, model, caplog):
    caplog.set_level(logging.INFO)
    model.reply = {"text": "PAYLOAD back"}
    answer, call = ask(admin)
    assert (answer.text, call.source, model.prompts) == ("PAYLOAD back", "jolli-proxy", ["S\nPAYLOAD"])
    assert model.headers[0]["x-api-key"] == "sk-ant-made-up" and admin.key not in str(model.headers)
    assert "PAYLOAD" not in team.dump() + caplog.text


def test_each_member_has_a_quota_that_failures_do_not_use(team, admin, model):
    admin.web.post("/settings", data={"quota": "1"})
    model.failures = [529, 401]
    for words in ("overloaded", "this server's own key"):
        with pytest.raises(ModelError, match=words):
            ask(admin)
    ask(admin)
    with pytest.raises(ModelError, match="quota of 1") as refused:
        ask(admin)
    assert refused.value.retry and refused.value.wait > 0 and len(model.requests) == 3
    assert "1 of today's 1" in admin.web.get("/keys").text
    ask(team.member("other"))


def test_it_passes_no_tools_and_no_huge_reply(admin, model):
    for more in ({"tools": []}, {"max_tokens": 10**6}):
        body = {"model": "m", "max_tokens": 5, "messages": []} | more
        assert admin.api.post("/api/llm/v1/messages", json=body).status_code == 400
    assert not model.requests


def test_without_a_model_nothing_is_sent_unasked(address):
    with rig.serving(address) as team:
        member = team.member("member")
        assert llm.provider(Settings(jolli_api_key=member.key), {}) is None
        with pytest.raises(ModelError, match="has no model"):
            ask(member, "jolli")


def test_it_streams_and_hangs_up_when_the_member_does(address):
    """This model never finishes, so the first event can only arrive by being passed on at once."""
    listener, closed = socket.create_server(("127.0.0.1", 0)), threading.Event()

    def endless():
        with listener, listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\nevent: ping\n\n")
            while connection.recv(65536):
                pass
        closed.set()

    upstream = Endpoint(f"http://127.0.0.1:{listener.getsockname()[1]}", "made-up", {}, "", "")
    threading.Thread(target=endless, daemon=True).start()
    with rig.serving(address, upstream) as team:
        body = {"model": "m", "max_tokens": 5, "messages": [], "stream": True}
        with team.member("member").api.stream("POST", "/api/llm/v1/messages", json=body) as reply:
            assert next(reply.iter_lines()) == "event: ping"
        assert closed.wait(60)
