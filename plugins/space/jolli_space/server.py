"""What every request is served from."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

import sqlalchemy as sa

from jolli_server import space_key
from jolli_server.llm.endpoint import Endpoint
from jolli_space import tokens
from jolli_space.database import Database


@dataclass(frozen=True)
class Server:
    database: Database
    url: str
    """The origin that members reach it at."""
    model: Endpoint | None = field(default=None, repr=False)

    @property
    def origins(self) -> set[str]:
        parts = urlsplit(self.url)
        aliases = ("127.0.0.1", "localhost") if parts.hostname in space_key.LOOPBACK else ()
        return {self.url, *(f"{parts.scheme}://{host}:{parts.port}" for host in aliases)}

    def new_key(self, db: sa.Connection, member: int, label: str) -> str:
        key = space_key.new(space_key.Issuer("space", self.url, has_model=self.model is not None))
        return tokens.issue(db, "key", member, label, {"ends": key[-4:]}, secret=key)
