"""Proves linear claims about whole numbers by cases on a few bits, with Z3.

Z3 is given each equation twice: among real numbers, and modulo 2. Both are true of the integers,
so what follows from them is too. Only the masks, and the bits that the code drops, are held to be 0
or 1. That leaves it a few linear programs, where over the integers it would search the carries.
"""

from collections.abc import Sequence
from functools import reduce

import z3

from ..execution.budget import Budget
from ..execution.values import Value
from .equations import Algebra
from .forms import Polynomial, polynomial
from .solver import Solver, Term


class Relaxation:
    def __init__(self, algebra: Algebra, values: Sequence[Value], budget: Budget) -> None:
        """It knows the equations that these values come from."""
        self._solver = Solver(budget)
        live = algebra.cone(map(polynomial, values))
        atoms = sorted(live | {atom ^ 1 for atom in live})
        self._reals, self._odd, self._bits = {}, {}, set[int]()
        for atom in atoms:
            low, high, odd = algebra.low[atom], algebra.high[atom], z3.Bool(f"odd {atom}")
            self._reals[atom], self._odd[atom] = (x := z3.Real(atom)), odd
            chooses = atom in algebra.masks or atom in algebra.selectors
            if (low, high) == (0, 1) and (chooses or atom not in live):
                self._bits.add(atom)
                self.assume(x == z3.If(odd, 1, 0))
            else:
                self.assume(z3.And(low <= x, x <= high))
        for atom in atoms[1::2]:
            if (node := algebra.nodes[atom >> 1]).kind in ("cut", "equal"):
                carry = -1 << node.bits if node.kind == "cut" else 0
                zero = node.value | {(atom,): -1, (atom - 1,): carry}
                self.assume(z3.Not(self._parity(zero)))
                if all(sum(x not in self._bits for x in term) < 2 for term in zero):
                    self.assume(self._real(zero) == 0)

    def assume(self, *facts: Term) -> None:
        self._solver.add(*facts)

    def less(self, x: Value, y: Value) -> Term:
        """This is for a claim: between integers, it is enough to rule out x ≥ y."""
        return self._real(polynomial(x - y)) < 0

    def at_most(self, x: Value, y: Value) -> Term:
        """This is for a premise, where it says more than `less(x, y + 1)`."""
        return self._real(polynomial(x - y)) <= 0

    def equal(self, x: Value, y: Value) -> Term:
        """This is for a claim: two integers that differ by less than 1 are equal."""
        return z3.And(self.less(x, y + 1), self.less(y, x + 1))

    def odd(self, x: Value) -> Term:
        return self._parity(polynomial(x))

    def holds(self, *claims: Term) -> bool:
        return not self._solver.allows(z3.Not(z3.And(*claims)))

    def _real(self, value: Polynomial) -> Term:
        terms = [z3.RealVal(0)]
        for monomial, factor in value.items():
            term, gates = z3.RealVal(factor), [x for x in monomial if x in self._bits]
            for atom in monomial:
                term = term if atom in gates else term * self._reals[atom]
            terms.append(z3.If(self._all(gates), term, 0) if gates else term)
        return z3.Sum(terms)

    def _parity(self, value: Polynomial) -> Term:
        odd = (self._all(monomial) for monomial, factor in value.items() if factor % 2)
        return reduce(z3.Xor, odd, z3.BoolVal(False))

    def _all(self, atoms: Sequence[int]) -> Term:
        return z3.And([self._odd[atom] for atom in atoms])
