"""Makes a sum a column at a time, as the next sum asks for its limbs.

Its limbs then need not wait in registers, or in the frame. That suits a square, whose products off
the diagonal are added up and then doubled.
"""

from collections.abc import Sequence

from .machine import FLAGS, Item, instructions, reads


def interleaved(first: Sequence[Item], second: Sequence[Item]) -> list[Item]:
    """Each keeps its own order. They are left apart if both need the flags, or a device."""

    def has_state(code: Sequence[Item]) -> bool:
        """The code may be only the end of a carry chain, if it has been interleaved itself."""
        items = instructions(code)
        return any(FLAGS in x.opcode.outs + x.opcode.ins or x.ordered or x.accesses for x in items)

    if has_state(first) and has_state(second):
        return [*first, *second]
    made = {x: n for n, item in enumerate(first, 1) for y in instructions([item]) for x in y.outs}
    result: list[Item] = []
    done = 0
    for item in second:
        needed = max((made.get(value, 0) for value in reads(item)), default=0)
        result += *first[done:needed], item
        done = max(done, needed)
    return [*result, *first[done:]]
