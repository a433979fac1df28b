"""Takes each value in turn of the atoms that have few, where Z3 would be slow."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from itertools import product
from math import prod
from operator import xor

from ...algebra.bit_operations import OPERATORS
from ...algebra.equations import Algebra
from ...algebra.forms import Polynomial, polynomial
from ...execution.budget import TERM
from ...execution.values import Secret, Value
from .deciding import Condition, Model, is_gate
from .samples import Samples
from .translation import Translation

LANE = 0.5  # the price of one term of one equation, on one input
MAX_INPUTS = 2**16
BATCH = 1024  # inputs
MAX_INDICES = 256


def _count(algebra: Algebra, atoms: Collection[int]) -> int:
    return prod(algebra.high[x] - algebra.low[x] + 1 for x in atoms)


def _choices(algebra: Algebra, atoms: Sequence[int]) -> Iterator[tuple[int, ...]]:
    return product(*(range(algebra.low[x], algebra.high[x] + 1) for x in atoms))


def models_among_all(
    known: Translation, condition: Condition, seconds: float
) -> list[Model] | None:
    """Tries every value of the atoms that it comes from. Gives the first that meets it, if any.

    It is None if that would take more work. A gate, a test and a quotient follow exactly from
    their operands. Any other atom without an equation is given every value in its interval.
    """
    algebra, (sign, value) = known.algebra, condition
    roots, seen, waiting, terms = list[int](), set[int](), [polynomial(value)], 0
    while waiting:
        terms += len(waiting[-1]) + 1
        for atom in (x for monomial in waiting.pop() for x in monomial if x >> 1 not in seen):
            seen.add(atom >> 1)
            node = algebra.nodes[atom >> 1]
            if node.kind != "free" or atom in known.definitions or is_gate(algebra, atom):
                waiting.append(node.value)
            elif _count(algebra, roots := [*roots, atom]) > MAX_INPUTS:
                return None
    if _count(algebra, roots) * terms * LANE > seconds * 1e6:
        return None
    choices = [*_choices(algebra, roots)]
    for batch in (choices[n : n + BATCH] for n in range(0, len(choices), BATCH)):
        known.budget.spend(len(batch) * terms, LANE)
        given = dict(zip(roots, zip(*batch, strict=True), strict=True))
        lanes = Samples(algebra, known.recipes, given, len(batch)).of(value)
        for choice, x in zip(batch, lanes, strict=True):
            if {"zero": x == 0, "nonzero": x != 0, "negative": x < 0}[sign]:
                return [dict(zip(roots, choice, strict=True))]
    return []


def cases_of(known: Translation, value: Value, index: Sequence[int]) -> Iterator[Value]:
    """For each choice of values for the index's atoms, a form that is then equal to the value.

    If they have too many, or it does not depend on them, that is the value itself.
    """
    algebra, later = known.algebra, dict[int, None]()
    if _count(algebra, index) <= MAX_INDICES:
        for n in sorted({x >> 1 for x in algebra.cone([polynomial(value)])}):
            atoms = (x for monomial in algebra.nodes[n].value for x in monomial)
            if any(x in index or x >> 1 in later for x in atoms):
                later[n] = None
    if not later:
        yield value
        return
    for choice in _choices(algebra, index):
        equals: dict[int, Value] = dict(zip(index, choice, strict=True))
        for n in later:
            _remake(known, n, equals)
        yield _put(algebra, polynomial(value), equals)


def _remake(known: Translation, n: int, equals: dict[int, Value]) -> None:
    """Adds what the node's atoms are equal to. An atom may always be left as it is."""
    algebra, atom = known.algebra, 2 * n + 1
    node, operations, form = algebra.nodes[n], algebra.bit_operations, algebra.form({atom: 1})
    known.budget.spend(len(node.value), TERM)

    def put(x: Value) -> Value:
        return _put(algebra, polynomial(x), equals)

    found: dict[int, Value] = {}
    if node.kind == "cut":
        if not isinstance(total := _put(algebra, node.value, equals), Secret):
            found[atom - 1], found[atom] = known.cut(total, node.bits)
    elif node.kind != "free":
        found[atom] = _put(algebra, node.value, equals)
    elif masks := operations.parities.get(form):
        found[atom] = reduce(xor, (put(word) & mask for word, mask in masks.items()))
    elif gate := operations.gates.get(form):
        found[atom] = OPERATORS[gate[0]](put(gate[1]), put(gate[2]))
    elif (test := known.definitions.get(atom)) and test.is_test:
        ((_, tested),) = test.conditions
        found[atom] = x if isinstance(x := put(tested), Secret) else known.is_zero(x)
    equals |= {x: y for x, y in found.items() if x not in equals and not isinstance(y, Secret)}


def _put(algebra: Algebra, value: Polynomial, equals: Mapping[int, Value]) -> Value:
    total: Value = 0
    for monomial, factor in value.items():
        if 0 not in (given := [equals.get(x) for x in monomial]):
            pairs = zip(monomial, given, strict=True)
            total += prod(algebra.form({x: 1}) if y is None else y for x, y in pairs) * factor
    return total
