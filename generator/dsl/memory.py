"""References to memory, which carry the bounds of what is stored there."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NoReturn

from .fitting import fit
from .numbers import Number, consecutive, show_bound
from .program import ENDLESS, Access, Address, Advance, Limb, Load, Pointer, Store
from .recorder import Recorder
from .signature import Array, Cell, Shape, Single, Struct, aligned_number, byte_string
from .symbolic import Symbolic


@dataclass(frozen=True, eq=False)
class Ref(Symbolic):
    """A buffer or a part of one. A struct's members are attributes, and an array is a sequence."""

    recorder: Recorder
    address: Address
    shape: Shape
    path: str = ""  # the members and indices that lead to it from the start of the buffer

    def _recorder(self) -> Recorder:
        return self.recorder

    def __str__(self) -> str:
        return self.address.region.name + self.path

    def _part(self, offset: int, shape: Shape, step: str) -> Ref:
        address = replace(self.address, offset=self.address.offset + offset)
        return Ref(self.recorder, address, shape, self.path + step)

    def _members(self) -> dict[str, Shape]:
        return dict(self.shape.members) if isinstance(self.shape, Struct) else {}

    def has(self, name: str) -> bool:
        return name in self._members()

    def member(self, name: str) -> Ref:
        """`ref.name` says the same, unless the name is one of this class's own."""
        offset = 0
        for member, shape in self._members().items():
            if member == name:
                return self._part(offset, shape, f".{name}")
            offset += shape.size
        known = ", ".join(self._members()) or "none"
        self.recorder.fail(f"{self} has no member {name}: it has {known}")

    def __getattr__(self, name: str) -> Ref:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.member(name)

    def beside(self, *others: Ref) -> Ref:
        """This member and those that follow it, which have its shape, as an array."""
        parent = self.path
        for x, y in pairwise((self, *others)):
            if y.shape != x.shape or y.address != x._part(x.shape.size, x.shape, "").address:
                self.recorder.fail(f"{y} does not follow {x}: take neighbours of one shape")
            while not y.path.startswith(parent):
                parent = parent.rpartition(".")[0]
        return replace(self, shape=self.shape.repeat(1 + len(others)), path=parent)

    def _array(self) -> Array:
        if not isinstance(self.shape, Array):
            self.recorder.fail(f"{self} is not an array: take a member by name, or its `cells`")
        return self.shape

    def __len__(self) -> int:
        return self._array().count

    def __iter__(self) -> Iterator[Ref]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int | slice) -> Ref:
        entry, indices = self._array().entry, range(len(self))
        if isinstance(index, slice):
            if not (taken := indices[consecutive(self.recorder, index, "entries")]):
                self.recorder.fail(f"{self} has {len(self)} entries, and this slice takes none")
            step = f"[{taken.start}:]" if taken.start else ""
            return self._part(taken.start * entry.size, entry.repeat(len(taken)), step)
        if not -len(self) <= operator.index(index) < len(self):
            self.recorder.fail(f"{self} has no entry {index}")
        return self._part(indices[index] * entry.size, entry, f"[{indices[index]}]")

    @property
    def cells(self) -> list[Ref]:
        """Each of its numbers, however deep it lies."""
        if isinstance(self.shape, Single):
            return [self]
        parts = self if isinstance(self.shape, Array) else map(self.member, self._members())
        return [cell for part in parts for cell in part.cells]

    @property
    def cell(self) -> Cell:
        """The size and the bound of its one number."""
        if (count := len(self.shape.cells)) != 1:
            self.recorder.fail(f"one number is wanted here, and {self} holds {count}")
        return self.shape.cells[0]

    def view(self, shape: Shape) -> Ref:
        """The same memory, or the start of it, in another shape. Its bounds are taken on trust."""
        b = self.recorder
        shape = fit(shape, b.traits)
        if shape.size > self.shape.size:
            b.fail(f"a view of {shape.size} bytes is longer than its {self.shape.size}")
        if shape.aligned and not self.shape.aligned:
            b.fail("a byte string may lie at any address: view it only as byte strings")
        return replace(self, shape=shape)

    def chunks(self, size: int) -> Ref:
        """The same memory as an array of byte strings of `size` bytes."""
        return self.view(byte_string(size).repeat(self.shape.size // size))

    def numbers(self, size: int, bound: int | None = None) -> Ref:
        """The same memory as an array of numbers of `size` bytes, which are aligned if it is."""
        number = aligned_number if self.shape.aligned else byte_string
        return self.view(number(size, bound).repeat(self.shape.size // size))

    def access(self, writes: bool, offset: int = 0, size: int = 0) -> Access:
        """Declare a read or a write, by default of the whole."""
        if writes and not self.address.region.writable:
            self.recorder.fail(f"{self.address.region.name} is read-only")
        address = Address(self.address.region, self.address.offset + offset, self.address.base)
        self.recorder.touch(access := Access(address, size or self.shape.size, writes))
        return access

    def cursor(self, pointer: Pointer, count: int | None, steps: int, step: int) -> Ref:
        """The entry at a pointer into the array, or the `count` entries from there.

        The pointer may have moved up to `steps` times, by `step` entries each time.
        """
        entry, reached = self._array().entry, steps * step + (count or 1)
        if reached > len(self):
            self.recorder.fail(f"{self} does not hold {reached} entries")
        shape, path = entry.repeat(count) if count else entry, f"{self.path}[i]"
        return Ref(self.recorder, Address(self.address.region, 0, pointer), shape, path)

    def at(self, index: Number, count: int | None = None, secret_address: bool = False) -> Ref:
        """Entry `index` of an array, or with a `count`, that group of so many entries.

        A secret index is refused unless it is asked for.
        """
        b, base = self.recorder, self.address.base
        if index.secret and not secret_address:
            b.fail("an address depends on a secret")
        address = self.address
        for place, limb in enumerate(index.padded(max(len(index), 1))):
            pointer = b.pointer(index.secret or bool(base and base.secret))
            found = self.cursor(pointer, count, index.max, count or 1)
            b.record(Advance(pointer, address, limb, found.shape.size << b.bits * place))
            address = found.address
        return found

    def _pieces(self) -> list[tuple[int, int, str]]:
        """Offset, size and name of each load or store that moves the cell."""
        b, name = self.recorder, str(self)
        size = b.bits // 8 if self.shape.aligned else 1
        if self.cell.size % size or self.address.offset % size:
            b.fail(f"{name} is not whole, aligned limbs of {size} bytes: make it a byte_string")
        if self.cell.max >> 8 * self.cell.size:
            b.fail(f"the bound of {name} does not fit its {self.cell.size} bytes: lower it")
        return [(at, size, f"{name}[{at // size}]") for at in range(0, self.cell.size, size)]

    def load(self, span: slice = slice(None)) -> Number:
        """The number in the cell, or some of its limbs as a number of their own."""
        b, bound, base = self.recorder, self.cell.max, self.address.base
        secret = self.address.region.secret or bool(base and base.secret)
        limbs: dict[int, Limb] = {}
        wanted = range(-(-8 * self.cell.size // b.bits))[consecutive(b, span, "limbs")]
        for offset, size, name in self._pieces():
            index, shift = divmod(8 * offset, b.bits)
            if index not in wanted:
                continue
            limb = b.limb(min(bound >> 8 * offset, 256**size - 1), secret=secret)
            b.record(Load(limb, self.access(False, offset, size), name))
            if shift:
                limb = (Number(b, [limbs[index]]) | Number(b, [limb]) << shift).limb(0)
            limbs[index] = limb
        return Number(b, limbs.values(), bound >> b.bits * wanted.start)

    def store(self, number: Number | int, ordered: bool = False) -> None:
        b = self.recorder
        number = Number.of(b, number)
        if number.max > self.cell.max:
            have, room = show_bound(number.max), show_bound(self.cell.max)
            b.fail(f"a carry may be lost: the value is {have}, and its place holds {room}")
        for offset, size, name in self._pieces():
            index, shift = divmod(8 * offset, b.bits)
            limb = (number[index : index + 1] >> shift).limb(0)
            b.record(Store(limb, self.access(True, offset, size), name, ordered))


@dataclass(frozen=True, eq=False, kw_only=True)
class Span(Ref):
    """An array whose length comes at run time. It can only be walked by a loop over that length,
    or passed on together with it, so nothing beyond its end can be named."""

    length: Number

    def __len__(self) -> NoReturn:
        self.recorder.fail(f"the length of {self} comes at run time: walk it in a loop over that")

    def access(self, writes: bool, offset: int = 0, size: int = 0) -> Access:
        return super().access(writes, size=ENDLESS)

    def entries(self, pointer: Pointer, count: int | None) -> Ref:
        """The entry at a pointer into it, or the `count` entries from there."""
        entry, address = self._array().entry, Address(self.address.region, 0, pointer)
        return Ref(self.recorder, address, entry.repeat(count) if count else entry, "[i]")


class Snapshot:
    """Where a value lies in memory, for as long as nothing else is written there."""

    def __init__(self, ref: Ref) -> None:
        self._ref, self._b = ref, ref.recorder
        self._writes, self._scopes = len(self._b.written), list(self._b.scopes)

    def _is_overwritten(self) -> bool:
        place = Access(self._ref.address, self._ref.shape.size, writes=False)
        later = self._b.written[self._writes :]
        return any(x.address.region is place.address.region and x.conflicts(place) for x in later)

    def _require_intact(self) -> None:
        if self._is_overwritten():
            self._b.fail(
                "an element is read only when it is used, and its buffer is overwritten before "
                "that, or by an earlier pass: write field.element(ref.load()) to read it at once"
            )

    def place(self, needed: bool) -> Ref | None:
        """The place, or None once it is overwritten. That is an error if it is `needed`."""
        if needed:
            self._require_intact()
        elif self._is_overwritten():
            return None
        for scope in self._b.scopes:
            if scope not in self._scopes:
                scope.closing.append(self._require_intact)
        return self._ref
