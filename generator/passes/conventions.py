"""Makes a limb program keep the conventions of isa/passing.py: its own, and those of its callees.

A description knows only buffers. Here a caller loads an operand before the call and stores the
result after it, and a callee does the reverse, into buffers of its own frame. A load that follows
a store to its place then takes the stored limb instead, and a store that nothing reads is removed.
So a value that goes from one call to the next stays in its registers.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from ..dsl import program as ir
from ..dsl.program import Access, Address, Limb, Load, Note, Operation, Program, Region, Store
from ..dsl.signature import Kernel
from ..isa.machine import Isa
from ..isa.passing import CallWithValues, Passing, ProgramWithValues, Values, passing_of

Body = tuple[Operation, ...]


def apply_conventions(program: Program, isa: Isa, callee: Callable[[str], Program]) -> Program:
    """`callee` gives the program of each kernel that this one calls."""
    moves = _Moves(program.traits.bits // 8)
    called = {x.kernel.name for x in ir.walk(program.body) if isinstance(x, ir.Call)}
    callees = {name: passing_of(callee(name), isa) for name in called}
    if own := passing_of(program, isa):
        program = _take_values(program, own, moves)
    body = _pass_values(program.body, callees, moves)
    if not moves.made:
        return program
    body = _without_dead_stores(_forward(body, moves), moves)
    return replace(program, body=_reload_after_calls(body, moves.size))


class _Moves:
    """Makes the loads and stores that conventions need, and remembers which those are."""

    def __init__(self, size: int) -> None:
        self.size = size  # of a limb, in bytes
        self.made: set[Limb] = set()  # the limbs that they move
        self.regions: set[Region] = set()

    def values(
        self, kernel: Kernel, passing: Passing, buffers: Mapping[str, Access]
    ) -> tuple[Values, list[tuple[Limb, Access]], list[tuple[Limb, Access]]]:
        """Also gives each limb of the inputs, and then each of the result, with its place."""
        registers: dict[Limb, tuple[str, ...]] = {}
        inputs: list[tuple[Limb, Access]] = []
        results: list[tuple[Limb, Access]] = []
        for name in passing.by_value:
            buffer, taken = buffers[name], passing.registers[name]
            step = len(taken) * self.size // buffer.size
            self.regions.add(buffer.address.region)
            for index, offset in enumerate(range(0, buffer.size, self.size)):
                self.made.add(limb := Limb(256**self.size - 1, secret=True))
                registers[limb] = taken[index * step :][:step]
                address = replace(buffer.address, offset=buffer.address.offset + offset)
                place = Access(address, self.size, writes=False)
                (results if buffer.writes else inputs).append((limb, place))
        left = passing.without_values(kernel).parameters
        pointers = tuple(register for x in left for register in passing.registers[x.name])
        given, taken_back = (tuple((x, registers[x]) for x, _ in xs) for xs in (inputs, results))
        return Values(pointers, given, taken_back), inputs, results

    def _remark(self, place: Access) -> str:
        address = place.address
        return "" if address.base else f"{address.region.name}[{address.offset // self.size}]"

    def loads(self, places: Iterable[tuple[Limb, Access]], note: Note) -> Iterator[Operation]:
        return (Load(limb, place, self._remark(place), note=note) for limb, place in places)

    def stores(self, places: Iterable[tuple[Limb, Access]], note: Note) -> Iterator[Operation]:
        for limb, place in places:
            yield Store(limb, replace(place, writes=True), self._remark(place), note=note)


def _take_values(program: Program, passing: Passing, moves: _Moves) -> Program:
    """The callee's side. Each buffer that comes or goes in registers becomes one of the frame."""
    passed = [x for x in program.arguments if isinstance(x, Region) and x.name in passing.by_value]
    homes = {x: Region(x.name, "scratch", x.size, x.secret) for x in passed}
    buffers = {x.name: Access(Address(homes[x]), x.size, x.writable) for x in passed}
    values, inputs, results = moves.values(program.kernel, passing, buffers)
    body = _rehomed(program.body, homes)
    return replace(
        ProgramWithValues(**vars(program), values=values),
        kernel=passing.without_values(program.kernel),
        arguments=tuple(x for x in program.arguments if x not in passed),
        body=(*moves.stores(inputs, Note()), *body, *moves.loads(results, Note())),
    )


def _rehomed(body: Body, homes: Mapping[Region, Region]) -> Body:
    def address(old: Address) -> Address:
        return replace(old, region=homes.get(old.region, old.region))

    def access(old: Access) -> Access:
        return replace(old, address=address(old.address))

    def rehome(operation: Operation) -> Operation:
        match operation:
            case Load() | Store():
                return replace(operation, access=access(operation.access))
            case ir.Advance():
                return replace(operation, address=address(operation.address))
            case ir.Call():
                given = (access(x) if isinstance(x, Access) else x for x in operation.arguments)
                return replace(operation, arguments=tuple(given))
            case ir.Loop():
                return replace(operation, body=_rehomed(operation.body, homes))
        return operation

    return tuple(map(rehome, body))


def _pass_values(body: Body, callees: Mapping[str, Passing | None], moves: _Moves) -> Body:
    """The caller's side."""
    result: list[Operation] = []
    for operation in body:
        if isinstance(operation, ir.Loop):
            result.append(replace(operation, body=_pass_values(operation.body, callees, moves)))
        elif isinstance(operation, ir.Call) and (passing := callees[operation.kernel.name]):
            kernel, note = operation.kernel, operation.note
            named = {x.name: y for x, y in zip(kernel.parameters, operation.arguments, strict=True)}
            buffers = {name: x for name, x in named.items() if isinstance(x, Access)}
            values, inputs, results = moves.values(kernel, passing, buffers)
            left = tuple(x for name, x in named.items() if name not in passing.by_value)
            call = CallWithValues(passing.without_values(kernel), left, values, note=note)
            result += *moves.loads(inputs, note), call, *moves.stores(results, note)
        else:
            result.append(operation)
    return tuple(result)


def _forward(body: Body, moves: _Moves) -> Body:
    """Nothing is carried across a call or into a loop, where it would only be spilled."""
    result: list[Operation] = []
    stored: dict[Address, Store] = {}
    for operation in body:
        if isinstance(operation, ir.Loop):
            operation = replace(operation, body=_forward(operation.body, moves))
        if isinstance(operation, ir.Loop | ir.Call):
            stored = {}
        elif isinstance(operation, Store):
            stored = {at: x for at, x in stored.items() if not x.access.conflicts(operation.access)}
            if operation.access.size == moves.size:
                stored[operation.access.address] = operation
        elif isinstance(operation, Load) and operation.access.size == moves.size:
            store, out = stored.get(operation.access.address), operation.out
            if store and not moves.made.isdisjoint((store.value, out)):
                moves.made.add(out)
                moves.regions.add(store.access.address.region)
                operation = ir.Relabel((out,), (store.value,), out.max, (), note=operation.note)
        result.append(operation)
    return tuple(result)


def _without_dead_stores(body: Body, moves: _Moves) -> Body:
    accesses = (x for operation in ir.walk(body) for x in ir.reads(operation))
    read: dict[Region, list[Access]] = {x: [] for x in moves.regions if x.kind == "scratch"}
    for access in accesses:
        if access.address.region in read:
            read[access.address.region].append(access)

    def is_dead(operation: Operation) -> bool:
        if not isinstance(operation, Store) or operation.ordered:
            return False
        readers = read.get(operation.access.address.region)
        return readers is not None and not any(map(operation.access.conflicts, readers))

    def prune(operations: Sequence[Operation]) -> Body:
        kept = (x for x in operations if not is_dead(x))
        return tuple(replace(x, body=prune(x.body)) if isinstance(x, ir.Loop) else x for x in kept)

    return prune(body)


def _reload_after_calls(body: Body, size: int) -> Body:
    """A limb that has been stored in the frame is loaded again after a call, and so needs no spill.

    Such a load gives the limb its value a second time, so no later pass may count on there being
    only one operation that does.
    """
    result: list[Operation] = []
    places: dict[Limb, Access] = {}
    lost: set[Limb] = set()  # those that have been neither made nor loaded since the last call
    for operation in body:
        wanted = [*ir.operands(operation)]
        if isinstance(operation, CallWithValues):
            wanted += (limb for limb, _ in operation.values.given)
        for limb in wanted:
            if isinstance(limb, Limb) and limb in lost and limb in places:
                place = replace(places[limb], writes=False)
                result.append(Load(limb, place, note=operation.note))
                lost.remove(limb)
        for write in (x for x in ir.accesses(operation) if x.writes):
            places = {limb: x for limb, x in places.items() if not x.conflicts(write)}
        match operation:
            case ir.Loop():
                operation = replace(operation, body=_reload_after_calls(operation.body, size))
                places = {}
            case ir.Call():
                lost = set(places)
            case Store(limb, Access(Address(Region(kind="scratch"), base=None)) as place):
                if place.size == size and not limb.constant:
                    places[limb] = place
            case ir.Relabel(outs, ins):
                places |= {x: places[y] for x, y in zip(outs, ins, strict=False) if y in places}
        result.append(operation)
    return tuple(result)
