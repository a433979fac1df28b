"""Residues modulo a prime as products of powers, whose exponents are linear forms.

Multiplying adds the exponents. A choice by a bit between two powers adds that bit times the
difference of their exponents, which must be a constant. So a long chain of products and choices
stays as short as its exponents, where a polynomial would double at each choice.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count
from math import gcd, prod
from typing import NamedTuple

from ..execution.budget import TERM, Budget
from ..execution.values import Value
from .forms import Atoms


class Term(NamedTuple):
    """The factor, times each base of a group to its exponent. It is 0 if the factor is."""

    factor: int
    exponents: tuple[Value, ...]


class Powers:
    """The powers of one unknown. That may be 0, so they are never divided, and 0^0 is 1."""

    def __init__(self, algebra: Atoms, p: int, budget: Budget) -> None:
        self._algebra, self.p, self._budget = algebra, p, budget
        self._orders: Sequence[int] = (0,)  # a multiple of each base's order, or 0

    def constant(self, n: int) -> Term:
        return Term(n % self.p, (0,))

    def product(self, factor: int, powers: Iterable[tuple[Term, int]]) -> Term:
        parts = [(self.constant(factor), 1), *powers]
        if not (factor := prod(pow(x.factor, n, self.p) for x, n in parts) % self.p):
            return self.constant(0)
        sums = (sum(x.exponents[i] * n for x, n in parts) for i in range(len(self._orders)))
        return Term(factor, self._reduced(sums))

    def chosen(self, bit: Value, zero: Term, one: Term) -> Term | None:
        """The bit must be 0 or 1."""
        if type(bit) is int:
            return one if bit else zero
        gaps = self._gaps(one, zero)
        if zero.factor != one.factor or any(type(gap) is not int for gap in gaps):
            return None
        moved = (x + bit * gap for x, gap in zip(zero.exponents, gaps, strict=True))
        return Term(zero.factor, self._reduced(moved))

    def are_equal(self, x: Term, y: Term, bit: Value) -> Value:
        """What is known of the bit that says if they are equal: 0, 1, or only that it is itself."""
        return 1 if x == y else bit

    def _gaps(self, x: Term, y: Term) -> tuple[Value, ...]:
        return self._reduced(i - j for i, j in zip(x.exponents, y.exponents, strict=True))

    def _reduced(self, exponents: Iterable[Value]) -> tuple[Value, ...]:
        return tuple(map(self._modulo, exponents, self._orders))

    def _modulo(self, x: Value, order: int) -> Value:
        if type(x) is int:
            return x % order if order else x
        self._budget.spend(len(x.terms), TERM)
        if not order:
            return x
        terms = {atom: n % order for atom, n in x.terms.items() if n % order}
        return self._algebra.form(terms, x.constant % order)


class Units(Powers):
    """With p − 1 = q·2^s and q odd, each residue but 0 is in one way a product of two: one whose
    order divides q, and a power of a fixed g of order 2^s.

    The factor of a term is of the first kind. Its bases are an unknown of that kind, and g. The
    unknown residue has g to the power 2y or 2y + 1, for a whole number y. A comparison may show
    the parity of y. Then y is written with that bit and a new whole number, and so on.
    """

    def __init__(self, algebra: Atoms, p: int, budget: Budget) -> None:
        super().__init__(algebra, p, budget)
        self._even = even = (p - 1) & (1 - p)
        self._orders = odd, _ = (p - 1) // even, even
        self._g = pow(next(n for n in count(2) if pow(n, p // 2, p) != 1), odd, p)
        self._y = self._newest = self._whole_number()
        self._y_by_bits: Value = self._y

    def unknown(self, is_square: bool) -> Term:
        """Any residue but 0 that is a square, or any that is not."""
        return Term(1, self._reduced((1, self._y * 2 + (0 if is_square else 1))))

    def constant(self, n: int) -> Term:
        p, (odd, even) = self.p, self._orders
        if n % p == 0:
            return Term(0, (0, 0))
        exponent = _logarithm(pow(n, odd, p), self._g, even, p) * pow(odd, -1, even) % even
        return Term(n * pow(self._g, -exponent, p) % p, (0, exponent))

    def are_equal(self, x: Term, y: Term, bit: Value) -> Value:
        if not (x.factor and y.factor):
            return int(x.factor == y.factor)
        odd_gap, gap = self._gaps(x, y)
        if type(gap) is not int:
            gap += (self._y_by_bits - self._y) * gap.terms.get(max(self._y.terms), 0)
            gap = self._modulo(gap, self._even)
        terms, constant = ({}, gap) if type(gap) is int else (gap.terms, gap.constant)
        step = gcd(self._even, *terms.values())  # the gap is the constant plus a multiple of this
        if constant % step or (odd_gap == 0 and x.factor != y.factor):
            return 0
        if odd_gap == 0 and not terms:
            return 1
        if odd_gap == 0 and 2 * step == self._even and max(self._newest.terms) in terms:
            # The gap over the step is the newest whole number and a rest. It is even just if the
            # bit is 1.
            rest = self._algebra.form(dict.fromkeys(terms, 1), constant // step) - self._newest
            self._replace_newest(1 - bit - rest)
        return bit

    def _replace_newest(self, parity: Value) -> None:
        newest, self._newest = self._newest, self._whole_number()
        weight = self._y_by_bits.terms[max(newest.terms)]
        self._y_by_bits += (parity + self._newest * 2 - newest) * weight

    def _whole_number(self) -> Value:
        """Only its residue modulo the order of g matters."""
        return self._algebra.atom(object(), 0, self._even)


@cache
def _logarithm(x: int, g: int, order: int, p: int) -> int:
    """By the method of Pohlig and Hellman, where g's order is a power of two."""
    found, weight = 0, 1
    while x != 1:
        if pow(x, order // weight // 2, p) != 1:
            found, x = found + weight, x * pow(g, -1, p) % p
        g, weight = g * g % p, 2 * weight
    return found
