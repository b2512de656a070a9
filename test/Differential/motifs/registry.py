"""The list of motifs, and how often each is drawn."""

from collections.abc import Callable
from typing import NamedTuple

from builder import Value


class Motif(NamedTuple):
    add: Callable[..., Value]
    weight: float
    ranks: range | None
    """Of the value that it continues from. With None it makes its own input, so it comes first."""


MOTIFS: list[Motif] = []


def motif(weight: float, ranks: range | None = range(2, 6)) -> Callable:
    def register(add: Callable[..., Value]) -> Callable[..., Value]:
        MOTIFS.append(Motif(add, weight, ranks))
        return add

    return register
