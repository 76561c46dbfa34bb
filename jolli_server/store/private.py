"""`<git common dir>/jolli/`: what no push can publish. Conversations, the queue, caches and the log."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

import msgspec

from jolli_server.files import locked, patiently, write_atomic
from jolli_server.records import Evidence, Turn

T = TypeVar("T")


class Private:
    def __init__(self, common_dir: Path, name: str = "jolli") -> None:
        self.folder = common_dir / name

    @property
    def enabled(self) -> bool:
        return (self.folder / "hook.sh").exists()

    def create(self) -> Path:
        """The folder, made for this user alone. It is never made in a repository that has been deleted."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        return self.folder

    def lock(self, name: str, timeout: float = -1) -> AbstractContextManager[bool]:
        return locked(self.create() / f"{name}.lock", timeout)

    def load(self, name: str, shape: type[T]) -> T | None:
        """A file's content, or None if it is missing or damaged."""
        try:
            return msgspec.json.decode(patiently((self.folder / name).read_bytes), type=shape)
        except (FileNotFoundError, ValueError):
            return None

    def save(self, name: str, value: object, *, durable: bool = True) -> None:
        write_atomic(self.create() / name, msgspec.json.encode(value), 0o600, durable=durable)

    def remove(self, name: str) -> None:
        patiently(lambda: (self.folder / name).unlink(missing_ok=True))

    def save_turn(self, turn: Turn, *, durable: bool = True) -> str:
        """Keep a turn that has been redacted, and return its id."""
        id = hashlib.sha256(msgspec.json.encode(turn)).hexdigest()[:32]
        if not (self.folder / turn_file(id)).exists():
            self.save(turn_file(id), turn, durable=durable)
        return id

    def turn(self, id: str) -> Turn | None:
        # An id may come from a teammate's memory, so it must not be able to name another file.
        return self.load(turn_file(id), Turn) if re.fullmatch("[0-9a-f]{32}", id) else None

    def reveal(self, evidence: Iterable[Evidence]) -> list[Evidence]:
        """The evidence with its words, wherever the turn is at hand."""
        revealed = []
        for item in evidence:
            if item.text is None and (turn := self.turn(item.turn)) and 0 <= item.message < len(turn.messages):
                item = msgspec.structs.replace(item, text=turn.messages[item.message].text[item.start : item.end])
            revealed.append(item)
        return revealed


def turn_file(id: str) -> str:
    return f"turns/{id[:2]}/{id[2:]}.json"
