"""What a proof may spend, counted in work, so that no verdict depends on the machine or its load.

No clock is read here. Each kind of step has a fixed price, which is about the microseconds that it
takes on a 2 GHz core.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import z3

from .interrupts import stop_if_interrupted

INSTRUCTION = 10  # run on linear forms
BIT_INSTRUCTION = 80  # run on the words of a circuit
TERM = 4  # of a polynomial, added or multiplied
SUM = 10_000  # of a specification, matched with a circuit's adders
FORMULA = 200  # handed to Z3
Z3_UNIT = 1  # of Z3's own count of its work
_MAX_RLIMIT = 2**31 - 1


class Exhausted(Exception):
    """The budget is spent, or Z3 has given up. That shows nothing about the code."""


class Budget:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._left = seconds, seconds * 1e6

    def spend(self, count: int, price: float) -> None:
        stop_if_interrupted()
        self._left -= count * price
        if not self._left > 0:
            raise Exhausted(f"no proof within {self._seconds:g} seconds' worth of work")

    @contextmanager
    def part(self, seconds: float) -> Iterator[Budget]:
        """For a step that may be given up. What it spends is spent of this budget too."""
        part = Budget(seconds)
        start = part._left = min(part._left, self._left)
        part.context = self.context
        try:
            yield part
        finally:
            self._left -= start - part._left

    @property
    def rlimit(self) -> int:
        """What is left, in Z3's units, and one more."""
        return int(min(self._left / Z3_UNIT + 1, _MAX_RLIMIT))

    @cached_property
    def context(self) -> z3.Context:
        """Z3's search depends on all that a context has seen, so each proof has a new one."""
        return z3.Context()
