"""Runs one kernel from its entry to its return, wherever its buffers lie, and checks its frame."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from math import prod

from limbsmith.generator.dsl.signature import (
    ByValue,
    Cell,
    Count,
    InOut,
    Input,
    Kernel,
    Length,
    Output,
)
from limbsmith.generator.isa.passing import Passing, possible_passings
from .conventions import arguments_of, enter, stacked_bytes, take_results
from .cpu import HOME, Cpu
from .image import Footprint, LinkedCode, cells, counts_of
from .memory import STACK, Region
from .values import SECRET, Inconclusive, Place, Refuted, Unproved, Value, as_data, same

Inputs = Mapping[str, Sequence[Value]]  # the numbers of each input, or the one value of a count
FEW_COUNTS = 16  # with more than this, a loop's footprint is found only when it is needed
SOME_LENGTHS = (0, 1, 2, 3, 15, 16, 17, 33, 67)  # no proof may rest on these alone


class Execution:
    """A run that follows every call. Its subclasses use the callees' contracts instead."""

    def __init__(
        self, code: LinkedCode, kernel: Kernel, inputs: Inputs, caller: Cpu | None = None
    ) -> None:
        """With `caller`, the registers start with the same unknowns as that one holds."""
        kernel = _sized(kernel, {name: values[0] for name, values in inputs.items() if values})
        self.code, self.kernel, self.inputs = code, kernel, inputs
        self.callees: set[str] = set()
        self.regions = {STACK: Region(0, 0)}
        self.cpu = cpu = code.cpu(self.regions)
        self.passing = passing_of(code, kernel)
        self.regions[STACK].end = 0 if self.passing else stacked_bytes(cpu, kernel)
        if caller:
            cpu.r, cpu.home = dict(caller.r), caller.home
        arguments: list[Value] = []
        for parameter in kernel.parameters:
            if isinstance(parameter, Count):
                arguments += inputs[parameter.name]
                continue
            name, shape = parameter.name, parameter.shape
            self.regions[name] = Region(0, shape.size, isinstance(parameter, Output), shape.aligned)
            if isinstance(parameter, Output):
                self.regions[name].overlaps = parameter.may_alias
            if isinstance(parameter, InOut):  # it need not be written
                self.regions[name].bytes = dict.fromkeys(range(shape.size), (SECRET, 0, 1))
            if isinstance(parameter, Input) and name in inputs:
                for (offset, cell), value in zip(cells(shape), inputs[name], strict=True):
                    for at, size, word in self.words(cell, value, shape.aligned):
                        self.regions[name].put(offset + at, size, word)
            arguments.append(self.address_of(name))
        enter(cpu, code.entry(kernel.name), kernel, self.passing, arguments)
        self.before = dict(cpu.r)

    def address_of(self, name: str) -> Value:
        return Place.of(name)

    def words(self, cell: Cell, value: Value, aligned: bool) -> Sequence[tuple[int, int, Value]]:
        """The offset, size and value of each piece that a number is put into memory as."""
        return [(0, cell.size, value)]

    def use_contract(self, callee: Kernel, arguments: dict[str, Value]) -> None:
        """This is called at a callee's entry. If it does nothing, the run follows the call."""

    @contextmanager
    def blaming(self) -> Iterator[None]:
        try:
            yield
        except Unproved as failure:
            failure.at = self.cpu.at if failure.at is None else failure.at
            raise

    def run(self, until: Sequence[int] = ()) -> None:
        """Runs to the return, or to one of these addresses."""
        cpu, entries = self.cpu, self.code.entries
        stops = {*entries, *until}
        with self.blaming():
            while True:
                cpu.run(stops)
                if callee := entries.get(cpu.pc):
                    self.callees.add(callee.name)
                    with arguments_of(cpu, callee, passing_of(self.code, callee)) as arguments:
                        self.use_contract(_sized(callee, arguments), arguments)
                if cpu.pc == HOME:
                    return self._check_return()
                if cpu.pc in until:
                    return None

    def _check_return(self) -> None:
        cpu = self.cpu
        if cpu.memory.locate(cpu.sp) != (STACK, 0):
            raise Refuted("it does not preserve the stack pointer")
        kept = (*self.code.settings.reserved_registers, *cpu.interrupt_flags)
        for name in kept + (() if self.kernel.private else cpu.preserved):
            if not same(cpu.r[name], self.before[name]):
                what = "the interrupt flag" if name in cpu.interrupt_flags else name
                raise Unproved(f"it does not preserve {what}")
        for name, value in () if self.kernel.private else cpu.fixed.items():
            if not same(cpu.r[name], self.before[name]) and cpu.r[name] != value:
                raise Unproved(f"it does not leave {name} at {value}")
        for name in cpu.unwiped:
            if type(cpu.r[name]) is not int and not same(cpu.r[name], self.before[name]):
                raise Unproved(f"it leaves data in {name}, which no wipe clears")
        if self.passing:
            take_results(cpu, self.kernel, self.passing)
        for output in outputs_of(self.kernel):
            if missing := set(range(output.shape.size)) - self.regions[output.name].bytes.keys():
                raise Refuted(f"it does not write byte {min(missing)} of {output.name}")

    def outputs(self) -> Iterator[tuple[str, Cell, Value, int]]:
        """Each number's name, cell and value, and the last instruction to write it."""
        for output in outputs_of(self.kernel):
            region = self.regions[output.name]
            for offset, cell in cells(output.shape):
                writer = max(region.writers.get(offset + n, 0) for n in range(cell.size))
                name = f"{output.name}.{cell.name}".rstrip(".")
                yield name, cell, as_data(region.get(offset, cell.size)), writer

    def returned(self) -> Iterator[tuple[str, Cell, Value, int]]:
        """Likewise for the bit that it returns, if there is one."""
        cpu = self.cpu
        if self.kernel.returns:
            yield "the result", Cell("", 2, 1), as_data(cpu.gather(cpu.result)), cpu.at


def _sized(kernel: Kernel, arguments: Mapping[str, Value]) -> Kernel:
    """Its buffers have their sizes only if all of its lengths are known."""
    lengths = {x.name: arguments[x.name] for x in kernel.parameters if isinstance(x, Length)}
    return kernel.sized(lengths) if all(type(x) is int for x in lengths.values()) else kernel


def outputs_of(kernel: Kernel) -> list[Output]:
    return [parameter for parameter in kernel.parameters if isinstance(parameter, Output)]


def inputs_of(kernel: Kernel) -> list[Input]:
    return [parameter for parameter in kernel.parameters if isinstance(parameter, Input)]


def buffers_of(kernel: Kernel) -> list[Input | Output]:
    """Those that it writes come last."""
    return [*(x for x in inputs_of(kernel) if not isinstance(x, Output)), *outputs_of(kernel)]


def public_indices(code: LinkedCode, kernel: Kernel) -> list[Input]:
    """The inputs that may steer its addresses."""
    return [x for x in _indices(code, kernel) if not x.secret]


def _indices(code: LinkedCode, kernel: Kernel) -> list[Input]:
    specification = code.specifications.get(kernel.name)
    return [x for x in inputs_of(kernel) if specification and x.name in specification.indices]


def _allowed(code: LinkedCode, kernel: Kernel, count: Count) -> Sequence[int]:
    specification = code.specifications.get(kernel.name)
    return (specification and specification.counts) or range(count.min, count.max + 1)


def admit(code: LinkedCode, cpu: Cpu, callee: Kernel, arguments: Mapping[str, Value]) -> Footprint:
    """Check a call's counts, and where its buffers lie. The callee's bounds are left to check."""
    counts = tuple(cpu.known(arguments[count.name], "a count") for count in counts_of(callee))
    for count, value in zip(counts_of(callee), counts, strict=True):
        if value not in _allowed(code, callee, count):
            raise Unproved(f"{callee.name} is not proved for {count.name} = {value}")
    found = footprint(code, callee, counts)
    spans: dict[str, tuple[str, int, int]] = {}
    for buffer in buffers_of(callee):
        address, unit = arguments[buffer.name], cpu.word if buffer.shape.aligned else 1
        if not isinstance(buffer, Output) and cpu.in_flash(address):
            if address % unit:
                raise Refuted(f"{callee.name} is given an unaligned constant")
            continue
        size = buffer.shape.size
        if not isinstance(buffer, Output):  # a count may say that less is read
            size = max(found.read[buffer.name], default=-1) + 1
        name, offset = cpu.memory.locate(address)
        region = cpu.memory.reach(name, offset, size, unit)
        for other, (theirs, start, end) in spans.items():
            meets = theirs in (name, *region.overlaps) and start < offset + size and offset < end
            if not isinstance(buffer, Output) or not meets:
                continue
            if start != offset or other not in buffer.may_alias:
                raise Unproved(f"{callee.name}'s {buffer.name} may overlap its {other}")
        spans[buffer.name] = name, offset, offset + size
    return found


def come_back(cpu: Cpu, found: Footprint) -> None:
    """Return from a callee that has not been run."""
    name, offset = cpu.memory.locate(cpu.sp)
    cpu.memory.regions[name].forget(offset - found.stack, offset)
    cpu.lowest = min(cpu.lowest, offset - found.stack)
    cpu.leave()
    cpu.r.update(found.changed)


class BlindRun(Execution):
    """Every input is unknown, so this run stands for all. It stops if one could steer it."""

    def use_contract(self, callee: Kernel, arguments: dict[str, Value]) -> None:
        cpu = self.cpu
        found = admit(self.code, cpu, callee, arguments)
        if public := public_indices(self.code, callee):
            raise Unproved(f"{callee.name}'s {public[0].name} is not shown to be public")
        for buffer in inputs_of(callee):
            if not cpu.in_flash(arguments[buffer.name]):
                name, offset = cpu.memory.locate(arguments[buffer.name])
                self.regions[name].read.update(offset + n for n in found.read[buffer.name])
        for output in outputs_of(callee):
            cpu.memory.store(arguments[output.name], output.shape.size, SECRET, cpu.at, unit=1)
        come_back(cpu, found)


def count_choices(code: LinkedCode, kernel: Kernel, every: bool = False) -> list[tuple[int, ...]]:
    """Every choice of its counts. A long loop gets the least two, as its tactic covers the rest.

    A kernel that takes a length gets only a sample, and refuses to give `every` one.
    """
    stated = code.specifications.get(kernel.name)
    loops = not stated or (stated.looped if stated.equations else stated.iterated)
    counts = counts_of(kernel)
    if any(isinstance(count, Length) for count in counts):
        if every:
            raise Inconclusive("its lengths are too many to take one at a time")
        lengths = (tuple(max(x.min, min(n, x.max)) for x in counts) for n in SOME_LENGTHS)
        return list(dict.fromkeys(lengths))
    ranges = [_allowed(code, kernel, count) for count in counts]
    few = every or not loops or prod(map(len, ranges)) <= FEW_COUNTS
    return list(product(*(values if few else values[:2] for values in ranges)))


def named_counts(kernel: Kernel, counts: Sequence[Value]) -> dict[str, Sequence[Value]]:
    return {count.name: [n] for count, n in zip(counts_of(kernel), counts, strict=True)}


def passing_of(code: LinkedCode, kernel: Kernel) -> Passing | None:
    """The convention under which its code runs to the end. If there is none, the one under which
    it runs furthest, so that its fault is told in the right terms."""
    if kernel.name not in code.passings:
        code.passings[kernel.name] = None
        if others := possible_passings(kernel, code.isa):
            code.passings[kernel.name] = _first_that_runs(code, kernel, [None, *others])
    return code.passings[kernel.name]


def _first_that_runs(
    code: LinkedCode, kernel: Kernel, candidates: Sequence[Passing | None]
) -> Passing | None:
    given = named_counts(kernel, count_choices(code, kernel)[0])
    given |= {x.name: [0] for x in _indices(code, kernel)}
    steps = []
    for candidate in candidates:
        code.passings[kernel.name] = candidate
        run = BlindRun(code, kernel, given)
        try:
            run.run()
        except Unproved:
            steps.append(run.cpu.steps)
        else:
            return candidate
    return candidates[steps.index(max(steps))]


def footprint(code: LinkedCode, kernel: Kernel, counts: tuple[int, ...]) -> Footprint:
    """Finds it by a run, which proves that the path and the addresses depend on no secret."""
    if (kernel.name, counts) in code.footprints:
        return code.footprints[kernel.name, counts]
    given, public = named_counts(kernel, counts), public_indices(code, kernel)
    kernel = _sized(kernel, {name: values[0] for name, values in given.items()})
    # A direct lookup's addresses are checked when it is proved, for each index in turn.
    direct = bool(_indices(code, kernel)) and code.settings.lookup == "direct"
    found = Footprint(read={buffer.name: set() for buffer in inputs_of(kernel)})
    for n, values in enumerate(product(*(range(x.shape.cells[0].max + 1) for x in public))):
        indices = {x.name: [value] for x, value in zip(public, values, strict=True)}
        run = BlindRun(code, kernel, given | indices)
        cpu, start = run.cpu, run.cpu.lowest
        cpu.memory.secret_addresses = direct
        run.run()
        for name, value in cpu.r.items():
            if name in found.changed or not same(value, run.before[name]):
                earlier = found.changed.get(name, SECRET if n else value)
                found.changed[name] = value if type(value) is int and earlier == value else SECRET
        for buffer in inputs_of(kernel):
            is_held = run.passing is not None and buffer.name in run.passing.by_value
            is_held |= isinstance(buffer, ByValue | InOut)
            whole = range(buffer.shape.size if direct or is_held else 0)
            found.read[buffer.name].update(run.regions[buffer.name].read, whole)
        found.callees |= run.callees
        found.stack, found.steps = max(found.stack, start - cpu.lowest), cpu.steps
    code.footprints[kernel.name, counts] = found
    return found
