"""What follows each batch of new memories."""

import traceback
from collections.abc import Callable

from jolli_server.capture import shelf
from jolli_server.errors import Cancelled
from jolli_server.features.search import repository as search
from jolli_server.features.wiki import upkeep as wiki
from jolli_server.store import bank
from jolli_server.store.log import log
from jolli_server.store.workspace import Workspace

STEPS: list[Callable[[Workspace], object]] = [shelf.tidy, bank.mirror, wiki.after_capture, search.catch_up]
"""Each is quick when nothing has changed."""


def after_capture(ws: Workspace) -> None:
    ws.index.refresh()
    for step in STEPS:
        try:
            step(ws)
        except Cancelled:
            raise
        except Exception:
            log(ws, "error", traceback.format_exc())
