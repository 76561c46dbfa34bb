"""An installed `jolli`, ours or the peer's, driven only as git, an agent, an editor or a person would drive it."""

import contextlib
import itertools
import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import psutil
from stores import PER_BRANCH, Store, adopt, build, prose, rare
from timing import scratch

from jolli_server.records import timestamp
from support.chat import Chat, code
from support.model import instance, schema_of
from support.sandbox import JOLLI, Repository


@contextlib.contextmanager
def installed(model, folder=None, peer=None):
    with scratch(folder) as sandbox:
        yield Program(sandbox, model, peer)


class Program:
    def __init__(self, sandbox, model, peer=None):
        self.sandbox, self.model, self.is_peer, self.path = sandbox, model, bool(peer), str(peer or JOLLI)
        self.repo = Repository(sandbox, sandbox.folder / "project")
        self.numbers = itertools.count(random.randrange(10**6, 9 * 10**6))
        sandbox.env |= {"ANTHROPIC_BASE_URL": model.url, "JOLLI_URL": model.url, "DO_NOT_TRACK": "1"}
        sandbox.configure(aiProvider="anthropic", apiKey="sk-ant-made-up", maxCallsPerDay=10**6)
        if peer:
            self._isolate_peer()

    def prepare(self, memories, commits=0, **shape):
        """Build the store and enable the program, unless the sandbox was kept from an earlier run."""
        saved = self.sandbox.folder / "store.json"
        if not saved.exists():
            store = build(self.sandbox.repo("project"), memories, commits, **shape)
            (self.sandbox.home / ".claude").mkdir()
            if not self.is_peer:
                adopt(self.repo)
            self.run("enable", "-y")
            if self.is_peer:
                self.run("cutover")
            self.run("search", store.word)
            saved.write_text(json.dumps(store))
        self.store = Store(*json.loads(saved.read_text()))
        self.run("enable", "-y")
        self.chat = Chat(self.repo)
        self.repo.git("switch", "-qf", "main")
        self.stored(self.commit(self.edit()))  # It starts the program's background processes too.
        self.repo.git("switch", "-q", self.store.branch)
        self.settle()
        return self

    def run(self, *args, **options):
        return self.repo.run(self.path, *args, **options).stdout

    def hook(self, event):
        """Run what the program gave Claude Code to run."""
        (group,) = json.loads((self.repo.root / ".claude/settings.local.json").read_text())["hooks"][event]
        facts = {"session_id": self.chat.id, "transcript_path": str(self.chat.path), "cwd": str(self.repo.root)}
        return self.repo.run("sh", "-c", group["hooks"][0]["command"], stdin=json.dumps(facts)).stdout

    def edit(self):
        """An agent's turn that writes a file. Returns the word that the model will put in the next memory."""
        word = rare(next(self.numbers))
        self.model.reply = lambda request: _reply(request, word)
        self.chat.turn(prose(random, 3), {f"{word}.py": code(word)}, prose(random, 6))
        self.repo.git("add", f"{word}.py")
        return word

    def commit(self, word):
        self.repo.git("commit", "-qm", "Add a module")
        return word

    def stored(self, word, meanwhile=lambda: time.sleep(0.004)):
        """Wait until the model's memory of HEAD is in the Memory Bank, which both programs write last."""
        name = f"Documents/jolli/*/.jolli/summaries/{self.repo.git('rev-parse', 'HEAD')}.json"
        deadline = time.monotonic() + 1800
        while not any(f"Called {word}" in path.read_text() for path in self.sandbox.home.glob(name)):
            assert time.monotonic() < deadline, "no memory was stored"
            meanwhile()

    def settle(self):
        """Wait until the queue is empty and the program's processes have stopped working."""
        self.run("queue-status", "--wait", "--timeout", "1800")
        before = None
        while before != (before := self._total(lambda process: sum(process.cpu_times()[:4]) + process.pid)):
            time.sleep(0.25)

    def megabytes(self):
        return self._total(lambda process: process.memory_info().rss) / 1e6

    def mcp(self):
        entry = json.loads((self.repo.root / ".mcp.json").read_text())["mcpServers"]["jollimemory"]
        return Mcp(self.repo, entry["command"], *entry["args"])

    def editor(self):
        return Editor(self.repo, self.path, "serve", "--stdio")

    def is_recall(self, text):
        found = json.loads(text)
        return found["branch"] == self.store.branch and found["commitCount"] == PER_BRANCH

    def _total(self, measure):
        total = 0
        for process in self.sandbox.processes():
            with contextlib.suppress(psutil.Error):
                total += measure(process)
        return total

    def _isolate_peer(self):
        """It gets our caller's Node, sockets of its own, and a fresh update check so that it asks no registry."""
        tools, env = self.sandbox.folder / "bin", self.sandbox.env
        if not tools.exists():
            tools.mkdir()
            (tools / "node").symlink_to(shutil.which("node"))
        env["PATH"] = os.pathsep.join([str(tools), env["PATH"].replace(f"{Path(JOLLI).parent}{os.pathsep}", "")])
        env["TMPDIR"] = str(self.sandbox.folder)
        checked = {"checkedAt": timestamp(), "ttlHours": 24, "packages": {}}
        (self.sandbox.home / ".jolli/jollimemory/update-check.json").write_text(json.dumps(checked))


class _Client(contextlib.AbstractContextManager):
    """JSON-RPC with a child process."""

    def __init__(self, repo, *command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, cwd=repo.root, env=repo.sandbox.env, **pipes)
        self.ids = itertools.count()
        about = {"name": "benchmark", "version": "1"}
        self.greeting = self.call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)

    def __exit__(self, *_):
        self.process.communicate()

    def call(self, method, /, **params):
        self.send({"id": (id := next(self.ids)), "method": method, "params": params})
        while (message := json.loads(self.receive())).get("id") != id:
            pass
        assert "result" in message, (method, message)
        return message["result"]

    def send(self, message):
        os.write(self.process.stdin.fileno(), self.framed(json.dumps({"jsonrpc": "2.0"} | message)).encode())


class Mcp(_Client):
    def tools(self):
        self.send({"method": "notifications/initialized"})
        return [tool["name"] for tool in self.call("tools/list")["tools"]]

    def tool(self, name, /, **arguments):
        result = self.call("tools/call", name=name, arguments=arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def framed(self, body):
        return f"{body}\n"

    def receive(self):
        return self.process.stdout.readline()


class Editor(_Client):
    def framed(self, body):
        return f"Content-Length: {len(body)}\r\n\r\n{body}"

    def receive(self):
        headers = dict(line.split(b":") for line in iter(self.process.stdout.readline, b"\r\n"))
        return self.process.stdout.read(int(headers[b"Content-Length"]))


def _reply(request, word):
    """One topic of the usual size, in the form that the request asks for."""
    title, trigger, built, recap = prose(random, 1, 8), prose(random, 3), prose(random, 6), prose(random, 3)
    decided = f"{prose(random, 8)} Called {word}."
    if "output_config" not in request:
        fields = {"TITLE": title, "TRIGGER": trigger, "RESPONSE": built, "DECISIONS": decided, "RECAP": recap}
        return "===SUMMARY===\n===TOPIC===\n" + "".join(f"---{name}---\n{text}\n" for name, text in fields.items())
    answer = instance(schema_of(request))
    if "recap" in answer and "topics" in answer:
        answer["topics"][0] |= {"title": title, "trigger": trigger, "built": built, "decisions": [{"choice": decided}]}
        answer["recap"] = recap
    return answer
