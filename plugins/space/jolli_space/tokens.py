"""Sessions, keys, invitations and OAuth grants. Only a hash is stored, and every use looks it up afresh."""

import hashlib
import secrets
import time
from typing import Any, Literal

import sqlalchemy as sa

from jolli_space.database import Row, new_id
from jolli_space.tables import members, tokens

Kind = Literal["session", "key", "invitation", "cli-code", "client", "approval", "code", "access", "refresh"]

DAY = 86_400
FOREVER = 1000 * 365 * DAY
LIFE: dict[Kind, int] = {
    "session": 30 * DAY,
    "key": FOREVER,
    "invitation": 7 * DAY,
    "cli-code": 120,
    "client": DAY,  # Until a member approves it.
    "approval": 900,
    "code": 120,
    "access": 3600,
    "refresh": 90 * DAY,
}

_LIVE = (
    tokens.c.hash == sa.bindparam("digest"),
    tokens.c.kind.in_(sa.bindparam("kinds")),
    tokens.c.expires > sa.bindparam("now"),
)
_HOLDER = sa.select(members, tokens.c.family).join(tokens).where(*_LIVE, members.c.active)


def issue(
    db: sa.Connection,
    kind: Kind,
    member: int | None,
    label: str = "",
    data: Any = None,
    *,
    secret: str = "",
    family: int = 0,
) -> str:
    secret, now = secret or secrets.token_urlsafe(32), int(time.time())
    db.execute(tokens.delete().where(tokens.c.expires <= now))
    row = {"hash": digest(secret), "kind": kind, "family": family or new_id(), "member_id": member}
    db.execute(tokens.insert().values(**row, label=label, data=data or {}, expires=now + LIFE[kind]))
    return secret


def find(db: sa.Connection, secret: str, *kinds: Kind) -> Row | None:
    return db.execute(tokens.select().where(*_LIVE), _values(secret, kinds)).first()


def spend(db: sa.Connection, secret: str, *kinds: Kind) -> Row | None:
    """Of any number of callers, on any number of replicas, one gets the row."""
    return db.execute(tokens.delete().where(*_LIVE).returning(tokens), _values(secret, kinds)).first()


def holder(db: sa.Connection, secret: str, *kinds: Kind) -> Row | None:
    """The member that a secret stands for, with the secret's `family`."""
    return db.execute(_HOLDER, _values(secret, kinds)).first()


def listed(db: sa.Connection, *kinds: Kind, member: int | None = None) -> list[Row]:
    query = tokens.select().where(tokens.c.kind.in_(kinds), tokens.c.expires > time.time())
    return list(db.execute(query.where(*_equal(member_id=member) * bool(member)).order_by(tokens.c.family.desc())))


def revoke(db: sa.Connection, /, **columns: object) -> bool:
    return db.execute(tokens.delete().where(*_equal(**columns))).rowcount > 0


def keep(db: sa.Connection, secret: str) -> None:
    db.execute(tokens.update().where(tokens.c.hash == digest(secret)).values(expires=int(time.time()) + FOREVER))


def digest(*parts: object) -> str:
    """A fast hash is enough for secrets of 256 random bits."""
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()


def _equal(**columns: object) -> list[sa.ColumnElement[bool]]:
    return [tokens.c[name] == value for name, value in columns.items()]


def _values(secret: str, kinds: tuple[Kind, ...]) -> dict[str, object]:
    return {"digest": digest(secret), "kinds": kinds, "now": int(time.time())}
