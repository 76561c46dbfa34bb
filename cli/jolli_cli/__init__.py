"""The `jolli` command: parse, call a method, print. What the resident server can do is handed to it first."""

import gc
import io
import os
import sys

from jolli_server import attach

_READERS = (
    *("view", "status", "recall", "context", "briefing", "search", "why", "pending", "queue-status", "pr-description"),
    "mcp --reindex",
)
"""How the commands begin that are worth starting a server for."""
_HANDED_OVER = (*_READERS, "configure", "note list", "note remove", "clean --dry-run")
"""These ask nothing at the terminal, and start no program that might."""
_LOCAL = ("-h", "--help", "--output")
_STREAMS = {("mcp",): "mcp", ("serve", "--stdio"): "lsp"}
_STANDARD = b"".join(descriptor.to_bytes(4, sys.byteorder) for descriptor in range(3))


def main(*, alone: bool = False) -> None:
    """With `alone`, an editor or agent is served by this very process."""
    cwd, env, args = os.getcwd(), dict(os.environ), sys.argv[1:]  # noqa: TID251
    folder, words = _split(cwd, args)
    kind = None if alone else _STREAMS.get(words)
    names = set() if any(word.startswith(_LOCAL) for word in words) else {*words[:1], " ".join(words[:2])}
    private = attach.home_of(folder, env) if names.intersection(_HANDED_OVER) else None
    try:
        if kind and attach.place_of(folder, env):
            from jolli_cli.relay import Relay

            os._exit(Relay(kind, folder, env).run())
        if private:
            call = (sys.stdout.encoding, *args)
            connection = attach.request(private, "command", cwd, env, call, _STANDARD, start=False)
            if connection and (code := attach.finish(connection)):
                os._exit(int(code))
    except KeyboardInterrupt:
        sys.exit(130)

    gc.set_threshold(50_000)  # Imports make much that lives, and little to collect.
    from jolli_cli.app import App
    from jolli_cli.root import run

    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):  # Windows gives a pipe a code page, and agents expect UTF-8.
            stream.reconfigure(encoding="utf-8" if sys.platform == "win32" else None, errors="replace")
    status = run(App(cwd, env, sys.stdin, sys.stdout, sys.stderr), args)
    if private and names.intersection(_READERS):
        attach.launch(private, env)  # For next time.
    gc.freeze()  # Nor is there any point in collecting on the way out.
    sys.exit(status)


def _split(cwd: str, args: list[str]) -> tuple[str, tuple[str, ...]]:
    """The folder to act on, and the other arguments."""
    words, rest = [], iter(args)
    for word in rest:
        name, equals, value = word.partition("=")
        if name in ("--cwd", "--clientProcessId"):
            value = value if equals else next(rest, "")
            cwd = os.path.join(cwd, os.path.expanduser(value)) if name == "--cwd" else cwd
        else:
            words.append(word)
    return cwd, tuple(words)
