"""Follows which bytes a limb program has written, to refuse a read of others or a partial output.

The program is run with only its addresses: each loop for all its passes, and each index that is
made of constants at its value. A load by any other index may read every entry, and a store by one
counts for none. A loop whose count comes at run time is run at its least and at its greatest.
If it may make no pass, what it writes counts only within it.

Buffers of run-time length are followed apart, for each length up to two of the longest step.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from . import program as ir
from .numbers import LOGIC
from .program import ENDLESS, Access, Address, Limb, Limbs, Operation, Pointer, Region
from .recorder import Recorder
from .signature import Count, InOut, Input, Output, Varying
from .source import Line

MAX_PASSES = 2**16  # of one loop. After so many, its variables count as unknown.
MAX_INDEXED_PASSES = 2**10  # the same, of one that walks no array, with the loops around it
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


def _is_open(loop: ir.Loop) -> bool:
    return isinstance(loop, ir.While) and not loop.count.constant


def _addressing(body: Sequence[Operation], varying: bool) -> set[Value]:
    """The pointers and lengths of that kind of buffer, and the public limbs they are made from."""
    sources: dict[Value, Sequence[Value]] = {}
    wanted: list[Value] = []
    for operation in ir.walk(body):
        if isinstance(operation, ir.Advance):
            if operation.address.region.varies == varying:
                wanted += operation.out, *ir.operands(operation)
        elif isinstance(operation, ir.Loop):
            stop = [operation.carried[0].current] if _is_open(operation) else []
            for x in operation.carried:
                sources |= {x.current: (x.first, x.next, *stop), x.final: (x.current,)}
        elif isinstance(operation, ir.Call) and varying:
            wanted += (x for x in ir.operands(operation) if isinstance(x, Limb))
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
    """With a `length`, which each count then has, it follows the buffers whose length varies.
    Without, it follows the others, and `counts` has the passes of loops over an argument."""

    def __init__(
        self,
        b: Recorder,
        arguments: Sequence[Region | Limbs],
        counts: Mapping[Limb, int],
        length: int | None = None,
    ) -> None:
        self._b, self._counts, self._varying = b, counts, length is not None
        self._needed = _addressing(b.body, self._varying)
        self._values: dict[Value, set[int]] = {}  # a limb's one value, or a pointer's offsets
        self._written: dict[Region, int] = defaultdict(int)  # a bit for each byte
        self._maybe_written: dict[Region, int] = defaultdict(int)
        self._around = 1  # the passes of the loops that are being run
        self._sizes: dict[Region, int] = {}
        named = dict(zip(b.kernel.parameters, arguments, strict=True))
        lengths = {}
        for x, given in named.items():
            if isinstance(x, Count) and isinstance(given, tuple) and length is not None:
                lengths[x.name] = max(x.min, min(length, x.max))
                self._set(given, lengths[x.name])
        for x, given in named.items():
            if isinstance(x, Input | Output) and isinstance(given, Region):
                entries = lengths.get(x.shape.length, 0) if isinstance(x.shape, Varying) else 1
                self._sizes[given] = size = given.size * entries
                self._written[given] = (1 << size) - 1 if isinstance(x, InOut) else 0
        self._aliases = {x: [y for y in self._sizes if x.name in y.may_alias] for x in self._sizes}
        self._run(list(filter(self._matters, b.body)))

    def require_whole_outputs(self) -> None:
        for region, size in self._sizes.items():
            written, is_followed = self._written[region], region.varies == self._varying
            if region.writable and is_followed and (missing := (1 << size) - 1 & ~written):
                where = f"not written at {_first_run(missing)}" if written else "never written"
                problem = f"the output {region.name} is {where}: store to each of its cells"
                self._b.fail(problem, self._b.definition)

    def _follows(self, region: Region) -> bool:
        is_at_risk = region.writable or bool(self._aliases.get(region))
        return is_at_risk and region.varies == self._varying

    def _matters(self, operation: Operation) -> bool:
        if isinstance(operation, ir.Advance):
            return operation.out in self._needed
        return (
            isinstance(operation, ir.Loop)
            or any(self._follows(access.address.region) for access in ir.accesses(operation))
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
                region = operation.address.region
                most = self._sizes.get(region, region.size) // (operation.stride or 1)
                indices = self._get(operation.index) or range(min(operation.index.max, most) + 1)
                starts = self._offsets(operation.address)
                self._values[operation.out] = {
                    start + index * operation.stride for start in starts for index in indices
                }
            elif accesses := self._accesses(operation):
                for access in sorted(accesses, key=lambda x: x.writes):
                    if self._follows(access.address.region):
                        self._access(access, self._b.lines.get(operation.note.number))
            else:
                self._compute(operation)

    def _accesses(self, operation: Operation) -> list[Access]:
        if not isinstance(operation, ir.Call):
            return ir.accesses(operation)
        found, parameters = [], operation.kernel.parameters
        named = {x.name: y for x, y in zip(parameters, operation.arguments, strict=True)}
        for x in parameters:
            if isinstance(x, Count) or not isinstance(access := named[x.name], Access):
                continue
            if access.size == ENDLESS and isinstance(x.shape, Varying) and self._varying:
                length = named[x.shape.length]
                assert isinstance(length, tuple)
                access = replace(access, size=self._number(*length) * x.shape.entry.size)
            found += [replace(access, writes=False), access] if isinstance(x, InOut) else [access]
        return found

    def _loop(self, loop: ir.Loop) -> None:
        carried = [x for x in loop.carried if x.current in self._needed]
        count = self._counts.get(loop.count, loop.count.max)
        body = list(filter(self._matters, loop.body))
        state = [self._get(x.first) for x in carried]
        is_known = not _is_open(loop) or bool(carried and state[0])
        passes, before = min(count, MAX_PASSES if carried else 2), self._written.copy()
        walks = any(isinstance(x.current, Pointer) for x in carried)
        is_long = not (walks or self._varying) and self._around * count > MAX_INDEXED_PASSES
        if is_long:
            passes, state = min(count, 2), [set() for _ in carried]
            is_known = not _is_open(loop)
        around, self._around = self._around, self._around * passes
        for _ in range(passes):
            if _is_open(loop) and is_known and state[0] != {0}:
                break
            self._values.update(zip((x.current for x in carried), state, strict=True))
            self._run(body)
            state = [self._get(x.next) for x in carried]
        self._around = around
        is_followed = is_known and not is_long and (_is_open(loop) or count <= MAX_PASSES)
        for x, value in zip(carried, state, strict=True):
            self._values[x.final] = value if is_followed else set()
        if not is_known:
            self._written = before

    def _access(self, access: Access, line: Line | None) -> None:
        region, offsets, span = access.address.region, self._offsets(access.address), 0
        for offset in offsets:
            span |= (1 << access.size) - 1 << offset
        span &= (1 << self._sizes.get(region, region.size)) - 1  # an index's limbs may say more
        if access.writes:
            self._maybe_written[region] |= span
            self._written[region] |= span if len(offsets) == 1 else 0
        elif region.writable and (missing := span & ~self._written[region]):
            name = "a scratch buffer" if region.kind == "scratch" else f"the output {region.name}"
            problem = f"{name} is read where it may not have been written, at {_first_run(missing)}"
            self._b.fail(f"{problem}: store there first", line)
        for output in () if access.writes else self._aliases.get(region, ()):
            if span & self._maybe_written[output]:
                problem = f"{region.name} is read after an earlier pass has written {output.name}"
                self._b.fail(f"{problem}, which may alias it: load it before the loop", line)

    def _number(self, *limbs: Limb) -> int:
        return sum(min(self._get(limb)) << self._b.bits * i for i, limb in enumerate(limbs))

    def _set(self, limbs: Limbs, value: int) -> None:
        bits, ones = self._b.bits, self._b.ones
        self._values.update((limb, {value >> bits * i & ones}) for i, limb in enumerate(limbs))

    def _compute(self, operation: Operation) -> None:
        bits, outs, number = self._b.bits, _results(operation), self._number
        if not all(map(self._get, ir.operands(operation))):
            self._values.update((out, set()) for out in outs)
            return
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
        self._set(outs, value)


def check_footprint(b: Recorder, arguments: Sequence[Region | Limbs]) -> None:
    loops = [x for x in ir.walk(b.body) if isinstance(x, ir.Loop)]
    if minima := {x.count: b.minima[x.count,] for x in loops if (x.count,) in b.minima}:
        _Run(b, arguments, minima)
    _Run(b, arguments, {}).require_whole_outputs()
    if any(isinstance(x, Region) and x.varies and x.writable for x in arguments):
        longest = max((x.step for x in loops if isinstance(x, ir.While)), default=1)
        for length in range(2 * longest + 2):
            _Run(b, arguments, {}, length).require_whole_outputs()
