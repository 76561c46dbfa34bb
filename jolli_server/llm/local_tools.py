"""How each coding agent is asked one question, with its tools, hooks, MCP servers and file mentions turned off."""

import json
import re
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from jolli_server.context import SCRATCH, Env, home
from jolli_server.errors import ModelError
from jolli_server.files import write_atomic
from jolli_server.llm import replies


class Job(NamedTuple):
    system: str
    prompt: str
    shape: type[msgspec.Struct]
    model: str
    files: Path
    """An empty folder inside the one that the program runs in. It is removed afterwards."""
    env: Env
    run: Callable[[list[str], str, Env], str]
    """From arguments, input and more variables to the program's output."""

    def file(self, name: str, text: str) -> str:
        (self.files / name).write_text(text, "utf-8")
        return str(self.files / name)

    def model_option(self) -> list[str]:
        return [f"--model={self.model}"] if self.model else []


class Answer(NamedTuple):
    text: str
    model: str
    input: int
    output: int
    cached: int


class Tool(NamedTuple):
    program: str
    ask: Callable[[Job], Answer]


def failure(program: str, output: str, complaint: str = "") -> ModelError:
    """Each of them explains itself in the last JSON that it prints, or else on the last line of its errors."""
    said: Any = None
    for text in (output, output.strip().rpartition("\n")[2], complaint[complaint.rfind("\n{") + 1 :]):
        if said is None and isinstance(report := replies.json_or_text(text), dict):
            said = report
    while isinstance(said, dict):
        said = said.get("error") or said.get("message") or said.get("result") or said.get("subtype")
    reason = replies.quoted(str(said or complaint.strip().rpartition("\n")[2]))
    return ModelError(f"`{program}` failed: {reason}.", f"Run `{program}` yourself to check that it is signed in.")


def _claude(job: Job) -> Answer:
    arguments = [
        *("--print", "--output-format=json", "--no-session-persistence", *job.model_option()),
        *("--tools=", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands"),
        f"--system-prompt-file={job.file('system.md', job.system)}",
        f"--json-schema={json.dumps(replies.schema(job.shape))}",
    ]
    output = job.run(arguments, job.prompt, {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"})
    report = json.loads(output)
    if isinstance(report, list):  # every event, when the user's settings say `verbose`
        report = report[-1]
    if report.get("is_error"):
        raise failure("claude", json.dumps(report))
    usage, structured = report["usage"], report.get("structured_output")
    cached = usage.get("cache_read_input_tokens", 0) + usage.get("cache_creation_input_tokens", 0)
    model = next(reversed(report.get("modelUsage") or {}), "")
    text = json.dumps(structured) if structured else report["result"]
    return Answer(text, model, usage["input_tokens"], usage["output_tokens"], cached)


def _codex(job: Job) -> Answer:
    """No option removes every tool: some come from features, some from the catalogue's entry for the model."""
    features = [line.split() for line in job.run(["features", "list"], "", {}).splitlines()]
    enabled = (words[0] for words in features if words[-1:] == ["true"] and "removed" not in words)
    off = [f"--disable={name}" for name in enabled if "proxy" not in name]
    catalogue = json.loads(job.run(["debug", "models"], "", {}))
    for model in catalogue["models"]:
        model |= {"apply_patch_tool_type": None, "tool_mode": None, "multi_agent_version": None}
        model |= {"shell_type": "disabled", "experimental_supported_tools": [], "supports_search_tool": False}
    servers = (server["name"] for server in json.loads(job.run(["mcp", "list", "--json", *off], "", {})))
    settings = [
        f"model_catalog_json={json.dumps(job.file('models.json', json.dumps(catalogue)), ensure_ascii=False)}",
        f"model_instructions_file={json.dumps(job.file('system.md', job.system), ensure_ascii=False)}",
        f"mcp_servers={{{', '.join(f'{json.dumps(name, ensure_ascii=False)}.enabled=false' for name in servers)}}}",
        *("notify=[]", "web_search='disabled'", "agents.enabled=false", "approval_policy='never'"),
        *("tools.experimental_request_user_input.enabled=false", "tools.update_plan.enabled=false"),
        *("project_doc_max_bytes=0", "skills.include_instructions=false", "include_environment_context=false"),
    ]
    arguments = [
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only", *job.model_option(), *off),
        *(f"--config={setting}" for setting in settings),
        f"--output-schema={job.file('schema.json', json.dumps(replies.schema(job.shape)))}",
        "-",
    ]
    # `$name` would load the user's skill of that name.
    output = job.run(arguments, re.sub(r"\$(?=[\w-])", "$\u2060", job.prompt), {})
    events = [json.loads(line) for line in output.split("\n") if line.startswith("{")]
    said = [event["item"]["text"] for event in events if event.get("item", {}).get("type") == "agent_message"]
    usage = events[-1]["usage"]
    cached = usage.get("cached_input_tokens", 0)
    return Answer(said[-1].replace("\u2060", ""), "", usage["input_tokens"] - cached, usage["output_tokens"], cached)


def _gemini(job: Job) -> Answer:
    settings = {
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "ide": {"enabled": False},
        "tools": {"core": [], "discoveryCommand": "", "sandbox": False},
        "context": {"fileName": "none", "includeDirectoryTree": False},
    }
    write_atomic(job.files.parent / ".gemini" / "settings.json", json.dumps(settings).encode(), durable=False)
    policy = job.file("policy.toml", '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n')
    session = str(uuid.uuid4())
    arguments = [
        *("--output-format=json", f"--session-id={session}", *job.model_option()),
        *(f"--policy={Path(policy).relative_to(job.files.parent)}", "--approval-mode=default"),
        *("--allowed-mcp-server-names=none", "--extensions=none"),
    ]
    system = job.file("system.md", replies.with_schema(job.system, job.shape))
    variables = {"GEMINI_SYSTEM_MD": system, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    try:
        report = json.loads(job.run(arguments, job.prompt.replace("@", "\\@"), variables))
    finally:
        _forget_gemini_session(job.env, session)
    name, stats = list(report["stats"]["models"].items())[-1]
    tokens = stats["tokens"]
    text = re.sub(r"(?<!\\)\\+@", "@", report["response"])
    return Answer(text, name, tokens["prompt"] - tokens["cached"], tokens["candidates"], tokens["cached"])


def _forget_gemini_session(env: Env, session: str) -> None:
    """It has no option to keep no transcript."""
    projects = Path(env.get("GEMINI_CLI_HOME") or home(env)) / ".gemini" / "tmp"
    for path in projects.glob(f"{SCRATCH}*/chats/session-*-{session[:8]}.json*"):
        path.unlink(missing_ok=True)
    for path in projects.glob(f"{SCRATCH}*/{session}"):
        shutil.rmtree(path, ignore_errors=True)


TOOLS = {"claude-code": Tool("claude", _claude), "codex": Tool("codex", _codex), "gemini": Tool("gemini", _gemini)}
