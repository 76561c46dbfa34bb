"""Memories, and the plans and notes attached to them."""

import itertools
import time
from collections.abc import Collection

import sqlalchemy as sa

from jolli_server.features.space.wire import MOST_TEXT, Document
from jolli_space import markup, search, spaces, tokens
from jolli_space.database import Row, new_id, upsert
from jolli_space.refusal import Refusal, line, not_found
from jolli_space.tables import documents, members
from jolli_space.tables import spaces as space_table

_brief = [column for column in documents.c if column.name not in ("content", "summary")]
_names = members.c.name.label("author"), space_table.c.name.label("space"), space_table.c.slug
_BRIEF = sa.select(*_brief, *_names).select_from(documents.join(members).join(space_table))
_WHOLE = _BRIEF.add_columns(documents.c.content, documents.c.summary)
_OPENING = _BRIEF.add_columns(sa.func.substr(documents.c.content, 1, 20_000).label("content"))
_upserts: dict[str, sa.Executable] = {}


def store(db: sa.Connection, member: Row, space: Row, document: Document) -> tuple[int, bool]:
    """Its id, and whether it is new. A repeat updates, with or without `doc_id`, so a lost reply doubles nothing.

    A document with no commit was written from a conversation, and is known by its author and title.
    """
    row = columns(member.id, space.id, document)
    fresh = new_id()
    id = _move(db, document.doc_id, row) or db.scalars(_upsert(db), row | {"id": fresh}).one()
    search.index(db, space.id, {id: document})
    return id, id == fresh


def columns(member: int, space: int, document: Document) -> dict[str, object]:
    if max(len(document.content.encode()), len(document.summary_json.encode())) > MOST_TEXT:
        raise Refusal(413, "A document's text is limited to 1.5 MiB.")
    title, attached = line(document.title, "A title", 500), document.doc_type != "summary"
    bundle = tokens.digest(space, member, document.repo_url, document.commit_hash or title.casefold())[:32]
    texts = {
        "repo_url": document.repo_url,
        "branch": document.branch,
        "teaser": markup.teaser(document.content),
        "content": document.content,
        "summary": document.summary_json,
    }
    return {name: text.replace("\0", "") for name, text in texts.items()} | {
        "space_id": space,
        "member_id": member,
        "attached": attached,
        "kind": document.doc_type,
        "bundle": bundle,
        "slot": tokens.digest(bundle, document.doc_type, title * attached)[:32],
        "updated": time.time_ns() // 1000,
        "commit_hash": document.commit_hash,
        "title": title,
    }


def get(db: sa.Connection, member: Row, id: int) -> Row:
    found = db.execute(_WHOLE.where(documents.c.id == id)).first()
    if not found or found.space_id not in spaces.visible(db, member):
        raise not_found()
    return found


def openings(db: sa.Connection, within: Collection[int], ids: list[int]) -> list[Row]:
    """In the order given, each with as much `content` as a snippet is looked for in."""
    found = {row.id: row for row in db.execute(_OPENING.where(documents.c.id.in_(ids))) if row.space_id in within}
    return [found[id] for id in ids if id in found]


def bundle(db: sa.Connection, document: Row) -> list[Row]:
    """The memory that a document belongs to, then its attachments."""
    query = _WHOLE.where(documents.c.bundle == document.bundle, documents.c.space_id == document.space_id)
    return list(db.execute(query.order_by(documents.c.attached, documents.c.id)))


def recent(db: sa.Connection, within: Collection[int], most: int, before: int = 0, repo_url: str = "") -> list[Row]:
    query = _BRIEF.where(~documents.c.attached, documents.c.id < (before or 2**62))
    query = query.where(documents.c.repo_url == repo_url) if repo_url else query
    query = query.order_by(documents.c.id.desc()).limit(most)
    rows = itertools.chain.from_iterable(db.execute(query.where(documents.c.space_id == id)) for id in within)
    return sorted(rows, key=lambda row: -row.id)[:most]


def counts(db: sa.Connection, within: Collection[int]) -> dict[int, int]:
    query = sa.select(documents.c.space_id, sa.func.count()).where(documents.c.space_id.in_(within))
    return dict(db.execute(query.where(~documents.c.attached).group_by(documents.c.space_id)).all())


def delete(db: sa.Connection, member: Row, id: int) -> Row:
    """A memory takes its attachments with it."""
    found = get(db, member, id)
    if not member.admin and found.member_id != member.id:
        raise Refusal(403, "Only its author or an admin can delete this.")
    db.execute(documents.delete().where(documents.c.id == id if found.attached else documents.c.bundle == found.bundle))
    return found


def _move(db: sa.Connection, id: int | None, row: dict[str, object]) -> int | None:
    """Let the author's earlier document stand for a rewritten commit or a new title, and so keep its address."""
    if id is None:
        return None
    other = documents.alias()
    same = [documents.c[name] == row[name] for name in ("member_id", "space_id", "repo_url", "kind")]
    free = ~sa.exists().where(other.c.slot == row["slot"])
    return id if db.execute(documents.update().where(documents.c.id == id, *same, free).values(row)).rowcount else None


def _upsert(db: sa.Connection) -> sa.Executable:
    """Built once, because building it costs more than running it."""
    if db.dialect.name not in _upserts:
        insert = upsert(db, documents)
        changes = {column.name: column for column in insert.excluded if column.name != "id"}
        statement = insert.on_conflict_do_update(index_elements=["slot"], set_=changes)
        _upserts[db.dialect.name] = statement.returning(documents.c.id)
    return _upserts[db.dialect.name]
