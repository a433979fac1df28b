"""Orders allocated code against the ISA's timing model.

A list scheduler: of the instructions that are ready it takes one that does not stall, and of
those the earliest. On the Cortex-M4, where a load is a cycle shorter straight after another load,
that puts loads off while there is other work, and then issues all that are ready together. On the
MSP430 it fills the multiplier's latency.
"""

from collections import defaultdict
from itertools import groupby

from limbsmith.generator.isa.machine import Code, Instruction, Isa, Kind, Register, rewrite_runs

_MOVABLE = (Kind.COMPUTE, Kind.MOVE, Kind.OFFSET, Kind.LOAD, Kind.STORE, Kind.FUSED)


def schedule(code: Code, isa: Isa, reach: int) -> Code:
    """No instruction rises above one that is `reach` places before it."""

    def order(run: list[Instruction]) -> list[Instruction]:
        groups = groupby(run, lambda item: item.opcode.kind in _MOVABLE)
        return [
            x
            for movable, group in groups
            for x in (_order(list(group), isa, reach) if movable else group)
        ]

    return rewrite_runs(code, order)


def _prerequisites(run: list[Instruction], reach: int) -> list[set[int]]:
    """For each instruction, the earlier ones within reach that it must follow."""
    writer: dict[Register, int] = {}
    readers: dict[Register, list[int]] = defaultdict(list)
    result = []
    for index, item in enumerate(run):
        before = {writer[register] for register in item.ins + item.outs if register in writer}
        for register in item.outs:
            before.update(readers.pop(register, ()))
        if item.accesses or item.ordered:
            before.update(i for i in range(max(index - reach, 0), index) if item.conflicts(run[i]))
        for register in item.ins:
            readers[register].append(index)
        writer.update(dict.fromkeys(item.outs, index))
        result.append(before - {index})
    return result


def _stalls(run: list[Instruction], isa: Isa) -> bool:
    state = None
    for item in run:
        cycles, state = isa.step(state, item)
        if cycles > item.opcode.cycles:
            return True
    return False


def _order(run: list[Instruction], isa: Isa, reach: int) -> list[Instruction]:
    if not _stalls(run, isa):
        return run
    prerequisites = _prerequisites(run, reach)
    waiting, done = list(range(len(run))), set[int]()
    result: list[Instruction] = []
    state = None

    def rank(index: int) -> tuple[int, int, int]:
        """No stall first; then whatever would cost more at another time."""
        item = run[index]
        now, alone = isa.step(state, item)[0], isa.step(None, item)[0]
        return now - item.opcode.cycles, now - alone, index

    while waiting:
        near = (index for index in waiting[:reach] if index < waiting[0] + reach)
        best = min((index for index in near if prerequisites[index] <= done), key=rank)
        waiting.remove(best)
        done.add(best)
        result.append(run[best])
        state = isa.step(state, run[best])[1]
    return result
