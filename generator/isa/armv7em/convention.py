"""The ARM procedure call standard (AAPCS), for up to four arguments."""

from generator.dsl.signature import Kernel
from generator.errors import GenerationError
from generator.isa.armv7em import instructions as op
from generator.isa.machine import (
    FLAGS,
    Code,
    Instruction,
    Item,
    Kind,
    Platform,
    Register,
    instructions,
    written,
)
from generator.targets import Target

ARGUMENTS = ("r0", "r1", "r2", "r3")
VOLATILE = (*ARGUMENTS, "r12")
RESERVABLE = tuple(f"r{n}" for n in range(4, 12))
PRESERVED = (*RESERVABLE, "lr")
REGISTERS = (*VOLATILE, *PRESERVED)
# What the core pushes for an interrupt: eight registers, and 18 words more once the FPU is in use.
BASIC_FRAME, EXTENDED_FRAME = 32, 104
DIRECTIVES = """\
.eabi_attribute Tag_ABI_align_needed, 1
.eabi_attribute Tag_ABI_align_preserved, 1
.cfi_sections .debug_frame"""


def platform(target: Target) -> Platform:
    return Platform(DIRECTIVES, ".rodata", "a", EXTENDED_FRAME if target.fpu else BASIC_FRAME, 8)


def frame(code: Code, size: int, kernel: Kernel, fpu: bool) -> tuple[Code, int]:
    """The stack pointer moves before the frame is used, so an interrupt finds nothing below it."""
    entering, *body, leaving = code
    assert isinstance(leaving, Instruction)
    changed = written(body)
    saved = tuple(r for r in RESERVABLE if r in changed and not kernel.private)
    if saved or "lr" in changed:
        # A 32-bit PUSH takes two registers or more, so r12 may have to make up the number.
        saved = (*(saved or ("r12",)), "lr")
    # Spills fill the FPU's registers from s0 up. Even a private kernel saves those from s16.
    singles = tuple(s for s in op.SINGLES[16:] if s in changed)
    if any(item.opcode.callee for item in instructions(body)):
        size += (size + 4 * len(saved)) % 8  # calls need the stack on a multiple of eight
    if size > op.MAX_OFFSET:
        raise GenerationError(f"a frame of {size} bytes is beyond the reach of a load")

    head: list[Item] = [entering]
    tail: list[Item] = []
    if kernel.scrub != "nothing":
        tail = _scrub(size * (kernel.scrub == "all"), changed, leaving, fpu)
    if saved:
        head.append(Instruction(op.push(saved), (), saved))
    if singles:
        head.append(Instruction(op.vector_transfer(Kind.PUSH, singles), (), singles))
    if size:
        head.append(Instruction(op.SUBW, ("sp",), ("sp",), (size,)))
        tail.append(Instruction(op.ADDW, ("sp",), ("sp",), (size,)))
    if singles:
        tail.append(Instruction(op.vector_transfer(Kind.POP, singles), singles))
    restored = (*saved[:-1], "pc")
    back = Instruction(op.pop_and_return(restored), restored)
    tail += [leaving, back if saved else Instruction(op.BX_LR, (), ("lr",))]
    return (*head, *body, *tail), size + 4 * len(saved + singles)


def _scrub(size: int, changed: set[Register], leaving: Instruction, fpu: bool) -> list[Item]:
    spent = [r for r in VOLATILE if r not in leaving.ins] + ["lr"] * ("lr" in changed)
    zero = spent[0]
    return [
        *(Instruction(op.MOV_IMMEDIATE, (r,), (), (0,), remark="scrub") for r in spent),
        *(Instruction(op.VMOV_TO, (s,), (zero,), remark="scrub") for s in op.SINGLES[: 16 * fpu]),
        *(Instruction(op.STR, (), (zero, "sp"), (at,), remark="scrub") for at in range(0, size, 4)),
        Instruction(op.alu("add", "immediate", True), (zero, FLAGS), (zero,), (0,), remark="scrub"),
    ]
