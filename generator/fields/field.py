"""Elements of a prime field. The schedule says which algorithms their operators stand for."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import cast

from limbsmith.generator.arithmetic import (
    karatsuba,
    operand_caching,
    product_scanning,
    refined_karatsuba,
    rolled,
    sbd,
    schoolbook,
)
from limbsmith.generator.arithmetic.power import power
from limbsmith.generator.arithmetic.selection import select
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.choices import FieldOperation
from limbsmith.generator.dsl.memory import Ref, Snapshot
from limbsmith.generator.dsl.numbers import Number, Sum
from limbsmith.generator.dsl.recorder import Recorder
from limbsmith.generator.dsl.signature import Shape
from limbsmith.generator.dsl.symbolic import Symbolic
from limbsmith.generator.fields import mersenne, pseudo_mersenne
from limbsmith.generator.fields.prime import Prime

MULTIPLY: dict[str, karatsuba.Multiply] = {
    "schoolbook": schoolbook.multiply,
    "product-scanning": product_scanning.multiply,
    "operand-caching": operand_caching.multiply,
    "karatsuba": karatsuba.over(operand_caching.multiply),
    "karatsuba-2": karatsuba.over(karatsuba.over(operand_caching.multiply)),
    "refined-karatsuba": refined_karatsuba.over(schoolbook.multiply),
    "refined-karatsuba-2": refined_karatsuba.over(refined_karatsuba.over(schoolbook.multiply)),
    "rolled": rolled.multiply,
}
SQUARE: dict[str, Callable[[Number, int], Sum]] = {
    "sbd": sbd.square,
    "sbd-rows": partial(sbd.square, by_rows=True),
}
REDUCE = {
    "mersenne": mersenne.reduce_products,
    "pseudo-mersenne": pseudo_mersenne.reduce_products,
}
MAX_SQUARINGS = 255  # in one call of the sqr_n kernel, whose count must fit an 8-bit limb


def multiply(b: Builder, x: Number, y: Number) -> Sum:
    """x·y by the algorithm that the schedule names."""
    b.method(f"{b.choices.multiply} multiplication")
    return MULTIPLY[b.choices.multiply](x, y, b.choices.block)


class Stored(Symbolic, ABC):
    """An element of the field or of an extension."""

    field: Field
    _home: Snapshot | None

    def _recorder(self) -> Recorder:
        return self.field.b

    @property
    def home(self) -> Ref | None:
        """Where it lies in memory, if it does."""
        return None if self._home is None else self._home.place(needed=not self._is_held())

    @home.setter
    def home(self, ref: Ref | None) -> None:
        self._home = None if ref is None else Snapshot(ref)

    @abstractmethod
    def _is_held(self) -> bool:
        """Whether it can do without its home."""

    @property
    @abstractmethod
    def elements(self) -> list[Element]: ...

    def _require_like(self, other: object) -> None:
        if not isinstance(other, type(self)) or other.field.prime != self.field.prime:
            self.field.b.fail(
                "both operands must be elements of one field: "
                "write field.element(x) for a number, and put a constant factor first"
            )


def store(values: Sequence[Stored], ref: Ref) -> None:
    """Write values one after another. The inputs may share the buffer, so nothing is written
    while they are still to be read. A callee's result is made in its place where that is safe."""
    b = values[0].elements[0].field.b
    if (count := sum(len(x.elements) for x in values)) != len(ref):
        b.fail(f"the buffer has {len(ref)} cells, and this fills {count}: take a slice of it")
    places = ref.split(len(values[0].elements))
    cells = [
        list(zip(x.elements, p.split(), strict=True)) for x, p in zip(values, places, strict=True)
    ]
    for element, cell in chain(*cells):
        element.settle(cell.cell.max)
    for value, place, parts in zip(values, places, cells, strict=True):
        if value.home is not None and b.redirect(value.home, place):
            value.home = place
            for element, cell in parts:
                element.home = cell
            continue
        for element, cell in parts:
            if element.home is not None and b.redirect(element.home, cell):
                element.home = cell
            else:
                cell.store(element.number)


class Field:
    """The field, within one kernel. Its own kernels are named `stem`_mul and so on.

    With a `factor`, there is also `stem`_add_scaled, for a + factor·b.
    """

    def __init__(self, b: Builder, prime: Prime, stem: str, factor: int = 0) -> None:
        self.b, self.prime, self.stem, self.factor = b, prime, stem, factor
        self.shape = prime.shape(b.traits, f"ls_{stem}")

    def load(self, ref: Ref) -> Element:
        return Element(self, ref)

    def element(self, value: Number | int) -> Element:
        return Element(self, Number.of(self.b, value))

    def calls(self, operation: FieldOperation, stem: str) -> bool:
        """Whether the schedule has this operation called rather than inlined.

        An operation's own kernel always inlines it, and add_scaled counts as addition's own.
        """
        own = self.b.kernel.removesuffix("_scaled") == f"{stem}_{operation}"
        return operation in self.b.choices.call and not own

    def call(self, kernel: str, shape: Shape, *arguments: Ref | int) -> Ref:
        """Call a kernel whose first parameter is its result."""
        self.b.call(kernel, result := self.b.scratch(shape), *arguments)
        return result

    def materialize(self, value: Stored, shape: Shape) -> Ref:
        """The value's place in RAM, so that it can be passed to a kernel."""
        home = value.home
        in_flash = home is not None and home.address.region.kind == "constant"
        if home is None or (in_flash and self.b.traits.separate_flash):
            store([value], home := self.b.scratch(shape))
            value.home = home
        return home

    def apply(self, operation: str, *operands: Element | int) -> Element:
        """Call one of this field's kernels."""
        arguments = [x if isinstance(x, int) else x.in_memory() for x in operands]
        return self.load(self.call(f"{self.stem}_{operation}", self.shape, *arguments))

    def dot(self, *pairs: tuple[Element, Element], factor: int = 1) -> Element:
        """factor·Σ x·y, inline, and reduced once."""

        def products() -> Iterator[Sum]:
            for x, y in pairs:
                if x is y and (name := self.b.choices.square) in SQUARE:
                    self.b.method(f"{name.replace('sbd', 'SBD')} squaring")
                    yield SQUARE[name](x.number, self.b.choices.block)
                elif mersenne.folds_karatsuba(self.prime, x.number, y.number):
                    yield mersenne.karatsuba(x.number, y.number)
                else:
                    yield multiply(self.b, x.number, y.number)

        result = REDUCE[self.b.choices.reduce](self.prime, products(), factor)
        self.b.method(f"{self.b.choices.reduce} reduction")
        return self.element(result)


class Element(Stored):
    """A residue. It is loaded, negated or scaled only when its limbs are first wanted."""

    def __init__(self, field: Field, source: Number | Ref | Element, factor: int = 1) -> None:
        self.field = field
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
        with self.field.b.comment("negate"):
            return -(-x.max // p) * p - x, -self._factor

    @property
    def number(self) -> Number:
        """Some number of this residue. It is beyond the prime's bound only after a negation."""
        if self._number is None:
            if (home := self.home) is not None and not isinstance(self._source, Element):
                self._number = home.load()
            else:
                x, factor = self._part()
                self._number = x if factor == 1 else self._fold([(x, factor)]).number
        return self._number

    def _fold(self, parts: pseudo_mersenne.Parts) -> Element:
        return self.field.element(pseudo_mersenne.fold(self.field.prime, parts))

    def canonical(self) -> Number:
        """The number of this residue that is below p."""
        return self._below_p().number

    def _below_p(self) -> Element:
        field, b = self.field, self.field.b
        if field.calls("canonical", field.stem):
            shape = field.prime.shape(b.traits, field.shape.c_type, field.prime.p - 1)
            return field.load(field.call(f"{field.stem}_canonical", shape, self.in_memory()))
        return field.element(pseudo_mersenne.canonical(field.prime, self.number))

    def is_zero(self) -> Number:
        return self.canonical().is_zero()

    def settle(self, bound: int) -> None:
        """Bring it within `bound`, reducing no further than that needs.

        Afterwards it is in limbs or in the frame, so the kernel's inputs may be overwritten.
        """
        home = self.home
        in_frame = home is not None and home.address.region.kind == "scratch"
        if (home.cell.max if home is not None and in_frame else self.number.max) > bound:
            tight = bound < self.field.shape.cells[0].max
            reduced = self._below_p() if tight else self._fold([(self.number, 1)])
            self._source, self._number, self.home = reduced._source, reduced._number, reduced.home

    def store(self, ref: Ref) -> None:
        store([self], ref)

    def in_memory(self) -> Ref:
        return self.field.materialize(self, self.field.shape)

    @property
    def elements(self) -> list[Element]:
        return [self]

    def _operate(
        self, operation: FieldOperation, inline: Callable[[], Element], *others: Element
    ) -> Element:
        called = self.field.calls(operation, self.field.stem)
        return self.field.apply(operation, self, *others) if called else inline()

    def __add__(self, other: Element) -> Element:
        self._require_like(other)
        field, unscaled = self.field, other._source
        scaled = isinstance(unscaled, Element) and other._factor == field.factor
        if scaled and field.calls("add", field.stem):
            return field.apply("add_scaled", self, cast(Element, unscaled))
        return self._operate("add", lambda: self._fold([self._part(), other._part()]), other)

    def __sub__(self, other: Element) -> Element:
        self._require_like(other)
        return self._operate("sub", lambda: self._minus(other), other)

    def _minus(self, other: Element) -> Element:
        if not self.field.b.traits.free_addends:
            difference = pseudo_mersenne.subtract(self.field.prime, self.number, other.number)
            if difference is not None:
                return self.field.element(difference)
        return self._fold([Element(self.field, other, -1)._part(), self._part()])

    def __mul__(self, other: Element) -> Element:
        self._require_like(other)
        return self._operate("mul", lambda: self.field.dot((self, other)), other)

    def square(self) -> Element:
        if self.field.b.choices.square == "called":
            return self.field.apply("mul", self, self)
        return self._operate("sqr", lambda: self.field.dot((self, self)))

    def __neg__(self) -> Element:
        return self._operate("neg", lambda: Element(self.field, self, -1))

    def conjugate(self) -> Element:
        """A prime field has no automorphism but this."""
        return self

    def __rmul__(self, factor: int) -> Element:
        if operator.index(factor) == 2 and self.field.calls("add", self.field.stem):
            return self + self
        return Element(self.field, self, factor)

    def squares(self, count: int) -> Element:
        """The element to the power 2^count."""
        if operator.index(count) < 0:
            self.field.b.fail("a count of squarings cannot be negative")
        result = self
        for done in range(0, count, MAX_SQUARINGS):
            result = self.field.apply("sqr_n", result, min(count - done, MAX_SQUARINGS))
        return result

    def power(self, exponent: int) -> Element:
        if operator.index(exponent) < 1:
            self.field.b.fail("an exponent is at least 1: the inverse is the power p − 2")
        return power(self, exponent, Element.squares, Element.__mul__)

    def unless(self, bit: Number, other: Element) -> Element:
        """This element, or the other one if the bit is set."""
        self._require_like(other)
        return self.field.element(select(bit, self.number, other.number))
