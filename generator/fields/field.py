"""A prime field and its elements, in any representation."""

from __future__ import annotations

import operator
from dataclasses import replace
from functools import reduce
from typing import Any

from ..arithmetic.power import power
from ..arithmetic.selection import select
from ..dsl.builder import Builder
from ..dsl.choices import FieldOperation
from ..dsl.fitting import machine_number
from ..dsl.memory import Ref
from ..dsl.numbers import Number
from ..dsl.signature import Count, Input, Kernel, OfField, Output, Shape
from .finite_field import FieldElement, FiniteField
from .prime import Parts, Prime

MAX_SQUARINGS = 255  # in one call of the sqr_n kernel, whose count must fit an 8-bit limb


class Field(FiniteField["Element"]):
    """With a `factor`, it also has the kernel `add_scaled`, for a + factor·b.

    A field whose kernels have tables of their own in the shipped schedules gives `of_field=None`.
    """

    degree = 1

    def __init__(self, prime: Prime, stem: str, factor: int = 0, **properties: Any) -> None:
        properties.setdefault("of_field", OfField(stem, prime.conditions))
        super().__init__(prime, stem, f"modulo {prime}", **properties)
        self.factor, a = factor, Input("a", self.shape)
        self.neg = self.kernel("neg", f"r = −a modulo {prime}", "a", operator.neg)
        summary = f"r = a + {factor}·b modulo {prime}"
        self.add_scaled = self.kernel("add_scaled", summary, "ab", lambda x, y: x + factor * y)
        summary = f"r = a modulo {prime}, and below it"
        loose = self.kernel("canonical", summary, "a", Element._below_p)
        self.canonical = replace(loose, parameters=(Output("r", self.canonical_shape, ("a",)), a))
        summary = f"r = a^(2^n) modulo {prime}"
        parameters = *self.sqr.parameters, Count("n", MAX_SQUARINGS)
        self.sqr_n = Kernel(f"{stem}_sqr_n", summary, parameters, self._squares, **properties)
        self.kernels = [self.add, self.sub, self.neg, self.canonical, self.mul, self.sqr]
        self.kernels += [self.sqr_n, self.add_scaled] if factor else [self.sqr_n]

    def _squares(self, b: Builder, r: Ref, a: Ref, n: Number) -> None:
        first = a.load()
        if self.calls(b, "sqr"):
            r.store(first)
            with b.loop(n):
                b.call(self.sqr, r, r)
            return
        with b.loop(n) as loop:
            x = loop.carry(first, a.cell.max)
            x.value = self.element(x.value).square().number
        r.store(x.value)

    def power_kernel(self, name: str, summary: str, exponent: int) -> Kernel:
        return self.kernel(name, summary, "a", lambda a: a.power(exponent))

    def calls(self, b: Builder, operation: FieldOperation) -> bool:
        """`add_scaled` counts as one of addition's own kernels."""
        is_own = operation == "add" and b.is_building(self.add_scaled)
        return super().calls(b, operation) and not is_own

    def shape_within(self, bound: int | None) -> Shape:
        prime, c_type = self.prime, f"ls_{self.stem}"
        return machine_number(prime.size, lambda traits: bound or prime.bound(traits), c_type)

    def load(self, ref: Ref) -> Element:
        return Element(self, ref)

    def element(self, form: Number) -> Element:
        """The element whose form is this number. For a plain number, use `from_number`."""
        return Element(self, form)

    def from_number(self, x: Number) -> Element:
        """The element that a plain number of any length stands for.

        Taken as a form, a piece of it is too small by the form of 1, and by its own weight.
        """
        b, prime = Builder.of(x), self.prime
        one, limbs = prime.constant_form(1, b.traits), prime.limbs(b.bits)
        if one == 1:
            return Element(self, x)
        pieces = (
            self.total([(x[start : start + limbs], 1)]) * self.integer(b, one << start * b.bits)
            for start in range(0, len(x) or 1, limbs)
        )
        return reduce(operator.add, pieces)

    def integer(self, b: Builder, value: int) -> Element:
        return Element(self, b.number(self.prime.constant_form(value, b.traits)))

    def total(self, parts: Parts) -> Element:
        """The sum of some forms, each times a small constant. It is inlined, and reduced once."""
        return Element(self, self.prime.reduce_sum(parts))

    def dot(self, *pairs: tuple[Element, Element], factor: int = 1) -> Element:
        """factor·Σ x·y. It is inlined, and reduced once."""
        forms = ((x.number, y.number) for x, y in pairs)
        return Element(self, self.prime.dot(pairs[0][0].b, forms, factor))


class Element(FieldElement):
    """A residue. It is loaded, negated or scaled only when its limbs are first wanted."""

    field: Field

    def __init__(self, field: Field, source: Number | Ref | Element, factor: int = 1) -> None:
        self.field, self.b = field, Builder.of(source)
        self._source, self._factor = source, factor
        self._number = source if isinstance(source, Number) else None
        self.home = source if isinstance(source, Ref) else None

    def _is_held(self) -> bool:
        return self._number is not None

    def _part(self) -> tuple[Number, int]:
        """This element as a number times a positive constant."""
        if self._number is not None or not isinstance(self._source, Element):
            return self.number, 1
        x, p = self._source.number, self.field.prime.p
        if self._factor > 0:
            return x, self._factor
        with self.b.comment("negate"):
            return -(-x.max // p) * p - x, -self._factor

    @property
    def number(self) -> Number:
        """One of its forms. That may be beyond the prime's bound, as after a negation."""
        if self._number is None:
            if (home := self.home) is not None and not isinstance(self._source, Element):
                self._number = home.load()
            else:
                x, factor = self._part()
                self._number = x if factor == 1 else self.field.total([(x, factor)]).number
        return self._number

    def canonical(self) -> Number:
        """Its form below p."""
        return self._below_p().number

    def to_number(self) -> Number:
        """The plain number below p that it stands for."""
        if self.field.prime.constant_form(1, self.b.traits) == 1:
            return self.canonical()
        return (self * self.field.element(self.b.number(1))).canonical()

    def _below_p(self) -> Element:
        field = self.field
        return self._operate("canonical", lambda: field.element(field.prime.canonical(self.number)))

    def is_zero(self) -> Number:
        return self.canonical().is_zero()

    def settle(self, place: Ref) -> None:
        home, bound = self.home, place.cell.max
        in_frame = home is not None and home.address.region.kind == "scratch"
        if (home.cell.max if home is not None and in_frame else self.number.max) > bound:
            tight = bound < self.field.prime.bound(self.b.traits)
            reduced = self._below_p() if tight else self.field.total([(self.number, 1)])
            self._source, self._number, self.home = reduced._source, reduced._number, reduced.home

    def write(self, place: Ref) -> None:
        if not self._moves_to(place):
            place.store(self.number)

    def __add__(self, other: Element) -> Element:
        self._require_like(other)
        field, unscaled = self.field, other._source
        has_kernel = other._factor == field.factor and field.calls(self.b, "add")
        if has_kernel and isinstance(unscaled, Element):
            return self.apply(field.add_scaled, unscaled)
        return self._operate("add", lambda: field.total([self._part(), other._part()]), other)

    def __sub__(self, other: Element) -> Element:
        return self._operate("sub", lambda: self._minus(other), other)

    def _minus(self, other: Element) -> Element:
        prime, traits = self.field.prime, self.b.traits
        if (prime.subtracts_by_borrow(traits) and self._factor == 1) or not traits.free_addends:
            difference = self.field.prime.subtract(self.number, other.number)
            if difference is not None:
                return self.field.element(difference)
        return self.field.total([Element(self.field, other, -1)._part(), self._part()])

    def __mul__(self, other: Element) -> Element:
        return self._operate("mul", lambda: self.field.dot((self, other)), other)

    def square(self) -> Element:
        if self.b.choices.square == "called":
            return self.apply(self.field.mul, self)
        return self._operate("sqr", lambda: self.field.dot((self, self)))

    def __neg__(self) -> Element:
        return self._operate("neg", lambda: Element(self.field, self, -1))

    def conjugate(self) -> Element:
        """The only automorphism of a prime field is the identity."""
        return self

    def __rmul__(self, factor: int) -> Element:
        if operator.index(factor) == 2 and self.field.calls(self.b, "add"):
            return self + self
        return Element(self.field, self, factor)

    def squares(self, count: int) -> Element:
        """The element to the power 2^count."""
        if operator.index(count) < 0:
            self.b.fail("a count of squarings cannot be negative")
        result = self
        for done in range(0, count, MAX_SQUARINGS):
            result = result.apply(self.field.sqr_n, min(count - done, MAX_SQUARINGS))
        return result

    def power(self, exponent: int) -> Element:
        if operator.index(exponent) < 1:
            self.b.fail("an exponent is at least 1: the inverse is the power p − 2")
        return power(self, exponent, Element.squares, Element.__mul__)

    def unless(self, bit: Number, other: Element) -> Element:
        """This element, or the other one if the bit is set."""
        self._require_like(other)
        return self.field.element(select(bit, self.number, other.number))
