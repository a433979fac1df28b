"""Integers, which are exact as Python's are. Each has the interval that it is known to lie in.

The builder's numbers are never negative. So an integer that may be is kept as the difference of two
that are not, until an operator such as % or < makes something of it that is not.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, NoReturn

from limbsmith.generator.arithmetic.selection import select
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Shape, aligned_number, byte_string
from limbsmith.generator.statement import AsInteger, Reading
from . import arithmetic
from .arrays import ByteString, BytesType, in_order
from .errors import describe, fail, whole_number
from .trace import Bounded, Scalar, Step, Symbolic, is_secret, range_of, record, record_early
from .types import MAX_LEAVES, Holder, Leaf, number

WORD_BITS = 32
MAX_BITS = 1024  # of a type
MAX_WORKING_BITS = 4096  # of any value


@dataclass(frozen=True)
class IntegerType(Leaf):
    bits: int

    def __str__(self) -> str:
        return f"UInt[{self.bits}]"

    @property
    def max(self) -> int:
        return (1 << self.bits) - 1

    @property
    def shape(self) -> Shape:
        return aligned_number(-(-self.bits // WORD_BITS) * WORD_BITS // 8, self.max, "uint32_t")

    def reading(self, traits: Traits) -> Reading:
        return AsInteger()

    def build(self, steps: Iterator[Step]) -> Integer:
        return Integer(next(steps), 0, self.max)

    def _steps(self, value: object, what: str) -> list[Step]:
        if not isinstance(value, int | Integer):
            self.refuse(
                value, what, 'write x.to_int() for an element, or .to_int("little") for bytes'
            )
        require_within(value, self.bits, what)
        return [natural(value)]

    def convert(self, value: object, what: str) -> Integer:
        self.steps(value, what)
        return as_integer(value)  # with its own interval, which may be narrower

    def select(self, bit: Step, if_true: Step, if_false: Step) -> Step:
        x, y = (Integer(step, 0, self.max) for step in (if_true, if_false))
        return natural(choose(Integer(bit, 0, 1), x, y))

    def load(self, ref: Ref) -> Number:
        return number(ref)

    def store(self, ref: Ref, value: Ref | Number) -> None:
        ref.store(arithmetic.within(number(value), self.max))


class _ByteType(IntegerType):
    @property
    def shape(self) -> Shape:
        return byte_string(1)


BYTE = _ByteType(8)


def _show(n: int) -> str:
    if abs(n) < 10**6:
        return str(n)
    return f"about {'-' if n < 0 else ''}2^{(abs(n) - 1).bit_length()}"


def require_natural(x: Integer | int, what: str, cure: str) -> None:
    if (low := range_of(x)[0]) < 0:
        fail(f"{what} may be negative, as low as {_show(low)}: {cure}")


def require_within(x: Integer | int, bits: int, what: str) -> None:
    wrap = f"`(...) % 2**{bits}` to wrap it round"
    require_natural(x, what, f"write {wrap}, or add enough to it")
    if (needed := range_of(x)[1].bit_length()) > bits:
        fail(f"{what} may need {needed} bits, and has room for {bits}: widen it, or write {wrap}")


def as_integer(x: object) -> Integer:
    if isinstance(x, Integer):
        return x
    if isinstance(x, Holder):
        fail(f"this is {x!r}: write `.value` after its name to read what it holds")
    if isinstance(x, float):
        fail(f"a kernel has no floats, and this is {x}: write an int, and // to divide ints")
    if not isinstance(x, int):
        fail(
            f"an integer is wanted here, and this is {describe(x)}: write x.to_int() for an "
            'element, or x.to_int("little") for bytes'
        )
    if x < 0:
        return Negative(as_integer(0), as_integer(-x), x, x)
    return Integer(record_early(lambda b: b.number(int(x))), int(x), int(x), secret=False)


def natural(x: Integer | int) -> Step:
    """The step of one that is not negative."""
    return as_integer(x)._step


def computed(run: Callable[..., Number], low: int, high: int, *operands: Integer) -> Integer:
    """What `run` makes of the operands' numbers."""
    if low == high:
        return as_integer(low)
    steps = dict.fromkeys(x._step for x in operands)  # so that a square loads its operand once

    def replayed(b: Builder, *given: Ref | Number) -> Number:
        numbers = dict(zip(steps, map(number, given), strict=True))
        bounded = {x._step: arithmetic.within(numbers[x._step], x._high) for x in operands}
        return arithmetic.within(run(*(bounded[x._step] for x in operands)), high)

    return Integer(record(replayed, *steps), low, high, any(map(is_secret, operands)))


def _difference(plus: Integer, minus: Integer, low: int, high: int) -> Integer:
    if low < 0:
        return Negative(plus, minus, low, high)
    if minus._high == 0:
        return plus
    return computed(partial(arithmetic.difference, bound=high), low, high, plus, minus)


def _binary(method: Callable[[Integer, Integer], Integer]) -> Callable[[Integer, object], Integer]:
    """The other operand may be a Python int. If it is an element, that answers."""

    @wraps(method)
    def checked(self: Integer, other: object) -> Any:
        if isinstance(other, Scalar) and not isinstance(other, Integer):
            return NotImplemented
        return method(self, as_integer(other))

    return checked


def _constant(x: object, what: str, least: int) -> int:
    low, high = range_of(as_integer(x))
    if low != high:
        fail(f"{what} must be a constant: make the result for each value, and choose with `select`")
    if low < least:
        fail(f"{what} must be at least {least}, and this is {_show(low)}")
    return low


def _require_room(bits: int) -> None:
    if bits > MAX_WORKING_BITS:
        fail(
            f"this may need {_show(bits)} bits, and an integer has at most {MAX_WORKING_BITS}: "
            "reduce it on the way with %, or compute in a Field"
        )


class Integer(Bounded):
    __slots__ = ()

    def __init__(self, step: Step, low: int, high: int, secret: bool = True) -> None:
        _require_room(high.bit_length())
        self._step, self._low, self._high, self._secret = step, low, high, secret

    def __repr__(self) -> str:
        return f"an integer from {_show(self._low)} to {_show(self._high)}"

    def _parts(self) -> tuple[Integer, Integer]:
        """Two that are not negative, of which it is the difference."""
        return self, as_integer(0)

    @_binary
    def __add__(self, other: Integer) -> Integer:
        low, high = self._low + other._low, self._high + other._high
        if min(self._low, other._low) >= 0:
            return computed(arithmetic.add, low, high, self, other)
        (a, b), (c, d) = self._parts(), other._parts()
        return _difference(a + c, b + d, low, high)

    def __neg__(self) -> Integer:
        plus, minus = self._parts()
        return _difference(minus, plus, -self._high, -self._low)

    def __pos__(self) -> Integer:
        return self

    def __invert__(self) -> Integer:
        return -1 - self if self._low < 0 else Complement(self)

    @_binary
    def __sub__(self, other: Integer) -> Integer:
        return self + -other

    @_binary
    def __rsub__(self, other: Integer) -> Integer:
        return other + -self

    @_binary
    def __mul__(self, other: Integer) -> Integer:
        if self._low == self._high and other._low != other._high:
            return other * self
        corners = [x * y for x in range_of(self) for y in range_of(other)]
        low, high = min(corners), max(corners)
        if min(self._low, other._low) < 0:
            (a, b), (c, d) = self._parts(), other._parts()
            return _difference(a * c + b * d, a * d + b * c, low, high)
        if other._low == other._high and other._low.bit_count() == 1:
            return self << other._low.bit_length() - 1
        return computed(arithmetic.product, low, high, self, other)

    def __pow__(self, exponent: object, modulus: object = None) -> Integer:
        if modulus is not None:
            fail("a kernel has no pow(x, e, m): write F(x) ** e, with F = Field(m)")
        n = _constant(exponent, "an exponent", 0)
        _require_room(n * (max(self._high, -self._low).bit_length() - 1))
        if n < 2:
            return self if n else as_integer(1)
        half = self ** (n // 2)
        return half * half * self if n % 2 else half * half

    def __lshift__(self, distance: object) -> Integer:
        n = _constant(distance, "the distance of a shift", 0)
        _require_room(n)
        if self._low < 0:
            return self * (1 << n)
        return computed(lambda x: x << n, self._low << n, self._high << n, self)

    def __rshift__(self, distance: object) -> Integer:
        n = _constant(distance, "the distance of a shift", 0)
        _require_room(n)
        return self // (1 << n)

    def __floordiv__(self, divisor: object) -> Integer:
        d = _constant(divisor, "a divisor", 1)
        low, high = self._low // d, self._high // d
        if low < 0:
            return (self - low * d) // d + low
        if d.bit_count() == 1:
            return computed(lambda x: x >> d.bit_length() - 1, low, high, self)
        # The reciprocal is too large by less than 2^−shift, so x times it is by less than 1/d.
        shift = (self._high * d).bit_length()
        return computed(lambda x: x >> shift, low, high, self * -(-(1 << shift) // d))

    def __mod__(self, divisor: object) -> Integer:
        d = _constant(divisor, "a divisor", 1)
        if (quotient := self._low // d) == self._high // d:
            return self - quotient * d if quotient else self
        if d.bit_count() == 1:
            return self._lowest(d.bit_length() - 1)
        lifted = self - quotient * d if quotient < 0 else self
        return _difference(lifted, lifted // d * d, 0, d - 1)

    def _lowest(self, bits: int) -> Integer:
        return computed(lambda x: x.low(bits), 0, (1 << bits) - 1, self)

    def __divmod__(self, divisor: object) -> tuple[Integer, Integer]:
        return self // divisor, self % divisor

    def __truediv__(self, other: object) -> NoReturn:
        fail("/ would make a float of integers: write // to round down, or divide in a Field")

    def __rfloordiv__(self, other: object) -> Integer:
        return as_integer(other) // self

    def __rmod__(self, other: object) -> Integer:
        return as_integer(other) % self

    def __rlshift__(self, other: object) -> Integer:
        return as_integer(other) << self

    def __rrshift__(self, other: object) -> Integer:
        return as_integer(other) >> self

    def __rpow__(self, other: object) -> Integer:
        return as_integer(other) ** self

    def __iter__(self) -> NoReturn:
        fail("an integer has no entries: write `for i in repeat(count)`, or take x.to_bytes(...)")

    def __abs__(self) -> Integer:
        return choose(self < 0, -self, self) % (1 << max(self._high, -self._low).bit_length())

    @_binary
    def __and__(self, other: Integer) -> Integer:
        x, y = (self, other) if other._low >= 0 else (other, self)
        require_natural(y, "each operand of &", "write `(...) % 2**n` round one of them")
        if x._low < 0:
            x %= 1 << y._high.bit_length()
        if x._low == x._high and y._low == y._high:
            return as_integer(x._low & y._low)
        return computed(operator.and_, 0, min(x._high, y._high), x, y)

    def _logic(self, other: Integer, sign: str, run: Callable[[Any, Any], Any]) -> Integer:
        for x in self, other:
            require_natural(x, f"an operand of {sign}", "write `(...) % 2**n` round it")
        if self._low == self._high and other._low == other._high:
            return as_integer(run(self._low, other._low))
        ones = (1 << max(self._high, other._high).bit_length()) - 1
        low = max(self._low, other._low) if sign == "|" else 0
        return computed(run, low, min(ones, self._high + other._high), self, other)

    @_binary
    def __or__(self, other: Integer) -> Integer:
        return self._logic(other, "|", operator.or_)

    @_binary
    def __xor__(self, other: Integer) -> Integer:
        return self._logic(other, "^", operator.xor)

    def _sides(self, other: Integer) -> tuple[Integer, Integer]:
        """Two that are not negative, and compare as these do."""
        (a, b), (c, d) = self._parts(), other._parts()
        return a + d, c + b

    def _below(self, other: Integer) -> Integer:
        surely, maybe = int(self._high < other._low), int(self._low < other._high)
        return computed(arithmetic.is_less, surely, maybe, *self._sides(other))

    @_binary
    def __lt__(self, other: Integer) -> Integer:
        return self._below(other)

    @_binary
    def __gt__(self, other: Integer) -> Integer:
        return other._below(self)

    @_binary
    def __le__(self, other: Integer) -> Integer:
        return other._below(self) ^ 1

    @_binary
    def __ge__(self, other: Integer) -> Integer:
        return self._below(other) ^ 1

    @_binary
    def __eq__(self, other: Integer) -> Integer:  # type: ignore[override]
        surely = self._low == self._high == other._low == other._high
        maybe = self._low <= other._high and other._low <= self._high
        return computed(arithmetic.is_equal, int(surely), int(maybe), *self._sides(other))

    @_binary
    def __ne__(self, other: Integer) -> Integer:  # type: ignore[override]
        return (self == other) ^ 1

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__
    __rtruediv__, __hash__ = __truediv__, Symbolic.__hash__

    def to_bytes(self, length: int, byteorder: str | None = None) -> ByteString:
        """As `int.to_bytes` does."""
        whole_number(length, "the length", 1, MAX_LEAVES)
        require_within(self, 8 * length, "the integer")
        highs = enumerate(min(self._high >> 8 * n, 255) for n in range(length))
        items = [computed(partial(arithmetic.byte, index=n), 0, high, self) for n, high in highs]
        return ByteString(BytesType(BYTE, length), in_order(items, byteorder))


class Negative(Integer):
    """One that may be negative. It has no step of its own."""

    __slots__ = ("_minus", "_plus")

    def __init__(self, plus: Integer, minus: Integer, low: int, high: int) -> None:
        self._plus, self._minus, self._low, self._high = plus, minus, low, high
        self._secret = plus._secret or minus._secret

    def _parts(self) -> tuple[Integer, Integer]:
        return self._plus, self._minus

    def _lowest(self, bits: int) -> Integer:
        run = partial(arithmetic.wrapped_difference, bits=bits)
        return computed(run, 0, (1 << bits) - 1, self._plus, self._minus)


class Complement(Negative):
    """~x, whose low bits need no subtraction."""

    __slots__ = ("_of",)

    def __init__(self, x: Integer) -> None:
        super().__init__(as_integer(0), x + 1, ~x._high, ~x._low)
        self._of = x

    def __mod__(self, divisor: object) -> Integer:
        d = _constant(divisor, "a divisor", 1)
        return self._of % d ^ d - 1 if d.bit_count() == 1 else super().__mod__(d)


def choose(bit: Integer, if_true: Integer, if_false: Integer) -> Integer:
    if bit._low == bit._high:
        return if_true if bit._low else if_false
    low, high = min(if_true._low, if_false._low), max(if_true._high, if_false._high)
    if low < 0:
        return choose(bit, if_true - low, if_false - low) + low
    return computed(select, low, high, bit, if_false, if_true)
