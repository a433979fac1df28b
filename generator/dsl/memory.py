"""References to memory, which carry the bounds of what is stored there."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace

from limbsmith.generator.dsl.numbers import Number, consecutive, show_bound
from limbsmith.generator.dsl.program import Access, Address, Advance, Limb, Load, Store
from limbsmith.generator.dsl.recorder import Recorder
from limbsmith.generator.dsl.signature import Array, Cell, Shape, Struct, byte_string
from limbsmith.generator.dsl.symbolic import Symbolic


@dataclass(frozen=True, eq=False)
class Ref(Symbolic):
    """A run of cells in a buffer. Index or slice it to get fewer."""

    b: Recorder
    address: Address
    shape: Shape
    path: str = ""  # the members and indices that lead to it, for the listing

    def _recorder(self) -> Recorder:
        return self.b

    def __iter__(self) -> Iterator[Ref]:
        return iter(self.split())

    def __len__(self) -> int:
        return len(self.shape.cells)

    def _part(self, offset: int, shape: Shape, name: str) -> Ref:
        address = replace(self.address, offset=self.address.offset + offset)
        return Ref(self.b, address, shape, f"{self.path}.{name}")

    def __getattr__(self, name: str) -> Ref:
        """A member of a struct."""
        if name.startswith("_"):
            raise AttributeError(name)
        offset = 0
        for member, shape in self.shape.members if isinstance(self.shape, Struct) else ():
            if member == name:
                return self._part(offset, shape, name)
            offset += shape.size
        self.b.fail(f"{self.address.region.name}{self.path} has no member {name}")

    def __getitem__(self, index: int | slice) -> Ref:
        if isinstance(self.shape, Array) and isinstance(index, int):
            entry, index = self.shape.entry, range(self.shape.count)[index]
            return self._part(index * entry.size, entry, str(index))
        span = (
            index if isinstance(index, slice) else slice(index, operator.index(index) + 1 or None)
        )
        cells = self.shape.cells
        consecutive(self.b, span, "cells")
        if not cells[span]:
            self.b.fail(f"{self.address.region.name} has no cell {span.start}")
        offset = self.address.offset + sum(cell.size for cell in cells[: span.start or 0])
        shape = Shape(self.shape.c_type, cells[span], self.shape.aligned)
        return Ref(self.b, replace(self.address, offset=offset), shape, self.path)

    def split(self, cells: int = 1) -> list[Ref]:
        """Consecutive parts of `cells` cells each."""
        return [self[start : start + cells] for start in range(0, len(self), cells)]

    def view(self, shape: Shape) -> Ref:
        """The same memory, or the start of it, as other cells. Their bounds are taken on trust."""
        if shape.size > self.shape.size:
            self.b.fail(f"a view of {shape.size} bytes is longer than its {self.shape.size}")
        if shape.aligned and not self.shape.aligned:
            self.b.fail("a byte string may lie at any address: view it only as byte strings")
        return replace(self, shape=shape)

    def chunks(self, size: int) -> Ref:
        """The same memory as byte strings of `size` bytes, for a loop to walk."""
        return self.view(byte_string(size).repeat(self.shape.size // size))

    @property
    def cell(self) -> Cell:
        if len(self) != 1:
            self.b.fail(f"one number is wanted here, and this holds {len(self)}")
        return self.shape.cells[0]

    def access(self, writes: bool, offset: int = 0, size: int = 0) -> Access:
        """Declare a read or a write, by default of all the cells."""
        region = self.address.region
        if writes and not region.writable:
            self.b.fail(f"{region.name} is read-only")
        address = replace(self.address, offset=self.address.offset + offset)
        self.b.touch(access := Access(address, size or self.shape.size, writes))
        return access

    def entry(self, cells: int, count: int, step: int) -> Shape:
        """The shape of `cells` cells, if it recurs `count` times, every `step` cells."""
        layout = [(cell.size, cell.max) for cell in self.shape.cells]
        starts = range(0, count * step, step)
        if cells > len(self) or any(layout[at : at + cells] != layout[:cells] for at in starts):
            self.b.fail(f"{self.address.region.name} does not hold {count} entries of one shape")
        first = self.shape.cells[:cells]
        entry = (replace(cell, name=f"i.{cell.name.partition('.')[2]}") for cell in first)
        return Shape(self.shape.c_type, tuple(entry), self.shape.aligned)

    def at(self, index: Number, cells: int, secret_address: bool = False) -> Ref:
        """Entry `index` of an array. A secret index is refused unless it is asked for."""
        if index.secret and not secret_address:
            self.b.fail("an address depends on a secret")
        if len(index) > 1:
            self.b.fail(f"an index is one limb, up to {self.b.ones}: take an entry of an entry")
        shape, base = self.entry(cells, index.max + 1, cells), self.address.base
        pointer = self.b.pointer(index.secret or bool(base and base.secret))
        self.b.record(Advance(pointer, self.address, index.limb(0), shape.size))
        return Ref(self.b, Address(self.address.region, 0, pointer), shape)

    def _pieces(self) -> list[tuple[int, int, str]]:
        """Offset, size and name of each load or store that moves the cell."""
        size = self.b.bits // 8 if self.shape.aligned else 1
        name = f"{self.address.region.name}{self.path}.{self.cell.name}".rstrip(".")
        if self.cell.size % size or self.address.offset % size:
            self.b.fail(
                f"{name} is not whole, aligned limbs of {size} bytes: make it a byte_string"
            )
        if self.cell.max >> 8 * self.cell.size:
            self.b.fail(f"the bound of {name} does not fit its {self.cell.size} bytes: lower it")
        return [(at, size, f"{name}[{at // size}]") for at in range(0, self.cell.size, size)]

    def load(self, span: slice = slice(None)) -> Number:
        """The number in the cell, or some of its limbs as a number of their own."""
        b, bound, base = self.b, self.cell.max, self.address.base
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
        b = self.b
        number = Number.of(b, number)
        if number.max > self.cell.max:
            have, room = show_bound(number.max), show_bound(self.cell.max)
            b.fail(f"a carry may be lost: the value is {have}, and its place holds {room}")
        for offset, size, name in self._pieces():
            index, shift = divmod(8 * offset, b.bits)
            limb = (number[index : index + 1] >> shift).limb(0)
            b.record(Store(limb, self.access(True, offset, size), name, ordered))


class Snapshot:
    """Where a value lies in memory, for as long as nothing else is written there."""

    def __init__(self, ref: Ref) -> None:
        self._ref, self._writes, self._scopes = ref, len(ref.b.written), list(ref.b.scopes)

    def _is_overwritten(self) -> bool:
        ref = self._ref
        place, later = Access(ref.address, ref.shape.size, False), ref.b.written[self._writes :]
        return any(x.address.region is ref.address.region and x.conflicts(place) for x in later)

    def _require_intact(self) -> None:
        if self._is_overwritten():
            self._ref.b.fail(
                "an element is read only when it is used, and its buffer is overwritten before "
                "that, or by an earlier pass: write field.element(ref.load()) to read it at once"
            )

    def place(self, needed: bool) -> Ref | None:
        """None once it is overwritten, which is an error if there is no other copy."""
        if needed:
            self._require_intact()
        elif self._is_overwritten():
            return None
        for scope in self._ref.b.scopes:
            if scope not in self._scopes:
                scope.closing.append(self._require_intact)
        return self._ref
