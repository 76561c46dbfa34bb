"""The real `jolli` command, with a few more methods that are slow, fail or misbehave."""

import subprocess
import threading
from typing import Any

from jolli_cli import main
from jolli_server.methods.registry import Params, method


class Trial(Params):
    value: Any = None


@method("trial/echo", Trial(), nudges=False)
def echo(workspace, params) -> Any:
    print("stray output", flush=True)
    subprocess.run(["cat"], check=True)
    return {"value": params.value, "folder": str(workspace.ctx.cwd)}


@method("trial/count", Trial(), nudges=False)
def count(workspace, params) -> int:
    for done in range(params.value + 1):
        workspace.ctx.progress("Counting", done, params.value)
    return params.value


@method("trial/slow", Trial(), nudges=False)
def slow(workspace, params) -> None:
    try:
        workspace.ctx.progress("Waiting")
        workspace.ctx.sleep(600)
    finally:
        (workspace.ctx.cwd / "stopped").touch()


@method("trial/stuck", Trial(), nudges=False)
def stuck(workspace, params) -> None:
    threading.Event().wait()


@method("trial/bug", Trial(), nudges=False)
def bug(workspace, params) -> Any:
    if params.value == "result":
        return object()
    raise {"exit": SystemExit, "key": KeyError}[params.value]("private words")


if __name__ == "__main__":
    main(alone=True)
