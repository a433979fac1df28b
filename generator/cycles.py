"""The one walk through a kernel's loops, from which every modelled count of cycles comes."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .isa.machine import Code, Instruction, Isa, Loop, instructions, loops

Call = tuple[str, int]  # a kernel, and its `Count` argument


class Timed(NamedTuple):
    """What one instruction costs in one call of its kernel. A callee's own cycles are left out."""

    instruction: Instruction
    passes: int  # how often it runs
    stall: int  # the cycles that it waits, each time
    cycles: int  # of all its passes, with their stalls


def timeline(code: Code, isa: Isa, count: int = 1, passes: int = 1) -> Iterator[Timed]:
    """Each instruction once, in order. `count` is the kernel's `Count` argument, if it has one,
    and `passes` is how often this code runs."""
    state = None
    for item in code:
        if isinstance(item, Loop):
            times, branch = item.count or count, item.branch.opcode
            yield from timeline(item.body, isa, count, passes * times)
            cycles = (times - (not item.tests_first)) * branch.cycles + branch.untaken
            # The first pass alone follows what comes before the loop, and may overlap with it.
            first = next(instructions([item]))
            if not item.tests_first:
                cycles += isa.step(state, first)[0] - isa.step(None, first)[0]
            yield Timed(item.branch, passes * times, 0, passes * cycles)
            state = None
        elif not item.only_if:
            cycles, state = isa.step(state, item)
            yield Timed(item, passes, cycles - item.opcode.cycles, passes * cycles)


def takes_count(code: Code) -> bool:
    """Whether the count of any loop, or of any call, is an argument."""
    return not (all(x.count for x in loops(code)) and all(x.count for x in instructions(code)))


def own_work(code: Code, isa: Isa, count: int) -> tuple[int, Counter[Call]]:
    """The cycles that a kernel takes apart from its callees, and how often it makes each call."""
    total, calls = 0, Counter[Call]()
    for item, passes, _, cycles in timeline(code, isa, count):
        total += cycles
        if item.opcode.callee:
            calls[item.opcode.callee.name, item.count or count] += passes
    return total, calls
