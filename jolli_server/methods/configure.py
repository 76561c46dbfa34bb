import contextlib
from typing import Any

from msgspec import field

from jolli_server.context import Context
from jolli_server.errors import JolliError
from jolli_server.features.configure import Configuration, change, show
from jolli_server.features.install import git_hooks
from jolli_server.methods.registry import Params, method
from jolli_server.store import repositories
from jolli_server.store.workspace import Workspace


class ConfigureParams(Params):
    set: dict[str, Any] = field(default_factory=dict)
    """New values by key, as JSON or as a person types them (`"8192"`, `"true"`, `"a,b"`). Null removes a key."""
    remove: list[str] = field(default_factory=list)
    """Keys that go back to their defaults."""


@method("jolli/configure", ConfigureParams(set={"model": "haiku"}, remove=["maxTokens"]), nudges=False)
def configure(workspace: Workspace, params: ConfigureParams) -> Configuration:
    """Change settings, all or none, and describe every setting well enough to draw a settings page.

    It needs no repository. Secrets come back masked, and setting one to its own mask leaves it as it is.
    """
    if params.set or params.remove:
        change(workspace.ctx, params.set, params.remove)
    for root in repositories.enabled(workspace.env) if "syncOnPush" in params.set else ():
        with contextlib.suppress(JolliError):  # `jolli status` there says what is wrong.
            git_hooks.follow_settings(Workspace(Context(root, workspace.env)))
    return show(workspace.env)
