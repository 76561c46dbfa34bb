"""Raw bytes against the real process."""

import asyncio
import json
import random
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from jolli_server.transports.lsp import serve
from jolli_server.transports.lsp_framing import MAX_MESSAGE_BYTES, bodies
from support.sandbox import Sandbox, eventually

SERVER = [sys.executable, str(Path(__file__).with_name("trial_server.py")), "serve", "--stdio"]


def frame(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def message(method, params=None, **fields):
    fields |= {} if params is None else {"params": params}
    return frame(json.dumps({"jsonrpc": "2.0", "method": method} | fields).encode())


HELLO = message("initialize", {}, id="hello")


class Client:
    def __init__(self, sandbox, stdin=subprocess.PIPE, greet=True):
        self.folder = sandbox.folder
        self.process = subprocess.Popen(SERVER, cwd=self.folder, env=sandbox.env, stdin=stdin, stdout=subprocess.PIPE)
        assert not greet or self.ask("initialize", {})["result"]

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def next(self):
        length = int(self.process.stdout.readline().removeprefix(b"Content-Length:"))
        while self.process.stdout.readline().strip():
            pass
        return json.loads(self.process.stdout.read(length))

    def ask(self, method, params=None):
        self.send(message(method, params, id="asked"))
        answer = self.next()
        assert answer["id"] == "asked"
        return answer


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    sandbox = Sandbox(tmp_path_factory.mktemp("wire"))
    yield Client(sandbox)
    sandbox.kill()


async def test_a_header_that_is_cut_short_anywhere_leaves_the_next_message_whole():
    header = b"Content-Length: 5\r\nContent-Type: text/json\r\n\r\n"
    for size in range(len(header)):
        reader = asyncio.StreamReader()
        reader.feed_data(header[:size] + frame(b'{"next": 1}'))
        reader.feed_eof()
        assert [body async for body in bodies(reader)] == [b'{"next": 1}']


@pytest.mark.parametrize(
    ("data", "key", "code"),
    [
        (frame(b"{oops"), None, -32700),
        (frame(b'"\xff"'), None, -32700),
        (frame(b"[" * 100_000), None, -32700),
        (b"Content-Length: many\r\n\r\n{}", None, -32700),
        (b"Content-Length: 3\r\n\r\n" + b'{"a": 1}', None, -32700),
        (b"Content-Length: %d\r\n\r\n{" % (MAX_MESSAGE_BYTES + 1), None, -32600),
        (frame(b"[]"), None, -32600),
        (frame(b'{"id": 1, "method": "trial/echo"}'), 1, -32600),
        (frame(b'{"jsonrpc": "2.0", "id": 1}'), 1, -32600),
        (message(7, id=1), 1, -32600),
        (message("trial/echo", id=[1]), None, -32600),
        (message("jolli/nothing", id=0), 0, -32601),
        (message("exit", id=1), 1, -32601),
        (message("jolli/configure", [], id=1), 1, -32602),
        (message("jolli/configure", {"remove": 1}, id=1), 1, -32602),
        (message("jolli/configure", {"\ud800": 1}, id=1), 1, -32602),
        (message("jolli/configure", {"workDoneToken": []}, id=1), 1, -32602),
        (message("initialize", {"rootUri": 1}, id=1), 1, -32602),
        (message("initialize", {"rootUri": "file://["}, id=1), 1, -32602),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_a_bad_message_is_answered_and_the_next_one_works(shared, data, key, code):
    shared.send(data)
    answer = shared.next()
    assert (answer["id"], answer["error"]["code"]) == (key, code)
    assert shared.ask("trial/echo")["result"]["value"] is None


def test_rubbish_and_stray_messages_get_no_answer(shared):
    shared.send(random.Random(1).randbytes(200_000) + message("textDocument/didOpen") + message("$/cancelRequest"))
    shared.send(message("$/cancelRequest", {"id": 99}) + frame(b'{"jsonrpc": "2.0", "id": 5, "result": null}'))
    value = {"jsonrpc": "2.0", "from": "日本\ud83d", "a/b.py": "Content-Length: 1\r\n\r\n" * 50_000}
    assert shared.ask("trial/echo", {"value": value})["result"]["value"] == value


@pytest.mark.parametrize("kind", ["key", "exit", "result"])
def test_a_bug_is_answered_without_its_details(shared, kind):
    error = shared.ask("trial/bug", {"value": kind})["error"]
    assert error["code"] == -32603
    assert not any(word in json.dumps(error) for word in ("private", ".py"))


def test_a_flood_of_progress_is_thinned_and_ends_before_the_answer(shared):
    shared.send(message("trial/count", {"value": 5000, "workDoneToken": 0}, id=1))
    values = []
    while "result" not in (received := shared.next()):
        values.append(received["params"]["value"])
    assert [value["kind"] for value in values] == ["begin", *["report"] * (len(values) - 2), "end"]
    assert values[-2]["percentage"] == 100
    assert len(values) < 1000


def test_many_slow_requests_block_nothing_and_each_can_be_cancelled(shared):
    shared.send(b"".join(message("trial/slow", id=key) for key in range(100)))
    shared.send(frame(b'{"jsonrpc": "2.0", "id": 5, "result": null}'))
    assert shared.ask("jolli/configure")["result"]["settings"]
    shared.send(b"".join(message("$/cancelRequest", {"id": key}) for key in range(100)))
    answers = [shared.next() for _ in range(100)]
    assert {answer["id"]: answer["error"]["code"] for answer in answers} == dict.fromkeys(range(100), -32800)
    eventually((shared.folder / "stopped").exists)


def test_a_client_may_send_everything_before_it_reads(shared):
    shared.send(b"".join(message("jolli/" + "x" * 1000, id=key) for key in range(500)))
    assert [shared.next()["id"] for _ in range(500)] == list(range(500))


def test_nothing_is_done_before_initialize(sandbox):
    client = Client(sandbox, greet=False)
    client.send(message("jolli/configure", {"set": {"model": "haiku"}}))
    assert client.ask("initialize", {"rootUri": 1})["error"]["code"] == -32602
    assert [client.ask(name)["error"]["code"] for name in ("jolli/configure", "shutdown")] == [-32002] * 2
    client.ask("initialize", {})
    assert not Path(client.ask("jolli/configure")["result"]["path"]).exists()


def test_shutdown_stops_running_work_and_exit_ends_the_process(sandbox):
    client = Client(sandbox)
    client.send(message("trial/slow", id=1) + message("shutdown", id=2) + message("trial/echo", id=3) + message("exit"))
    assert client.next()["error"]["code"] == -32800
    assert client.next() == {"jsonrpc": "2.0", "id": 2, "result": None}
    assert client.next()["error"]["code"] == -32600
    assert client.process.wait() == 0
    assert (sandbox.folder / "stopped").exists()


def test_exit_without_shutdown_is_code_1_and_even_a_stuck_request_is_answered(sandbox):
    client = Client(sandbox)
    client.send(message("trial/stuck", id=1) + message("exit"))
    assert client.next()["error"]["code"] == -32800
    assert client.process.wait() == 1


def test_requests_in_a_file_are_answered_before_the_process_ends(sandbox):
    requests = sandbox.folder / "requests"
    requests.write_bytes(HELLO + message("trial/echo", {"value": 7}, id=1))
    with requests.open("rb") as stdin:
        client = Client(sandbox, stdin, greet=False)
    assert client.next()["id"] == "hello"
    assert client.next()["result"] == {"value": 7, "folder": str(sandbox.folder)}
    assert client.process.wait() == 0


async def test_connections_in_one_process_keep_their_own_home_and_lifetime(tmp_path):
    clients = []
    for name in ("first", "second"):
        near, far = [await asyncio.open_connection(sock=end) for end in socket.socketpair()]
        clients.append((name, near, far, asyncio.create_task(serve(*far, tmp_path, {"HOME": str(tmp_path / name)}))))
    for name, (reader, writer), far, served in clients:
        writer.write(HELLO + message("jolli/configure", id=1) + message("shutdown", id=2) + message("exit"))
        answers = bodies(reader)
        await anext(answers)
        assert Path(json.loads(await anext(answers))["result"]["path"]).is_relative_to(tmp_path / name)
        assert await served == 0
        writer.close()
        far[1].close()


@pytest.mark.parametrize("seed", range(20))
async def test_messages_survive_any_chunking_and_a_neighbour_with_a_wrong_length(seed):
    chance = random.Random(seed)
    good = [json.dumps({"n": "é" * chance.choice([1, 700])}).encode() for _ in range(5)]
    header = b"Content-Type: a\r\ncontent-length:%d\nContent-Type: application/vscode-jsonrpc; charset=utf-8\n\n"
    stream = bytearray().join(header % chance.randrange(150) + b"{bad" + frame(body) for body in good)

    class Trickle:
        async def read(self, size):
            chunk = bytes(stream[: chance.randint(1, 60)])
            del stream[: len(chunk)]
            return chunk

    assert [body async for body in bodies(Trickle())][1::2] == good
