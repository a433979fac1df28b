"""Asks Z3 whether some forms can have given signs, as integers or as vectors of bits.

Z3 is told each atom's interval and equation. To tell it less is always sound, so a product, a
callee's result and a logic gate may be left as no more than an interval.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import z3

from ...algebra.equations import Algebra
from ...algebra.forms import Polynomial, polynomial
from ...algebra.solver import Solver
from ...execution.budget import TERM, Budget
from ...execution.values import Value

Sign = Literal["zero", "nonzero", "negative"]
Condition = tuple[Sign, Value]
Model = dict[int, int]  # by atom


@dataclass(frozen=True)
class Definition:
    """Of an atom that has no equation: these hold of it, or it is the bit that says if they do."""

    conditions: Sequence[Condition]
    is_test: bool = False


@dataclass(frozen=True)
class Question:
    conditions: Sequence[Condition]
    definitions: Mapping[int, Definition]
    leaves: Container[int] = ()  # the atoms that are not followed back to the inputs
    by_bits: bool = False


def nodes_for(algebra: Algebra, question: Question) -> dict[int, bool]:
    """The nodes that it depends on, and whether the equation of each is used."""
    found: dict[int, bool] = {}
    followed: set[int] = set()
    waiting = [polynomial(value) for _, value in question.conditions]
    while waiting:
        for atom in (atom for monomial in waiting.pop() for atom in monomial):
            node, index = algebra.nodes[atom >> 1], atom >> 1
            if node.kind == "free":
                is_used = atom in question.definitions or is_gate(algebra, atom)
            else:
                is_used = question.by_bits or node.kind != "product"
            if atom in question.leaves and node.kind != "cut":
                is_used = False
            found[index] = is_used or found.get(index, False)
            if is_used and atom in question.leaves:  # later sums may be in terms of its operands
                found |= {x >> 1: False for xs in node.value for x in xs if x >> 1 not in found}
            elif is_used and index not in followed:
                followed.add(index)
                waiting.append(node.value)
    return found


def is_gate(algebra: Algebra, atom: int) -> bool:
    form, operations = algebra.form({atom: 1}), algebra.bit_operations
    return form in operations.gates or form in operations.parities


def solve(algebra: Algebra, question: Question, budget: Budget) -> Model | None:
    """Values of the atoms that meet the conditions, or None if there are none."""
    writer = (_Vectors if question.by_bits else _Integers)(algebra)
    nodes, facts = nodes_for(algebra, question), [*map(writer.condition, question.conditions)]
    atoms = [x for n in sorted(nodes) for x in (2 * n, 2 * n + 1) if writer.exists(x)]
    for index in (index for index in sorted(nodes) if nodes[index]):
        facts += writer.equations(index, question.definitions)
    budget.spend(10 * len(facts), TERM)
    text = [*map(writer.declaration, atoms), f"(assert (and true {' '.join(facts)}))"]
    solver = Solver(budget)
    solver.add(*z3.parse_smt2_string("".join(text)))
    if not solver.allows():
        return None
    roots = (x for x in atoms if x % 2 and not algebra.nodes[x >> 1].value)
    return {atom: solver.value(writer.variable(atom)) for atom in roots}


class _Integers:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra

    def exists(self, atom: int) -> bool:
        return bool(atom % 2) or self.algebra.nodes[atom >> 1].kind == "cut"

    def variable(self, atom: int) -> z3.ExprRef:
        return z3.Int(f"x{atom}")

    def declaration(self, atom: int) -> str:
        low, high = self.algebra.low[atom], self.algebra.high[atom]
        return f"(declare-const x{atom} Int)(assert (<= {low} x{atom} {high}))"

    def _term(self, value: Polynomial) -> str:
        terms = []
        for monomial, factor in value.items():
            bits = [x for x in monomial if self.algebra.high[x] <= 1 < len(monomial)]
            others = "".join(f" x{x}" for x in monomial if x not in bits)
            term = f"(* {factor if factor >= 0 else f'(- {-factor})'}{others or ' 1'})"
            for bit in bits:
                term = f"(ite (= x{bit} 1) {term} 0)"
            terms.append(term)
        return f"(+ 0 {' '.join(terms)})"

    def sign(self, sign: Sign, value: Polynomial) -> str:
        relation = {"zero": "=", "nonzero": "distinct", "negative": "<"}[sign]
        return f"({relation} {self._term(value)} 0)"

    def condition(self, condition: Condition) -> str:
        return self.sign(condition[0], polynomial(condition[1]))

    def equations(self, index: int, definitions: Mapping[int, Definition]) -> Iterator[str]:
        node, atom = self.algebra.nodes[index], 2 * index + 1
        if definition := definitions.get(atom):
            truth = self.sign("nonzero", {(atom,): 1}) if definition.is_test else "true"
            yield f"(= {truth} (and true {' '.join(map(self.condition, definition.conditions))}))"
        elif node.kind == "free":
            yield from self.gate(atom)
        else:
            quotient = {(atom - 1,): -1 << node.bits} if node.kind == "cut" else {}
            yield self.sign("zero", node.value | {(atom,): -1} | quotient)

    def gate(self, atom: int) -> Iterator[str]:
        """What is true of it as a number."""
        if gate := self.algebra.bit_operations.gates.get(self.algebra.form({atom: 1})):
            x, y = (self._term(polynomial(side)) for side in gate[1:])
            yield {
                "and": f"(and (<= x{atom} {x}) (<= x{atom} {y}))",
                "or": f"(and (<= {x} x{atom}) (<= {y} x{atom}) (<= x{atom} (+ {x} {y})))",
                "xor": f"(= (= x{atom} 0) (= {x} {y}))",
            }[gate[0]]


class _Vectors(_Integers):
    """Each sum is worked out in enough bits that it cannot wrap round."""

    def _bits(self, atom: int) -> int:
        return max(self.algebra.high[atom].bit_length(), 1)

    def variable(self, atom: int) -> z3.ExprRef:
        return z3.BitVec(f"x{atom}", self._bits(atom))

    def declaration(self, atom: int) -> str:
        low, high, bits = self.algebra.low[atom], self.algebra.high[atom], self._bits(atom)
        within = f"(and (bvuge x{atom} (_ bv{low} {bits})) (bvule x{atom} (_ bv{high} {bits})))"
        return f"(declare-const x{atom} (_ BitVec {bits}))(assert {within})"

    def _sum(self, value: Polynomial, bits: int) -> str:
        terms = [f"(_ bv0 {bits})"] * 2
        for monomial, factor in value.items():
            term = f"(_ bv{abs(factor) % (1 << bits)} {bits})"
            for x in monomial:
                term = f"(bvmul {term} ((_ zero_extend {bits - self._bits(x)}) x{x}))"
            terms.append(term if factor > 0 else f"(bvneg {term})")
        return f"(bvadd {' '.join(terms)})"

    def _room(self, *values: Polynomial) -> int:
        spans = (abs(end).bit_length() for x in values for end in self.algebra.span(x))
        atoms = (self._bits(atom) for x in values for monomial in x for atom in monomial)
        return max([*spans, *atoms]) + 1

    def sign(self, sign: Sign, value: Polynomial) -> str:
        sides = [{x: n * side for x, n in value.items() if n * side > 0} for side in (1, -1)]
        relation, bits = (
            {"zero": "=", "nonzero": "distinct", "negative": "bvult"},
            self._room(*sides),
        )
        return f"({relation[sign]} {self._sum(sides[0], bits)} {self._sum(sides[1], bits)})"

    def gate(self, atom: int) -> Iterator[str]:
        operations, form = self.algebra.bit_operations, self.algebra.form({atom: 1})
        if masks := operations.parities.get(form):
            name, words = "xor", dict(masks)
        else:
            name, x, y = operations.gates[form]
            words = {x: -1, y: -1}
        bits = self._room(polynomial(form), *map(polynomial, words))
        masked = (
            f"(bvand {self._sum(polynomial(word), bits)} (_ bv{mask % (1 << bits)} {bits}))"
            for word, mask in words.items()
        )
        yield f"(= {self._sum(polynomial(form), bits)} (bv{name} {' '.join(masked)}))"
