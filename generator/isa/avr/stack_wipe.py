"""The body of a stack wipe, which pushes zeros.

These chips trap no stray access, so a wipe through a pointer is one fault from zeroing the caller's
buffers. This one uses only the stack pointer, and traps unless that ends where it should.
"""

from ..machine import FLAGS, Instruction, Item, Loop
from . import instructions as op
from .stack_check import Z, y_is_at
from .timing import Core

STRIDE = 16  # pushes in one pass of the loop
SPENT = ("r1", *Z)
_COUNTER = Z[0]


def push_zeros(depth: int, core: Core) -> tuple[list[Item], int]:
    """Gives the code, and the bytes that it clears. It takes r1 to be 0, and leaves in Y the stack
    pointer that it found."""
    size = max(depth, STRIDE)
    passes, rest = divmod(size, STRIDE)

    def pushes(count: int) -> list[Instruction]:
        return [Instruction(core.push, (), ("r1",)) for _ in range(count)]

    count_down = (
        Instruction(op.arithmetic("sub", False, True), (_COUNTER, FLAGS), (_COUNTER,), (1,)),
        Instruction(op.CPI, (FLAGS,), (_COUNTER,), (passes,)),
    )
    return [
        Instruction(op.READ_SP, ("Y",), ("SP",)),
        Instruction(op.LDI, (_COUNTER,), (), (passes - 1,)),
        Loop((*pushes(STRIDE), *count_down), Instruction(op.BRLO, (), (FLAGS,)), passes),
        *pushes(rest),
        *y_is_at(size),
    ], size
