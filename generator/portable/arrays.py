"""Gives each temporary of a kernel a C array. Those that never live together share one."""

from ..dsl.program import Advance, Loop, Operation, Region, accesses, walk
from ..passes.frame import spans_of


def _regions(operation: Operation) -> list[Region]:
    if isinstance(operation, Advance):
        return [operation.address.region]
    return [access.address.region for access in accesses(operation)]


def share_arrays(body: tuple[Operation, ...]) -> list[list[Region]]:
    """The temporaries of each array. They have one size, so a sanitizer sees where each ends."""
    steps = list(enumerate(walk(body)))
    loops = ((at, at + len(list(walk(x.body)))) for at, x in steps if isinstance(x, Loop))
    spans = spans_of(((region, at) for at, x in steps for region in _regions(x)), loops)
    arrays: list[list[Region]] = []
    for region in sorted(spans, key=spans.__getitem__):
        for array in arrays:
            if array[-1].size == region.size and spans[array[-1]][1] < spans[region][0]:
                array.append(region)
                break
        else:
            arrays.append([region])
    return arrays
