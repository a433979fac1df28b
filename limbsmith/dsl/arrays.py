"""Arrays and byte strings of a fixed length."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, NoReturn

from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Shape, byte_string
from limbsmith.generator.statement import AsBytes, AsList, Reading
from .errors import describe, fail
from .memory import Buffer, as_table, entry_at
from .trace import Bounded, Step, Symbolic, current, is_secret, range_of, record_early
from .types import Leaf, Type


@dataclass(frozen=True)
class ArrayType(Type):
    entry: Type
    count: int

    def __str__(self) -> str:
        return f"Array[{self.entry}, {self.count}]"

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        return self.entry.leaves * self.count

    @property
    def shape(self) -> Shape:
        return self.entry.shape.repeat(self.count)

    def reading(self, traits: Traits) -> Reading:
        return AsList(self.entry.reading(traits), self.count)

    def refs(self, ref: Ref) -> list[Ref]:
        return [leaf for entry in ref for leaf in self.entry.refs(entry)]

    def build(self, steps: Iterator[Step]) -> Entries:
        return Entries(self, [self.entry.build(steps) for _ in range(self.count)])

    def _steps(self, value: object, what: str) -> list[Step]:
        if not isinstance(value, Entries | list | tuple) or len(value) != self.count:
            self.refuse(value, what, f"give a list of {self.count} entries")
        return [y for n, x in enumerate(value) for y in self.entry.steps(x, f"entry {n} of {what}")]

    def parts(self) -> Iterator[Type]:
        yield self
        yield from self.entry.parts()


class BytesType(ArrayType):
    def __str__(self) -> str:
        return f"Bytes[{self.count}]"

    @property
    def shape(self) -> Shape:
        return byte_string(self.count)

    def reading(self, traits: Traits) -> Reading:
        return AsBytes(self.count)

    def refs(self, ref: Ref) -> list[Ref]:
        return [*ref.chunks(1)]

    def build(self, steps: Iterator[Step]) -> ByteString:
        return ByteString(self, [self.entry.build(steps) for _ in range(self.count)])

    def _steps(self, value: object, what: str) -> list[Step]:
        if not isinstance(value, ByteString | bytes | list | tuple) or len(value) != self.count:
            cure = (
                f'give {self.count} bytes, as x.to_bytes({self.count}, "little") does of an integer'
            )
            self.refuse(value, what, cure)
        return [y for n, x in enumerate(value) for y in self.entry.steps(x, f"byte {n} of {what}")]


def position(index: object, count: int) -> int | Bounded:
    """An index, which is a Python int from 0 if it can have only one value."""
    if not isinstance(index, int | Bounded):
        fail(f"an index must be an integer, and this is {describe(index)}")
    low, high = range_of(index)
    if low == high and -count <= low < count:
        return low % count
    if low < 0 or high >= count:
        cure = f"write an index from 0 to {count - 1}, such as `index % {count}`"
        fail(f"there are {count} entries, and the index is {describe(index)}: {cure}")
    return index


def in_order(items: Sequence[Any], byteorder: object) -> Sequence[Any]:
    """Turns bytes in that order into those from the lowest up, and back again."""
    if not isinstance(byteorder, str) or byteorder not in ("little", "big"):
        fail('give the order of the bytes: "little" or "big"')
    return items if byteorder == "little" else items[::-1]


class Entries(Symbolic):
    __slots__ = ("_items", "_table", "_type")

    def __init__(self, type_: ArrayType, items: Sequence[Any]) -> None:
        self._type, self._items = replace(type_, count=len(items)), tuple(items)
        self._table: Step | None = None

    def __repr__(self) -> str:
        return f"a value of {self._type}"

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __getitem__(self, index: object) -> Any:
        if isinstance(index, slice):
            return type(self)(self._type, self._items[index])
        if isinstance(index := position(index, len(self)), int):
            return self._items[index]
        return self._scanned(index) if is_secret(index) else self._addressed(index)

    def _scanned(self, index: Any) -> Any:
        """Every entry that the index may name is read, so no address depends on it."""
        low, high = range_of(index)
        found = self._items[low]
        for n in range(low + 1, high + 1):
            found = self._type.entry.chosen(index == n, self._items[n], found)
        return found

    def _addressed(self, index: Bounded) -> Any:
        type_, steps = self._type, self._type.steps(self, "the array")
        for step in steps:
            current().use(step)
            step.at_once |= step.changeable  # the table must outlive any write to their places
        self._table = self._table or record_early(lambda b, *xs: as_table(b, type_, xs), *steps)
        place = entry_at(self._table, type_.entry, type_.count, index, Buffer())
        entry = place.read()
        for _, step in place.buffer.reads:
            step.at_once = True  # a callee cannot always reach read-only data
        return entry

    def __setitem__(self, index: object, value: object) -> NoReturn:
        fail(
            "an input or a value cannot be written: annotate the parameter as InOut[...], or copy "
            "it into a `Variable(type, value)`"
        )

    def _like(self, other: object) -> list[Any]:
        if not isinstance(other, type(self) | bytes | list | tuple):
            self._type.refuse(other, "the other operand", "give a sequence of the same kind")
        return [self._type.entry.convert(x, "an entry of the other operand") for x in other]

    def _pairs(self, other: object) -> Iterator[tuple[Any, Any]]:
        if len(others := self._like(other)) != len(self):
            fail(f"the lengths are {len(self)} and {len(others)}: take slices of one length")
        return zip(self._items, others, strict=True)

    def __add__(self, other: object) -> Entries:
        return type(self)(self._type, [*self._items, *self._like(other)])

    def __radd__(self, other: object) -> Entries:
        return type(self)(self._type, [*self._like(other), *self._items])

    def __eq__(self, other: object) -> Any:
        return reduce(operator.and_, (x == y for x, y in self._pairs(other)), 1)

    def __ne__(self, other: object) -> Any:
        return (self == other) ^ 1

    __hash__ = Symbolic.__hash__


class ByteString(Entries):
    __slots__ = ()

    def to_int(self, byteorder: str | None = None) -> Any:
        """As `int.from_bytes` does."""
        raised = (x << 8 * n for n, x in enumerate(in_order(self._items, byteorder)))
        return reduce(operator.or_, raised, 0)

    def __bytes__(self) -> NoReturn:
        fail('these bytes are known only when the kernel runs: write data.to_int("little")')

    def __xor__(self, other: object) -> Entries:
        return ByteString(self._type, [x ^ y for x, y in self._pairs(other)])

    __rxor__ = __xor__

    def __eq__(self, other: object) -> Any:
        return reduce(operator.or_, self ^ other, 0) == 0

    __hash__ = Symbolic.__hash__


def type_of(array: Entries) -> ArrayType:
    return array._type
