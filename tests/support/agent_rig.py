"""Runs the real Claude Code, Codex, Gemini CLI and OpenCode headless, against a scripted model on loopback.

    agent = Claude(sandbox, programs)  # before `jolli enable`, which looks for the agent's folder
    turn = agent.run(repo, "Add a greeting", Write("hi.txt", "hi"), Shell("git add -A"), reply="Done.")

The model is also the agent's proxy, and refuses to relay, so what an agent sends unasked stays on loopback too.
"""

import contextlib
import json
import os
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple


class Write(NamedTuple):
    """Create a file, named from the top of the work tree."""

    path: str
    content: str
    say: str = ""


class Shell(NamedTuple):
    command: str
    say: str = ""


class Mcp(NamedTuple):
    tool: str
    arguments: dict
    say: str = ""


class Turn(NamedTuple):
    requests: list
    """The body of each request that offered tools. The last holds every tool's result."""
    output: str

    def sent(self, index=-1):
        return json.dumps(self.requests[index], ensure_ascii=False)


class _Reply(NamedTuple):
    text: str
    tool: str = ""
    arguments: object = None


class _Agent:
    """A subclass has `name`, `calls` (the tool calls for a step), `events` (its wire format) and `launch`."""

    def __init__(self, sandbox, programs):
        self.sandbox = sandbox
        self.path = os.pathsep.join([sandbox.env["PATH"], programs])
        self.prepare()

    def run(self, repo, prompt, *steps, reply="Done.", cwd=None):
        """One turn of a new session: the model takes each step, then gives `reply`."""
        script = []
        for step in steps:
            step = step._replace(path=str(repo.root / step.path)) if isinstance(step, Write) else step
            script += [_Reply("" if n else step.say, *call) for n, call in enumerate(self.calls(step))]
        with self.serving([*script, _Reply(reply)]) as (server, command, env):
            done = repo.run(*command, cwd=cwd or repo.root, env=env, stdin=prompt)
        assert not server.script, f"{self.name} stopped early\n{done.stdout}{done.stderr}"
        return Turn(server.requests, done.stdout + done.stderr)

    @contextlib.contextmanager
    def serving(self, script, otherwise="Fine."):
        """The model, with the command and variables that reach it. `otherwise` answers requests with no tools."""
        with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
            server.script, server.requests, server.events = [_Reply(*step) for step in script], [], self.events
            server.otherwise, server.everything = otherwise, []
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}"
            proxies = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": "127.0.0.1"}
            command, env = self.launch(url)
            env |= proxies | {name.upper(): value for name, value in proxies.items()} | {"PATH": self.path}
            try:
                yield server, command, env
            finally:
                server.shutdown()

    def settings(self, name, text):
        path = Path(self.sandbox.home, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


class Claude(_Agent):
    name = "claude"

    def prepare(self):
        self.settings(".claude/settings.json", "{}")

    def launch(self, url):
        command = ["claude", "-p", "--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__jollimemory"]
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return command, {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "sk-ant-made-up", **quiet}

    def calls(self, step):
        match step:
            case Write(path, content):
                return [("Write", {"file_path": path, "content": content})]
            case Shell(command):
                return [("Bash", {"command": command})]
        name = f"mcp__jollimemory__{step.tool}"
        return [("ToolSearch", {"query": f"select:{name}"}), (name, step.arguments)]

    def events(self, request, reply):
        message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": request["model"], "content": []}
        yield {"type": "message_start", "message": message | {"usage": {"input_tokens": 100, "output_tokens": 1}}}
        blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})] if reply.text else []
        if reply.tool:
            call = {"type": "tool_use", "id": _id("toolu"), "name": reply.tool, "input": {}}
            blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}))
        for index, (block, delta) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        stop = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
        yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 20}}
        yield {"type": "message_stop"}


class Codex(_Agent):
    name = "codex"

    def prepare(self):
        settings = 'approval_policy = "never"\ncheck_for_update_on_startup = false\n\n[analytics]\nenabled = false\n'
        self.settings(".codex/config.toml", settings)

    def launch(self, url):
        provider = f'{{name = "rig", base_url = "{url}/v1", env_key = "RIG_KEY", wire_api = "responses"}}'
        model = ["-c", "model_provider=rig", "-c", f"model_providers.rig={provider}"]
        # Codex's own sandbox makes .git read-only, and only its terminal UI can approve a hook.
        access = ["-s", "danger-full-access", "--dangerously-bypass-hook-trust"]
        return ["codex", "exec", *model, *access, "-"], {"RIG_KEY": "made-up"}

    def calls(self, step):
        match step:
            case Write(path, content):
                added = "".join(f"+{line}\n" for line in content.splitlines())
                tool, argument = "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch"
            case Shell(command):
                tool, argument = "exec_command", {"cmd": command}
            case Mcp(name, argument):
                tool = f"mcp__jollimemory__{name}"
        return [("exec", f"text(await tools.{tool}({json.dumps(argument)}))")]

    def events(self, request, reply):
        response, items = {"id": _id("resp")}, []
        if reply.text:
            content = [{"type": "output_text", "text": reply.text}]
            phase = "commentary" if reply.tool else "final_answer"
            items.append({"type": "message", "id": _id("msg"), "role": "assistant", "phase": phase, "content": content})
        if reply.tool:
            call = {"call_id": _id("call"), "name": reply.tool, "input": reply.arguments}
            items.append({"type": "custom_tool_call", "id": _id("ctc"), **call})
        yield {"type": "response.created", "response": response}
        for index, item in enumerate(items):
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
        yield {"type": "response.completed", "response": response | {"usage": usage}}


class Gemini(_Agent):
    name = "gemini"

    def prepare(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        self.settings(".gemini/settings.json", json.dumps(settings, indent=2))

    def launch(self, url):
        env = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "made-up", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        return ["gemini", "-y", "-m", "gemini-2.5-pro"], env

    def calls(self, step):
        match step:
            case Write(path, content):
                return [("write_file", {"file_path": path, "content": content})]
            case Shell(command):
                return [("run_shell_command", {"command": command})]
        return [(f"mcp_jollimemory_{step.tool}", step.arguments)]

    def events(self, request, reply):
        parts = [{"text": reply.text}] if reply.text else []
        if reply.tool:
            parts.append({"functionCall": {"name": reply.tool, "args": reply.arguments}})
        yield {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20, "totalTokenCount": 120},
        }


class OpenCode(_Agent):
    name = "opencode"

    def prepare(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": "{env:RIG_URL}/v1", "apiKey": "made-up"},
            "models": {"scripted": {}},
        }
        settings = {"model": "rig/scripted", "permission": "allow", "autoupdate": False, "provider": {"rig": provider}}
        self.settings(".config/opencode/opencode.json", json.dumps(settings, indent=2))

    def launch(self, url):
        quiet = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1"}
        return ["opencode", "run"], {"RIG_URL": url, **quiet}

    def calls(self, step):
        match step:
            case Write(path, content):
                return [("write", {"filePath": path, "content": content})]
            case Shell(command):
                return [("bash", {"command": command, "description": "Run a command"})]
        return [(f"jollimemory_{step.tool}", step.arguments)]

    def events(self, request, reply):
        delta = {"role": "assistant", "content": reply.text}
        if reply.tool:
            function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
            delta["tool_calls"] = [{"index": 0, "id": _id("call"), "type": "function", "function": function}]
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if reply.tool else "stop"}
        yield {"id": _id("chat"), "choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}


AGENTS = {agent.name: agent for agent in (Claude, Codex, Gemini, OpenCode)}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if not self.path.partition("?")[0].endswith(("/messages", "/responses", "/completions", "GenerateContent")):
            return self.send_error(404)
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        # Side requests, such as one for a title, offer no tools. Codex offers them in an input item.
        self.server.everything.append(request)
        reply = _Reply(self.server.otherwise)
        if request.get("tools") or any(item.get("tools") for item in request.get("input", [])):
            self.server.requests.append(request)
            reply = self.server.script.pop(0) if self.server.script else reply
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in self.server.events(request, reply):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def refuse(self):
        self.send_error(403)

    do_GET = do_HEAD = do_CONNECT = refuse

    def log_message(self, *_):
        pass


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"
