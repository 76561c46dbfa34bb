"""The schema. A change here needs a step in `migrations/versions`, and a test fails until it has one."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Boolean, Column, ForeignKey, Index, Integer, MetaData, Table, Text

metadata = MetaData()

Id = BigInteger().with_variant(Integer, "sqlite")


def _id() -> Column[int]:
    return Column("id", Id, primary_key=True, autoincrement=False)


def _column(name: str, kind: Any = Text, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _owner(name: str, *, nullable: bool = False, **options: Any) -> Column[int]:
    return Column(f"{name}_id", Id, ForeignKey(f"{name}s.id", ondelete="CASCADE"), nullable=nullable, **options)


members = Table(
    "members",
    metadata,
    _id(),
    _column("email", unique=True),
    _column("name"),
    _column("password"),
    _column("admin", Boolean),
    _column("active", Boolean),
)

# Every secret that the server hands out. The tokens of one OAuth approval share a family.
tokens = Table(
    "tokens",
    metadata,
    _column("hash", primary_key=True),
    _column("kind"),
    _column("family", BigInteger, index=True),
    _owner("member", nullable=True, index=True),
    _column("label"),
    _column("data", JSON),
    _column("expires", BigInteger, index=True),
)

spaces = Table(
    "spaces",
    metadata,
    _id(),
    _column("slug", unique=True),
    _column("name"),
    _column("description"),
    _column("everyone", Integer),
)

grants = Table(
    "grants",
    metadata,
    _owner("member", primary_key=True),
    _owner("space", primary_key=True),
    _column("level", Integer),
)

bindings = Table(
    "bindings",
    metadata,
    _column("repo_url", primary_key=True),
    _owner("space", primary_key=True),
    _owner("member"),
    _column("id", BigInteger),
)

documents = Table(
    "documents",
    metadata,
    _id(),
    _owner("space"),
    _owner("member"),
    _column("attached", Boolean),
    _column("kind"),
    _column("bundle", index=True),  # Shared by a memory and its plans and notes.
    _column("slot", unique=True),  # Writing to a slot again updates it.
    _column("updated", BigInteger),
    _column("repo_url"),
    _column("branch"),
    _column("commit_hash"),
    _column("title"),
    _column("teaser"),
    _column("content"),
    _column("summary"),
    Index("ix_documents_listed", "space_id", "attached", "id"),
    Index("ix_documents_repo", "space_id", "repo_url", "attached", "id"),
)

counters = Table(
    "counters",
    metadata,
    _column("name", primary_key=True),
    _column("used", Integer),
    _column("expires", BigInteger, index=True),
)

options = Table("options", metadata, _column("name", primary_key=True), _column("value", BigInteger))
