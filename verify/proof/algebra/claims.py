"""Proves what a polynomial cannot say, such as "the result is 1 exactly if x is 0", with Z3.

A claim is a formula of linear integer arithmetic. `Claims` is the twin on symbols of the
`Operations` that a specification states it with: see specs/integers.py.

A specification may also compute with residues, test them, and choose between them. For each test
it must find a call that reduces the same residue, and for each choice a bit of the kernel's that
is proved equal to the condition. With that bit as a variable, one identity covers both ways.
"""

from collections.abc import Iterator, Sequence

import z3

from limbsmith.verify.specs.kernel import EXACT
from ..execution.values import Unproved, Value
from .forms import Polynomial, polynomial
from .integer_encoding import IntegerEncoding
from .residues import Residue, Ring
from .solver import Solver, Term


def unknown_function(name: str) -> Term:
    return z3.Function(name, z3.IntSort(), z3.IntSort(), z3.IntSort())


class Conditions:
    """The operations that need nothing but Z3's terms."""

    all, any = staticmethod(z3.And), staticmethod(z3.Or)
    choose, implies = staticmethod(z3.If), staticmethod(z3.Implies)

    @staticmethod
    def coprime(x: Term, y: Term) -> Term:
        """By Bézout's identity. s and t may be any functions, so that each pair has its own."""
        return unknown_function("s")(x, y) * x + unknown_function("t")(x, y) * y == 1


class Claims(Conditions):
    def __init__(
        self, ring: Ring, reduced: Sequence[int], bits: Sequence[Value], encoding: IntegerEncoding
    ) -> None:
        """Callees have brought the `reduced` atoms below the modulus. The `bits` make choices."""
        self._ring, self._algebra = ring, ring.algebra
        self._reduced, self._bits = reduced, bits
        self._encoding = encoding
        self._mentioned: dict[int, tuple[Term, Value, Polynomial]] = {}

    def term(self, value: Value) -> Term:
        stated = self._as_choice(polynomial(value)) or polynomial(value)
        term = self._encoding.term(stated)
        self._mentioned[term.get_id()] = term, value, stated
        return term

    def _as_choice(self, value: Polynomial) -> Polynomial | None:
        """The same number, if its words are selected from whole ones. Z3 is slow to see that."""
        algebra = self._algebra
        if not all(algebra.nodes[atom >> 1].kind == "equal" for term in value for atom in term):
            return None
        whole: Polynomial = {}
        for powers, n in Ring(algebra, EXACT, self._ring.budget).normal(value).terms.items():
            numbers = [(x, exponent) for x, exponent in powers if algebra.high[x] > 1]
            if n not in (1, EXACT - 1) or sum(exponent for _, exponent in numbers) > 1:
                return None
            whole[tuple(x for x, _ in reversed(powers))] = 1 if n == 1 else -1
        most = max(map(abs, (*algebra.span(whole), *algebra.span(value))))
        return whole if 2 * most < EXACT else None

    def split(self, term: Term, bits: int) -> tuple[Term, Term]:
        """An input's or an output's bits from there up, and those below."""
        above, below = divmod(self._value(term), 1 << bits)
        return self.term(above), self.term(below)

    def residue(self, term: Term) -> Residue:
        """The residue of one of the kernel's inputs or outputs."""
        return self._ring.normal(polynomial(self._value(term)))

    def congruent(self, terms: Sequence[Term], residues: Sequence[Residue | int]) -> Term:
        """What is not shown may still be true, so it is an unknown, and never false."""
        shown = all((self.residue(x) - y).is_zero() for x, y in zip(terms, residues, strict=True))
        return z3.BoolVal(True) if shown else z3.FreshBool()

    def least(self, residue: Residue) -> Term:
        """The number below the modulus that has this residue. A callee must have made it."""
        if not residue.variables:
            return self.term(int(residue))
        for atom in self._reduced:
            if (self._ring.variable(atom) - residue).is_zero():
                return self.term(self._algebra.form({atom: 1}))
        raise Unproved("no call is seen to reduce the number that its specification tests")

    def bit(self, condition: Term) -> Residue:
        """1 if the condition holds, and else 0. The kernel must have made that, or its inverse."""
        roots = self._algebra.cone(self._within(condition))
        related = (x for x in self._bits if roots & self._algebra.cone([polynomial(x)]))
        for bit in *related, 0:
            for value in bit, 1 - bit:
                if self.holds(self.term(value) == z3.If(condition, 1, 0)):
                    return self._ring.normal(polynomial(value))
        raise Unproved("no bit is seen to make a choice as its specification does")

    def holds(self, claim: Term) -> bool:
        solver = Solver(self._ring.budget)
        solver.add(*self._encoding.about(self._within(claim)), z3.Not(claim))
        return not solver.allows()

    def _value(self, term: Term) -> Value:
        return self._mentioned[term.get_id()][1]

    def _within(self, formula: Term) -> Iterator[Polynomial]:
        """The values that it mentions."""
        if formula.get_id() in self._mentioned:
            yield self._mentioned[formula.get_id()][2]
        else:
            for child in formula.children():
                yield from self._within(child)
