"""What the passes are told of this ISA."""

from limbsmith.generator.dsl.program import Program, Traits
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.isa.lowering import Context
from limbsmith.generator.isa.machine import (
    Clobbers,
    Code,
    Encoded,
    Instruction,
    Opcode,
    Parking,
    rewrite_runs,
)
from limbsmith.generator.isa.msp430 import convention, timing
from limbsmith.generator.isa.msp430 import instructions as op
from limbsmith.generator.isa.msp430.combine import MACROS, combine
from limbsmith.generator.isa.msp430.lowering import Msp430Lowering
from limbsmith.generator.isa.msp430.multiplier import PORTS
from limbsmith.generator.isa.msp430.parts import Msp430Target
from limbsmith.generator.isa.msp430.products import Hardware


class Msp430Backend:
    word = 2
    argument_words = 1
    transient: tuple[str, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()
    preserved = reservable = convention.RESERVABLE
    stack_pointer = frame_pointer = "sp"
    return_address: str | None = None
    parking: Parking | None = None
    three_operand = False
    spacer: Opcode | None = None
    platform = convention.PLATFORM
    move: Opcode = op.MOV
    load_from_frame: Opcode = op.load(2)
    step = staticmethod(timing.step)

    def __init__(self, target: Msp430Target, reserved: tuple[str, ...], multiplier: int) -> None:
        self.traits = Traits(multiplier)
        # For each word of a limb: a write of 3 cycles, and two reads of 2.
        self.product_cycles = 7 * multiplier // 16
        self.reserved = reserved
        self.registers = tuple(r for r in convention.REGISTERS if r not in reserved)
        self._chip = Hardware(target.core == "cpux", 32 in target.multipliers)
        self.store_to_frame: Opcode = op.store(self._chip.cpux, 2)
        base = target.multiplier_address
        ports = (f"#undef {port}\n#define {port} {base + at:#06x}" for port, at in PORTS.items())
        self.prologue = "\n".join([*ports, MACROS])

    def lower(self, program: Program, clobbers: Clobbers, cautious: bool = False) -> Code:
        context = Context(self.registers, clobbers, cautious)
        return Msp430Lowering(program, context, self._chip).run()

    def combine(self, code: Code) -> Code:
        return rewrite_runs(code, lambda run: combine(run, self._chip.cpux))

    def frame(self, code: Code, size: int, kernel: Kernel) -> tuple[Code, int]:
        return convention.frame(code, size, kernel, self._chip.cpux, self.traits.bits)

    def encode(self, run: list[Instruction]) -> list[Encoded]:
        return [Encoded(item.text(), item.opcode.size) for item in run]
