"""Members: inviting them, letting them in and removing them."""

import functools
import re
import threading
import unicodedata

import sqlalchemy as sa
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from jolli_space import tokens
from jolli_space.database import Row, new_id, upsert
from jolli_space.limits import Limit
from jolli_space.refusal import Refusal, line, not_found
from jolli_space.tables import grants, members

SHORTEST_PASSWORD = 10

_HASHER = PasswordHasher()
_hashing = threading.Semaphore(4)
"""Each hash takes 64 MB."""


def invite(db: sa.Connection, email: str, *, admin: bool, by: int | None = None) -> str:
    """The secret of a one-time link. For someone who is already a member, it sets a new password."""
    email = address(email)
    tokens.revoke(db, kind="invitation", label=email)
    return tokens.issue(db, "invitation", by, email, {"admin": admin})


def invite_first(db: sa.Connection) -> str | None:
    """While there are no members: an invitation for an admin with any address."""
    return None if _anyone(db) else tokens.issue(db, "invitation", None, "", {"admin": True})


def invitation(db: sa.Connection, secret: str, *, spend: bool = False) -> Row:
    found = (tokens.spend if spend else tokens.find)(db, secret, "invitation")
    if not found or (not found.label and _anyone(db)):
        raise Refusal(404, "This invitation has been used, or has expired. Ask an admin for a new one.")
    return found


def join(db: sa.Connection, secret: str, email: str, name: str, password: str) -> int:
    found = invitation(db, secret, spend=True)
    values = {"name": line(name, "Your name"), "password": _hash(password), "active": True}
    row = upsert(db, members).values(id=new_id(), email=found.label or address(email), **found.data, **values)
    changes = values | {"admin": members.c.admin | found.data["admin"]}
    id: int = db.scalars(
        row.on_conflict_do_update(index_elements=["email"], set_=changes).returning(members.c.id)
    ).one()
    tokens.revoke(db, kind="session", member_id=id)
    tokens.revoke(db, kind="invitation", label="")
    return id


def check_password(db: sa.Connection, email: str, password: str, client: str) -> Row | Refusal:
    """A refusal is returned, not raised, so that its transaction keeps the count of failures."""
    email = email.strip().lower()
    limits = Limit(f"sign-in from {client}", 50, 900), Limit(f"sign-in as {email}", 10, 900)
    if not all(limit.take(db) for limit in limits):
        return Refusal(429, f"Too many wrong passwords. Try again in {limits[0].wait // 60 + 1} minutes.")
    member = by_email(db, email)
    try:
        with _hashing:  # An unknown address takes as long as a known one.
            _HASHER.verify(member.password if member else _decoy(), unicodedata.normalize("NFKC", password))
    except VerificationError:
        member = None
    if not member:
        return Refusal(401, "That email address and password do not match.")
    for limit in limits:
        limit.give_back(db)
    return member


def set_password(db: sa.Connection, id: int, password: str) -> None:
    db.execute(members.update().where(members.c.id == id).values(password=_hash(password)))
    _withdraw_link(db, id)
    tokens.revoke(db, kind="session", member_id=id)


def everyone(db: sa.Connection) -> list[Row]:
    return list(db.execute(members.select().where(members.c.active).order_by(sa.func.lower(members.c.name))))


def by_email(db: sa.Connection, email: str) -> Row | None:
    return db.execute(members.select().where(members.c.email == email, members.c.active)).first()


def set_admin(db: sa.Connection, id: int, admin: bool) -> None:
    if not db.execute(members.update().where(members.c.id == id, members.c.active).values(admin=admin)).rowcount:
        raise not_found()
    if not admin:
        tokens.revoke(db, kind="invitation", member_id=id)
        _withdraw_link(db, id)


def remove(db: sa.Connection, id: int) -> None:
    """What they pushed stays, under their name."""
    set_admin(db, id, False)
    db.execute(members.update().where(members.c.id == id).values(active=False, password=""))
    tokens.revoke(db, member_id=id)
    db.execute(grants.delete().where(grants.c.member_id == id))


def address(email: str) -> str:
    email = email.strip().lower()
    if len(email) > 254 or not email.isprintable() or not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
        raise Refusal(400, "That is not an email address.")
    return email


def _withdraw_link(db: sa.Connection, id: int) -> None:
    """An unused link would undo the change: it sets a password, and may make an admin."""
    tokens.revoke(db, kind="invitation", label=db.scalar(sa.select(members.c.email).where(members.c.id == id)))


def _anyone(db: sa.Connection) -> bool:
    return db.scalar(sa.select(members.c.id).limit(1)) is not None


def _hash(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise Refusal(400, f"A password needs at least {SHORTEST_PASSWORD} characters.")
    with _hashing:
        return _HASHER.hash(unicodedata.normalize("NFKC", password))


@functools.cache
def _decoy() -> str:
    return _HASHER.hash("nobody has this password")
