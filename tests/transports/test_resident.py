"""One server for every client of a repository, and what happens when it or they misbehave."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import jolli_cli
import jolli_server
from jolli_server import attach
from support.chat import Chat, code
from support.sandbox import JOLLI, eventually

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


@pytest.fixture
def repo(sandbox):
    sandbox.env["JOLLI_NO_DAEMON"] = ""
    return sandbox.repo().enable()


def servers(sandbox):
    """A server's child looks like it until it has become git."""
    found = {}
    for process in sandbox.processes():
        with contextlib.suppress(psutil.Error):
            if "jolli_cli.resident" in process.cmdline():
                found[process] = process.ppid()
    return [process for process, parent in found.items() if parent not in {each.pid for each in found}]


def server(repo):
    return eventually(lambda: repo.json("status", "--json")["server"])


class Peer:
    """An editor or an agent."""

    def __init__(self, repo, kind, command=(JOLLI,), **env):
        self.kind, self.count, self.heard = kind, 0, []
        words = ["mcp"] if kind == "mcp" else ["serve", "--stdio"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([*command, *words], cwd=repo.root, env=repo.sandbox.env | env, **pipes)
        assert "result" in self.ask("initialize", HELLO)
        self.send({"method": "notifications/initialized" if kind == "mcp" else "initialized", "params": {}})

    def send(self, message):
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        self.process.stdin.write(
            body + b"\n" if self.kind == "mcp" else b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
        )
        self.process.stdin.flush()

    def read(self):
        line = self.process.stdout.readline()
        if self.kind == "mcp":
            return json.loads(line)
        while self.process.stdout.readline().strip():
            pass
        return json.loads(self.process.stdout.read(int(line.partition(b":")[2])))

    def ask(self, method, params=None):
        self.count += 1
        self.send({"id": self.count, "method": method, "params": params or {}})
        return self.answer()

    def answer(self):
        while "method" in (message := self.read()):
            self.heard.append(message["method"])
        assert message["id"] == self.count
        return message

    def works(self):
        call = ("tools/call", {"name": "queue_status", "arguments": {}}) if self.kind == "mcp" else ("jolli/summaries",)
        return "result" in self.ask(*call)


def test_editors_agents_and_the_cli_are_one_process_even_if_they_start_at_once(sandbox, repo):
    sandbox.kill()
    with ThreadPoolExecutor(10) as pool:
        peers = list(pool.map(lambda kind: Peer(repo, kind), ["lsp"] * 2 + ["mcp"] * 8))
    assert all(peer.works() for peer in peers)
    (process,) = servers(sandbox)
    assert server(repo) == {"pid": process.pid, "editors": 2, "agents": 8}
    assert f"Process {process.pid}, with 2 editors and 8 agents" in repo.jolli("status").stdout
    private = repo.root / ".git/jolli"
    assert [oct(path.stat().st_mode)[-3:] for path in (private, private / "socket")] == ["700", "600"]


def test_clients_from_before_enable_join_the_one_process(sandbox):
    sandbox.env["JOLLI_NO_DAEMON"] = ""
    repo = sandbox.repo()
    editor, agent = Peer(repo, "lsp"), Peer(repo, "mcp")
    assert editor.works() and agent.works() and not servers(sandbox)
    assert editor.ask("jolli/enable")["result"]["root"]
    eventually(lambda: [server(repo)[kind] for kind in ("editors", "agents")] == [1, 1])
    kept = {editor.process.pid, agent.process.pid, server(repo)["pid"]}
    eventually(lambda: {process.pid for process in sandbox.processes()} == kept)
    assert editor.works() and agent.works()
    for peer in (editor, agent):
        peer.process.stdin.close()
        assert peer.process.wait() == 0


def test_an_editor_hears_from_the_next_server_without_asking(repo):
    editor = Peer(repo, "lsp")
    assert editor.works()
    (old := psutil.Process(server(repo)["pid"])).kill()
    eventually(lambda: old not in servers(repo.sandbox))
    while "error" in editor.ask("textDocument/hover", {"textDocument": {"uri": "untitled:1"}}):
        pass
    repo.commit("Add a", {"a.py": code("a")})
    assert editor.read()["method"] == "jolli/changed"


def test_a_commit_made_while_the_model_is_busy_goes_by_its_own_key(sandbox, model, repo):
    def commit(name):
        made = repo.commit(f"Add {name}", {name: code(name)}, env={"ANTHROPIC_API_KEY": name})
        eventually(lambda: repo.workspace().history.get(made).heads())

    sandbox.kill()
    model.gate.clear()
    commit("first")
    eventually(lambda: model.requests)
    commit("second")
    model.gate.set()
    eventually(lambda: len(model.headers) == 2)
    assert [headers["authorization"] for headers in model.headers] == ["Bearer first", "Bearer second"]


@pytest.mark.parametrize("alone", ["", "1"])
def test_a_finished_memory_reaches_every_editor(repo, alone):
    editors = [Peer(repo, "lsp", JOLLI_NO_DAEMON=alone) for _ in range(2)]
    assert all(editor.works() for editor in editors)
    repo.commit("Add a", {"a.py": code("a")})
    for editor in editors:
        assert editor.read() == {"jsonrpc": "2.0", "method": "jolli/changed", "params": {"cwd": str(repo.root)}}
        eventually(lambda editor=editor: editor.ask("jolli/summaries")["result"]["total"] == 1)


@pytest.mark.parametrize("kind", ["lsp", "mcp"])
def test_clients_carry_on_when_it_dies(sandbox, model, repo, kind):
    peer = Peer(repo, kind)
    psutil.Process(server(repo)["pid"]).kill()
    assert peer.works() or peer.works()
    model.gate.clear()
    repo.commit("Add a", {"a.py": code("a")})
    peer.count += 1
    slow = ("tools/call", {"name": "queue_status", "arguments": {"wait": True}})
    method, params = slow if kind == "mcp" else ("jolli/queueStatus", {"wait": True})
    peer.send({"id": peer.count, "method": method, "params": params})
    eventually(lambda: (repo.root / ".git/jolli/hurry").exists())
    psutil.Process(server(repo)["pid"]).kill()
    assert "stopped before it answered" in peer.answer()["error"]["message"]
    model.gate.set()
    assert peer.works() and repo.memory()["writtenBy"] == "model"
    peer.process.stdin.close()
    assert peer.process.wait(30) == 0


def test_a_wrong_length_never_has_a_later_request_run_twice(repo):
    editor = Peer(repo, "lsp")
    editor.process.stdin.write(b"Content-Length: 9000\r\n\r\n{")
    editor.send({"id": "once", "method": "jolli/addNote", "params": {"text": "Once"}})
    assert editor.read()["id"] is None
    while editor.read().get("id") != "once":
        pass
    psutil.Process(server(repo)["pid"]).kill()
    assert editor.works() or editor.works()
    assert len(repo.json("note", "list", "--json")) == 1


def test_a_handshake_that_follows_rubbish_is_replayed(repo):
    editor = Peer(repo, "lsp", ("sh", "-c", '{ printf "{rubbish"; cat; } | "$0" "$@"', JOLLI))
    psutil.Process(server(repo)["pid"]).kill()
    assert editor.works() or editor.works()


def test_unsaved_edits_survive_a_restart(repo):
    Chat(repo).turn("Write a", {"a.py": code("a")}, "We chose steps because they read well.")
    repo.memory(repo.commit("Add a"))
    editor, document = Peer(repo, "lsp"), {"uri": (repo.root / "a.py").as_uri()}
    opened = document | {"languageId": "python", "version": 1, "text": "# new\n" * 9 + code("a")}
    editor.send({"method": "textDocument/didOpen", "params": {"textDocument": opened}})
    place = {"textDocument": document, "position": {"line": 10, "character": 5}}
    before = editor.ask("textDocument/hover", place)["result"]
    psutil.Process(server(repo)["pid"]).kill()
    assert editor.works() or editor.works()
    assert editor.ask("textDocument/hover", place)["result"] == before and "read well" in str(before)


def test_a_client_that_sends_rubbish_or_leaves_harms_nobody(repo):
    pid, agent = server(repo)["pid"], Peer(repo, "mcp")
    for rubbish in (b"", b"\xff" * 99, b"\0\0\0\5hello", b"\0\0\0\x09a\0b\0c\0d\0e"):
        with socket.socket(socket.AF_UNIX) as rude:
            attach._at_address(str(repo.root / ".git/jolli"), rude.connect)
            rude.sendall(rubbish)
    Peer(repo, "lsp").process.kill()
    assert agent.works()
    eventually(lambda: server(repo) == {"pid": pid, "editors": 0, "agents": 1})


def test_a_clients_folder_and_environment_are_its_own(sandbox, repo):
    repo.git("worktree", "add", "-q", "-b", "side", "../side")
    keyed = Peer(repo, "lsp", ANTHROPIC_API_KEY="sk-ant-made-up")
    assert keyed.ask("jolli/status")["result"]["provider"]["source"] == "anthropic-env"
    plain = repo.json("status", "--json", cwd=sandbox.folder / "side")
    assert (plain["provider"], plain["root"], plain["server"]["editors"]) == (None, str(sandbox.folder / "side"), 1)
    assert "ANTHROPIC_API_KEY" not in psutil.Process(plain["server"]["pid"]).environ()
    repo.jolli("configure", "--set", "aiProvider=none")
    assert keyed.ask("jolli/status")["result"]["provider"] is None


def test_in_process_results_are_the_same(repo):
    Chat(repo).turn("Write a", {"a.py": code("a")}, "We chose Zürich because it is near.")
    repo.memory(repo.commit("Add a"))
    server(repo)
    for words in (
        ["view"],
        ["view", "--commit", "1"],
        ["view", "--commit", "9"],
        ["recall"],
        ["search", "zurich"],
        ["why", "a.py:2"],
        ["view", "--nope"],
    ):
        ours, alone = (repo.jolli(*words, check=False, env={"JOLLI_NO_DAEMON": flag}) for flag in ("", "1"))
        assert (ours.returncode, ours.stdout, ours.stderr) == (alone.returncode, alone.stdout, alone.stderr)


def test_a_very_long_path_and_a_stale_socket(sandbox):
    sandbox.env["JOLLI_NO_DAEMON"] = ""
    repo = sandbox.repo("long " * 40 + "name").enable()
    first = server(repo)["pid"]
    psutil.Process(first).kill()
    eventually(lambda: server(repo)["pid"] != first)
    assert repo.memory(repo.commit("Add a", {"a": "a"}))["files"] == ["a"] and len(servers(sandbox)) == 1


def test_it_gives_way_to_a_newer_install_and_not_to_an_older_one(sandbox, repo):
    old, agent = server(repo)["pid"], Peer(repo, "mcp")
    sandbox.run(sys.executable, "-m", "venv", "--without-pip", "newer")
    packages = next((sandbox.folder / "newer").glob("lib/*/site-packages"))
    for package in (jolli_server, jolli_cli):
        shutil.copytree(Path(package.__file__).parent, packages / package.__name__)
    os.utime(packages / "jolli_server/__init__.py")
    (packages / "libraries.pth").write_text(str(Path(psutil.__file__).parent.parent))
    editor = Peer(repo, "lsp", [sandbox.folder / "newer/bin/python", "-m", "jolli_cli"])
    new = editor.ask("jolli/status")["result"]["server"]["pid"]
    eventually(lambda: [process.pid for process in servers(sandbox)] == [new] != [old])
    assert (agent.works() or agent.works()) and repo.json("view", "--format", "json") == []
    assert editor.ask("jolli/status")["result"]["server"]["pid"] == new


@pytest.mark.parametrize("reason", ["idle", "disabled", "deleted"])
def test_it_exits(sandbox, repo, reason):
    sandbox.kill()
    sandbox.env["JOLLI_IDLE_SECONDS"] = "0.5" if reason == "idle" else ""
    editor = Peer(repo, "lsp")
    assert editor.works() and len(servers(sandbox)) == 1
    if reason == "idle":
        editor.process.stdin.close()
    elif reason == "disabled":
        assert editor.ask("jolli/disable")["result"]["wasEnabled"]
        assert editor.works() or editor.works()
    else:
        eventually(lambda: shutil.rmtree(repo.root, ignore_errors=True) or not repo.root.exists())
    eventually(lambda: not servers(sandbox))
    assert reason != "deleted" or not repo.root.exists()
