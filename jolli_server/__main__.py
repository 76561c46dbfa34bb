"""What a nudge runs: capture, for each enabled repository at, above or below this folder."""

import os
import threading
import traceback
from pathlib import Path

from jolli_server.capture import worker
from jolli_server.context import Context
from jolli_server.errors import NotARepository
from jolli_server.features.after_capture import after_capture
from jolli_server.git.repo import user_env
from jolli_server.store import repositories
from jolli_server.store.log import log
from jolli_server.store.workspace import Workspace


def _work(ctx: Context) -> None:
    if ctx.env.get("JOLLI_PROBE"):  # `jolli doctor` wants to know that a worker gets this far.
        Workspace(ctx).private.save("probe-answer", True, durable=False)
        return
    try:
        worker.run(ctx, after_capture)
    except NotARepository:
        pass
    except Exception:
        log(Workspace(ctx), "error", traceback.format_exc())


if __name__ == "__main__":
    folder, env = Path.cwd(), user_env(os.environ)  # noqa: TID251
    os.chdir(folder.anchor)  # A worker that waits must not keep a folder in use.
    for root in repositories.around(env, folder):
        threading.Thread(target=_work, args=[Context(root, env)]).start()
