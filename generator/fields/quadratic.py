"""Elements re + im·i of Fp², where i² = −1."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Literal

from limbsmith.generator.dsl.choices import FieldOperation
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Shape, struct
from limbsmith.generator.fields.field import Element, Field, Stored, store
from limbsmith.generator.fields.pseudo_mersenne import fold

STEM = "fp2"


def pair(half: Shape) -> Shape:
    return struct(f"ls_{STEM}", re=half, im=half)


class Fp2(Stored):
    def __init__(self, re: Element, im: Element, home: Ref | None = None) -> None:
        self.re, self.im, self.field = re, im, re.field
        self.home = home

    @staticmethod
    def load(field: Field, ref: Ref) -> Fp2:
        return Fp2(field.load(ref[0]), field.load(ref[1]), ref)

    def _is_held(self) -> bool:
        return True  # by its halves, which look after themselves

    @property
    def elements(self) -> list[Element]:
        return [self.re, self.im]

    def store(self, ref: Ref) -> None:
        store([self], ref)

    def in_memory(self) -> Ref:
        return self.field.materialize(self, pair(self.field.shape))

    def _operate(self, operation: FieldOperation, inline: Callable[[], Fp2], *others: Fp2) -> Fp2:
        field = self.field
        for other in others:
            self._require_like(other)
        if not field.calls(operation, STEM):
            with field.b.comment(operation):
                return inline()
        operands = [x.in_memory() for x in (self, *others)]
        return Fp2.load(field, field.call(f"{STEM}_{operation}", pair(field.shape), *operands))

    def _halves(self, re: Callable[[], Element], im: Callable[[], Element]) -> Fp2:
        with self.field.b.comment("re"):
            real = re()
        with self.field.b.comment("im"):
            return Fp2(real, im())

    def _linear(self, operation: Literal["add", "sub"], b: Fp2) -> Fp2:
        """An inlined product ends with im in registers, so then im goes first."""

        def inline() -> Fp2:
            combine = getattr(operator, operation)
            if self.im.home is not None and b.im.home is not None:
                return Fp2(combine(self.re, b.re), combine(self.im, b.im))
            im = combine(self.im, b.im)
            return Fp2(combine(self.re, b.re), im)

        return self._operate(operation, inline, b)

    def __add__(self, b: Fp2) -> Fp2:
        return self._linear("add", b)

    def __sub__(self, b: Fp2) -> Fp2:
        return self._linear("sub", b)

    def __mul__(self, b: Fp2) -> Fp2:
        four = self.field.b.choices.fp2_products == 4
        return self._operate("mul", lambda: self._lazy(b) if four else self._karatsuba(b), b)

    def _lazy(self, b: Fp2) -> Fp2:
        """Four products, and one reduction for each half."""
        a, dot = self, self.field.dot
        self.field.b.method("four products, lazily reduced")
        return self._halves(
            lambda: dot((a.re, b.re), (a.im, -b.im)), lambda: dot((a.im, b.re), (a.re, b.im))
        )

    def _karatsuba(self, b: Fp2) -> Fp2:
        """The mixed product is of differences, so that im is a plain sum, and is folded once."""
        a, field = self, self.field
        field.b.method("three products")
        reals, imaginaries = a.re * b.re, a.im * b.im
        x, y = a.re - a.im, b.im - b.re
        mixed = field.dot((x, y)) if field.b.choices.inline_last else x * y
        with field.b.comment("im"):
            if field.calls("add", field.stem):
                im = mixed + reals + imaginaries
            else:
                parts = [(x.number, 1) for x in (mixed, reals, imaginaries)]
                im = field.element(fold(field.prime, parts))
        with field.b.comment("re"):
            return Fp2(reals - imaginaries, im)

    def square(self) -> Fp2:
        return self._operate("sqr", self._square)

    def _square(self) -> Fp2:
        """Two products."""
        re, im, field = self.re, self.im, self.field
        if field.calls("mul", field.stem):
            total, difference = (field.load(x.in_memory()) for x in (re + im, re - im))
            twice = (re + re) * im  # the last use of the operand, so the result can replace it
            return Fp2(total * difference, twice)
        return self._halves(lambda: (re + im) * (re - im), lambda: field.dot((re, im), factor=2))

    def __neg__(self) -> Fp2:
        return Fp2(-self.re, -self.im)

    def __rmul__(self, factor: int) -> Fp2:
        if operator.index(factor) == 2 and self.field.calls("add", STEM):
            return self + self
        return Fp2(factor * self.re, factor * self.im)

    def conjugate(self) -> Fp2:
        return Fp2(self.re, -self.im)

    def norm(self) -> Element:
        return self.re.square() + self.im.square()

    def scaled(self, factor: Element) -> Fp2:
        return Fp2(self.re * factor, self.im * factor)

    def is_zero(self) -> Number:
        return (self.re.canonical() | self.im.canonical()).is_zero()

    def unless(self, bit: Number, other: Fp2) -> Fp2:
        """This element, or the other one if the bit is set."""
        return Fp2(self.re.unless(bit, other.re), self.im.unless(bit, other.im))
