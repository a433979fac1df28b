"""The stores with which a kernel clears its frame, and the stack that its callees have used."""

from ..machine import FLAGS, Instruction, Item, Loop
from . import instructions as op

STRIDE = 16  # stores in one pass of the loop


def store_zeros(size: int, spent: list[str], cpux: bool, rolled: bool) -> list[Item]:
    """Clears so many bytes from the stack pointer up. The registers that are `spent` hold 0."""
    zero, pointer, counter = spent[:3]
    passes = size // (2 * STRIDE) if rolled and size >= 4 * STRIDE else 0

    def stores(base: str, start: int, end: int) -> list[Item]:
        store = op.store(cpux, 2)
        return [Instruction(store, (), (zero, base), (at,)) for at in range(start, end, 2)]

    if not passes:
        return stores("sp", 0, size)
    step = (
        Instruction(op.alu("add", 2 * STRIDE), (pointer, FLAGS), (pointer,)),
        Instruction(op.alu("add", 1), (counter, FLAGS), (counter,)),
        Instruction(op.compare(passes), (FLAGS,), (counter,)),
    )
    return [
        Instruction(op.MOV, (pointer,), ("sp",), remark="scrub"),
        Loop((*stores(pointer, 0, 2 * STRIDE), *step), Instruction(op.JLO, (), (FLAGS,)), passes),
        *stores("sp", 2 * STRIDE * passes, size),
    ]
