"""Replays a recorded Claude Code session in a scratch repository and HOME, and shows what jolli makes of it."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from jolli_server.records import timestamp

SAMPLE = Path(__file__).parent.parent / "tests/samples/claude"
FACTS = json.loads((SAMPLE / "expected.json").read_text("utf-8"))


class Demo:
    def __init__(self, folder: Path) -> None:
        self.home, self.root = folder / "home", folder / "checkout"
        self.env = {name: os.environ[name] for name in ("TERM", "LANG", "NO_COLOR") if name in os.environ}
        self.env |= {"HOME": str(self.home), "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        self.env |= {"GIT_CONFIG_NOSYSTEM": "1"}
        (self.root / "src").mkdir(parents=True)
        self.home.mkdir()
        (self.home / ".gitconfig").write_text("[user]\nname = Demo\nemail = demo@example.com\n")
        (self.root / "src/gateway.py").write_text('def charge(order):\n    return post("/charge", order)\n')
        self.run(f"git init -qb main && git add -A && git commit -qm Start && git checkout -qb {FACTS['branch']}")

    def run(self, command: str, **env: str) -> None:
        subprocess.run(command, shell=True, check=True, cwd=self.root, env=self.env | env, stdin=subprocess.DEVNULL)

    def show(self, *words: str) -> None:
        print(f"\n$ {shlex.join(words)}", flush=True)
        self.run(shlex.join(words))

    def replay(self) -> None:
        """Each row is written now, and what the agent did then is done again."""
        project = self.home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(self.root))
        project.mkdir(parents=True)
        text = (SAMPLE / FACTS["transcript"]).read_text("utf-8")
        text = text.replace(FACTS["cwd"], str(self.root)).replace(FACTS["home"], str(self.home))
        for row in map(json.loads, text.splitlines()):
            with open(project / f"{FACTS['session_id']}.jsonl", "a", encoding="utf-8") as log:
                print(json.dumps(row | {"timestamp": timestamp()}), file=log)
            content = row["message"]["content"] if row["type"] in ("user", "assistant") else []
            for block in [{"text": content}] if isinstance(content, str) else content:
                if block.get("text") in FACTS["human_prompts"] + FACTS["assistant_replies"]:
                    print(f"  {'you:   ' if row['type'] == 'user' else 'claude:'} {block['text']}", flush=True)
                elif block.get("type") == "tool_use":
                    self.act(block["name"], block["input"])

    def act(self, tool: str, arguments: dict[str, str]) -> None:
        path = Path(arguments.get("file_path", ""))
        if tool == "Write" and path.is_relative_to(self.root):
            path.write_text(arguments["content"])
        elif tool == "Edit":
            path.write_text(path.read_text().replace(arguments["old_string"], arguments["new_string"]))
        elif tool == "Bash":
            self.run(f"{arguments['command']} -q", CLAUDE_CODE_SESSION_ID=FACTS["session_id"])


with tempfile.TemporaryDirectory(prefix="jolli-demo-", ignore_cleanup_errors=True) as scratch:
    demo = Demo(Path(scratch).resolve())
    try:
        demo.show("jolli", "enable", "-y")
        print("\nA recorded Claude Code session runs, and makes the first commit:\n")
        demo.replay()
        demo.show("git", "commit", "-qam", "Cap the retry delay at 8 s")
        demo.show("jolli", "queue-status", "--wait")
        demo.show("jolli", "view")
        demo.show("jolli", "view", "--commit", "2")
        demo.show("jolli", "search", "why no circuit breaker?", "--format", "text")
        demo.show("jolli", "why", "src/gateway.py:2")
        demo.show("jolli", "recall")
    finally:
        demo.run("jolli disable >/dev/null")
    print("\nThese are drafts, made with no key or network. With a provider, a model writes each memory.")
