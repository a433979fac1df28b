"""Selects AVR instructions for a limb program: its multiplier, and its ways into memory.

Y reaches the frame. Every other pointer is a pair of ordinary values, which the allocator brings
into Z when an access needs it.
"""

from __future__ import annotations

from collections.abc import Sequence

from limbsmith.generator.dsl import program as ir
from limbsmith.generator.dsl.program import Address, LogicKind, Pointer, Program, Region, Term
from ..chains import Accumulator, Sum
from ..lowering import Word, Words, name_of
from ..machine import Clobbers, Instruction, Isa, Register, Virtual
from ..two_operand import TwoOperandLowering
from . import convention, rows
from . import instructions as op
from .timing import Core

WINDOW = op.MAX_DISPLACEMENT + 1


class AvrLowering(TwoOperandLowering):
    arguments = convention.ARGUMENTS
    downwards = True
    volatile = convention.VOLATILE
    branch_opcode, while_opcode = op.BRLO, op.WHILE_ZERO

    def __init__(self, program: Program, isa: Isa, clobbers: Clobbers, core: Core) -> None:
        super().__init__(program, isa, clobbers)
        self._core, self.call_opcode = core, core.call
        self._windows: dict[tuple[Pointer | Region, int], Words] = {}
        # After a load from flash: the next address, the pointer to it, and the code's length.
        self._stream: tuple[Address, Words, int] | None = None

    def forget(self) -> None:
        super().forget()
        self._windows.clear()
        self._stream = None

    def make_constant(self, register: Virtual, value: int) -> Instruction:
        if value == 0:
            return Instruction(op.CLR, (register,))
        return Instruction(op.LDI, (register,), (), (value,))

    def compare(self, x: Virtual, constant: int) -> Virtual:
        return self.emit(op.CPI, x, constant)[0]

    def arithmetic(self, name: Sum, x: Virtual, y: Virtual, flags: Virtual | None = None) -> Words:
        if name == "add" and x in self.known:
            x, y = y, x
        immediate = name == "sub" and bool(self.known.get(y))
        operands = (x, self.known[y] if immediate else y, *([flags] if flags else []))
        return self.emit(op.arithmetic(name, bool(flags), immediate), *operands)

    def halve(self, x: Virtual, flags: Virtual | None = None) -> Words:
        return self.emit(op.ROR, x, flags) if flags else self.emit(op.LSR, x)

    def bitwise(self, kind: LogicKind, x: Virtual, y: Virtual) -> Virtual:
        if y in self.known and kind in op.BITWISE_IMMEDIATE:
            return self.emit(op.BITWISE_IMMEDIATE[kind], x, self.known[y])[0]
        return self.emit(op.BITWISE[kind], x, y)[0]

    def multiply(self, total: Accumulator, add: ir.Add, products: Sequence[Term]) -> None:
        """MUL sets the carry, so no chain of additions runs across one."""

        def multiply(term: Term) -> list[Word]:
            assert term.y
            self.annotate(add, term)
            most = term.x.max * term.y.max
            low, high, _ = self.emit(op.MUL, self.register(term.x), self.register(term.y))
            return [Word(low, min(most, 255)), Word(high, most >> 8)]

        if rows.is_diagonal(products):
            rows.add_diagonal(self, total, products, multiply)
            return
        runs = rows.split(products)
        if len(products) >= rows.SHORTEST * len(runs):
            for row in runs:
                rows.add_row(total, row, multiply)
            return
        for term, following in zip(products, [*products[1:], products[-1]], strict=True):
            assert term.y
            self.annotate(add, term)
            total.enter(term.column, 2 if following.column == term.column + 2 else 1)
            total.add(term.column, multiply(term), term.x.max * term.y.max)

    def pointer(self, address: Address) -> Words:
        region, offset, remark = address.region, address.offset, name_of(address)
        if address.base is None and region.kind == "scratch":
            return self.emit(op.FRAME_ADDRESS, "Y", offset, slot=region, remark=remark)[:2]
        if address.base is None and region.kind == "constant":
            parts = ("lo8", "hi8", "hh8")[: 2 + self._core.far_flash]
            symbols = (f"{part}(ls_{region.name} + {offset})" for part in parts)
            return tuple(self.emit(op.LDI, symbol=symbol)[0] for symbol in symbols)
        words, flags = list(self.values[address.base or region]), list[Virtual]()
        for i in range(len(words) if offset else 0):
            opcode, byte = op.arithmetic("sub", bool(flags), True), -offset >> 8 * i & 255
            words[i], *flags = self.emit(opcode, words[i], byte, *flags, remark="" if i else remark)
        return tuple(words)

    def _locate(self, address: Address) -> tuple[tuple[Register, ...], int, Region | None]:
        if address.base is None and address.region.kind == "scratch":
            return ("Y",), address.offset, address.region
        start = address.offset // WINDOW * WINDOW
        key = address.base or address.region, start
        if key not in self._windows:
            self._windows[key] = self.pointer(Address(address.region, start, address.base))
        return self._windows[key], address.offset - start, None

    def load(self, load: ir.Load) -> None:
        if load.access.address.region.kind == "constant":
            self.define(load.out, self._load_from_flash(load))
            return
        base, offset, slot = self._locate(load.access.address)
        opcode = self._core.load_y if slot else self._core.load_z
        self.define(load.out, *self.emit_access(load, opcode, *base, offset, slot=slot))

    def _load_from_flash(self, load: ir.Load) -> Virtual:
        address, far = load.access.address, self._core.far_flash
        if self._stream and (self._stream[0], self._stream[2]) == (address, len(self.code)):
            pointer = self._stream[1]
        else:
            pointer = self.pointer(address)
            pointer = (*pointer[:2], *self.emit(op.SET_RAMPZ, pointer[2])) if far else pointer
        value, *following = self.emit_access(load, op.ELPM if far else op.LPM, *pointer)
        after = Address(address.region, address.offset + 1, address.base)
        self._stream = after, tuple(following), len(self.code)
        return value

    def store(self, store: ir.Store) -> None:
        base, offset, slot = self._locate(store.access.address)
        opcode = self._core.store_y if slot else self._core.store_z
        self.emit_access(store, opcode, self.register(store.value), *base, offset, slot=slot)
