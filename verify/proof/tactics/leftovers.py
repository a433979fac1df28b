"""Proves that a kernel which wipes up after itself leaves no data in the stack or the registers.

It is run with all its data unknown, and each byte of the stack is followed to the last thing that
is put there. An interrupt may come at any instruction, and put the scratch registers and the flags
below the stack pointer. A callee that wipes is followed in the same way, once, and any other is
taken to fill its stack with data. Constants, addresses, the returned bit and what the caller had in
its registers are not data.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from unittest.mock import patch
from weakref import WeakKeyDictionary

from limbsmith.generator.dsl.signature import ByValue, Kernel
from ..execution.conventions import places_by_argument
from ..execution.image import LinkedCode
from ..execution.memory import STACK, Region
from ..execution.run import BlindRun, count_choices, named_counts, public_indices
from ..execution.values import (
    SECRET,
    Place,
    PlaceFlag,
    ReturnAddress,
    Secret,
    Status,
    Unproved,
    Value,
    same,
)

Held = frozenset[Secret]  # the unknowns that a byte may hold. SECRET stands for any data.
Leftovers = dict[int, frozenset[str]]  # the caller's registers that may be left at each offset
_DATA: Held = frozenset([SECRET])
_DATA_NAME = ""  # among the names of registers
_found: WeakKeyDictionary[LinkedCode, dict[str, Leftovers]] = WeakKeyDictionary()


def check_wiped(code: LinkedCode, kernel: Kernel) -> None:
    for run in _runs(code, kernel):
        cpu, left = run.cpu, run.leftovers()
        for name in sorted((*cpu.scratch(), *cpu.flags) if kernel.private else cpu.r):
            is_kept = name in cpu.preserved and same(cpu.r[name], run.before[name])
            if not is_kept and _DATA_NAME in run.names(_unknowns([cpu.r[name]])):
                raise Unproved(f"it does not wipe {name}", cpu.at)
        if offsets := [offset for offset, names in left.items() if _DATA_NAME in names]:
            raise Unproved(f"it does not wipe its stack at offset {max(offsets)}", cpu.at)


def _runs(code: LinkedCode, kernel: Kernel) -> Iterable["_Watched"]:
    for counts in count_choices(code, kernel):
        given = named_counts(kernel, counts) | {x.name: [0] for x in public_indices(code, kernel)}
        (run := _Watched(code, kernel, given)).watch()
        yield run


def _leftovers(code: LinkedCode, kernel: Kernel) -> Leftovers:
    known = _found.setdefault(code, {})
    if kernel.name not in known:
        every = [run.leftovers() for run in _runs(code, kernel)]
        offsets = {offset for each in every for offset in each}
        known[kernel.name] = {n: frozenset().union(*(x.get(n, ()) for x in every)) for n in offsets}
    return known[kernel.name]


def _unknowns(values: Iterable[Value]) -> Held:
    found = set[Secret]()
    for x in values:
        if isinstance(x, Status) and x.flags:
            found |= _unknowns(x.flags.values())
        elif not isinstance(x, int | Place | PlaceFlag | ReturnAddress):
            found.add(x if isinstance(x, Secret) else SECRET)
    return frozenset(found)


@dataclass
class _Stack(Region):
    """It remembers what lies below the stack pointer."""

    held: dict[int, Held] = field(default_factory=dict)

    def put(self, offset: int, size: int, value: Value) -> None:
        super().put(offset, size, value)
        self.held.update(dict.fromkeys(range(offset, offset + size), _unknowns([value])))

    def may_put(self, offsets: Iterable[int], unknowns: Held) -> None:
        for offset in offsets:
            self.held[offset] = self.held.get(offset, frozenset()) | unknowns


class _Watched(BlindRun):
    def watch(self) -> None:
        cpu, parameters = self.cpu, self.kernel.parameters
        self._stack = self.regions[STACK] = _Stack(**vars(self.regions[STACK]))
        self._own = {x: name for name, x in self.before.items() if isinstance(x, Secret)}
        self._own.pop(SECRET, None)
        for parameter, places in zip(parameters, places_by_argument(cpu, self.kernel), strict=True):
            for at in places if isinstance(parameter, ByValue) and parameter.secret else ():
                if isinstance(at, int):
                    self._stack.may_put(range(at, at + cpu.abi.pointer_bytes), _DATA)
                else:
                    self._own.pop(self.before[at], None)
        self._exposed = (*cpu.scratch(), *cpu.flags)
        self._filled: int | None = None  # where the stack pointer is, if data may lie below it
        self._step = cpu.step
        with patch.object(cpu, "step", self._interrupted_step):
            self.run()

    def names(self, unknowns: Held) -> frozenset[str]:
        """The registers that held these at its entry, if they are not data."""
        returned = {self.cpu.r[name] for name in self.cpu.result if self.kernel.returns}
        return frozenset(self._own.get(x, _DATA_NAME) for x in unknowns - returned)

    def leftovers(self) -> Leftovers:
        return {offset: self.names(held) for offset, held in self._stack.held.items() if held}

    def use_contract(self, callee: Kernel, arguments: dict[str, Value]) -> None:
        cpu, registers = self.cpu, dict(self.cpu.r)
        entry = self._offset()
        top, lowest, cpu.lowest = entry + cpu.return_bytes, cpu.lowest, entry
        super().use_contract(callee, arguments)
        if callee.scrub == "all":
            for offset, names in _leftovers(self.code, self.code.kernels[callee.name]).items():
                unknowns = _unknowns(registers.get(name, SECRET) for name in names)
                self._stack.may_put([top + offset], unknowns)
        else:
            self._stack.may_put(range(self._below(cpu.lowest), entry), _DATA)
        cpu.lowest = min(cpu.lowest, lowest)

    def _offset(self) -> int:
        return self.cpu.memory.locate(self.cpu.sp)[1]

    def _below(self, offset: int) -> int:
        """How far an interrupt reaches."""
        platform = self.code.isa.platform
        return offset - offset % platform.stack_alignment - platform.interrupt_frame

    def _interrupted_step(self) -> None:
        cpu = self.cpu
        for name in cpu.result if self.kernel.returns else ():
            if cpu.r[name] is SECRET:  # so that the returned bit can be told from other data
                cpu.r[name] = Secret()
        if (offset := self._offset()) != self._filled:
            unknowns = _unknowns(map(self.cpu.r.__getitem__, self._exposed))
            self._stack.may_put(range(self._below(offset), offset), unknowns)
            self._filled = offset if SECRET in unknowns else None
        self._step()
