"""Follows which bytes a limb program has written, to refuse a read of others or a partial output.

The program is run with only its addresses: each loop for all its passes, and each index that is
made of constants at its value. A load by any other index may read every entry, and a store by one
counts for none. A loop whose count comes at run time is run at its least and at its greatest.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from . import program as ir
from .numbers import LOGIC
from .program import Access, Address, Limb, Operation, Pointer, Region
from .recorder import Recorder
from .source import Line

MAX_PASSES = 2**16  # of one loop. After so many, its variables count as unknown.
Value = Limb | Pointer


def _results(operation: Operation) -> tuple[Limb, ...]:
    match operation:
        case ir.Subtract():
            return *operation.outs, operation.borrow
        case ir.Add() | ir.Relabel():
            return operation.outs
        case ir.Logic() | ir.Shift():
            return (operation.out,)
    return ()


def _addressing(body: Sequence[Operation]) -> set[Value]:
    """The pointers, and the public limbs that they are made from."""
    sources: dict[Value, Sequence[Value]] = {}
    wanted: list[Value] = []
    for operation in ir.walk(body):
        if isinstance(operation, ir.Advance):
            wanted += operation.out, *ir.operands(operation)
        elif isinstance(operation, ir.Loop):
            for x in operation.carried:
                sources |= {x.current: (x.first, x.next), x.final: (x.current,)}
        else:
            sources |= {x: ir.operands(operation) for x in _results(operation) if not x.secret}
    found: set[Value] = set()
    while wanted:
        if (value := wanted.pop()) not in found:
            found.add(value)
            wanted += sources.get(value, ())
    return found


def _first_run(bytes_: int) -> str:
    """The lowest run of set bits, which stand for bytes."""
    first = (bytes_ & -bytes_).bit_length() - 1
    beyond = bytes_ + (1 << first)
    last = (beyond & -beyond).bit_length() - 2
    return f"byte {first}" if first == last else f"bytes {first} to {last}"


class _Run:
    def __init__(self, b: Recorder, arguments: Sequence[Region], counts: Mapping[Limb, int]):
        self._b, self._counts = b, counts
        self._needed = _addressing(b.body)
        self._aliases = {x: [y for y in arguments if x.name in y.may_alias] for x in arguments}
        self._values: dict[Value, set[int]] = {}  # a limb's one value, or a pointer's offsets
        self.written: dict[Region, int] = defaultdict(int)  # a bit for each byte
        self._maybe_written: dict[Region, int] = defaultdict(int)
        self._run(list(filter(self._matters, b.body)))

    def _matters(self, operation: Operation) -> bool:
        regions = (access.address.region for access in ir.accesses(operation))
        return (
            isinstance(operation, ir.Loop | ir.Advance)
            or any(region.writable or self._aliases.get(region) for region in regions)
            or not self._needed.isdisjoint(_results(operation))
        )

    def _get(self, value: Value) -> set[int]:
        """The values that it may have, or an empty set if they are unknown."""
        if isinstance(value, Limb) and value.constant:
            return {value.max}
        return self._values.get(value, set())

    def _offsets(self, address: Address) -> set[int]:
        return {address.offset + x for x in (self._values[address.base] if address.base else (0,))}

    def _run(self, body: Sequence[Operation]) -> None:
        for operation in body:
            if isinstance(operation, ir.Loop):
                self._loop(operation)
            elif isinstance(operation, ir.Advance):
                indices = self._get(operation.index) or range(operation.index.max + 1)
                starts = self._offsets(operation.address)
                self._values[operation.out] = {
                    start + index * operation.stride for start in starts for index in indices
                }
            elif accesses := ir.accesses(operation):
                for access in sorted(accesses, key=lambda x: x.writes):
                    self._access(access, self._b.lines.get(operation.note.number))
            else:
                self._compute(operation)

    def _loop(self, loop: ir.Loop) -> None:
        carried = [x for x in loop.carried if x.current in self._needed]
        count = self._counts.get(loop.count, loop.count.max)
        body = list(filter(self._matters, loop.body))
        state = [self._get(x.first) for x in carried]
        for _ in range(min(count, MAX_PASSES if carried else 2)):
            self._values.update(zip((x.current for x in carried), state, strict=True))
            self._run(body)
            state = [self._get(x.next) for x in carried]
        for x, value in zip(carried, state, strict=True):
            self._values[x.final] = value if count <= MAX_PASSES else set()

    def _access(self, access: Access, line: Line | None) -> None:
        region, offsets, span = access.address.region, self._offsets(access.address), 0
        for offset in offsets:
            span |= (1 << access.size) - 1 << offset
        if access.writes:
            self._maybe_written[region] |= span
            self.written[region] |= span if len(offsets) == 1 else 0
        elif region.writable and (missing := span & ~self.written[region]):
            name = "a scratch buffer" if region.kind == "scratch" else f"the output {region.name}"
            problem = f"{name} is read where it may not have been written, at {_first_run(missing)}"
            self._b.fail(f"{problem}: store there first", line)
        for output in () if access.writes else self._aliases.get(region, ()):
            if span & self._maybe_written[output]:
                problem = f"{region.name} is read after an earlier pass has written {output.name}"
                self._b.fail(f"{problem}, which may alias it: load it before the loop", line)

    def _compute(self, operation: Operation) -> None:
        bits, outs = self._b.bits, _results(operation)
        if not all(map(self._get, ir.operands(operation))):
            self._values.update((out, set()) for out in outs)
            return

        def number(*limbs: Limb) -> int:
            return sum(min(self._get(limb)) << bits * i for i, limb in enumerate(limbs))

        match operation:
            case ir.Add(terms=terms):
                products = ((number(t.x) * (number(t.y) if t.y else 1), t.column) for t in terms)
                value = sum(product << bits * column for product, column in products)
            case ir.Subtract():  # a negative value makes the borrow, as its next limb, all ones
                value = number(*operation.a) - number(*operation.b)
            case ir.Logic():
                value = LOGIC[operation.kind](number(operation.a), number(operation.b))
            case ir.Shift():
                value = number(operation.low, operation.high) >> operation.right
            case ir.Relabel():
                value = number(*operation.ins)
        self._values.update((out, {value >> bits * i & self._b.ones}) for i, out in enumerate(outs))


def check_footprint(b: Recorder, arguments: Sequence[Region], minima: Mapping[Limb, int]) -> None:
    """`minima` has the least value of each `Count` argument."""
    if any(isinstance(x, ir.Loop) and x.count in minima for x in ir.walk(b.body)):
        _Run(b, arguments, minima)
    written = _Run(b, arguments, {}).written
    for region in arguments:
        if region.writable and (missing := (1 << region.size) - 1 & ~written[region]):
            where = f"not written at {_first_run(missing)}" if written[region] else "never written"
            b.fail(f"the output {region.name} is {where}: store to each of its cells", b.definition)
