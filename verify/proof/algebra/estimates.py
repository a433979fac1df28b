"""Finds the carry that is dropped from x − q·m, where q is an estimate of the quotient x / m.

The code computes only the low words, and so what it drops is a linear form in q and in the high
words of x. That form is guessed while the top word's sum is rewritten: whole multiples of the cut's
power of two are moved out of it. Whatever is moved, the sum stays equal to those multiples and the
rest. If the rest lies between two neighbouring multiples, the carry is known.
"""

from .forms import Monomial, Polynomial
from .rewriting import Judge, Rewriting
from .whole_numbers import NumberBounder


def estimated_carry(bounder: NumberBounder, index: int, judge: Judge) -> Polynomial | None:
    """The judge gives the carry of the rest."""
    for guess in _RestOfEstimate, _Rest:
        found = guess(bounder, index)
        bounder.rewrite(found, judge, set())  # a short word of q may seem to steer a correction
        if found.moved and (carry := bounder.tighten(found, judge, {})) is not None:
            return found.moved | {(): carry}
    return None


class _Rest(Rewriting):
    """Each word has as little as it can. That is enough if q is just the high bits of x."""

    def __init__(self, bounder: NumberBounder, index: int) -> None:
        node = bounder.algebra.nodes[index]
        super().__init__(bounder.algebra, node.value, bounder.scale, {}, bounder.budget)
        self._m, self._unit = bounder.modulus, 1 << node.bits + bounder.scale
        self.moved: Polynomial = {}

    def _reach(self, index: int, monomials: list[Monomial]) -> list[Monomial]:
        node, carry, word = self._algebra.nodes[index], (2 * index,), (2 * index + 1,)
        self._move(word, self._wanted(word))
        cancels = self.terms.get(word, 0) << node.bits
        wraps = (self.terms.get(carry, 0) - cancels) % self._unit == 0
        is_free = node.kind == "cut" and node.quotient is None
        self._move(carry, cancels if is_free and wraps else self._wanted(carry))
        return [x for x in {*monomials, carry, word} if x in self.terms]

    def _wanted(self, term: Monomial) -> int:
        half = self._unit // 2
        return (self.terms.get(term, 0) + half - 1) % self._unit - half + 1

    def _move(self, term: Monomial, wanted: int) -> None:
        if count := (self.terms.get(term, 0) - wanted) // self._unit:
            self.moved[term] = self.moved.get(term, 0) + count
            self._add({term: -count * self._unit}, term[0] >> 1)
            self.low, self.high = -(-self._least >> self._scale), self._most >> self._scale


class _RestOfEstimate(_Rest):
    def _wanted(self, term: Monomial) -> int:
        """A word of q is to have −m times its weight."""
        factor, unit = self.terms.get(term, 0), self._unit
        least, weight = super()._wanted(term), factor & -factor
        multiple = -self._m * weight
        if abs(factor) == -multiple:  # it is a part of the estimate
            return factor
        is_harmless = abs(least) == weight or abs(least) * self._algebra.high[term[0]] < unit // 2
        is_first = -multiple < unit
        is_digit = (factor - multiple) % unit == 0 and (is_first or not is_harmless)
        return multiple if is_digit else least
