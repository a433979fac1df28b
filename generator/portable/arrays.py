"""Gives each temporary of a kernel a C array. Those that never live together share one."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from limbsmith.generator.dsl.program import Advance, Loop, Operation, Region, accesses


def _regions(operation: Operation) -> list[Region]:
    if isinstance(operation, Advance):
        return [operation.address.region]
    return [access.address.region for access in accesses(operation)]


def _lifetimes(body: tuple[Operation, ...]) -> dict[Region, tuple[int, int]]:
    """The first and the last use of each. What crosses an end of a loop lasts all through it."""
    spans: dict[Region, tuple[int, int]] = {}
    clock = count()

    def loops(operations: tuple[Operation, ...]) -> Iterator[tuple[int, int]]:
        for operation in operations:
            now = next(clock)
            for region in _regions(operation):
                if region.kind == "scratch":
                    spans[region] = spans.get(region, (now,))[0], now
            if isinstance(operation, Loop):
                yield from loops(operation.body)
                yield now, next(clock)

    for start, end in list(loops(body)):
        for region, (first, last) in spans.items():
            if first < start < last or first < end < last:
                spans[region] = min(first, start), max(last, end)
    return spans


def share_arrays(body: tuple[Operation, ...]) -> list[list[Region]]:
    """The temporaries of each array. They have one size, so a sanitizer sees where each ends."""
    spans = _lifetimes(body)
    arrays: list[list[Region]] = []
    for region in sorted(spans, key=spans.__getitem__):
        for array in arrays:
            if array[-1].size == region.size and spans[array[-1]][1] < spans[region][0]:
                array.append(region)
                break
        else:
            arrays.append([region])
    return arrays
