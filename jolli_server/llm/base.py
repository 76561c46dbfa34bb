"""What every model provider offers."""

from typing import Protocol, TypeVar

import msgspec

from jolli_server.records import LlmCall

Reply = TypeVar("Reply", bound=msgspec.Struct)


class Provider(Protocol):
    source: str
    """As a memory records it: `anthropic-config`, `anthropic-env`, `local-agent` ..."""
    model: str
    identity: str
    """A digest of the address, key and model. A call that only a person can mend is retried when it changes."""
    budget: int
    """How many characters of input it takes."""

    def complete(self, system: str, user: str, shape: type[Reply]) -> tuple[Reply, LlmCall]:
        """One request, never retried here. Any failure is a ModelError whose text holds no key."""
