"""The user's own signed-in Claude Code, Codex or Gemini CLI, run as a model that can do nothing but answer."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from jolli_server.context import Env, home, scratch_dir
from jolli_server.errors import ModelError
from jolli_server.llm import local_tools, replies
from jolli_server.llm.base import Reply
from jolli_server.processes import DETACHED
from jolli_server.records import LlmCall
from jolli_server.settings import Settings

TIMEOUT = 600
INHERITED = (
    "GIT_",
    *("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_PROJECT_DIR"),
    *("CODEX_THREAD_ID", "CODEX_SESSION_ID", "GEMINI_CLI_IDE_", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION"),
)
"""Variables that would tie the run to the repository, the session or the editor that made the commit."""


class LocalAgent:
    source = "local-agent"
    budget = replies.BUDGET

    def __init__(self, settings: Settings, env: Env) -> None:
        name = settings.local_agent_tool
        if name not in local_tools.TOOLS:
            raise ModelError(
                f"`{name}` is not offered: it has not been shown to run without tools, hooks and MCP servers.",
                f"Set `localAgentTool` to one of {', '.join(local_tools.TOOLS)}.",
                retry=False,
            )
        self.tool = local_tools.TOOLS[name]
        self.chosen_model = settings.local_agent_model.strip()
        self.model = self.chosen_model or name
        self.folder = scratch_dir(env)
        self.env = {key: value for key, value in env.items() if not key.startswith(INHERITED)}
        self.env["PWD"] = str(self.folder)
        wanted = settings.local_agent_path.strip() or self.tool.program
        found = shutil.which(home(env) / wanted[2:] if wanted.startswith("~/") else wanted, path=env.get("PATH", ""))
        if not found or not os.path.isabs(found):
            hint = "Install it, or give its full path with `jolli configure --set localAgentPath=...`."
            raise ModelError(f"`{replies.quoted(wanted)}` was not found.", hint, retry=False)
        self.program = str(found)
        self.identity = replies.identity(name, self.program, self.model)

    def complete(self, system: str, user: str, shape: type[Reply]) -> tuple[Reply, LlmCall]:
        started = time.monotonic()
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder) as files:
                # A prompt that starts with a slash would be taken for a command.
                job = local_tools.Job(
                    system, f"Input:\n{user}", shape, self.chosen_model, Path(files), self.env, self._run
                )
                answer = self.tool.ask(job)
        except OSError as error:
            raise ModelError(f"`{self.tool.program}` could not be run: {replies.quoted(str(error))}.") from None
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            message = f"`{self.tool.program}` gave no readable reply ({type(error).__name__})."
            raise ModelError(message, "Check that it is up to date.") from None
        return replies.decode(answer.text, shape), LlmCall(
            model=answer.model or self.model,
            input_tokens=answer.input,
            output_tokens=answer.output,
            cached_tokens=answer.cached,
            api_latency_ms=round((time.monotonic() - started) * 1000),
            stop_reason="end_turn",
            source=self.source,
        )

    def _run(self, arguments: list[str], prompt: str, variables: Env) -> str:
        """Files stand in for pipes, which a child that outlives the program would hold open."""
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            stdin.write(prompt.encode(errors="replace"))
            stdin.seek(0)
            process = subprocess.Popen(
                [self.program, *arguments],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=self.folder,
                env=self.env | dict(variables),
                **DETACHED,
            )
            try:
                status = process.wait(TIMEOUT)
            except subprocess.TimeoutExpired:
                raise ModelError(f"`{self.tool.program}` gave no answer in {TIMEOUT} seconds.") from None
            finally:
                _end_group(process)
            stdout.seek(0)
            stderr.seek(0)
            output, complaint = (file.read().decode(errors="replace") for file in (stdout, stderr))
        if status:
            raise local_tools.failure(self.tool.program, output, complaint or f"exit status {status}")
        return output


def _end_group(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
