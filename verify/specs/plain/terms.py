"""Whole numbers that are not known, as expressions with Python's own meaning for each operator.

Equal expressions are one object. Each has an interval, unless it is too large for one. Every
operation takes plain ints too, so to put ints in place of the variables is to evaluate it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

Number = Any  # an int or a Term
Interval = tuple[int, int] | None
Operation = Literal[
    "variable",  # data: a key
    "entry",  # of a buffer of run-time length. Its operand is the index; data: buffer and cell
    "sum",  # data: the constant, and then each operand's factor
    "product",
    "power",  # data: the exponent and the modulus
    "remainder",  # data: the divisor
    "quotient",
    "and",
    "or",
    "xor",
    "negative",  # 1 if its operand is below 0
    "zero",
    "choice",  # a bit, the value if that is 1, and the value if it is 0
]
LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
MAX_BITS = 4096  # of an interval's ends


class Unfollowed(Exception):
    """The specification may be right, but it cannot be run on unknowns. This says what to write."""


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    terms: Terms
    serial: int  # greater than those of its operands
    operation: Operation
    operands: tuple[Number, ...]
    data: tuple[Any, ...]
    interval: Interval
    depth: int  # of its operands within operands

    def __add__(self, other: Number) -> Number:
        return self.terms.sum([(self, 1), (other, 1)])

    def __sub__(self, other: Number) -> Number:
        return self.terms.sum([(self, 1), (other, -1)])

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __neg__(self) -> Number:
        return self * -1

    def __mul__(self, other: Number) -> Number:
        return self.terms.product(self, other)

    def __pow__(self, exponent: int) -> Number:
        if exponent < 2:
            return self if exponent else 1
        half = self ** (exponent // 2)
        return half * half * self ** (exponent % 2)

    def __floordiv__(self, divisor: int) -> Number:
        return self.terms.quotient(self, divisor)

    def __mod__(self, divisor: int) -> Number:
        return self.terms.remainder(self, divisor)

    def __bool__(self) -> bool:
        raise Unfollowed("it needs to know a value that depends on the inputs")

    __radd__, __rmul__ = __add__, __mul__


def interval_of(x: Number) -> Interval:
    return x.interval if isinstance(x, Term) else (x, x)


def lies_in(x: Number, low: int, high: int) -> bool:
    return (ends := interval_of(x)) is not None and low <= ends[0] and ends[1] <= high


def hull(*intervals: Interval) -> Interval:
    ends = [end for x in intervals for end in x or ()]
    return (min(ends), max(ends)) if all(intervals) else None


def parts_of(x: Number) -> tuple[int, dict[Term, int]]:
    """As a sum: its constant, and the factor of each term."""
    if not isinstance(x, Term):
        return int(x), {}
    if x.operation == "sum":
        return x.data[0], dict(zip(x.operands, x.data[1:], strict=True))
    return 0, {x: 1}


def within(values: Iterable[Number], known: Container[Term] = ()) -> list[Term]:
    """All the terms that these are made of, each after its operands, down to the known ones."""
    found: set[Term] = set()
    waiting = list(values)
    while waiting:
        if isinstance(x := waiting.pop(), Term) and x not in found and x not in known:
            found.add(x)
            waiting += x.operands
    return sorted(found, key=lambda x: x.serial)


class Terms:
    """Makes the terms of one proof."""

    def __init__(self) -> None:
        self._made: dict[object, Term] = {}
        # Inside a loop, each of these variables is also known to equal a sum of smaller ones.
        self._splits: dict[Term, Number] = {}
        self.origins: dict[
            Term, dict[tuple[Term, int], None]
        ] = {}  # of each byte: a number, an index
        self._indices: dict[Term, tuple[Number, Number]] = {}

    def __len__(self) -> int:
        return len(self._made)

    def _make(
        self, operation: Operation, operands: Iterable[Number], ends: Interval, *data: Any
    ) -> Number:
        if ends and ends[0] == ends[1]:
            return ends[0]
        if (key := (operation, operands := tuple(operands), data)) not in self._made:
            ends = ends if ends and max(map(abs, ends)).bit_length() <= MAX_BITS else None
            depth = max((x.depth + 1 for x in operands if isinstance(x, Term)), default=0)
            self._made[key] = Term(self, len(self._made), operation, operands, data, ends, depth)
        return self._made[key]

    def variable(self, name: object, ends: Interval) -> Number:
        """A new one each time."""
        return self._make("variable", (), ends, name, len(self._made))

    def index(self, passes: Term) -> Number:
        """The number of a pass, from 0, in any loop of so many passes."""
        if passes not in self._indices:
            assert passes.interval
            ends = 0, passes.interval[1] - 1
            self._indices[passes] = self.variable("index", ends), self.variable("rest", ends)
        return self._indices[passes][0]

    @contextmanager
    def inside(self, passes: Term, later: int = 0) -> Iterator[None]:
        """In a pass that at least so many others follow. `passes` is a variable and a constant."""
        constant, (blocks,) = parts_of(passes)
        total = self.index(passes) + 1 + later + self._indices[passes][1]
        self._splits = {blocks: total - constant}
        try:
            yield
        finally:
            self._splits = {}

    def entry(self, buffer: str, cell: int, index: Number, most: int) -> Number:
        return self._make("entry", [index], (0, most), buffer, cell, most)

    def sum(self, addends: Iterable[tuple[Number, int]]) -> Number:
        constant, factors = 0, dict[Term, int]()
        for addend, factor in addends:
            more, parts = parts_of(addend)
            constant += more * factor
            for x, n in parts.items():
                factors[x] = factors.get(x, 0) + n * factor
        kept = sorted((x for x in factors if factors[x]), key=lambda x: x.serial)
        if not constant and [factors[x] for x in kept] == [1]:
            return kept[0]
        spans = [sorted(end * factors[x] for end in x.interval or ()) for x in kept]
        ends = None
        if all(spans):
            ends = constant + sum(x[0] for x in spans), constant + sum(x[1] for x in spans)
        return self._make("sum", kept, ends, constant, *(factors[x] for x in kept))

    def product(self, x: Number, y: Number) -> Number:
        for one, other in (x, y), (y, x):
            if not isinstance(other, Term):
                return self.sum([(one, other)])
        ends = [m * n for m in x.interval or () for n in y.interval or ()]
        span = (max(min(ends), 0) if x is y else min(ends), max(ends)) if ends else None
        return self._make("product", sorted((x, y), key=lambda z: z.serial), span)

    def power(self, x: Number, exponent: int, modulus: int) -> Number:
        if not isinstance(x, Term) or not exponent:
            return pow(x if exponent else 1, exponent, modulus)
        return self._make("power", [x], (0, modulus - 1), exponent, modulus)

    def _apart(self, x: Number, divisor: int) -> tuple[Number, Number]:
        """w and r such that x = w·divisor + r. The first takes every term that it can."""
        constant, parts = parts_of(x)
        whole = self.sum((y, n // divisor) for y, n in parts.items() if n % divisor == 0)
        rest = self.sum([(x, 1), (whole, -divisor)])
        if (ends := interval_of(rest)) and ends[0] // divisor == ends[1] // divisor:
            return whole + ends[0] // divisor, rest - ends[0] // divisor * divisor
        if constant % divisor == 0:
            return whole + constant // divisor, rest - constant
        return whole, rest

    def quotient(self, x: Number, divisor: int) -> Number:
        if not isinstance(x, Term):
            return x // divisor
        if divisor < 0:
            return self.quotient(-x, -divisor)
        whole, rest = self._apart(x, divisor)
        if lies_in(rest, 0, divisor - 1):
            return whole
        ends = rest.interval and (rest.interval[0] // divisor, rest.interval[1] // divisor)
        return whole + self._make("quotient", [rest], ends, divisor)

    def remainder(self, x: Number, divisor: int) -> Number:
        if not isinstance(x, Term):
            return x % divisor
        if divisor < 0:
            return -self.remainder(-x, -divisor)
        rest = self._apart(x, divisor)[1]
        if lies_in(rest, 0, divisor - 1):
            return rest
        if rest.operation == "remainder" and rest.data[0] % divisor == 0:
            return self.remainder(rest.operands[0], divisor)
        return self._make("remainder", [rest], (0, divisor - 1), divisor)

    def field(self, x: Number, low: int, count: int) -> Number:
        """`count` bits, from bit `low` up."""
        return self.remainder(self.quotient(x, 1 << low), 1 << count)

    def logic(self, name: Operation, x: Number, y: Number) -> Number:
        """If the term that it makes has an interval, its operands are not negative."""
        x, y = sorted((x, y), key=lambda z: z.serial if isinstance(z, Term) else len(self))
        if not isinstance(x, Term):
            return int(LOGIC[name](x, y))
        if x is y:
            return 0 if name == "xor" else x
        if name == "and" and not isinstance(y, Term) and y >= 0 and y & y + 1 == 0:
            return x % (y + 1)
        ours, theirs = interval_of(x), interval_of(y)
        for ends, other_ends, one, other in (ours, theirs, x, y), (theirs, ours, y, x):
            if ends and ends[0] >= 0:
                room = 1 << ends[1].bit_length()
                if not isinstance(low := other % room, Term) and low == 0:  # no bit is in both
                    return 0 if name == "and" else one + other
                if name == "and" and not (other_ends and other_ends[0] >= 0):
                    return self.logic(name, one, low)
        if not (ours and theirs):
            return self._make(name, (x, y), None)
        room = 1 << max(abs(end).bit_length() for end in (*ours, *theirs))
        if min(ours[0], theirs[0]) < 0:  # in two's complement
            signs = self.logic(name, self.negative(x), self.negative(y))
            return self.logic(name, x % room, y % room) - signs * room
        return self._make(name, (x, y), (0, min(ours[1], theirs[1]) if name == "and" else room - 1))

    def _known(self, x: Number) -> Iterator[tuple[int, int]]:
        """Intervals that hold it."""
        constant, parts = parts_of(x)
        split = self.sum([(constant, 1), *((self._splits.get(y, y), n) for y, n in parts.items())])
        return filter(None, map(interval_of, (x, split)))

    def negative(self, x: Number) -> Number:
        for low, high in self._known(x):
            if low >= 0 or high < 0:
                return int(high < 0)
        return -x if x.interval == (-1, 0) else self._make("negative", [x], (0, 1))

    def zero(self, x: Number) -> Number:
        for low, high in self._known(x):
            if low > 0 or high < 0 or low == high:
                return int(low == 0)
        if x.interval in ((0, 1), (-1, 0)):
            return 1 - x if x.interval[1] else 1 + x
        return self._make("zero", [-x if x.operation == "sum" and x.data[1] < 0 else x], (0, 1))

    def choice(self, bit: Number, one: Number, zero: Number) -> Number:
        if not isinstance(bit, Term):
            return one if bit else zero
        if not isinstance(gap := one - zero, Term):
            return zero + bit * gap
        if bit.operation == "sum" and bit.data == (1, -1):
            return self.choice(bit.operands[0], zero, one)
        ends = hull(interval_of(one), interval_of(zero))
        return self._make("choice", (bit, one, zero), ends)

    def all(self, bits: Iterable[Number]) -> Number:
        return reduce(lambda x, y: self.logic("and", x, y), bits, 1)

    def replaced(self, values: Iterable[Number], variables: Mapping[Term, Number]) -> list[Number]:
        values, known = list(values), dict(variables)
        for x in within(values, known):
            known[x] = self._remade(x, [known.get(y, y) for y in x.operands])
        return [known.get(x, x) for x in values]

    def evaluated(self, value: Number, leaf: Callable[[Term], int], known: dict[Term, int]) -> int:
        """With `leaf` of each variable and entry. `known` gains the value of every term in it."""
        for x in within([value], known):
            if x.operation in ("variable", "entry"):
                known[x] = leaf(x)
            else:
                known[x] = self._remade(x, [known.get(y, y) for y in x.operands])
        return known[value] if isinstance(value, Term) else int(value)

    def _remade(self, x: Term, operands: list[Number]) -> Number:
        match x.operation:
            case "variable":
                return x
            case "entry":
                return self.entry(x.data[0], x.data[1], operands[0], x.data[2])
            case "sum":
                if Term not in map(type, operands):
                    return x.data[0] + sum(map(operator.mul, operands, x.data[1:]))
                return self.sum(zip([1, *operands], x.data, strict=True))
            case "and" | "or" | "xor":
                return self.logic(x.operation, *operands)
        return getattr(self, x.operation)(*operands, *x.data)
