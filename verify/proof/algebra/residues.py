"""Polynomials modulo p, and the normal form of a value as one of them.

The normal form has every equation of the algebra substituted, so a value is congruent to its
specification if the two have the same one. It is all exact, and needs no bound.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from heapq import heappop, heappush
from math import gcd, prod

from ..execution.budget import TERM, Budget
from ..execution.values import Inconclusive, Linear, Unproved
from .equations import Algebra
from .forms import Monomial, Polynomial
from .rewriting import rule

Powers = tuple[tuple[int, int], ...]  # variables, in order, with their exponents
Row = dict[int, int]
MAX_PAIRS = 2_000_000  # of terms, in one multiplication
MAX_EXPANDED = 8  # a higher power of a sum is kept as the power of a variable that names it


class Residue(Linear):
    """A variable is an atom, or if it is negative one of the ring's named sums."""

    def __init__(self, ring: Ring, terms: dict[Powers, int]) -> None:
        self.ring = ring
        self.terms = {x: rest for x, n in terms.items() if (rest := n % ring.p)}

    def __add__(self, other: Residue | int) -> Residue:
        terms = dict(self.terms)
        for powers, n in self.ring.lift(other).terms.items():
            terms[powers] = terms.get(powers, 0) + n
        return Residue(self.ring, terms)

    def __mul__(self, other: Residue | int) -> Residue:
        other, times = self.ring.lift(other), self.ring.times
        if len(self.terms) * len(other.terms) > MAX_PAIRS:
            raise Unproved("a polynomial has grown too large to compare")
        terms: dict[Powers, int] = {}
        for x, m in self.terms.items():
            self.ring.budget.spend(len(other.terms), TERM)
            for y, n in other.terms.items():
                powers = times(x, y)
                terms[powers] = terms.get(powers, 0) + m * n
        return Residue(self.ring, terms)

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, exponent: int) -> Residue:
        ring = self.ring
        if exponent <= MAX_EXPANDED:
            return self * self ** (exponent - 1) if exponent else ring.lift(1)
        if len(self.terms) > 1:
            return ring.name(self) ** exponent
        powers, n = next(iter(self.terms.items()), ((), 0))
        raised = tuple((x, 1 if ring.is_bit(x) else e * exponent) for x, e in powers)
        return Residue(ring, {raised: pow(n, exponent, ring.p)})

    def __mod__(self, p: int) -> Residue:
        """This lets a reference's formulas, which reduce as they go, run on polynomials too."""
        assert p == self.ring.p
        return self

    def __int__(self) -> int:
        if self.terms.keys() - {()}:
            raise Unproved("an index or a count is not known")
        return self.terms.get((), 0)

    @property
    def variables(self) -> set[int]:
        return {variable for powers in self.terms for variable, _ in powers}

    def is_zero(self) -> bool:
        """Divide by the power of each named sum that all terms have, and expand the rest."""
        names = [variable for variable in self.variables if variable < 0]
        if not names:
            return not self.terms
        name, total = min(names), self.ring.lift(0)
        exponents = {powers: dict(powers).get(name, 0) for powers in self.terms}
        least = min(exponents.values())
        if max(exponents.values()) - least > MAX_EXPANDED:
            return False
        for powers, n in self.terms.items():
            rest = Residue(self.ring, {tuple(x for x in powers if x[0] != name): n})
            total += rest * self.ring.sums[~name] ** (exponents[powers] - least)
        return total.is_zero()


class Ring:
    def __init__(self, algebra: Algebra, p: int, budget: Budget) -> None:
        self.algebra, self.p, self.budget = algebra, p, budget
        self.sums: list[Residue] = []
        self._inverse = cache(lambda bits: pow(2, -bits, p))
        self.meanings: dict[int, Residue] = {}  # the atoms whose residues are known
        self._normal: dict[frozenset[tuple[Monomial, int]], Residue] = {}

    def lift(self, x: Residue | int) -> Residue:
        return Residue(self, {(): x}) if isinstance(x, int) else x

    def variable(self, variable: int) -> Residue:
        if variable >= 0 and self.algebra.low[variable] == self.algebra.high[variable]:
            return self.lift(self.algebra.low[variable])
        return self.meanings.get(variable) or Residue(self, {((variable, 1),): 1})

    def name(self, total: Residue) -> Residue:
        if all(total.terms != other.terms for other in self.sums):
            self.sums.append(total)
        return self.variable(~[other.terms for other in self.sums].index(total.terms))

    def is_bit(self, variable: int) -> bool:
        return variable >= 0 and self.algebra.high[variable] <= 1

    def times(self, x: Powers, y: Powers) -> Powers:
        if not x or not y:
            return x or y
        powers = dict(x)
        for variable, exponent in y:
            if variable not in powers or not self.is_bit(variable):
                powers[variable] = powers.get(variable, 0) + exponent
        return tuple(sorted(powers.items()))

    def normal(self, value: Polynomial) -> Residue:
        """Limb products are first gathered into products of whole numbers, to keep it small."""
        key = frozenset(value.items())
        if key in self._normal:
            return self._normal[key]
        nodes = self.algebra.nodes
        total: dict[Powers, int] = {}
        squares: dict[Monomial, dict[int, Row]] = {}
        parts = []
        for monomial, factor in self._substitute(value).items():
            products = [atom for atom in monomial if nodes[atom >> 1].kind == "product"]
            if not products:
                parts.append(self._monomial(monomial) * factor)
                continue
            ((x, y),) = nodes[products[0] >> 1].value
            position = monomial.index(products[0])
            matrix = squares.setdefault(monomial[:position] + monomial[position + 1 :], {})
            for i, j in (x, y), (y, x):
                row = matrix.setdefault(i, {})
                row[j] = (row.get(j, 0) + factor * (self.p + 1) // 2) % self.p
        for rest, matrix in squares.items():
            for factor, *rows in self._factor(matrix):
                left, right = (self.normal({(x,): n for x, n in row.items()}) for row in rows)
                parts.append(self._monomial(rest) * factor * left * right)
        for part in parts:
            for powers, n in part.terms.items():
                total[powers] = total.get(powers, 0) + n
        self._normal[key] = Residue(self, total)
        return self._normal[key]

    def _monomial(self, monomial: Monomial) -> Residue:
        return prod(map(self.variable, monomial), start=self.lift(1))

    def _substitute(self, value: Polynomial) -> Polynomial:
        """Substitutes every equation but those of products, from the latest back."""
        algebra, p = self.algebra, self.p
        waiting: dict[int, Polynomial] = {}
        queue: list[int] = []

        def add(monomial: Monomial, factor: int, below: int) -> None:
            self.budget.spend(1, TERM)
            index = next((atom >> 1 for atom in monomial if atom >> 1 < below), -1)
            if index not in waiting:
                waiting[index] = {}
                heappush(queue, -index)
            waiting[index][monomial] = (waiting[index].get(monomial, 0) + factor) % p

        for monomial, factor in value.items():
            add(monomial, factor, len(algebra.nodes))
        while queue and (index := -heappop(queue)) >= 0:
            todo = [(x, n) for x, n in waiting.pop(index).items() if n]
            product = algebra.nodes[index].kind == "product"
            found = rule(algebra, index, {}) if todo and not product else None
            while todo:
                monomial, factor = todo.pop()
                if not found or found[0] not in monomial:
                    add(monomial, factor, index)
                    continue
                position, factor = monomial.index(found[0]), factor * self._inverse(found[2]) % p
                rest = monomial[:position] + monomial[position + 1 :]
                todo += [(algebra.times(x, rest), n * factor) for x, n in found[1].items() if n]
        return {monomial: n for monomial, n in waiting.get(-1, {}).items() if n}

    def _reciprocal(self, n: int) -> int:
        if gcd(n, self.p) > 1:
            raise Inconclusive("the prover gathers products only modulo a prime")
        return pow(n, -1, self.p)

    def _factor(self, matrix: dict[int, Row]) -> Iterator[tuple[int, Row, Row]]:
        """Lagrange's reduction of a symmetric matrix: its form is the sum of each c·left·right."""
        p = self.p
        while matrix := {i: r for i, row in matrix.items() if (r := _nonzero(row))}:
            self.budget.spend(sum(map(len, matrix.values())), TERM)
            x = next((i for i in sorted(matrix) if i in matrix[i]), min(matrix))
            y = x if x in matrix[x] else min(matrix[x])
            left, right, inverse = dict(matrix[x]), dict(matrix[y]), self._reciprocal(matrix[x][y])
            for first, second in [(left, right), (right, left)][: 1 + (x != y)]:
                for i, m in first.items():
                    row, m = matrix[i], m * inverse % p
                    for j, n in second.items():
                        row[j] = (row.get(j, 0) - m * n) % p
            (a, left), (b, right) = self._monic(left), self._monic(right)
            yield (1 + (x != y)) * inverse * a * b, left, right

    def _monic(self, row: Row) -> tuple[int, Row]:
        lead = row[min(row)]
        inverse = self._reciprocal(lead)
        return lead, {atom: n * inverse % self.p for atom, n in row.items()}


def _nonzero(row: Row) -> Row:
    return {atom: n for atom, n in row.items() if n}
