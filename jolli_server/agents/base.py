"""What every coding agent's reader offers, and the entries that it yields."""

import math
import os
from collections.abc import Iterator
from typing import Any, Literal, Protocol

import msgspec

from jolli_server.context import SCRATCH, Env
from jolli_server.records import ModelUsage

Role = Literal["human", "assistant", "tool", "plan", "thinking", "command", "recap", "usage", "unknown"]


class Edit(msgspec.Struct):
    """A change that reached a file. `added` and `removed` are lines or fragments; both are empty when unknown."""

    path: str
    """Absolute."""
    added: str = ""
    removed: str = ""
    whole: bool = False
    """`added` is the file's full content, and what it replaced is unknown."""

    def __post_init__(self) -> None:
        if "\0" in self.path or not isinstance(self.added + self.removed, str):
            raise ValueError("not an edit")


class Call(msgspec.Struct):
    name: str
    """For an MCP call, the tool's own name where the agent records it apart from the server's."""
    arguments: dict[str, Any] = {}
    server: str = ""
    command: str = ""
    """The command line, if this call ran a shell."""
    output: str = ""
    state: Literal["running", "ok", "failed"] = "running"
    edits: list[Edit] = []


class Entry(msgspec.Struct):
    """One thing said or done.

    human      the person's words (in a sub-agent's session, its task)
    assistant  a reply; `final` when it ends the turn
    tool       a `call`, with its result
    plan       a plan's Markdown; steps are a `- ` list
    thinking   the model's private reasoning
    command    a slash or shell command that the person typed
    recap      a compaction summary
    usage      the tokens of one model response
    unknown    a record that the reader does not understand; `text` names its kind and holds none of its content
    """

    role: Role
    id: str
    """The same on every read, and in a fork that copies the entry. No other conversation has it."""
    position: int
    """Never decreases. Reading from here yields the entries of this position and all later ones."""
    time: float
    """Seconds since the epoch, or 0 where the agent records none."""
    text: str = ""
    call: Call | None = None
    usage: ModelUsage | None = None
    final: bool = False


class Session(msgspec.Struct, frozen=True):
    agent: str
    id: str
    path: str
    cwd: str
    updated: float
    stamp: str
    """Differs whenever the content does."""
    parent: str = ""
    """The session that started this sub-agent."""
    forked_from: str = ""
    """The session that this one carries on without repeating its entries."""

    def __post_init__(self) -> None:
        if not isinstance(self.id + self.cwd + self.parent, str) or not math.isfinite(self.updated):
            raise ValueError("not a session")


class Scope(msgspec.Struct, frozen=True):
    """Which sessions are wanted: updated `since`, and either started near a root or named in `ids`."""

    env: Env
    roots: tuple[str, ...]
    """The repository's work trees, with symbolic links resolved."""
    since: float
    ids: frozenset[str] = frozenset()

    def wants(self, cwd: str, *ids: str) -> bool:
        """Is a session of this folder wanted, given its own id and its parent's?"""
        wanted = not self.ids.isdisjoint(filter(None, ids)) or self.covers(cwd)
        return wanted and os.path.basename(cwd) != SCRATCH

    def covers(self, cwd: str) -> bool:
        """Was an agent in this folder started at, below or above a root?"""
        if not os.path.isabs(cwd):
            return False
        folder = os.path.join(os.path.normcase(os.path.realpath(cwd)), "")
        roots = (os.path.join(os.path.normcase(root), "") for root in self.roots)
        return any(folder.startswith(root) or root.startswith(folder) for root in roots)


class Agent(Protocol):
    """A module of this package. Its functions raise one of `logs.UNREADABLE` for a store that makes no sense."""

    NAME: str
    TITLE: str
    SWITCH: str
    """The field of `Settings` that turns it off."""
    SESSION_VARIABLES: tuple[str, ...]
    """Where a command that the agent runs finds its session's id."""

    def detected(self, env: Env) -> bool: ...

    def sessions(self, scope: Scope) -> Iterator[Session]:
        """Sub-agents too. Cheap: it reads no more of a session than says where it ran."""

    def read(self, session: Session, position: int = 0) -> Iterator[Entry]:
        """Entries in order, streamed, and complete when yielded. A half-written last record waits for the next read."""
