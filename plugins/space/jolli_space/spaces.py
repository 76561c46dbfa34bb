"""Spaces, who may see them, and the repositories bound to them. Every read of a memory starts from `visible`."""

import secrets

import sqlalchemy as sa

from jolli_server import render
from jolli_server.features.space import wire
from jolli_space import limits
from jolli_space.database import Row, new_id, put, upsert
from jolli_space.refusal import Refusal, line, not_found
from jolli_space.tables import bindings, grants, members, spaces

NONE, READ, CONTRIBUTE = range(3)

_granted = sa.func.coalesce(grants.c.level, NONE)
_level = sa.case(
    (sa.bindparam("admin", type_=sa.Boolean), CONTRIBUTE),
    (_granted > spaces.c.everyone, _granted),
    else_=spaces.c.everyone,
)
_VISIBLE = (
    sa.select(spaces, _level.label("level"))
    .outerjoin(grants, (grants.c.space_id == spaces.c.id) & (grants.c.member_id == sa.bindparam("member")))
    .where(_level >= sa.bindparam("least"))
)
_BY_NAME = _VISIBLE.order_by(spaces.c.slug)
_BOUND = (
    _VISIBLE.join(bindings, bindings.c.space_id == spaces.c.id)
    .where(bindings.c.repo_url == sa.bindparam("repo"))
    .order_by(bindings.c.id)
)


def visible(db: sa.Connection, member: Row, least: int = READ) -> dict[int, Row]:
    """By id, each with the member's `level` in it."""
    rows = db.execute(_BY_NAME, {"member": member.id, "admin": member.admin, "least": least})
    return {space.id: space for space in rows}


def get(db: sa.Connection, member: Row, slug_or_id: str | int, least: int = READ) -> Row:
    for space in visible(db, member).values():
        if slug_or_id in (space.slug, space.id):
            if space.level < least:
                raise Refusal(403, f"You can read {space.name}, but not contribute to it.")
            return space
    raise not_found()


def listing(db: sa.Connection, member: Row) -> wire.Spaces:
    found, default = visible(db, member), limits.options(db).default_space
    rows = [wire.Space(space.id, space.name, space.slug, space.level == CONTRIBUTE) for space in found.values()]
    return wire.Spaces(rows, default if default in found else None, f"{member.name} <{member.email}>")


def create(db: sa.Connection, name: str, description: str, everyone: int) -> str:
    name, id = line(name, "A Space's name"), 10**8 + secrets.randbelow(9 * 10**8)
    row = {"id": id, "slug": render.slug(name), "name": name, "description": description[:300], "everyone": everyone}
    if not db.scalar(upsert(db, spaces).values(row).on_conflict_do_nothing().returning(spaces.c.id)):
        raise Refusal(409, "There is already a Space with that name.")
    if db.scalar(sa.select(sa.func.count()).select_from(spaces)) == 1:
        limits.set_options(db, default_space=id)
    return render.slug(name)


def change(db: sa.Connection, id: int, name: str, description: str, everyone: int, levels: dict[int, int]) -> None:
    """`levels` is by member. The slug stays, so links keep working."""
    values = {"name": line(name, "A Space's name"), "description": description[:300], "everyone": everyone}
    db.execute(spaces.update().where(spaces.c.id == id).values(values))
    for member, level in levels.items():
        put(db, grants, member_id=member, space_id=id, level=level)


def levels(db: sa.Connection, id: int) -> dict[int, int]:
    return {grant.member_id: grant.level for grant in db.execute(grants.select().where(grants.c.space_id == id))}


def delete(db: sa.Connection, id: int) -> None:
    db.execute(spaces.delete().where(spaces.c.id == id))


def bound(db: sa.Connection, member: Row, repo_url: str) -> Row | None:
    """The oldest binding that the member can push through. Any other is as good as absent, and so tells nothing."""
    values = {"member": member.id, "admin": member.admin, "least": CONTRIBUTE, "repo": repo_url}
    return db.execute(_BOUND, values).first()


def bind(db: sa.Connection, member: Row, space: Row, repo_url: str) -> int:
    row = {"id": (id := new_id()), "repo_url": repo_url, "space_id": space.id, "member_id": member.id}
    db.execute(upsert(db, bindings).values(row).on_conflict_do_nothing())
    return id


def repositories(db: sa.Connection, id: int) -> list[Row]:
    query = sa.select(bindings, members.c.name).join(members).where(bindings.c.space_id == id)
    return list(db.execute(query.order_by(bindings.c.repo_url)))


def unbind(db: sa.Connection, member: Row, space: Row, binding: int) -> None:
    found = next((row for row in repositories(db, space.id) if row.id == binding), None)
    if not found:
        raise not_found()
    if not member.admin and found.member_id != member.id:
        raise Refusal(403, "Only the member who bound a repository, or an admin, can unbind it.")
    db.execute(bindings.delete().where(bindings.c.space_id == space.id, bindings.c.repo_url == found.repo_url))
