"""What travels between a client and a Space server. The server imports these too."""

from typing import Annotated, Literal

from msgspec import Meta

from jolli_server.records import Record, Shape

MOST_TEXT = 1_572_864
"""Bytes in a document's `content`, and in its `summaryJson`."""
MOST_TITLE = 300

DocType = Literal["summary", "plan", "note", "reference", "skill"]
Id = Annotated[int, Meta(ge=0, lt=2**62)]
Line = Annotated[str, Meta(max_length=500)]


class Exchange(Record):
    code: str


class Credentials(Record):
    token: str
    jolli_api_key: str = ""


class Space(Shape):
    id: int
    name: str
    slug: str
    can_contribute: bool = True


class Spaces(Shape):
    spaces: list[Space]
    default_space_id: int | None = None
    member: str | None = None
    """Whose key this is, if the server says."""


class Binding(Record):
    repo_url: Line
    repo_name: Line
    jm_space_id: Id


class Document(Record):
    title: Line
    content: str
    commit_hash: Annotated[str, Meta(pattern=r"\A[0-9a-f]{7,64}\Z")]
    doc_type: DocType
    branch: Line = ""
    doc_id: Id | None = None
    repo_url: Line = ""
    relative_path: Line = ""
    summary_json: str = ""


class Named(Record):
    name: str = ""


class Receipt(Record):
    url: str
    doc_id: int
    created: bool = False
    jm_space: Named | None = None


class Complaint(Record):
    error: str = ""
    message: str = ""
    jm_space_id: int | None = None
    """With `binding_already_exists`: the Space that the repository is bound to."""
