"""What an ISA must bring for `limbsmith fault`: a `FaultCore`, and an `Engine`.

The engine is FAULT_ENGINE in verify/isa/NAME/fault_engine.py. An ISA may have none.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from importlib.util import find_spec
from typing import ClassVar, NamedTuple

import numpy as np
from limbsmith.generator.isa.target import Target
from limbsmith.verify.harness.isa import isa_part
from limbsmith.verify.lab.core import Bytes, Core
from limbsmith.verify.lab.faults.model import Faults
from numpy.typing import ArrayLike, NDArray

Snapshots = Bytes  # a row for each call: the snapshot of a core with one lane
Indices = NDArray[np.intp]
NO_STATION = 2**32 - 1


class FaultCore(Core):
    @property
    @abstractmethod
    def stack_pointer(self) -> int: ...

    @abstractmethod
    def fill_spare_registers(self, value: int) -> None:
        """At a function's entry, sets the general registers that hold no argument."""

    @abstractmethod
    def stream(self, seed: int) -> bytes:
        """Two RAMs full of what the random source gives from a seed. It spoils the state."""


class Decoded(NamedTuple):
    """What the planner must know of an instruction."""

    reads: tuple[int, ...]  # places in `Engine.registers`, in order
    jumps: bool
    frames: bool  # it moves the stack pointer, or returns


class Engine(ABC):
    """Runs many calls of one image, each of which waits in a slot."""

    core_type: ClassVar[type[FaultCore]]
    registers: ClassVar[tuple[str, ...]]  # those that can be faulted
    registers_in_words: ClassVar[str]
    trap: ClassVar[bytes]  # an undefined instruction

    calls: Snapshots
    stops: NDArray[np.uint8]
    executed: NDArray[np.int64]
    returned: NDArray[np.uint32]

    @abstractmethod
    def __init__(self, core: FaultCore, barriers: Iterable[int], slots: int) -> None:
        """`barriers` are the entries of long kernels. Calls that have parted meet again there."""

    @staticmethod
    @abstractmethod
    def decode(flash: bytes, offset: int) -> Decoded: ...

    @abstractmethod
    def clear(self, slots: Indices) -> None:
        """No call will join those that were there."""

    @abstractmethod
    def inject(self, slots: Indices, clean: Bytes, faults: Faults, settled: ArrayLike) -> None:
        """`clean` goes on to each fault in turn. Each slot gets a copy of it with that fault, which
        has run until `settled`."""

    @abstractmethod
    def run(self, slots: Indices, until: ArrayLike, station: int = NO_STATION) -> None:
        """These paused calls go on until they stop, have run `until` instructions in all, or come
        to a barrier after `station` of them. Neighbours in `slots` run together."""

    @abstractmethod
    def twins(self, slots: Indices) -> Indices:
        """For each of these calls, which have just run: the slot of one that is paused in the same
        state, and was given here before; or else its own."""


def has_engine(target: Target) -> bool:
    return find_spec(f"limbsmith.verify.isa.{target.isa}.fault_engine") is not None


def engine_of(target: Target) -> type[Engine]:
    engine: type[Engine] = isa_part(target, "fault_engine")
    return engine
