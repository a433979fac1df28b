"""The ISA as the rest of the generator sees it."""

from dataclasses import replace
from functools import partial

from limbsmith.generator.dsl.program import Program, Traits
from limbsmith.generator.dsl.signature import Kernel
from ..architecture import Architecture
from ..machine import Clobbers, Code, Instruction, Isa
from . import convention, stack_check, timing
from . import instructions as op
from .combine import MACROS, combine
from .gate import TRAP, gate_code
from .guards import BUILDS
from .lowering import Msp430Lowering
from .multiplier import PORTS
from .parts import PARTS, SETTINGS, Msp430Choices, Msp430Target
from .products import LONG_STRETCH, SHORT_STRETCH, Hardware


class Msp430Backend(Isa):
    word = return_bytes = 2
    allocatable = convention.REGISTERS
    preserved = reservable = convention.RESERVABLE
    three_operand = False
    stand_ins = PORTS | {"sr": 0x108}
    checks_stack = False
    move, load_from_frame, zero = op.MOV, op.load(2), op.constant(0)
    step = staticmethod(timing.step)

    def __init__(self, target: Msp430Target, reserved: tuple[str, ...], multiplier: int) -> None:
        super().__init__(reserved)
        self.traits = Traits(multiplier, size_bits=16)
        # For each word of a limb: a write of 3 cycles, and two reads of 2.
        self.product_cycles = 7 * multiplier // 16
        self._cpux, self._mpy32 = target.core == "cpux", 32 in target.multipliers
        self.platform = replace(convention.PLATFORM, gate=partial(gate_code, self._cpux), trap=TRAP)
        self.store_to_frame = op.store(self._cpux, 2)
        base = target.multiplier_address
        ports = (f"#undef {port}\n#define {port} {base + at:#06x}" for port, at in PORTS.items())
        self.prologue = "\n".join([*ports, MACROS, *[stack_check.MACRO] * self.checks_stack])

    def lower(self, program: Program, clobbers: Clobbers, cautious: bool = False) -> Code:
        if program.kernel.wipes_stack:
            program = replace(program, body=())  # see stack_wipe.py
        stretch = LONG_STRETCH if self._mpy32 and not cautious else SHORT_STRETCH
        chip = Hardware(self._cpux, self._mpy32, stretch)
        return Msp430Lowering(program, self, clobbers, chip).run()

    def combine(self, run: list[Instruction]) -> list[Instruction]:
        return combine(run, self._cpux)

    def frame(self, code: Code, size: int, kernel: Kernel) -> tuple[Code, int]:
        return convention.frame(code, size, kernel, self._cpux, self.traits.bits, self.checks_stack)


class ProtectedBackend(Msp430Backend):
    checks_stack = True


_CONDITIONS = {
    "multiplier16": lambda _, settings: settings["multiplier"] == 16,
    "multiplier32": lambda _, settings: settings["multiplier"] == 32,
}
MSP430 = Architecture(
    "MSP430", PARTS, Msp430Backend, BUILDS, Msp430Choices, _CONDITIONS, SETTINGS, ProtectedBackend
)
