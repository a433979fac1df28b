"""Selects Thumb-2 instructions for a limb program. Nothing here needs IT, or divides."""

from limbsmith.generator.dsl import program as ir
from limbsmith.generator.dsl.leakage import Leakage
from limbsmith.generator.dsl.program import Address, Program, Region
from ..lowering import Lowering, Words, name_of
from ..machine import Clobbers, Instruction, Isa, Register, Virtual
from . import convention
from . import instructions as op
from .columns import Columns
from .instructions import WORD, Form
from .selection import Selections
from .word_sums import add_double_words, add_words, is_double_word_sum, is_long_word_sum

_LOGIC = {"and": "and", "or": "orr", "xor": "eor"}
_SHIFTS = {"lsl": op.LSL, "lsr": op.LSR, "ror": op.ROR}
_COMMUTATIVE = ("add", "adc", "and", "orr", "eor")


class ArmLowering(Lowering):
    arguments = tuple((register,) for register in convention.ARGUMENTS)
    volatile = convention.VOLATILE
    linked = ("lr",)
    veneer = ("r12",)
    call_opcode, while_opcode = op.BL, op.WHILE_ZERO

    def __init__(self, program: Program, isa: Isa, clobbers: Clobbers) -> None:
        super().__init__(program, isa, clobbers)
        # Values that an instruction can take as its second operand without their being computed.
        self._shifts: dict[Virtual, tuple[Form, Virtual, int]] = {}
        self._halves: dict[Virtual, list[Virtual]] = {}  # two of those, with no bit in common
        self._unmasked: dict[Virtual, Virtual] = {}  # for a byte, a word that ends in it
        self._selections = Selections(self)
        for region in program.constants:
            self.define(region, *self.emit(op.ADDRESS_OF, symbol=f"ls_{region.name}"))

    def make_constant(self, register: Virtual, value: int) -> Instruction:
        if op.is_immediate(value):
            return Instruction(op.MOV_IMMEDIATE, (register,), (), (value,))
        if op.is_immediate(value ^ WORD):
            return Instruction(op.MVN_IMMEDIATE, (register,), (), (value ^ WORD,))
        return Instruction(op.MOVW if value >> 16 == 0 else op.MOVW_MOVT, (register,), (), (value,))

    def count_down(self, counter: Virtual, most: int) -> tuple[Virtual, Instruction]:
        left, flags = self.emit(op.alu("sub", "immediate", True), counter, 1)
        return left, Instruction(op.BNE, (), (flags,))

    def forget(self) -> None:
        self._shifts.clear()
        self._halves.clear()
        self._unmasked.clear()
        self._selections.lose_flags()

    def after_call(self) -> None:
        self._selections.lose_flags()

    def finish(self) -> None:
        self._selections.clear_flags()

    def alu(
        self, name: str, n: Virtual, m: Virtual, carry: Virtual | None = None, sets: bool = False
    ) -> Words:
        """n ∘ m, with an immediate or a shift folded in where the instruction has room for it."""
        if self._second(m)[0] == "register" and self._second(n)[0] != "register":
            if name in _COMMUTATIVE:
                n, m = m, n
            elif name == "sub":
                name, n, m = "rsb", m, n
        form, operands = self._second(m)
        return self.emit(op.alu(name, form, sets), n, *operands, *([carry] if carry else []))

    def _second(self, value: Virtual) -> tuple[Form, tuple[Virtual | int, ...]]:
        if value in self.known and op.is_immediate(self.known[value]):
            return "immediate", (self.known[value],)
        if value in self._shifts:
            form, source, count = self._shifts[value]
            return form, (source, count)
        return "register", (value,)

    def add(self, operation: ir.Add) -> None:
        if is_double_word_sum(operation):
            add_double_words(self, self.alu, operation)
        elif is_long_word_sum(operation):
            add_words(self, self.alu, operation)
        else:
            Columns(self, self.alu, operation).run()

    def load(self, load: ir.Load) -> None:
        base, offset, slot = self.locate(load.access.address)
        opcode = op.LDR if load.access.size == 4 else op.LDRB
        self.define(load.out, *self.emit_access(load, opcode, base, offset, slot=slot))

    def store(self, store: ir.Store) -> None:
        base, offset, slot = self.locate(store.access.address)
        opcode = op.STR if store.access.size == 4 else op.STRB
        value = self.register(store.value)
        if opcode is op.STRB:
            value = self._unmasked.get(value, value)
        self.emit_access(store, opcode, value, base, offset, slot=slot)

    def locate(self, address: Address) -> tuple[Register, int, Region | None]:
        """A frame is never longer than a load can reach: see convention.py."""
        base, offset, slot = super().locate(address)
        if slot or offset <= op.MAX_OFFSET:
            return base, offset, slot
        assert isinstance(base, Virtual)
        near = offset % (op.MAX_OFFSET + 1)
        return self.alu("add", base, self.constant(offset - near))[0], near, None

    def pointer(self, address: Address) -> Words:
        base, offset, slot = self.locate(address)
        if isinstance(base, Virtual) and offset == 0:
            return (base,)
        return self.emit(op.ADDW, base, offset, slot=slot, remark=name_of(address))

    def advance(self, pointer: Words, index: ir.Limb, stride: int) -> Words:
        if stride > 1 and stride.bit_count() == 1:
            opcode = op.alu("add", "lsl", False)
            return self.emit(opcode, *pointer, self.register(index), stride.bit_length() - 1)
        return self.emit(op.MLA, self.register(index), self.constant(stride), *pointer)

    def subtract(self, operation: ir.Subtract) -> None:
        """Flags that nothing reads are harmless, and an unread borrow goes as dead code."""
        flags = None
        for index, (a, b) in enumerate(zip(operation.a, operation.b, strict=True)):
            name = "sbc" if flags else "sub"
            last, flags = self.alu(name, self.register(a), self.register(b), flags, sets=True)
            if index < len(operation.outs):
                self.define(operation.outs[index], last)
        assert flags
        borrow = self.emit(op.alu("sbc", "register", False), last, last, flags)
        self.define(operation.borrow, *borrow)
        if self.program.kernel.leakage == Leakage():  # a description against leakage has its way
            self._selections.masks.update(borrow)

    def logic(self, operation: ir.Logic) -> Words:
        a, mask = self.register(operation.a), operation.b.max
        if operation.kind == "and" and operation.b.constant:
            form, source, low = self._shifts.get(a, ("lsr", a, 0))
            if mask & mask + 1 == 0 and form == "lsr":
                (field,) = self.emit(op.UBFX, source, low, min(mask.bit_length(), 32 - low))
                if mask == 0xFF:
                    self._unmasked[field] = a
                return (field,)
            if op.is_immediate(mask ^ WORD):
                return self.alu("bic", a, self.constant(mask ^ WORD))
        b = self.register(operation.b)
        if operation.kind == "xor" and b in self._halves:
            for half in self._halves[b]:
                (a,) = self.alu("eor", a, half)
            return (a,)
        if operation.kind == "xor" and (picked := self._selections.xor(a, b)):
            return (picked,)
        (result,) = self.alu(_LOGIC[operation.kind], a, b)
        self._selections.note(operation.kind, result, a, b)
        return (result,)

    def shift(self, operation: ir.Shift) -> Words:
        low, high, right = operation.low, operation.high, operation.right
        if low is high and low.max == WORD:
            return (self._shifted("ror", low, right),)
        parts = [self._shifted("lsr", low, right)] if low.max >> right else []
        parts += [self._shifted("lsl", high, 32 - right)] if high.max else []
        if len(parts) == 1:
            return tuple(parts)
        (joined,) = self.alu("orr", parts[0], parts[1])
        self._halves[joined] = parts
        return (joined,)

    def _shifted(self, form: Form, limb: ir.Limb, count: int) -> Virtual:
        (result,) = self.emit(_SHIFTS[form], self.register(limb), count)
        self._shifts[result] = form, self.register(limb), count
        return result
