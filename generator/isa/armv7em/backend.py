"""What the passes are told of this ISA."""

from dataclasses import replace

from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.program import Program, Traits
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.isa.armv7em import convention, encoding, timing
from limbsmith.generator.isa.armv7em import instructions as op
from limbsmith.generator.isa.armv7em.choices import Armv7emChoices
from limbsmith.generator.isa.armv7em.gate import TRAP, gate_code
from limbsmith.generator.isa.armv7em.guards import CORE_UNNAMED
from limbsmith.generator.isa.armv7em.lowering import ArmLowering
from limbsmith.generator.isa.armv7em.parts import Armv7emTarget
from limbsmith.generator.isa.lowering import Context
from limbsmith.generator.isa.machine import Clobbers, Code, Opcode, Parking

# Only where the build names no core, as a linker refuses to mix the M profile with A or R.
_DIRECTIVES = f"""\
.syntax unified
.thumb
#if {CORE_UNNAMED}
.arch armv7e-m
#endif"""


def _singles(choices: Choices) -> tuple[str, ...]:
    return op.SINGLES[: Armv7emChoices.of(choices).fpu_registers]


class Armv7emBackend:
    traits = Traits(32, free_addends=True)
    word = 4
    argument_words = 1
    transient: tuple[str, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()
    preserved: tuple[str, ...] = convention.PRESERVED + op.SINGLES[16:]
    reservable = convention.RESERVABLE
    stack_pointer = frame_pointer = "sp"
    return_address: str | None = "lr"
    three_operand = True
    spacer: Opcode | None = op.NOP
    product_cycles = 1
    move, load_from_frame, store_to_frame = op.MOV, op.LDR, op.STR
    step = staticmethod(timing.step)
    encode = staticmethod(encoding.encode)

    def __init__(self, target: Armv7emTarget, reserved: tuple[str, ...]) -> None:
        self.reserved = reserved
        self.platform = replace(convention.platform(target), gate=gate_code, trap=TRAP)
        self.parking = Parking(_singles, op.VMOV_TO, op.VMOV_FROM) if target.fpu else None
        self.prologue = f"{_DIRECTIVES}\n.fpu fpv4-sp-d16" if target.fpu else _DIRECTIVES
        self.registers = tuple(r for r in convention.REGISTERS if r not in reserved)

    def lower(self, program: Program, clobbers: Clobbers, cautious: bool = False) -> Code:
        return ArmLowering(program, Context(self.registers, clobbers)).run()

    def combine(self, code: Code) -> Code:
        return code

    def frame(self, code: Code, size: int, kernel: Kernel) -> tuple[Code, int]:
        return convention.frame(code, size, kernel, bool(self.parking))
