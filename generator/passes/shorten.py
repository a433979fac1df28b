"""Orders code for low register pressure, before allocation.

Descriptions load whole numbers at once and store them when they have finished. Here each load and
constant sinks to its first use, and each store rises to where its value is made. Arithmetic keeps
the order that the algorithm gave it, so carry chains are never interleaved.
"""

from dataclasses import replace
from functools import partial

from ..isa.machine import (
    Code,
    Instruction,
    Item,
    Kind,
    Loop,
    Register,
    instructions,
    reads,
    virtuals,
)

MAX_CROSSED = 256  # other stores that one store rises past, so that a long copy takes linear time


def shorten_lifetimes(code: Code, burst: int) -> Code:
    """With a `burst` above 1, loads through one pointer are made that many at a time."""
    items = [
        replace(item, body=shorten_lifetimes(item.body, burst)) if isinstance(item, Loop) else item
        for item in code
    ]
    items = _raise_stores(_sink_loads(items))
    return tuple(_gather_bursts(items, burst) if burst > 1 else items)


def _place(waiting: dict[Register, Instruction], result: list[Item], item: Item) -> None:
    """Append the item to the result, after the waiting loads that it reads."""
    for value in reads(item) if isinstance(item, Loop) else item.ins:
        if value in waiting:
            _place(waiting, result, waiting.pop(value))
    result.append(item)


def _sink_loads(items: list[Item]) -> list[Item]:
    result: list[Item] = []
    waiting: dict[Register, Instruction] = {}
    place = partial(_place, waiting, result)
    for item in items:
        if isinstance(item, Instruction) and item.opcode.repeatable and not item.ordered:
            waiting[item.outs[0]] = item
            continue
        for writer in instructions([item]):
            if writer.accesses and any(access.writes for access in writer.accesses):
                for value in [value for value, load in waiting.items() if load.conflicts(writer)]:
                    place(waiting.pop(value))
        place(item)
    while waiting:  # what only the next pass of a loop reads
        place(waiting.pop(next(iter(waiting))))
    return result


def _gather_bursts(items: list[Item], burst: int) -> list[Item]:
    """Lift loads to the last one through their pointer, within one part of the description."""
    parts, part = [], 0
    for item in reversed(items):
        if isinstance(item, Instruction) and item.opcode.kind is Kind.COMPUTE and item.ins:
            part = item.note.number
        parts.append(part)
    result: list[Item] = []
    open_bursts: dict[tuple[object, ...], list[Instruction]] = {}
    for item, part in zip(items, reversed(parts), strict=True):
        if isinstance(item, Loop) or item.opcode.kind is Kind.CALL:
            open_bursts.clear()
        elif item.opcode.kind is Kind.LOAD and virtuals(item.ins):
            group = open_bursts.setdefault((part, *item.ins), [])
            position = len(result) - result[::-1].index(group[-1]) if len(group) % burst else None
            group.append(item)
            if position and not any(map(item.conflicts, instructions(result[position:]))):
                result.insert(position, item)
                continue
        result.append(item)
    return result


def _raise_stores(items: list[Item]) -> list[Item]:
    """A store stays below the uses of what it overwrites, so that those can be loaded again."""
    loads = {x.outs[0]: x for x in instructions(items) if x.opcode.kind is Kind.LOAD}

    def is_store(item: Item) -> bool:
        return isinstance(item, Instruction) and item.opcode.kind is Kind.STORE

    def may_cross(store: Instruction, earlier: Item) -> bool:
        if isinstance(earlier, Loop) or earlier.opcode.kind is Kind.CALL:
            return False
        if earlier.accesses and earlier.opcode.kind is Kind.COMPUTE:
            return False  # a stream of loads, whose pointer the store would displace
        for value in earlier.ins:
            if value in loads and store.conflicts(loads[value]):
                return False
        return set(earlier.outs).isdisjoint(store.ins) and not store.conflicts(earlier)

    result: list[Item] = []
    for item in items:
        position = len(result)
        if isinstance(item, Instruction) and is_store(item):
            crossed = 0
            while position and crossed < MAX_CROSSED and may_cross(item, result[position - 1]):
                position -= 1
                crossed += is_store(result[position])
        result.insert(position, item)
    return result
