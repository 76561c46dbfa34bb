"""Everything a request works on, each part opened when it is first used."""

from functools import cached_property

from jolli_server import settings
from jolli_server.context import Context
from jolli_server.git.repo import Repo
from jolli_server.store.history import History
from jolli_server.store.index import Index
from jolli_server.store.private import Private


class Workspace:
    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.env = ctx.env

    @cached_property
    def settings(self) -> settings.Settings:
        return settings.load(self.env)

    @cached_property
    def repo(self) -> Repo:
        return Repo(self.ctx.cwd, self.env)

    @cached_property
    def private(self) -> Private:
        return Private(self.repo.common_dir)

    @cached_property
    def history(self) -> History:
        return History(self.repo, self.private)

    @cached_property
    def index(self) -> Index:
        return Index(self.history)
