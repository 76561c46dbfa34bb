"""A method is a typed function from a params Struct to a result. Every surface is derived from this table."""

import contextlib
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

from jolli_server.capture import nudge
from jolli_server.context import Context
from jolli_server.errors import BadInput, NotARepository
from jolli_server.features import importing
from jolli_server.records import Shape
from jolli_server.store.workspace import Workspace


class Params(Shape, kw_only=True, forbid_unknown_fields=True):
    cwd: str | None = None
    """The folder to act on, if not the client's workspace."""


P = TypeVar("P", bound=Params)
R = TypeVar("R")


class Method(Generic[P, R]):
    def __init__(self, name: str, function: Callable[[Workspace, P], R], example: P, nudges: bool) -> None:
        self.name = name
        self.function = function
        self.example = example
        self.nudges = nudges
        self.params: type[P] = type(example)
        self.result: Any = function.__annotations__["return"]
        self.doc = function.__doc__ or ""

    def __call__(self, ctx: Context, params: P) -> R:
        if params.cwd:
            ctx.cwd = ctx.path(params.cwd)
        workspace = Workspace(ctx)
        if self.nudges:
            importing.catch_up(workspace)
            with contextlib.suppress(NotARepository):  # The method says so, if it needs one.
                nudge.catch_up(workspace)
        try:
            return self.function(workspace, params)
        except UnicodeEncodeError:  # Half an emoji from an editor, or Latin-1 from a shell.
            raise BadInput("Some of the text or a path is not valid Unicode.", "Give it as UTF-8.") from None


_METHODS: dict[str, Method[Any, Any]] = {}


def method(name: str, example: P, *, nudges: bool = True) -> Callable[[Callable[[Workspace, P], R]], Method[P, R]]:
    """Declare a method. Its docstring and `example` go into protocol.md. With `nudges`, capture catches up first."""

    def register(function: Callable[[Workspace, P], R]) -> Method[P, R]:
        _METHODS[name] = Method(name, function, example, nudges)
        return _METHODS[name]

    return register


def methods() -> dict[str, Method[Any, Any]]:
    """Every method by name. This imports them all, which a single command has no need to."""
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        importlib.import_module(f"{__package__}.{path.stem}")
    return _METHODS
