"""Selects MSP430 instructions for a limb program. With MPY32, a limb is two words."""

from collections.abc import Sequence

from limbsmith.generator.dsl import program as ir
from limbsmith.generator.dsl.program import Address, LogicKind, Program, Term
from ..chains import Accumulator, Sum
from ..lowering import Word, Words, name_of
from ..machine import Clobbers, Code, Instruction, Isa, Virtual
from ..two_operand import TwoOperandLowering
from . import convention
from . import instructions as op
from .products import Hardware, Products
from .results import use_results_in_place


class Msp430Lowering(TwoOperandLowering):
    arguments = tuple((register,) for register in convention.ARGUMENTS)
    volatile = convention.VOLATILE
    branch_opcode, while_opcode = op.JLO, op.WHILE_ZERO

    def __init__(self, program: Program, isa: Isa, clobbers: Clobbers, chip: Hardware) -> None:
        super().__init__(program, isa, clobbers)
        self._chip, self.call_opcode = chip, op.call(chip.cpux)
        for region in program.constants:
            self.define(region, *self.emit(op.ADDRESS_OF, symbol=f"ls_{region.name}"))

    def run(self) -> Code:
        return use_results_in_place(super().run())

    def make_constant(self, register: Virtual, value: int) -> Instruction:
        return Instruction(op.constant(value), (register,))

    def _alu(self, mnemonic: str, x: Virtual, y: Virtual, flags: Virtual | None = None) -> Words:
        if x in self.known and y not in self.known and not mnemonic.startswith("sub"):
            x, y = y, x
        operands = [x] if y in self.known else [x, y]
        carry = [flags] if flags else []
        return self.emit(op.alu(mnemonic, self.known.get(y)), *operands, *carry)

    def arithmetic(self, name: Sum, x: Virtual, y: Virtual, flags: Virtual | None = None) -> Words:
        return self._alu(f"{name}c" if flags else name, x, y, flags)

    def compare(self, x: Virtual, constant: int) -> Virtual:
        return self.emit(op.compare(constant), x)[0]

    def halve(self, x: Virtual, flags: Virtual | None = None) -> Words:
        return self.emit(op.RRC, x, flags) if flags else self.emit(op.CLRC_RRC, x)

    def bitwise(self, kind: LogicKind, x: Virtual, y: Virtual) -> Virtual:
        return self._alu("bis" if kind == "or" else kind, x, y)[0]

    def multiply(self, total: Accumulator, add: ir.Add, products: Sequence[Term]) -> None:
        Products(self, self._chip, total, add).run(products)

    def shift(self, operation: ir.Shift) -> Words:
        """By a whole byte, SWPB does the work of eight shifts."""
        whole, right = divmod(operation.right, 16)
        if right != 8:
            return super().shift(operation)
        zero = Word(self.constant(0), 0)
        limbs = operation.low, operation.high
        pair = [word for x in limbs for word in [*self.bounded(x), zero, zero][: self.span]][whole:]
        return tuple(map(self._straddle, pair[: self.span], pair[1:]))

    def _straddle(self, below: Word, above: Word) -> Virtual:
        """The high byte of one word, under the low byte of the next."""
        parts = []
        if below.max > 255:
            (lowered,) = self.emit(op.SWPB, below.register)
            parts.append(self.bitwise("and", lowered, self.constant(255)))
        if above.max:
            (raised,) = self.emit(op.SWPB, above.register)
            if above.max > 255:
                raised = self.bitwise("and", raised, self.constant(0xFF00))
            parts.append(raised)
        if len(parts) == 2:
            return self.bitwise("or", *parts)
        return parts[0] if parts else self.constant(0)

    def pointer(self, address: Address) -> Words:
        base, offset, slot = self.locate(address)
        if isinstance(base, str):
            return self.emit(op.FRAME_ADDRESS, base, offset, slot=slot, remark=name_of(address))[:1]
        if offset == 0:
            return (base,)
        return self.emit(op.alu("add", offset), base, remark=name_of(address))[:1]

    def load(self, load: ir.Load) -> None:
        base, offset, slot = self.locate(load.access.address)
        opcode, starts = op.load(min(load.access.size, 2)), range(0, load.access.size, 2)
        words = (self.emit_access(load, opcode, base, offset + at, slot=slot)[0] for at in starts)
        self.define(load.out, *words)

    def store(self, store: ir.Store) -> None:
        base, offset, slot = self.locate(store.access.address)
        opcode = op.store(self._chip.cpux, min(store.access.size, 2))
        for index, word in enumerate(self.words(store.value, -(-store.access.size // 2))):
            self.emit_access(store, opcode, word, base, offset + 2 * index, slot=slot)
