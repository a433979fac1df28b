"""Runs many calls of one image at once, in C that the ISA brings.

`limbsmith fault` is offered where verify/isa/NAME/fault_engine.py defines FAULT_ENGINE, a subclass
of `FaultCore`.
"""

from abc import abstractmethod
from collections.abc import Iterable
from ctypes import CDLL, Structure, addressof, byref, c_size_t, c_uint32, c_void_p, cast
from importlib.util import find_spec
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from limbsmith.generator.isa.target import Target
from limbsmith.verify.harness.isa import isa_part
from ..core import EXECUTED, SEEDS, Bytes, Core, Stop, aligned_zeros
from .model import Faults

Snapshots = Bytes  # a row for each call: the snapshot of a core with one lane
Indices = NDArray[np.intp]
_NO_STATION = 2**32 - 1
_LANES = 32  # calls that run together, at most


class Decoded(NamedTuple):
    """What the planner must know of an instruction."""

    reads: tuple[int, ...]  # places in `register_names`, in order
    jumps: bool
    frames: bool  # it moves the stack pointer, or returns


class FaultCore(Core):
    """A snapshot of it starts with its registers, of 32 bits each. The result is in the first."""

    register_names: ClassVar[tuple[str, ...]]  # those that can be faulted
    registers_in_words: ClassVar[str]
    trap: ClassVar[bytes]  # an undefined instruction

    @staticmethod
    @abstractmethod
    def decode(flash: bytes, offset: int) -> Decoded: ...

    @abstractmethod
    def engine_library(self) -> CDLL:
        """It has the three functions that `Engine` calls."""

    @property
    @abstractmethod
    def stack_pointer(self) -> int: ...

    @abstractmethod
    def fill_spare_registers(self, value: int) -> None:
        """At a function's entry, sets the general registers that hold no argument."""

    @abstractmethod
    def stream(self, seed: int) -> bytes:
        """Two RAMs full of what the random source gives from a seed. It spoils the state."""


def has_engine(target: Target) -> bool:
    return find_spec(f"limbsmith.verify.isa.{target.isa}.fault_engine") is not None


def fault_core(target: Target) -> type[FaultCore]:
    core: type[FaultCore] = isa_part(target, "fault_engine")
    return core


class _Engine(Structure):
    _fields_ = (
        *((x, c_void_p) for x in ("board", "alone", "barriers", "ram", "calls", "stops")),
        ("digests", c_void_p),
        ("slots", c_size_t),
    )


def _words(values: ArrayLike, *shape: int) -> NDArray[np.uint32]:
    return np.full(shape, values, np.uint32)


class Engine:
    """Slots for calls. `barriers` are the entries of long kernels, where calls that have parted
    wait for each other."""

    def __init__(self, core: FaultCore, barriers: Iterable[int], slots: int) -> None:
        image, size = core.image, core.snapshot().size
        self.calls: Snapshots = np.zeros((slots, size), np.uint8)
        self.stops, self._digests = np.zeros(slots, np.uint8), np.zeros(slots, np.uint64)
        self.executed = self.calls.view(np.int64)[:, EXECUTED - SEEDS - 1]
        self.returned = self.calls.view(np.uint32)[:, 0]
        self._core, self._ram = core, aligned_zeros(core.ram.size * _LANES)
        self._barriers = np.zeros(len(image.flash) // 2 + 1, np.uint8)
        self._barriers[[(entry - image.target.flash.start) // 2 for entry in barriers]] = 1
        self._library = core.engine_library()
        arrays = self._barriers, self._ram, self.calls, self.stops, self._digests
        pointers = (array.ctypes.data for array in arrays)
        self._engine = _Engine(addressof(core.board), cast(core.runner, c_void_p), *pointers, slots)

    def _call(self, name: str, slots: Indices, *arguments: NDArray[Any] | c_uint32) -> None:
        values = _words(slots, len(slots)), *arguments
        passed = (x if isinstance(x, c_uint32) else c_void_p(x.ctypes.data) for x in values)
        getattr(self._library, name)(byref(self._engine), c_size_t(len(slots)), *passed)

    def clear(self, slots: Indices) -> None:
        """No call will join those that were there."""
        self.stops[slots], self._digests[slots] = Stop.PAUSED, 0

    def inject(self, slots: Indices, clean: Bytes, faults: Faults, settled: ArrayLike) -> None:
        """`clean` goes on to each fault in turn. Each slot gets a copy of it with that fault, which
        has run until `settled`."""
        assert clean.flags.c_contiguous and clean.shape == self.calls[0].shape
        count = len(slots)
        self._call("inject", slots, _words(faults, count, 4), _words(settled, count), clean)

    def run(self, slots: Indices, until: ArrayLike, station: int = _NO_STATION) -> None:
        """These paused calls go on until they stop, have run `until` instructions in all, or come
        to a barrier after `station` of them. Neighbours in `slots` run together."""
        self._call("run_calls", slots, _words(until, len(slots)), c_uint32(station))

    def twins(self, slots: Indices) -> Indices:
        """For each of these calls, which have just run: the slot of one that is paused in the same
        state, and was given here before; or else its own."""
        self._call("find_twins", slots, twins := _words(0, len(slots)))
        return twins.astype(np.intp)
