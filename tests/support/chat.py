"""Writes a Claude Code session as the real program does, and really makes its edits and runs its commands."""

import json
import re
import time
import uuid

from jolli_server.records import timestamp


class Chat:
    def __init__(self, repo, cwd=None, parent=None):
        self.repo, self.cwd = repo, str(cwd or repo.root)
        self.id = f"agent-{uuid.uuid4().hex[:17]}" if parent else str(uuid.uuid4())
        folder = repo.sandbox.home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", self.cwd)
        self.path = (folder / parent.id / "subagents" if parent else folder) / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.shift = 0  # seconds added to the time of each row

    def turn(self, prompt, files=None, reply="Done."):
        self.ask(prompt)
        for name, content in (files or {}).items():
            self.write(name, content)
        return self.say(reply)

    def ask(self, text):
        return self.row("user", {"role": "user", "content": text})

    def say(self, text, final=True):
        return self._assistant({"type": "text", "text": text}, "end_turn" if final else "tool_use")

    def write(self, name, content):
        """A new file, or a change to one, as `Write` and `Edit` record them."""
        path = self.repo.root / name
        old = path.read_text() if path.exists() else None
        if old is None:
            key = self._call("Write", {"file_path": str(path), "content": content})
        else:
            key = self._call("Edit", {"file_path": str(path), "old_string": old, "new_string": content})
        self.repo.write({name: content})
        return self._result(key, "ok", {"type": "create"} if old is None else {})

    def edit(self, name, old, new):
        """A change to one place in a file."""
        path = self.repo.root / name
        key = self._call("Edit", {"file_path": str(path), "old_string": old, "new_string": new})
        self.repo.write({name: path.read_text().replace(old, new)})
        return self._result(key, "ok", {})

    def shell(self, command, env=None):
        key = self._call("Bash", {"command": command})
        done = self.repo.run("sh", "-c", command, env={"CLAUDE_CODE_SESSION_ID": self.id} if env is None else env)
        return self._result(key, done.stdout, {})

    def row(self, kind, message, **fields):
        row = {"type": kind, "uuid": str(uuid.uuid4()), "timestamp": timestamp(time.time() + self.shift)}
        with self.path.open("a") as file:
            file.write(json.dumps(row | {"cwd": self.cwd, "sessionId": self.id, "message": message} | fields) + "\n")
        time.sleep(0.002)  # Rows are timed to the millisecond.
        return self

    def _call(self, name, arguments):
        key = f"toolu_{uuid.uuid4().hex}"
        self._assistant({"type": "tool_use", "id": key, "name": name, "input": arguments}, "tool_use")
        return key

    def _result(self, key, output, structured):
        content = [{"type": "tool_result", "tool_use_id": key, "content": output}]
        return self.row("user", {"role": "user", "content": content}, toolUseResult=structured)

    def _assistant(self, block, stop):
        message = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "model": "claude-test", "content": [block]}
        usage = {"input_tokens": 100, "output_tokens": 20}
        return self.row("assistant", message | {"stop_reason": stop, "usage": usage})


def sessions(memory):
    return {conversation["session"] for conversation in memory.get("conversations", [])}


def said(repo, revision="HEAD"):
    """All the words that a commit's memory holds of its conversation."""
    repo.wait()
    turns = repo.json("view", "--commit", revision, "--format", "json", "--transcripts")["transcripts"]
    return "\n".join(message["text"] for turn in turns for message in turn["messages"])


def code(name, lines=4):
    """A small file whose lines no other shares."""
    return f"def {name}_main():\n" + "".join(f"    {name}_step_{n} = {n}\n" for n in range(lines))
