"""What Z3 is told of the algebra, in linear integer arithmetic.

That is each atom's interval, its equation, and true facts about each logic gate. Products are only
bounded, never multiplied out.
"""

from collections.abc import Iterable, Iterator

import z3

from .equations import Algebra
from .forms import Polynomial, polynomial
from .solver import Term


class IntegerEncoding:
    """Making Z3's terms costs more than solving, so those of each node are made once."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._known: dict[int, Term] = {}

    def term(self, value: Polynomial) -> Term:
        terms = [z3.IntVal(0)]
        for monomial, factor in value.items():
            term = z3.IntVal(factor)
            for atom in monomial:
                variable = z3.Int(atom)
                gates = self._algebra.high[atom] <= 1 and len(monomial) > 1
                term = z3.If(variable == 1, term, 0) if gates else term * variable
            terms.append(term)
        return z3.Sum(terms)

    def about(self, values: Iterable[Polynomial]) -> Iterator[Term]:
        """The facts about every atom that the values depend on."""
        for index in sorted({atom >> 1 for atom in self._algebra.cone(values)}):
            if index not in self._known:
                self._known[index] = z3.And(*self._about_node(index))
            yield self._known[index]

    def _about_node(self, index: int) -> Iterator[Term]:
        algebra, atom = self._algebra, 2 * index + 1
        node, x, quotient = algebra.nodes[index], z3.Int(atom), z3.Int(atom - 1)
        yield from (algebra.low[atom] <= x, x <= algebra.high[atom])
        if node.kind == "cut":
            yield from (quotient >= 0, quotient <= algebra.high[atom - 1])
            yield self.term(node.value) == quotient * (1 << node.bits) + x
        elif node.kind == "equal":
            yield self.term(node.value) == x
        elif gate := algebra.bit_operations.gates.get(algebra.form({atom: 1})):
            yield _about_gate(gate[0], x, *(self.term(polynomial(y)) for y in gate[1:]))


def _about_gate(name: str, out: Term, x: Term, y: Term) -> Term:
    if name == "and":
        return z3.And(out <= x, out <= y)
    if name == "or":
        return z3.And(x <= out, y <= out, out <= x + y)
    return (out == 0) == (x == y)
