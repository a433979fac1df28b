"""The stores with which a kernel clears its frame, and the stack that its callees have used."""

from ..machine import FLAGS, Instruction, Item, Loop
from . import instructions as op
from .timing import Core

STRIDE = 16  # stores in one pass of the loop
_COUNTER = "r26"


def store_zeros(size: int, core: Core) -> tuple[list[Item], int]:
    """Clears so many bytes above Y, given that r1 is 0. Also gives how far that moves Y."""
    stride = max(STRIDE, -(-size // 255))
    passes, rest = divmod(size, stride)

    def stores(count: int) -> list[Item]:
        return [Instruction(core.store_y, (), ("r1", "Y"), (1 + at,)) for at in range(count)]

    if passes < 2:
        return stores(size), 0
    step = (
        Instruction(op.slide(stride, False), ("Y", FLAGS), ("Y",)),
        Instruction(op.arithmetic("sub", False, True), (_COUNTER, FLAGS), (_COUNTER,), (1,)),
        Instruction(op.CPI, (FLAGS,), (_COUNTER,), (passes,)),
    )
    return [
        Instruction(op.LDI, (_COUNTER,), (), (passes - 1,), remark="scrub"),
        Loop((*stores(stride), *step), Instruction(op.BRLO, (), (FLAGS,)), passes),
        *stores(rest),
    ], passes * stride
