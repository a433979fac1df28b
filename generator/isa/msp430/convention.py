"""The MSP430 EABI, in its small model: 16-bit pointers, CALL and RET."""

from limbsmith.generator.dsl.signature import Kernel
from ..arguments import reach_incoming
from ..machine import (
    FLAGS,
    Code,
    Instruction,
    Item,
    Platform,
    rewrite_runs,
    widen_branches,
    written,
)
from ..unwinding import END, START, grown, guard, guarded, restored, saved_at
from . import instructions as op
from . import multiplier, stack_check, timing
from .frame_wipe import store_zeros
from .stack_wipe import SPENT, push_zeros

ARGUMENTS = ("r12", "r13", "r14", "r15")
VOLATILE = (*ARGUMENTS, "r11")
RESERVABLE = tuple(f"r{n}" for n in range(4, 11))
REGISTERS = (*VOLATILE, *RESERVABLE)
INTERRUPT_FRAME = 4  # the core pushes pc and sr
NO_CALLER = ".cfi_undefined 0"
DIRECTIVES = f"""\
/* GNU as has no directives for frame descriptions on the MSP430. */
{guard("defined(__clang__)")}"""
PLATFORM = Platform(DIRECTIVES, INTERRUPT_FRAME, 2)


def _clear_multiplier(spare: str, cpux: bool, bits: int) -> list[Item]:
    """It keeps its last operands and result, until zero times zero replaces them."""
    ports = multiplier.MULTIPLY[bits] + multiplier.SECOND[bits]
    return [
        Instruction(op.MASK, (spare, "mpy"), ("sr",), remark="scrub"),
        *(Instruction(op.write_port(cpux, port, 0), ("mpy",), ("mpy",)) for port in ports),
        Instruction(op.UNMASK, (FLAGS, "mpy"), (spare, "mpy")),
    ]


def _clear(registers: list[str]) -> list[Item]:
    """And the flags. An interrupt that comes after this pushes no secret."""
    zero = registers[0]
    return [
        *(Instruction(op.constant(0), (r,), remark="scrub") for r in registers),
        Instruction(op.alu("add", 0), (zero, FLAGS), (zero,), remark="scrub"),
    ]


def grow(size: int) -> Instruction:
    opcode = op.alu("sub" if size > 0 else "add", abs(size))
    return guarded(Instruction(opcode, ("sp", FLAGS), ("sp",)), grown(size))


def frame(
    code: Code, size: int, kernel: Kernel, cpux: bool, bits: int, checks_stack: bool
) -> tuple[Code, int]:
    entering, *body, leaving = code
    assert isinstance(entering, Instruction) and isinstance(leaving, Instruction)
    changed = written(body)
    saved = [r for r in RESERVABLE if r in changed and not kernel.private]
    spent = [r for r in VOLATILE if r not in leaving.ins]
    head: list[Item] = [guarded(entering, START)]
    tail: list[Item] = []
    if kernel.scrub != "nothing":
        tail = [*_clear_multiplier(spent[0], cpux, bits), *_clear(spent)]
    if kernel.wipes_stack:
        zeros, size = push_zeros(kernel.wiped)
        head = [guarded(entering, START, NO_CALLER), *tail]
        back = guarded(Instruction(op.ret(cpux)), END)
        return rewrite_runs((*head, *zeros, *_clear(SPENT), leaving, back), timing.pad), 2 + size
    below = kernel.wiped + INTERRUPT_FRAME if kernel.scrub == "all" else 0
    if below:
        tail += [grow(below), *store_zeros(below + size, spent, cpux, rolled=kernel.wiped > 0)]
    if checks_stack:
        head += stack_check.on_entry(kernel, body, ARGUMENTS[0])
        body = list(stack_check.in_loops(body))
    head += (guarded(Instruction(op.PUSH, (), (r,)), grown(2), saved_at(r, 0)) for r in saved)
    lay, find = stack_check.canary(VOLATILE[-1]) if checks_stack and size else ([], [])
    head += [*lay, grow(size)] if size else []
    tail += [grow(-size - below), *find] if size + below else []
    tail += (guarded(Instruction(op.POP, (r,)), grown(-2), restored(r)) for r in reversed(saved))
    back = guarded(Instruction(op.ret(cpux)), END)
    pushed = 2 * len(saved) + stack_check.PUSHED * bool(lay)
    body = reach_incoming(body, pushed + size)
    whole = rewrite_runs((*head, *body, *tail, leaving, back), timing.pad)
    timing.check_masking(whole, kernel.name)
    depth = max(pushed + size + max(below, stack_check.room(body)), stack_check.room(head))
    return widen_branches(whole, op.BRANCH_REACH, op.JLO_FAR), 2 + depth
