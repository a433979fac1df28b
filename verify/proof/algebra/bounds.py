"""Proves bounds: by intervals, then by rewriting, and then by cases on a few bits.

In each case of a bit, such as a borrow or a sign, it uses what that says of the bit's own sum.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import floor, prod

from ..execution.budget import Budget
from .equations import Algebra
from .forms import Polynomial
from .rewriting import Judge, Rewriting

MAX_CASES = 4  # bits that one bound may be split on
PIVOTS = 4  # multiples of a fact that are tried


def judge_at_most(bound: int) -> Judge:
    return lambda _, high: 0 if high <= bound else None


def never(*_: int) -> None:
    return None


def row_of(products: Polynomial, atom: int, unit: int) -> dict[int, int]:
    """What the atom is multiplied by, where that is a positive multiple of the unit."""
    pairs = ((sum(term) - atom, n) for term, n in products.items() if atom in term)
    return {other: n // unit for other, n in pairs if n % unit == 0 and n // unit > 0}


class Bounder:
    def __init__(self, algebra: Algebra, goals: Sequence[Polynomial], budget: Budget) -> None:
        self.algebra, self.goals, self.budget = algebra, goals, budget
        self.live = algebra.cone(goals)
        widest = max((algebra.high[atom].bit_length() for atom in self.live), default=0)
        self.scale = 3 * widest + 64  # any scale is sound, and this one keeps divisions exact

    def at_most(self, value: Polynomial, bound: int) -> bool:
        by_cases = self.decide(value, judge_at_most(bound), {})[0]
        return by_cases is not None or self.by_factors(value) <= bound

    def span(self, value: Polynomial, judge: Judge = never) -> tuple[int, int]:
        """Its least and its greatest value. It may stop once the judge answers."""
        found = self._bound(value, judge, {})[0]
        return found.low, found.high

    def decide(
        self, value: Polynomial, judge: Judge, assumed: Mapping[int, int]
    ) -> tuple[Polynomial | None, int, int]:
        """The judge's answer as a polynomial of bits, and the value's bounds."""
        found, bits = self._bound(value, judge, assumed)
        if (answer := judge(found.low, found.high)) is not None:
            return {(): answer}, found.low, found.high
        if bits and len(assumed) < MAX_CASES:
            zero, *first = self.decide(value, judge, {**assumed, bits[0]: 0})
            if zero is not None:
                one, *second = self.decide(value, judge, {**assumed, bits[0]: 1})
                if one is not None:
                    ends = min(first[0], second[0]), max(first[1], second[1])
                    return self.algebra.choice(bits[0], zero, one), *ends
        return None, found.low, found.high

    def _bound(
        self, value: Polynomial, judge: Judge, assumed: Mapping[int, int], products: bool = True
    ) -> tuple[Rewriting, list[int]]:
        """The best bounds in one case, and the bits that might tell more, the likeliest first."""
        algebra = self.algebra
        found = Rewriting(algebra, value, self.scale, assumed, self.budget)
        if found.run(judge, products=False) is not None:
            return found, []
        facts = [self._fact(bit, assumed) for bit in assumed if bit % 2 == 0]
        if facts:
            negated = {term: -n for term, n in found.terms.items()}
            found.high = min(found.high, self._with_facts(found.terms, facts))
            found.low = max(found.low, -self._with_facts(negated, facts))
        carries = (atom for atom in found.met if atom % 2 == 0 and algebra.high[atom] == 1)
        tests = [atom for atom in carries if atom in algebra.masks or atom + 1 not in self.live]
        kinds = {algebra.nodes[atom >> 1].kind for term in found.terms for atom in term}
        if products and "product" in kinds:
            found.run(judge, products=True)
        heaviest = sorted(found.terms, key=lambda term: -abs(found.terms[term]))
        signs = [x for term in heaviest for x in term if x in algebra.selectors]
        return found, [bit for bit in (*signs, *tests) if bit not in assumed]

    def by_factors(self, value: Polynomial) -> int:
        """An upper bound that takes limb products together, as products of whole numbers."""
        nodes, found = self.algebra.nodes, self._rewritten(value, {})
        products: Polynomial = {}
        for term in [x for x in found.terms if len(x) == 1 and nodes[x[0] >> 1].kind == "product"]:
            products[next(iter(nodes[term[0] >> 1].value))] = found.terms.pop(term)
        total = self.algebra.span(found.terms)[1]
        while products:
            (x, y), unit = min(products.items(), key=lambda item: abs(item[1]))
            left, right = (row_of(products, z, unit * (1 + (x == y))) for z in (y, x))
            left[x], right[y] = 1, 1
            block: Polynomial = {}
            for (i, m), (j, n) in product(left.items(), right.items()):
                pair = max(i, j), min(i, j)
                block[pair] = block.get(pair, 0) + unit * m * n
            if unit > 0 and all(products.get(term) == n for term, n in block.items()):
                rows: list[Polynomial] = [{(i,): n for i, n in x.items()} for x in (left, right)]
                total += unit * prod(self._most(row, {}) for row in rows)
            else:
                block = {(x, y): unit}
                total += self.algebra.span(block)[1]
            products = {term: n for term, n in products.items() if term not in block}
        return min(total >> self.scale, found.high)

    def _most(self, value: Polynomial, assumed: Mapping[int, int]) -> int:
        found, bits = self._bound(value, never, assumed, products=False)
        if not bits or len(assumed) > 1:
            return found.high
        return min(found.high, max(self._most(value, {**assumed, bits[0]: n}) for n in (0, 1)))

    def _rewritten(self, value: Polynomial, assumed: Mapping[int, int]) -> Rewriting:
        found = Rewriting(self.algebra, value, self.scale, assumed, self.budget)
        found.run(never, products=False)
        return found

    def _fact(self, bit: int, assumed: Mapping[int, int]) -> Polynomial:
        """The equation of the cut whose quotient is this bit, as a polynomial that is zero."""
        node = self.algebra.nodes[bit >> 1]
        found = self._rewritten(node.value, assumed)
        constant = found.terms.get((), 0) - (assumed[bit] << node.bits + self.scale)
        return found.terms | {(): constant, (bit + 1,): -1 << self.scale}

    def _with_facts(self, value: Polynomial, facts: Sequence[Polynomial]) -> int:
        """An upper bound. Any multiple of a fact may be added: try those that cancel a term."""
        span, scale = self.algebra.span, 1 << self.scale
        best = Fraction(span(value)[1], scale)
        for fact in facts:
            shared = [term for term in fact if term and term in value]
            shared.sort(key=lambda term: -span({term: abs(fact[term])})[1])
            start, unit = value, scale
            for pivot in shared[:PIVOTS]:
                ours, theirs = abs(fact[pivot]), start[pivot] * (1 if fact[pivot] > 0 else -1)
                trial = {x: start.get(x, 0) * ours - fact.get(x, 0) * theirs for x in start | fact}
                if (bound := Fraction(span(trial)[1], unit * ours)) < best:
                    best, value, scale = bound, trial, unit * ours
        return floor(best)
