"""Git commands that reach a remote. They run with the user's own credentials, and can be cancelled."""

import contextlib
import random
import re
import subprocess
import time

from jolli_server.context import Context
from jolli_server.errors import GitError
from jolli_server.git.repo import Repo
from jolli_server.redact import redact

PATIENCE = 600
_ATTEMPTS = 40
_FETCH = "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "--no-prune"
_PUSH = "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"


class Remote:
    """`target` is a remote's name or a URL. Each command gets `patience` seconds."""

    def __init__(self, ctx: Context, repo: Repo, target: str, patience: float = PATIENCE) -> None:
        self.ctx, self.repo, self.target, self.patience = ctx, repo, target, patience

    def refs(self, *patterns: str) -> dict[str, str]:
        lines = self._run("ls-remote", "--", self.target, *patterns).splitlines()
        return {ref: tip for tip, _, ref in (line.partition("\t") for line in lines)}

    def fetch(self, *refspecs: str, whole: bool = True, depth: int = 0) -> None:
        """No remote-tracking branch moves. With `whole`, a partial clone gets the blobs too."""
        options = "--refmap=", *["--no-filter"] * whole, *[f"--depth={depth}"] * bool(depth)
        self._run("fetch", *_FETCH, *options, "--", self.target, *refspecs)

    def push(self, commit: str, ref: str, old: str) -> None:
        """Compare and swap: a GitError unless the remote's `ref` is at `old` ("" for absent)."""
        self._run("push", *_PUSH, f"--force-with-lease={ref}:{old}", "--", self.target, f"{commit}:{ref}")

    def _run(self, *args: str) -> str:
        deadline, output = time.monotonic() + self.patience, None
        with self.repo.start(*args, as_user=True) as process:
            try:
                while output is None and time.monotonic() < deadline:
                    self.ctx.sleep(0)
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        output = process.communicate(timeout=0.2)
            finally:
                process.terminate()
        if output and not process.returncode:
            return output[0].decode(errors="replace")
        reason = output[1].decode(errors="replace") if output else f"no answer in {self.patience:g} seconds."
        raise GitError(shown(f"git {args[0]} with {self.target} failed: {' '.join(reason.split())[:1000]}"))


class Race:
    """A push that lost a race is tried again on the new tip. One that is refused twice on one tip was not a race."""

    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.tips: list[str] = []
        self.error: GitError | None = None

    def lost(self, tip: str, error: GitError) -> None:
        self.tips.append(tip)
        self.error = error
        self.ctx.sleep(random.uniform(0, 0.1 * len(self.tips)))

    def check(self, tip: str) -> None:
        if self.error and (len(self.tips) == _ATTEMPTS or self.tips.count(tip) == 2):
            raise self.error


def shown(text: str) -> str:
    """Without the credentials that a URL can hold."""
    return redact(re.sub(r"(?<=://)[^/\s]*@", "", text))
