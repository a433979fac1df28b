"""Lays out the stack frame. Spills and scratch buffers that never live together share space."""

from collections.abc import Iterable
from dataclasses import replace

from ..dsl.program import Access, Address, Region
from ..dsl.signature import ByValue, Count, Output
from ..isa.arguments import INCOMING, OUTGOING, extent
from ..isa.machine import Code, Instruction, instructions, loops, rewrite_runs

_FRAME = Region("frame", "scratch", 0)
Spans = dict[Region, tuple[int, int]]  # the first and the last use of each scratch region


def lay_out_frame(code: Code, alignment: int, start: int = 0) -> tuple[Code, int]:
    """The code with its frame offsets filled in, from `start` up, and the size of the frame."""
    offsets: dict[Region, int] = {}
    spans, start = lifetimes(code), max(start, extent(code, OUTGOING))
    heirs = _heirs(code, spans)
    living: list[Region] = []
    # Spills go first, where the offsets are short. They are many, and come in order of birth.
    for region in sorted(spans, key=lambda region: (region.size > alignment, spans[region])):
        first, last = spans[region]
        if region.size <= alignment:
            rivals = [x for x in living if first <= spans[x][1]]
            living = [*rivals, region]
        else:
            rivals = [x for x in offsets if first <= spans[x][1] and spans[x][0] <= last]
        taken = [(offsets[x], offsets[x] + x.size) for x in rivals]
        offsets[region] = _lowest_gap(taken, region.size, start, alignment)
    offsets |= {heir: offsets[ancestor] for heir, ancestor in heirs.items()}
    size = max((offset + region.size for region, offset in offsets.items()), default=start)
    return _place(code, offsets), size + -size % alignment


def _lowest_gap(taken: list[tuple[int, int]], size: int, start: int, alignment: int) -> int:
    for low, end in sorted(taken):
        if start + size <= low:
            break
        start = max(start, end + -end % alignment)
    return start


def _heirs(code: Code, spans: Spans) -> dict[Region, Region]:
    """A call's result takes the place of an operand that dies there, if the callee allows it.

    The operand's span grows to cover it, and the result's own is removed.
    """
    heirs: dict[Region, Region] = {}
    for here, call in enumerate(instructions(code)):
        parameters = call.opcode.callee.parameters if call.opcode.callee else ()
        buffers = [x for x in parameters if not isinstance(x, Count | ByValue)]
        if not buffers or not isinstance(output := buffers[0], Output):
            continue
        regions = [access.address.region for access in call.accesses[: len(buffers)]]
        result = regions[0]
        if result not in spans or spans[result][0] != here or result.size != output.shape.size:
            continue
        for operand in regions[1:]:
            ancestor = heirs.get(operand, operand)
            roles = {p.name for p, x in zip(buffers, regions, strict=True) if x is operand}
            dies = ancestor in spans and spans[ancestor][1] == here and operand.size == result.size
            if dies and roles <= set(output.may_alias):
                heirs[result] = ancestor
                spans[ancestor] = spans[ancestor][0], spans.pop(result)[1]
                break
    return heirs


def lifetimes(code: Code) -> Spans:
    position = {item: index for index, item in enumerate(instructions(code))}
    uses = ((x.address.region, here) for item, here in position.items() for x in item.accesses)
    ends = ((position[next(instructions([x]))], position[x.branch]) for x in loops(code))
    return spans_of(uses, ends)


def spans_of(uses: Iterable[tuple[Region, int]], ends: Iterable[tuple[int, int]]) -> Spans:
    """What crosses an end of a loop must last through all of its passes."""
    spans: Spans = {}
    for region, here in uses:
        if region.kind == "scratch":
            spans[region] = spans.get(region, (here,))[0], here
    for start, end in ends:
        for region, (first, last) in spans.items():
            if first < start <= last or first <= end < last:
                spans[region] = min(first, start), max(last, end)
    return spans


def _place(code: Code, offsets: dict[Region, int]) -> Code:
    def within_frame(access: Access) -> Access:
        address = access.address
        if address.region not in offsets:
            return access
        offset = offsets[address.region] + address.offset
        return Access(Address(_FRAME, offset, address.base), access.size, access.writes)

    def place(item: Instruction) -> Instruction:
        accesses = tuple(map(within_frame, item.accesses))
        if item.slot is None:
            return item if accesses == item.accesses else replace(item, accesses=accesses)
        offset, *others = item.immediates
        base = 0 if item.slot in (INCOMING, OUTGOING) else offsets[item.slot]
        immediates = int(offset) + base, *others
        return replace(item, immediates=immediates, accesses=accesses, slot=None)

    return rewrite_runs(code, lambda run: list(map(place, run)))
