"""Rewriting a polynomial of atoms, in exact arithmetic, to bound it.

A polynomial is rewritten by the nodes' equations, from the latest back. That puts the weights of a
whole carry chain on its words, and the carries cancel. Every stage has the same value, so the
intervals of any stage bound it.
"""

from collections.abc import Callable, Container, Mapping
from heapq import heappop, heappush
from math import prod

from ..execution.budget import TERM, Budget
from .equations import Algebra
from .forms import Monomial, Polynomial

Judge = Callable[[int, int], int | None]  # answers from two bounds, if they are enough
Rule = tuple[int, Polynomial, int]  # (atom, value, shift) says that atom = value / 2^shift


def rule(algebra: Algebra, index: int, assumed: Mapping[int, int]) -> Rule | None:
    """A cut's equation is solved for its quotient, unless that is known or is a selector."""
    node, atom = algebra.nodes[index], 2 * index + 1
    if node.kind != "cut":
        return None if node.kind == "free" else (atom, node.value, 0)
    quotient = node.quotient
    if quotient is None:
        if atom - 1 not in algebra.selectors and atom - 1 not in assumed:
            if node.straddles:
                return atom - 1, node.value | {(): node.value[()] + 1 - (1 << node.bits)}, 0
            return atom - 1, node.value | {(atom,): -1}, node.bits
        quotient = {(atom - 1,): 1}
    value = dict(node.value)
    for monomial, factor in quotient.items():
        value[monomial] = value.get(monomial, 0) - (factor << node.bits)
    return atom, value, 0


class Rewriting:
    """`scale` times a polynomial, as it is rewritten. `low` and `high` are the best bounds yet."""

    def __init__(
        self,
        algebra: Algebra,
        value: Polynomial,
        scale: int,
        assumed: Mapping[int, int],
        budget: Budget,
    ) -> None:
        self._algebra, self._scale, self.assumed, self._budget = algebra, scale, assumed, budget
        self.terms: Polynomial = {}
        self.met: list[int] = []  # the atoms that were rewritten
        self._waiting: dict[int, set[Monomial]] = {}
        self._queue: list[int] = []
        self._least = self._most = 0
        self._add({monomial: n << scale for monomial, n in value.items()}, len(algebra.nodes))
        self.low, self.high = -(-self._least >> scale), self._most >> scale

    def _add(self, terms: Polynomial, below: int) -> None:
        self._budget.spend(len(terms), TERM)
        low, high, assumed = self._algebra.low, self._algebra.high, self.assumed
        for monomial, change in terms.items():
            if assumed and not assumed.keys().isdisjoint(monomial):
                change *= prod(assumed.get(atom, 1) for atom in monomial)
                monomial = tuple(atom for atom in monomial if atom not in assumed)
            if not change:
                continue
            old = self.terms.pop(monomial, 0)
            least = most = 1
            for atom in monomial:
                least, most = least * low[atom], most * high[atom]
            if new := old + change:
                self.terms[monomial] = new
                self._wait(monomial, below)
            rise = (max(new, 0) - max(old, 0)) * (most - least)
            self._least += change * most - rise
            self._most += change * least + rise

    def add_zero(self, terms: Polynomial) -> None:
        """Adds a polynomial that is known to be zero. The next run looks at every term again."""
        self._add(terms, 0)

    def _wait(self, monomial: Monomial, below: int) -> None:
        for atom in monomial:
            if (index := atom >> 1) < below:
                if index not in self._waiting:
                    self._waiting[index] = set()
                    heappush(self._queue, -index)
                self._waiting[index].add(monomial)
                return

    def run(self, judge: Judge, products: bool, closed: Container[int] = ()) -> int | None:
        """Rewrites until the judge answers. Products are left whole unless `products` is set,
        and so are the `closed` nodes."""
        algebra = self._algebra
        for monomial in self.terms:
            self._wait(monomial, len(algebra.nodes))
        while (answer := judge(self.low, self.high)) is None and self._queue:
            index = -heappop(self._queue)
            monomials = [x for x in self._waiting.pop(index) if x in self.terms]
            monomials = self._reach(index, monomials)
            opens = index not in closed and (products or algebra.nodes[index].kind != "product")
            if monomials and opens:
                if found := rule(algebra, index, self.assumed):
                    self._apply(index, monomials, *found)
                self.low = max(self.low, -(-self._least >> self._scale))
                self.high = min(self.high, self._most >> self._scale)
            for monomial in monomials:
                if monomial in self.terms:
                    self._wait(monomial, index)
        return answer

    def _reach(self, index: int, monomials: list[Monomial]) -> list[Monomial]:
        """A node's turn has come, with these terms. A subclass may change them first."""
        return monomials

    def _apply(
        self, index: int, monomials: list[Monomial], atom: int, value: Polynomial, shift: int
    ) -> None:
        """Add multiples of 2^shift·atom − value, which is zero, until the atom is gone."""
        self.met.append(atom)
        times, high = self._algebra.times, self._algebra.high
        for nonlinear in False, True:
            group = [x for x in monomials if (len(x) > 1 and _degree(x, high) > 1) == nonlinear]
            change: Polynomial = {}
            todo = [(x, self.terms[x]) for x in group if atom in x]
            while todo:
                monomial, factor = todo.pop()
                position, multiple = monomial.index(atom), factor >> shift
                rest = monomial[:position] + monomial[position + 1 :]
                change[monomial] = change.get(monomial, 0) - (multiple << shift)
                for part, n in value.items():
                    term = times(part, rest)
                    change[term] = change.get(term, 0) + n * multiple
                    if atom in rest:
                        todo.append((term, n * multiple))
            # Within a product, a cut is undone only if both of its pieces go. More would be true,
            # but would make the intervals worse.
            pieces = (x for x in (*change, *group) if atom + 1 in x)
            if nonlinear and shift and any(self.terms.get(x, 0) + change.get(x, 0) for x in pieces):
                continue
            self._add(change, index)


def _degree(monomial: Monomial, high: list[int]) -> int:
    return sum(high[atom] > 1 for atom in monomial)
