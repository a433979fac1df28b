"""The ISA as the rest of the generator sees it."""

from limbsmith.generator.dsl.program import Program, Traits
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.isa.architecture import Architecture
from limbsmith.generator.isa.machine import Clobbers, Code, Instruction, Isa
from limbsmith.generator.isa.msp430 import convention, timing
from limbsmith.generator.isa.msp430 import instructions as op
from limbsmith.generator.isa.msp430.combine import MACROS, combine
from limbsmith.generator.isa.msp430.guards import BUILDS
from limbsmith.generator.isa.msp430.lowering import Msp430Lowering
from limbsmith.generator.isa.msp430.multiplier import PORTS
from limbsmith.generator.isa.msp430.parts import PARTS, SETTINGS, Msp430Choices, Msp430Target
from limbsmith.generator.isa.msp430.products import LONG_STRETCH, SHORT_STRETCH, Hardware


class Msp430Backend(Isa):
    word = 2
    allocatable = convention.REGISTERS
    preserved = reservable = convention.RESERVABLE
    three_operand = False
    platform = convention.PLATFORM
    move, load_from_frame = op.MOV, op.load(2)
    step = staticmethod(timing.step)

    def __init__(self, target: Msp430Target, reserved: tuple[str, ...], multiplier: int) -> None:
        super().__init__(reserved)
        self.traits = Traits(multiplier)
        # For each word of a limb: a write of 3 cycles, and two reads of 2.
        self.product_cycles = 7 * multiplier // 16
        self._cpux, self._mpy32 = target.core == "cpux", 32 in target.multipliers
        self.store_to_frame = op.store(self._cpux, 2)
        base = target.multiplier_address
        ports = (f"#undef {port}\n#define {port} {base + at:#06x}" for port, at in PORTS.items())
        self.prologue = "\n".join([*ports, MACROS])

    def lower(self, program: Program, clobbers: Clobbers, cautious: bool = False) -> Code:
        stretch = LONG_STRETCH if self._mpy32 and not cautious else SHORT_STRETCH
        chip = Hardware(self._cpux, self._mpy32, stretch)
        return Msp430Lowering(program, self, clobbers, chip).run()

    def combine(self, run: list[Instruction]) -> list[Instruction]:
        return combine(run, self._cpux)

    def frame(self, code: Code, size: int, kernel: Kernel) -> tuple[Code, int]:
        return convention.frame(code, size, kernel, self._cpux, self.traits.bits)


_CONDITIONS = {
    "multiplier16": lambda _, settings: settings["multiplier"] == 16,
    "multiplier32": lambda _, settings: settings["multiplier"] == 32,
}
MSP430 = Architecture("MSP430", PARTS, Msp430Backend, BUILDS, Msp430Choices, _CONDITIONS, SETTINGS)
