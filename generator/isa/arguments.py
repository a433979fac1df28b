"""Where a platform's C convention puts each argument: in registers, and then on the stack.

A caller writes the stack's arguments at the bottom of its own frame. A callee reads them above its
frame, and so the distance to them is filled in last, when the prologue is made.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..dsl.program import Region
from ..dsl.signature import MAX_PARAMETERS, Parameter, is_long
from .machine import Code, Instruction, Item, Places, instructions, rewrite_runs

# Offsets in the first count from the stack pointer at the entry.
INCOMING = Region("the caller's stack", "argument", 4 * MAX_PARAMETERS + 4)
OUTGOING = Region("the callee's arguments", "argument", 4 * MAX_PARAMETERS)


def places_of(
    parameters: Iterable[Parameter], slots: Sequence[tuple[str, ...]], word: int, downwards: bool
) -> tuple[Places, ...]:
    """Each of the `slots` has the registers of one pointer. A `uint32_t` may need two of them.

    If they are handed out `downwards`, its low half takes the second, and if only one is left then
    it and all later arguments go on the stack. Otherwise just its high half does.
    """
    free, width, depth, found = list(slots), len(slots[0]), 0, []
    for parameter in parameters:
        count = max(4 // (word * width), 1) if is_long(parameter) else 1
        taken, free = free[:count], free[count:]
        if downwards:
            taken = taken[::-1] if len(taken) == count else []
        stacked = range(depth, depth := depth + (count - len(taken)) * width * word, word)
        found.append((*sum(taken, ()), *stacked))
    return tuple(found)


def extent(code: Iterable[Item], region: Region) -> int:
    """How many bytes of it the code reaches."""
    accesses = (x for item in instructions(code) for x in item.accesses)
    return max(
        (x.address.offset + x.size for x in accesses if x.address.region is region), default=0
    )


def is_incoming(item: Instruction) -> bool:
    return any(access.address.region is INCOMING for access in item.accesses)


def reach_incoming(code: Iterable[Item], distance: int) -> list[Item]:
    """For a frame whose bottom is that far below the stack pointer at the entry."""

    def moved(item: Instruction) -> Instruction:
        if not is_incoming(item):
            return item
        offset, parts = int(item.immediates[0]) + distance, tuple(map(moved, item.parts))
        return replace(item, immediates=(offset,), parts=parts)

    whole: Code = tuple(code)
    return list(rewrite_runs(whole, lambda run: list(map(moved, run))))
