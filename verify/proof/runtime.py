"""Constant time of a public function, and the bounds along its calls, by running its C with taint.

Every secret is unknown, so one run stands for them all, and stops where one could steer it. A
kernel is replaced by its footprint. The bit that it returns is public, as is the failure of the
caller's source of random bytes: the run goes both ways the first time it meets one at a call site.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator, Sequence

from generator.dsl.numbers import show_bound
from generator.dsl.signature import Cell, Kernel
from verify.proof.calls import Bytes, Call, sample_calls
from verify.proof.cpu import HOME, Cpu
from verify.proof.execution import (
    admit,
    buffers_of,
    come_back,
    inputs_of,
    outputs_of,
    public_indices,
)
from verify.proof.memory import RAM, Region
from verify.proof.prover import Verdict, failure_verdict
from verify.proof.subject import Footprint, Subject, cells, is_bounded
from verify.proof.values import SECRET, Secret, Unproved, Value

SOURCE = "harness_rng"
# For each source of random bytes: which of its arguments is the buffer, and what it may return.
_SOURCES = {SOURCE: (1, (0, 1)), "random_bytes": (0, (1, 0))}
SHORT = 100  # a kernel with no more instructions, and no bounds, is run: so counters stay known
MEETINGS = 3  # paths that have parted are compared in this many passes of a loop
Calls = tuple[tuple[int, int], ...]  # the stack pointer and the call, for each function under way


class Runtime:
    def __init__(self, subject: Subject, symbol: str, call: Call) -> None:
        self._subject, self._has_secrets = subject, call.has_secrets
        self.callees: set[str] = set()
        self.results: set[str] = set()  # the kernels whose result it is told
        self._sites: set[Calls] = set()
        self._states: set[object] = set()
        self._samples = random.Random(0)
        symbols = subject.image.symbols
        self._sources = {symbols[name]: x for name, x in _SOURCES.items() if name in symbols}
        self._stops = {address for address, _ in subject.image.functions}
        ram = subject.image.target.ram
        self._cpu = subject.cpu({RAM: Region(ram.start, ram.end)})
        self._cpu.r.update(self._cpu.fixed)
        self._cpu.enter(symbols[symbol], ram.end - 16, list(self._arguments(call)))

    def _arguments(self, call: Call) -> Iterator[int]:
        ram = self._cpu.memory.regions[RAM]
        address = ram.start + 4
        for argument in call.arguments:
            if isinstance(argument, int):
                yield argument
            elif isinstance(argument, Bytes):
                for offset, byte in enumerate(argument.known, argument.at):
                    ram.put(address + offset, 1, byte)
                yield address
                address += (argument.size + 7) // 4 * 4
            else:
                yield self._cpu.pointer_to(self._subject.image.symbols[SOURCE])

    def explore(self) -> None:
        paths: list[tuple[Cpu, Calls]] = [(self._cpu, ())]
        while paths:
            cpu, calls = paths.pop()
            try:
                paths += self._follow(cpu, calls)
            except Unproved as failure:
                failure.at = cpu.at if failure.at is None else failure.at
                raise

    def _follow(self, cpu: Cpu, calls: Calls) -> Iterator[tuple[Cpu, Calls]]:
        """To the end of one path. Gives those that branch off it."""
        passes: Counter[Calls] = Counter()
        while cpu.pc != HOME:
            if cpu.pc not in self._stops:
                cpu.run(self._stops)
                continue
            calls = (*(call for call in calls if call[0] > cpu.sp), (cpu.sp, cpu.at))
            accepted: list[tuple[int, int, Secret]] = []
            if cpu.pc in self._sources:
                outcomes = self._draw(cpu)
            elif kernel := self._subject.entries.get(cpu.pc):
                outcomes = self._call(cpu, kernel, accepted)
            else:
                cpu.run(self._stops)
                continue
            if outcomes:
                passes[calls] += 1
                if passes[calls] <= MEETINGS:
                    if (state := _fingerprint(cpu)) in self._states:
                        return
                    self._states.add(state)
                if calls not in self._sites:
                    self._sites.add(calls)
                    (other := cpu.fork()).scatter(cpu.result, outcomes[1])
                    yield other, calls
                cpu.scatter(cpu.result, outcomes[0])
                for cell in accepted:
                    cpu.memory.regions[RAM].put(*cell)

    def _draw(self, cpu: Cpu) -> Sequence[int]:
        first, outcomes = self._sources[cpu.pc]
        given = cpu.arguments(first + 2)[first:]
        address, length = (cpu.known(x, "an argument of the source") for x in given)
        cpu.memory.regions[RAM].forget(address, address + length)
        spent = cpu.r.keys() - {*cpu.preserved, *cpu.fixed}
        come_back(cpu, Footprint(dict.fromkeys(spent, SECRET)))
        return outcomes

    def _call(
        self, cpu: Cpu, kernel: Kernel, accepted: list[tuple[int, int, Secret]]
    ) -> Sequence[int]:
        """Gives the results that it may have, and adds to `accepted` what a result of 0 tells."""
        if kernel.private:
            raise Unproved(f"it calls the private kernel {kernel.name}")
        self.callees.add(kernel.name)
        names = [parameter.name for parameter in kernel.parameters]
        given = [cpu.known(x, "an argument of a kernel") for x in cpu.arguments(len(names))]
        arguments = dict(zip(names, given, strict=True))
        found = admit(self._subject, cpu, kernel, arguments)
        self._check_inputs(cpu, kernel, arguments, found)
        bounded = any(is_bounded(cell) for x in buffers_of(kernel) for cell in x.shape.cells)
        if found.steps <= SHORT and not (found.callees or bounded or kernel.returns):
            for _ in range(found.steps):  # its path is always the same
                cpu.step()
            return ()
        for output in outputs_of(kernel):
            for n, (offset, cell) in enumerate(cells(output.shape)):
                address = arguments[output.name] + offset
                cpu.memory.store(
                    address, cell.size, self._result(cell, output.shape.aligned), cpu.at, unit=1
                )
                if (
                    stated := self._subject.specifications.get(kernel.name)
                ) and n < stated.accepted:
                    accepted.append((address, cell.size, Secret(stated.modulus - 1)))
        come_back(cpu, found)
        if kernel.returns:
            self.results.add(kernel.name)
        return (0, 1) if kernel.returns else ()

    def _result(self, cell: Cell, aligned: bool) -> Value:
        """C may branch on results that come of no secret, so those are given sample values."""
        if self._has_secrets or (is_bounded(cell) and aligned):
            return Secret(cell.max)
        return cell.max - self._samples.randint(0, cell.max >> is_bounded(cell))

    def _check_inputs(
        self, cpu: Cpu, kernel: Kernel, arguments: dict[str, int], found: Footprint
    ) -> None:
        for buffer in inputs_of(kernel):
            address, read = arguments[buffer.name], found.read[buffer.name]
            steers = buffer in public_indices(self._subject, kernel)
            for offset, cell in cells(buffer.shape):
                if not (steers or is_bounded(cell)):
                    continue
                if read.isdisjoint(range(offset, offset + cell.size)):
                    continue
                value = cpu.memory.regions[RAM].get(address + offset, cell.size)
                name = f"{kernel.name}'s {buffer.name}.{cell.name}".rstrip(".")
                if steers and self._has_secrets:
                    cpu.known(value, f"{name}, which it takes to be public,")
                most = value if type(value) is int else value.bound
                if is_bounded(cell) and (most is None or most > cell.max):
                    raise Unproved(f"{name} is not shown to be {show_bound(cell.max)}")


def _fingerprint(cpu: Cpu) -> object:
    """All that is known, so that paths which have come together are followed once."""

    def known(value: Value) -> object:
        return value if type(value) is int else (getattr(value, "bound", None),)

    memory = ((at, known(x[0]), *x[1:]) for at, x in cpu.memory.regions[RAM].bytes.items())
    return hash((cpu.pc, cpu.sp, *map(known, cpu.r.values()), frozenset(memory)))


def function_verdict(subject: Subject, name: str, symbol: str) -> Verdict:
    if not (calls := sample_calls(name)):
        return Verdict(name, "unproved", "it has no sample call")
    results: set[str] = set()
    for call in calls:
        try:
            (runtime := Runtime(subject, symbol, call)).explore()
        except Unproved as failure:
            return failure_verdict(subject, name, failure)
        results |= runtime.results
    if not calls[0].has_secrets:
        return Verdict(name, "tested", "it has no secret; the bounds fit along a sample path")
    told = ", ".join(sorted(results))
    return Verdict(name, "proved", told and f"it is told the result of {told}")
