"""Everything a request works on, each part opened when it is first used."""

from collections.abc import Callable
from typing import Generic, TypeVar

from jolli_server import settings
from jolli_server.context import Context
from jolli_server.git.repo import Repo
from jolli_server.store.history import History
from jolli_server.store.index import Index
from jolli_server.store.private import Private

T = TypeVar("T")


class _Lazy(Generic[T]):
    """Before Python 3.12, all instances share the lock of a `cached_property`, so one slow request stalls the rest."""

    def __init__(self, make: Callable[["Workspace"], T]) -> None:
        self.make = make

    def __get__(self, ws: "Workspace", _owner: object) -> T:
        setattr(ws, self.make.__name__, value := self.make(ws))
        return value


class Workspace:
    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.env = ctx.env

    @_Lazy
    def settings(self) -> settings.Settings:
        return settings.load(self.env)

    @_Lazy
    def repo(self) -> Repo:
        return Repo(self.ctx.cwd, self.env)

    @_Lazy
    def private(self) -> Private:
        return Private(self.repo.common_dir)

    @_Lazy
    def history(self) -> History:
        return History(self.repo, self.private)

    @_Lazy
    def index(self) -> Index:
        return Index(self.history)
