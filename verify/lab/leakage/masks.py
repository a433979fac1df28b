"""Streams of random secrets and masks, from which the vectors of a leakage test are made."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import TypeVar

from numpy.random import Generator

T = TypeVar("T")

SIZE = 32  # of a secret


def random_strings(numbers: Generator) -> Iterator[bytes]:
    while True:
        block = numbers.bytes(64 * SIZE)
        yield from (block[at : at + SIZE] for at in range(0, len(block), SIZE))


@dataclass(frozen=True)
class Masks:
    """What a key object's masks are made from. Those of a countermeasure that is off never vary."""

    numbers: Generator
    fixed: Callable[[], Generator]
    off: Collection[str]
    held: bool  # none varies

    def of(self, switch: str, stream: Callable[[Generator], Iterator[T]]) -> Iterator[T]:
        if self.held or switch in self.off:
            return repeat(next(stream(self.fixed())))
        return stream(self.numbers)

    def seeds(self) -> Iterator[int]:
        """For the emulated random source."""
        return (int.from_bytes(x[:8]) for x in self.of("", random_strings))
