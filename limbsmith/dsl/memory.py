"""Reads and writes values, so that a value never changes once it is made.

A read gives only its place, which is loaded when the limbs are wanted, or passed to a callee as it
is. It is loaded at once instead if it is used after the place is written, or in a loop that began
after it and might write there. The whole trace is known before any replay, so that is known too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import pairwise
from typing import Any

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.fitting import fit
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from .errors import fail
from .trace import Bounded, Step, is_secret, record, step_of
from .types import Leaf, Type


@dataclass(eq=False)
class Buffer:
    changeable: bool = False  # a loop may write it
    written: bool = False
    assigned: list[Place] = field(default_factory=list)
    reads: list[tuple[Place, Step]] = field(default_factory=list)  # those that are still good

    def forget(self, place: Place | None = None) -> None:
        """Say that the place is about to be written, or else any of the buffer."""
        self.written = True
        for read, step in self.reads:
            step.overwritten = place is None or read.overlaps(place)
        self.reads = [x for x in self.reads if not x[1].overwritten]


@dataclass(frozen=True)
class Place:
    """The leaves from `first` on, among those whose `Ref`s the step `cells` gives."""

    buffer: Buffer
    cells: Step
    type: Type
    first: int = 0

    @staticmethod
    def at(ref: Step, type_: Type, buffer: Buffer) -> Place:
        return Place(buffer, record(lambda b, whole: type_.refs(whole), ref), type_)

    @staticmethod
    def scratch(type_: Type, changeable: bool = False) -> Place:
        return Place.at(record(lambda b: b.scratch(type_.shape)), type_, Buffer(changeable))

    @property
    def end(self) -> int:
        return self.first + len(self.type.leaves)

    def part(self, type_: Type, skipped: int) -> Place:
        return replace(self, type=type_, first=self.first + skipped)

    def overlaps(self, other: Place) -> bool:
        """Places that are found by different pointers into a buffer are taken to overlap."""
        apart = self.cells is other.cells and (self.end <= other.first or other.end <= self.first)
        return self.buffer is other.buffer and not apart

    def ref(self) -> Step:
        return record(lambda b, cells: _whole(cells[self.first], self.type), self.cells)

    def read(self) -> Any:
        leaves = enumerate(self.type.leaves)
        return self.type.build(self.part(leaf, n)._read(leaf) for n, leaf in leaves)

    def _read(self, leaf: Leaf) -> Step:
        def run(b: Builder, cells: list[Ref]) -> Ref | Number:
            return leaf.load(cells[self.first]) if step.at_once else cells[self.first]

        step = record(run, self.cells)
        step.changeable = self.buffer.changeable
        self.buffer.reads.append((self, step))
        return step

    def write(self, value: object, what: str) -> None:
        steps = self.type.steps(value, what)
        self.buffer.forget(self)
        self.buffer.assigned.append(self)
        record(lambda b, ref, *xs: store(self.type, ref, xs), self.ref(), *steps, effect=True)


def _whole(first: Ref, type_: Type) -> Ref:
    return replace(first, shape=fit(type_.shape, first.recorder.traits))


def store(type_: Type, ref: Ref, leaves: Sequence[Ref | Number]) -> None:
    for leaf, place, value in zip(type_.leaves, type_.refs(ref), leaves, strict=True):
        leaf.store(place, value)


def in_place(type_: Type, leaves: Sequence[Ref | Number]) -> Ref | None:
    """Where the leaves lie, if that is side by side as the type has them."""
    refs = [x for x in leaves if isinstance(x, Ref)]
    if len(refs) < len(leaves):
        return None
    for x, y in pairwise(refs):
        if y.address != replace(x.address, offset=x.address.offset + x.shape.size):
            return None
    whole = _whole(refs[0], type_)
    for ours, theirs in zip(refs, type_.refs(whole), strict=True):
        if ours.shape != theirs.shape:
            return None
    return whole


def in_memory(b: Builder, type_: Type, leaves: Sequence[Ref | Number]) -> Ref:
    """A buffer that holds the leaves, which is a new one only if it must be."""
    if (ref := in_place(type_, leaves)) is None:
        store(type_, ref := b.scratch(type_.shape), leaves)
    return ref


def as_table(b: Builder, type_: Type, leaves: Sequence[Ref | Number]) -> Ref:
    """Like `in_memory`, but constants stay in read-only data."""
    known = [x for x in leaves if isinstance(x, Number) and all(y.constant for y in x.limbs)]
    if len(known) < len(leaves):
        return in_memory(b, type_, leaves)
    sizes = [fit(leaf.shape, b.traits).size for leaf in type_.leaves]
    data = b"".join(x.max.to_bytes(size, "little") for x, size in zip(known, sizes, strict=True))
    values, rest = [], data
    for cell in fit(type_.shape, b.traits).cells:
        values.append(int.from_bytes(rest[: cell.size], "little"))
        rest = rest[cell.size :]
    return b.constant(f"table_{sha256(data).hexdigest()[:12]}", type_.shape, *values)


def entry_at(array: Step, entry: Type, count: int, index: Bounded, buffer: Buffer) -> Place:
    """The entry of an array at an index that is known only when the kernel runs."""
    if is_secret(index):
        fail(
            "this index is secret, and an address would reveal it: for each n, write "
            "`v[n] = select(index == n, if_true=new, if_false=v.value[n])`"
        )

    def run(b: Builder, ref: Ref, at: Number) -> Ref:
        return replace(ref, shape=fit(entry.shape.repeat(count), b.traits)).at(at)

    return Place.at(record(run, array, step_of(index)), entry, buffer)
