"""A scratch HOME with a cleaned environment, and real git repositories inside it."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

from jolli_server.context import Context
from jolli_server.store.workspace import Workspace

JOLLI = str(Path(sys.executable).with_name("jolli"))


class Sandbox:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self.home = self.folder / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        git = os.environ.get("JOLLI_TEST_GIT") or shutil.which("git")
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(Path(git).parent), str(Path(JOLLI).parent), "/usr/bin", "/bin"]),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_EDITOR": "true",
            "JOLLI_DEBUG": "1",
            "JOLLI_NO_DAEMON": os.environ.get("JOLLI_NO_DAEMON", ""),
        }
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
            "[maintenance]\nauto = false\n"
            + "".join(f'[protocol "{name}"]\nallow = never\n' for name in ("https", "ssh", "git"))
        )

    def run(self, *command, cwd=None, env=None, stdin="", check=True):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.folder,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        assert not check or done.returncode == 0, f"{command} exited {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def repo(self, name="my project", *init):
        """A new repository with one commit."""
        self.run("git", "init", "-q", *init, name)
        repo = Repository(self, self.folder / name)
        repo.commit("Start", {"README.md": "# Project\n"})
        return repo

    def clone(self, source, name, *options):
        self.run("git", "clone", "-q", *options, source, name)
        return Repository(self, self.folder / name)

    def configure(self, **settings):
        path = self.home / ".jolli/jollimemory/config.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))

    def processes(self):
        """What is still running with this HOME, and so was started from this sandbox."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.home) and process.pid != os.getpid():
                    found.append(process)
        return found

    def kill(self):
        while running := self.processes():
            for process in running:
                with contextlib.suppress(psutil.Error):
                    process.kill()


class Repository:
    def __init__(self, sandbox, root):
        self.sandbox = sandbox
        self.root = Path(root)

    def run(self, *command, **options):
        return self.sandbox.run(*command, **{"cwd": self.root} | options)

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def jolli(self, *args, **options):
        return self.run(JOLLI, *args, **options)

    def json(self, *args, **options):
        return json.loads(self.jolli(*args, **options).stdout)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, message, files=None, *flags, **options):
        """Write and commit `files`, or everything if none are given. Returns the hash."""
        self.write(files or {})
        self.git("add", "-A", "--", *(files or ["."]))
        self.git("commit", "-q", "--allow-empty", "-m", message, *flags, **options)
        return self.git("rev-parse", "HEAD")

    def enable(self):
        self.jolli("enable", "-y")
        return self

    def wait(self):
        return self.json("queue-status", "--wait", "--timeout", "60", "--format", "json")

    def memory(self, revision="HEAD"):
        """A commit's memory once the queue is done with it."""
        self.wait()
        return self.json("view", "--commit", revision, "--format", "json")

    def context(self):
        return Context(self.root, self.sandbox.env)

    def workspace(self):
        return Workspace(self.context())


def eventually(check, seconds=60):
    """The first true value that `check` returns."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
