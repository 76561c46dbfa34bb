"""Everything a request works on, each part opened when it is first used."""

from functools import cached_property

from jolli_server import settings
from jolli_server.context import Context
from jolli_server.git.repo import Repo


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
