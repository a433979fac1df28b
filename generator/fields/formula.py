"""Lets a schedule reorder the steps of a formula.

The formula is first run on placeholders, which only note its multiplications, squarings, additions
and subtractions. Those are its steps, numbered from 1 as they are written. They are then made in
the schedule's `order`, each after whatever it needs, and the rest as written. So any list of
numbers gives the same result.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.symbolic import Symbolic
from .finite_field import FieldElement, store


class Formula:
    def __init__(self, b: Builder) -> None:
        self.b = b
        self.steps: list[Step] = []

    def given(self, value: Any) -> Any:
        """The placeholder for an element, or the same point with one for each coordinate."""
        if isinstance(value, FieldElement):
            return Step(self, lambda: value)
        coordinates = {name: self.given(x) for name, x in vars(value).items() if x is not None}
        return replace(value, **coordinates)

    def step(self, make: Callable[..., FieldElement], *operands: Step) -> Step:
        """The next step, which may apply any function of elements."""
        number = len(self.steps) + 1
        swapped = make is operator.mul and number in self.b.choices.swap
        self.steps.append(Step(self, make, *(operands[::-1] if swapped else operands)))
        self.steps[-1].statement = f"step {number}: {self.b.statement()}"
        return self.steps[-1]

    def store(self, ref: Ref, results: object) -> None:
        """Make every step, and write the results as `finite_field.store` would."""
        self.b.steps = len(self.steps)
        first = (self.steps[n - 1] for n in self.b.choices.order if n <= len(self.steps))
        for step in (*first, *self.steps):
            step.value()
        store(ref, results, Step.value)


class Step(Symbolic):
    """Stands for an element that is yet to be made."""

    def __init__(self, formula: Formula, make: Callable[..., Any], *operands: Step) -> None:
        self._formula, self._make, self._operands = formula, make, operands
        self._value: FieldElement | None = None
        self.b, self.statement = formula.b, formula.b.statement()

    def value(self) -> Any:
        if self._value is None:
            operands = [operand.value() for operand in self._operands]
            with self.b.quoting(self.statement):
                self._value = self._make(*operands)
        return self._value

    def __add__(self, other: Step) -> Step:
        return self._formula.step(operator.add, self, other)

    def __sub__(self, other: Step) -> Step:
        return self._formula.step(operator.sub, self, other)

    def __mul__(self, other: Step) -> Step:
        return self._formula.step(operator.mul, self, other)

    def square(self) -> Step:
        return self._formula.step(operator.methodcaller("square"), self)

    def __rmul__(self, factor: int) -> Step:
        return Step(self._formula, lambda x: factor * x, self)
