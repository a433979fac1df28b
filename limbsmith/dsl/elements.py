"""Elements of a prime field. Their steps are the generator's, which the schedule has called."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal, NoReturn

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Kernel, Shape
from limbsmith.generator.fields.decisions import BIT, Decisions
from limbsmith.generator.fields.field import Element as InnerElement
from limbsmith.generator.fields.field import Field as InnerField
from limbsmith.generator.fields.inversion import Inversion
from limbsmith.generator.fields.powers import fixed_power
from limbsmith.generator.fields.prime import Prime
from limbsmith.generator.statement import AsResidue, Reading
from .arithmetic import within
from .errors import Line, describe, fail
from .integers import Integer, as_integer, natural
from .trace import Scalar, Step, Symbolic, current, range_of, record, record_early
from .types import Leaf, number

SMALL_FACTOR = 2**24  # a constant below this scales an element, and any other multiplies it


Part = Literal["arithmetic", "selection", "inversion"]


@cache
def _inner_field(prime: Prime, name: str) -> InnerField:
    return InnerField(prime, name, private=True)


@cache
def _helpers(field: InnerField, part: Part) -> list[Kernel]:
    if part == "arithmetic":
        return field.kernels
    if part == "selection":
        return [Decisions(field).choose]
    inversion = Inversion(field, "inv", lambda a: fixed_power(a, field.prime.p - 2))
    return [replace(x, private=True) for x in inversion.kernels]


@dataclass(frozen=True)
class FieldType(Leaf):
    prime: Prime
    name: str
    line: Line = field(compare=False)

    def __str__(self) -> str:
        return f"an element of {self.name}"

    @property
    def inner(self) -> InnerField:
        return _inner_field(self.prime, self.name)

    @property
    def shape(self) -> Shape:
        return self.inner.shape

    def reading(self, traits: Traits) -> Reading:
        return AsResidue(self.prime.p, self.prime.constant_form(1, traits))

    def build(self, steps: Iterator[Step]) -> Element:
        return Element(self, next(steps))

    def _steps(self, value: object, what: str) -> list[Step]:
        self.need("arithmetic")
        if isinstance(value, int):
            residue = value % self.prime.p
            return [record_early(lambda b: self.inner.integer(b, residue).number)]
        if isinstance(value, Element) and value._field != self:
            self.refuse(value, what, "fields do not mix, so convert it with F(x.to_int())")
        if not isinstance(value, Element):
            self.refuse(value, what, "write F(x) to make an element of an integer")
        return [value._step]

    def need(self, part: Part) -> Kernel:
        """Say that the kernel which is being described uses this part. Gives its last kernel."""
        current().needs[helpers := Helpers(self, part)] = None
        return helpers.kernels[-1]

    def element(self, value: Ref | Number) -> InnerElement:
        return self.inner.load(value) if isinstance(value, Ref) else self.inner.element(value)

    def held(self, x: InnerElement) -> Ref | Number:
        """In memory if its users are likely to be calls, and otherwise in limbs."""
        return x.in_memory() if x.home is not None or "mul" in x.b.choices.call else x.number

    def select(self, bit: Step, if_true: Step, if_false: Step) -> Step:
        """It is called if the schedule has additions called, and otherwise inlined."""
        choose = self.need("selection")

        def run(b: Builder, by: Ref | Number, x: Ref | Number, y: Ref | Number) -> Ref | Number:
            chosen, first, second = within(number(by), 1), self.element(y), self.element(x)
            if "add" not in b.choices.call:
                return self.held(first.unless(chosen, second))
            (place := b.scratch(BIT)).store(chosen)
            return self.held(first.apply(choose, second, place))

        return record(run, bit, if_true, if_false)

    def load(self, ref: Ref) -> Ref | Number:
        return self.held(self.inner.element(ref.load()))

    def store(self, ref: Ref, value: Ref | Number) -> None:
        self.inner.element(self.element(value).number).store(ref)

    def of_integer(self, value: object) -> Element:
        if isinstance(value, int) or (isinstance(value, Element) and value._field == self):
            result: Element = self.convert(value, "the value")
            return result
        x = as_integer(value)
        low, high = range_of(x)
        if low == high:
            return self.of_integer(low)
        if low < 0:
            x -= low // self.prime.p * self.prime.p
        bound = range_of(x)[1]

        def run(b: Builder, given: Ref | Number) -> Ref | Number:
            return self.held(self.inner.from_number(within(number(given), bound)))

        self.need("arithmetic")
        return Element(self, record(run, natural(x)))


@dataclass(frozen=True)
class Helpers:
    """Private kernels of a field. A library has those of each part that its kernels use."""

    field: FieldType
    part: Part

    @property
    def kernels(self) -> list[Kernel]:
        """Each callee comes before its callers."""
        return _helpers(self.field.inner, self.part)


class Element(Scalar):
    __slots__ = ("_field",)

    def __init__(self, field: FieldType, step: Step) -> None:
        self._field, self._step = field, step

    def __repr__(self) -> str:
        return str(self._field)

    def _steps(self, *others: object) -> list[Step]:
        return [y for x in (self, *others) for y in self._field.steps(x, "the other operand")]

    def _operate(self, operation: Callable[..., InnerElement], *others: object) -> Element:
        field = self._field

        def run(b: Builder, *given: Ref | Number) -> Ref | Number:
            return field.held(operation(*map(field.element, given)))

        return Element(field, record(run, *self._steps(*others)))

    def __add__(self, other: object) -> Element:
        return self._operate(operator.add, other)

    def __sub__(self, other: object) -> Element:
        return self._operate(operator.sub, other)

    def __rsub__(self, other: object) -> Element:
        return self._operate(lambda x, y: y - x, other)

    def __neg__(self) -> Element:
        return self._operate(operator.neg)

    def __pos__(self) -> Element:
        return self

    def __mul__(self, other: object) -> Element:
        if isinstance(other, int):
            p = self._field.prime.p
            factor = other % p
            if factor < 2:
                return self if factor else self._field.of_integer(0)
            if factor < SMALL_FACTOR:
                return self._operate(lambda x: factor * x)
            if p - factor < SMALL_FACTOR:
                return -(self * (p - factor))
        if isinstance(other, Element) and other._step is self._step:
            return self._operate(InnerElement.square)
        return self._operate(operator.mul, other)

    def __pow__(self, exponent: object) -> Element:
        if not isinstance(exponent, int):
            fail(
                f"an exponent must be a Python int, and this is {describe(exponent)}: for one that "
                "is known only when the kernel runs, square and `select` in a loop over its bits"
            )
        if exponent < 0:
            return (self**-exponent).inverse()
        if exponent == 0:
            return self._field.of_integer(1)
        n = (exponent - 1) % (self._field.prime.p - 1) + 1
        if n < 4:
            return self if n == 1 else self ** (n - 1) * self
        return self._operate(lambda x: fixed_power(x, n))

    def inverse(self) -> Element:
        """1/x, or 0 if x is 0."""
        invert = self._field.need("inversion")
        return self._operate(lambda x: x.apply(invert))

    def __truediv__(self, other: object) -> Element:
        if isinstance(other, int):
            if other % (p := self._field.prime.p) == 0:
                fail("this divides by zero: write a divisor that is no multiple of the prime")
            return self * pow(other, -1, p)
        divisor: Element = self._field.convert(other, "the divisor")
        return self * divisor.inverse()

    def __rtruediv__(self, other: object) -> Element:
        return self.inverse() * other

    def _integer(self, operation: Callable[[InnerElement], Number], bound: int) -> Integer:
        element = self._field.element
        return Integer(record(lambda b, x: operation(element(x)), *self._steps()), 0, bound)

    def to_int(self) -> Integer:
        """The integer below the prime that it stands for."""
        return self._integer(InnerElement.to_number, self._field.prime.p - 1)

    def __eq__(self, other: object) -> Integer:  # type: ignore[override]
        is_zero = isinstance(other, int) and other == 0
        return (self if is_zero else self - other)._integer(InnerElement.is_zero, 1)

    def __ne__(self, other: object) -> Integer:  # type: ignore[override]
        return (self == other) ^ 1

    def _as_integer(self, *_: object) -> NoReturn:
        fail("an element has only +, -, *, /, **, == and !=: write x.to_int() for its integer")

    __radd__, __rmul__, __hash__ = __add__, __mul__, Symbolic.__hash__
    __lt__ = __le__ = __gt__ = __ge__ = __abs__ = __invert__ = __rpow__ = _as_integer
    __and__ = __or__ = __xor__ = __rand__ = __ror__ = __rxor__ = _as_integer
    __lshift__ = __rshift__ = __floordiv__ = __mod__ = __divmod__ = _as_integer

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        fail(
            f"an element has no `{name}`: its methods are inverse() and to_int(), its square is "
            'x * x, and its bytes are x.to_int().to_bytes(length, "little")'
        )


def field_of(x: Element) -> FieldType:
    return x._field
