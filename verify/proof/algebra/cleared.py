"""Finds the words that the code has made 0 on purpose, as each step of Montgomery's reduction does.

A cut's remainder is 0 if its sum, over 2^bits, is a whole number. That fraction is followed back
modulo 1, where any whole multiple of an atom counts for nothing. At each cut a multiple of its
equation is added, which must take out both of its atoms. If nothing is left, the word is 0.

For a digit q = t·n' − 2^w·h and a sum t + q·p, this leaves t·(1 + n'·p) / 2^w, which is whole just
if n' is right. No constant is looked for, so the digit may be of any length, and made in any way.
"""

from collections.abc import Container, Iterable
from heapq import heappop, heappush

from ..execution.budget import TERM, Budget
from .forms import Atoms, Polynomial

ONE = 1 << 1280  # fractions are kept as multiples of its inverse


def is_cleared(algebra: Atoms, index: int, budget: Budget) -> bool:
    """Whether the remainder of this cut is certainly 0."""
    return _Fraction(algebra, budget, (), None).follow(index) is not None


def digits(algebra: Atoms, cuts: Iterable[int], live: Container[int], budget: Budget) -> set[int]:
    """The cuts whose quotients are thrown away to make the digits that clear some of these cuts.

    This is a guess, made before any dropped carry is known, and it takes each of those as 0. It
    only saves the search for quotients that have no simple value.
    """
    cleared, found = set[int](), set[int]()
    for index in cuts:
        if (wraps := _Fraction(algebra, budget, cleared, live).follow(index)) is not None:
            cleared.add(index)
            found.update(wraps)
    return found


class _Fraction:
    """A linear form modulo 1. With `live`, it guesses that any other quotient is 0."""

    def __init__(
        self, algebra: Atoms, budget: Budget, cleared: Container[int], live: Container[int] | None
    ) -> None:
        self._algebra, self._budget, self._cleared, self._live = algebra, budget, cleared, live
        self._terms: Polynomial = {}
        self._queue: list[int] = []
        self._wraps: list[int] = []

    def follow(self, cut: int) -> list[int] | None:
        """If this cut's remainder is 0, the unused quotients that had no bearing on that."""
        node = self._algebra.nodes[cut]
        self._add(node.value, ONE >> node.bits)
        while self._queue:
            if not self._take_out(-heappop(self._queue)):
                return None
        return None if any(self._terms.values()) else self._wraps

    def _add(self, value: Polynomial, times: int) -> None:
        self._budget.spend(len(value), TERM)
        for term, factor in value.items():
            if len(term) == 1 and term not in self._terms:
                heappush(self._queue, -(term[0] >> 1))
            self._terms[term] = (self._terms.get(term, 0) + factor * times) % ONE

    def _take_out(self, index: int) -> bool:
        algebra, atom = self._algebra, 2 * index + 1
        node = algebra.nodes[index]
        carry, word = self._terms.pop((atom - 1,), 0), self._terms.pop((atom,), 0)
        if not (carry or word):
            return True
        if node.kind not in ("cut", "equal"):
            return False
        if node.kind == "cut" and (index in self._cleared or algebra.high[atom] == 0):
            # Any root of the carry's factor would do. The least is what a chain of carries has.
            word = (carry + ONE // 2) % ONE - ONE // 2 >> node.bits
        self._add(node.value, word)
        left = (carry - (word << node.bits)) % ONE if node.kind == "cut" else 0
        if self._live is not None and node.kind == "cut" and atom - 1 not in self._live:
            if not left:
                self._wraps.append(index)
        elif left and node.quotient is None:
            return False
        elif left and node.quotient:
            self._add(node.quotient, left)
        return True
