"""Spending a budget of tokens on whole records."""

import msgspec

from jolli_server.errors import BadInput

DEFAULT = 20_000
SMALLEST = 300
BYTES_PER_TOKEN = 4


def tokens(value: object) -> int:
    """An estimate, for text as it is and for anything else as compact JSON."""
    return -(-len(value.encode() if isinstance(value, str) else msgspec.json.encode(value)) // BYTES_PER_TOKEN)


def check(budget: int) -> None:
    if budget < SMALLEST:
        raise BadInput(f"A budget of {budget} tokens cannot hold an answer.", f"Give at least {SMALLEST}.")


class Room:
    def __init__(self, budget: int) -> None:
        self.whole = self.left = budget

    def take(self, cost: int) -> bool:
        fits = cost <= self.left
        self.left -= cost * fits
        return fits
