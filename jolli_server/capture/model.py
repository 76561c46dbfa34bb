"""The one way to a model: redacted in both directions, and counted against the daily cap."""

import time

from jolli_server import llm
from jolli_server.context import config_dir
from jolli_server.errors import ModelError
from jolli_server.files import locked, write_atomic
from jolli_server.llm.base import Provider, Reply
from jolli_server.records import LlmCall, timestamp
from jolli_server.redact import redact, redact_value
from jolli_server.store.workspace import Workspace

_DAY = 86_400


def provider(ws: Workspace) -> Provider | None:
    return llm.provider(ws.settings, ws.env)


def ask(ws: Workspace, model: Provider, system: str, user: str, shape: type[Reply]) -> tuple[Reply, LlmCall]:
    _count_call(ws)
    reply, call = model.complete(system, redact(user), shape)
    return redact_value(reply), call


def _count_call(ws: Workspace) -> None:
    path, today = config_dir(ws.env) / "calls", timestamp()[:10]
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.with_suffix(".lock")):
        day, _, count = (path.read_text("ascii", "replace") if path.exists() else "").partition(" ")
        made = int(count) if day == today and count.isdigit() else 0
        if made >= ws.settings.max_calls_per_day:
            message = f"Today's limit of {ws.settings.max_calls_per_day} model calls is used up."
            raise ModelError(message, "Wait for tomorrow, or raise `maxCallsPerDay`.", wait=_DAY - time.time() % _DAY)
        write_atomic(path, f"{today} {made + 1}".encode(), durable=False)
