"""The ISA as the rest of the generator sees it."""

from dataclasses import replace
from functools import partial

from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.program import Program, Traits
from limbsmith.generator.dsl.signature import Kernel
from ..architecture import Architecture
from ..machine import Clobbers, Code, Instruction, Isa, fuse, is_delicate, rewrite_runs
from . import convention, stack_check, timing
from . import instructions as op
from .convention import is_pair
from .copies import store_at_once
from .gate import TRAP, gate_code
from .guards import BUILDS
from .lowering import AvrLowering
from .parts import CONDITIONS, PARTS, AvrChoices, AvrTarget
from .peephole import spare_copies

# As IN and OUT address them. If a build has included <avr/io.h>, that has their addresses as data.
_PORTS = {"RAMPZ": 0x3B, "SPL": 0x3D, "SPH": 0x3E, "SREG": 0x3F}


class AvrBackend(Isa):
    traits = Traits(8, separate_flash=True, size_bits=16)
    word = 1
    argument_words = 2
    allocatable, transient = convention.REGISTERS, convention.TRANSIENT
    pairs = tuple((f"r{n}", f"r{n + 1}") for n in (*range(0, 28, 2), 30))
    preserved = reservable = convention.RESERVABLE
    stack_pointer = "SP"
    frame_pointer = "Y"
    three_operand = False
    product_cycles = 4  # MUL, ADD and ADC
    prologue = "\n".join(f"#undef {name}\n#define {name} {at:#x}" for name, at in _PORTS.items())
    move, zero = op.MOV, op.CLR
    checks_stack = False

    def __init__(self, target: AvrTarget, reserved: tuple[str, ...]) -> None:
        super().__init__(reserved)
        self._core = timing.Core(target)
        self.return_bytes = self._core.return_bytes
        gate = partial(gate_code, self._core)
        self.platform = replace(convention.platform(self._core), gate=gate, trap=TRAP)
        self.load_from_frame, self.store_to_frame = self._core.load_y, self._core.store_y

    def lower(self, program: Program, clobbers: Clobbers, cautious: bool = False) -> Code:
        if program.kernel.wipes_stack:
            program = replace(program, body=())  # see stack_wipe.py
        code = AvrLowering(program, self, clobbers, self._core).run()
        if is_delicate(program.kernel):
            return code
        return spare_copies(rewrite_runs(code, store_at_once))

    def slack(self, choices: Choices) -> int | None:
        own = AvrChoices.of(choices)
        return own.slack if own.allocator == "pairs" else None

    def combine(self, run: list[Instruction]) -> list[Instruction]:
        """Two moves between pairs of registers are one MOVW."""
        result: list[Instruction] = []
        for item in run:
            if item.opcode is op.MOV and result and result[-1].opcode is op.MOV:
                low, high = sorted((result[-1], item), key=lambda move: int(str(move.outs[0])[1:]))
                if is_pair(*low.outs, *high.outs) and is_pair(*low.ins, *high.ins):
                    item = fuse(f"movw {low.outs[0]}, {low.ins[0]}", 2, 1, result.pop(), item)
            result.append(item)
        return result

    def frame(self, code: Code, size: int, kernel: Kernel) -> tuple[Code, int]:
        return convention.frame(code, size, kernel, self._core, self.checks_stack)


class ProtectedBackend(AvrBackend):
    def __init__(self, target: AvrTarget, reserved: tuple[str, ...]) -> None:
        super().__init__(target, reserved)
        # The protected functions leave no room for the tests in 32 KiB of flash.
        self.checks_stack = not target.small_flash
        if self.checks_stack:  # compiled kernels are shared only under the same prologue
            self.prologue += f"\n{stack_check.NOTICE}"


AVR = Architecture(
    "AVR", PARTS, AvrBackend, BUILDS, AvrChoices, CONDITIONS, protected_backend=ProtectedBackend
)
