"""The value of each atom on a few inputs. Drawn ones suggest what to prove, and prove nothing."""

from __future__ import annotations

import operator
import random
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from math import prod

from ...algebra.bit_operations import OPERATORS
from ...algebra.equations import Algebra
from ...algebra.forms import Polynomial, polynomial
from ...execution.values import Value

LANES = 16
Lanes = tuple[int, ...]
Recipe = Callable[["Samples"], Sequence[int]]  # for an atom that has no equation


class Samples:
    def __init__(
        self,
        algebra: Algebra,
        recipes: Mapping[int, Recipe],
        given: Mapping[int, Sequence[int]] | None = None,
        lanes: int = LANES,
    ) -> None:
        """Any atom of an input that is not `given` is drawn."""
        self._algebra, self._recipes, self.lanes = algebra, recipes, lanes
        self._atoms = {atom: tuple(values) for atom, values in (given or {}).items()}
        self.known: list[dict[Value, int]] = [{} for _ in range(lanes)]  # terms, in each lane

    def of(self, value: Value) -> Lanes:
        missing, waiting = set(), [polynomial(value)]
        while waiting:
            for atom in (atom for monomial in waiting.pop() for atom in monomial):
                if atom not in self._atoms and atom >> 1 not in missing:
                    missing.add(atom >> 1)
                    waiting.append(self._algebra.nodes[atom >> 1].value)
        for index in sorted(missing):
            self._find(index)
        return self._evaluate(polynomial(value))

    def _evaluate(self, value: Polynomial) -> Lanes:
        rows = [
            [factor * prod(lane) for lane in zip(*(self._atoms[x] for x in monomial), strict=True)]
            for monomial, factor in value.items()
            if monomial
        ]
        return tuple(map(sum, zip([value.get((), 0)] * self.lanes, *rows, strict=True)))

    def _find(self, index: int) -> None:
        algebra, atom = self._algebra, 2 * index + 1
        node, form = algebra.nodes[index], algebra.form({atom: 1})
        if node.kind == "cut":
            totals = self._evaluate(node.value)
            self._atoms[atom - 1] = tuple(x >> node.bits for x in totals)
            values: Sequence[int] = [x % (1 << node.bits) for x in totals]
        elif node.kind != "free":
            values = self._evaluate(node.value)
        elif atom in self._recipes:
            values = self._recipes[atom](self)
        elif masks := algebra.bit_operations.parities.get(form):
            rows = ([x & mask for x in self.of(word)] for word, mask in masks.items())
            values = [reduce(operator.xor, lane) for lane in zip(*rows, strict=True)]
        elif gate := algebra.bit_operations.gates.get(form):
            values = [*map(OPERATORS[gate[0]], self.of(gate[1]), self.of(gate[2]))]
        else:
            values = self._drawn(atom)
        self._atoms[atom] = tuple(values)

    def _drawn(self, atom: int) -> list[int]:
        """The first lanes have the ends of the interval, so that comparisons come out both ways."""
        source, low, high = random.Random(atom), self._algebra.low[atom], self._algebra.high[atom]
        edges = [low, high, *(source.choice((low, x)) for x in (high, high, min(low + 1, high)))]
        return [*edges, *(source.randint(low, high) for _ in range(self.lanes))][: self.lanes]


class Sources:
    """Which atoms without an equation each atom comes from, as a mask with a bit for each node."""

    def __init__(self, algebra: Algebra, marked: Sequence[int] = ()) -> None:
        """Bit 0 is set for whatever depends on a `marked` atom."""
        self._algebra, self._marked, self._masks = algebra, set(marked), list[int]()
        self._bits: dict[int, int] = {}

    def of(self, value: Value) -> int:
        for node in self._algebra.nodes[len(self._masks) // 2 :]:
            mask, atom = self._within(node.value), len(self._masks) + 1
            if node.kind == "free" and not node.value:
                mask = self._bits[atom] = 2 << len(self._bits)
            self._masks += (mask | (x in self._marked) for x in (atom - 1, atom))
        return self._within(polynomial(value))

    def _within(self, value: Polynomial) -> int:
        return reduce(operator.or_, (self._masks[x] for monomial in value for x in monomial), 0)
