"""The MSP430 EABI, in its small model: 16-bit pointers, CALL and RET."""

from generator.dsl.signature import Kernel
from generator.isa.machine import (
    FLAGS,
    Code,
    Instruction,
    Item,
    Platform,
    rewrite_runs,
    widen_branches,
    written,
)
from generator.isa.msp430 import instructions as op
from generator.isa.msp430 import multiplier, timing
from generator.targets import Target

ARGUMENTS = ("r12", "r13", "r14", "r15")
VOLATILE = (*ARGUMENTS, "r11")
RESERVABLE = tuple(f"r{n}" for n in range(4, 11))
REGISTERS = (*VOLATILE, *RESERVABLE)
INTERRUPT_FRAME = 4  # the core pushes pc and sr
DIRECTIVES = """\
/* GNU as has no directives for frame descriptions on the MSP430. */
#ifdef __clang__
.cfi_sections .debug_frame
#define LS_CFI(...) __VA_ARGS__
#else
#define LS_CFI(...)
#endif"""


def platform(target: Target) -> Platform:
    return Platform(DIRECTIVES, ".rodata", "a", INTERRUPT_FRAME, 2)


def _scrub(size: int, leaving: Instruction, cpux: bool, bits: int) -> list[Item]:
    """The multiplier keeps its last operands and result, until zero times zero replaces them."""
    spent = [r for r in VOLATILE if r not in leaving.ins]
    zero, ports = spent[0], multiplier.MULTIPLY[bits] + multiplier.SECOND[bits]
    return [
        Instruction(op.MASK, (zero, "mpy"), ("sr",), remark="scrub"),
        *(Instruction(op.write_port(cpux, port, 0), ("mpy",), ("mpy",)) for port in ports),
        Instruction(op.UNMASK, (FLAGS, "mpy"), (zero, "mpy")),
        *(Instruction(op.constant(0), (r,), remark="scrub") for r in spent),
        *(Instruction(op.store(cpux, 2), (), (zero, "sp"), (at,)) for at in range(0, size, 2)),
        Instruction(op.alu("add", 0), (zero, FLAGS), (zero,), remark="scrub"),
    ]


def frame(code: Code, size: int, kernel: Kernel, cpux: bool, bits: int) -> tuple[Code, int]:
    entering, *body, leaving = code
    assert isinstance(leaving, Instruction)
    changed = written(body)
    saved = [r for r in RESERVABLE if r in changed and not kernel.private]
    head: list[Item] = [entering, *(Instruction(op.PUSH, (), (r,)) for r in saved)]
    tail: list[Item] = []
    if kernel.scrub != "nothing":
        tail = _scrub(size * (kernel.scrub == "all"), leaving, cpux, bits)
    if size:
        head.append(Instruction(op.alu("sub", size), ("sp", FLAGS), ("sp",)))
        tail.append(Instruction(op.alu("add", size), ("sp", FLAGS), ("sp",)))
    tail += (Instruction(op.POP, (r,)) for r in reversed(saved))
    whole = rewrite_runs((*head, *body, *tail, leaving, Instruction(op.ret(cpux))), timing.pad)
    return widen_branches(whole, op.BRANCH_REACH, op.JNZ_FAR), 2 + 2 * len(saved) + size
