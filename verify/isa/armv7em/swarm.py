"""The engine of swarm.c, which runs many calls of one image at once."""

from __future__ import annotations

from collections.abc import Iterable
from ctypes import Structure, addressof, byref, c_size_t, c_uint32, c_void_p, cast
from typing import Any

import numpy as np
from limbsmith.verify.lab.cores import CortexM4, Stop
from limbsmith.verify.lab.cores.core import EXECUTED, SEEDS, Bytes, aligned_zeros
from limbsmith.verify.lab.cores.isas import THUMB_FLAGS
from limbsmith.verify.lab.faults.model import Faults
from limbsmith.verify.lab.native import load
from numpy.typing import ArrayLike, NDArray

Calls = Bytes  # a row for each: the snapshot of a core with one lane
Indices = NDArray[np.intp]
NO_STATION = 2**32 - 1
_LANES = 32


class _Hive(Structure):
    _fields_ = (
        *((x, c_void_p) for x in ("board", "alone", "gates", "ram", "calls", "stops", "digests")),
        ("slots", c_size_t),
    )


def _words(values: ArrayLike, *shape: int) -> NDArray[np.uint32]:
    return np.full(shape, values, np.uint32)


class Swarm:
    """Slots for calls. `gates` are the entries of long kernels, where calls that have parted wait
    for each other."""

    def __init__(self, core: CortexM4, gates: Iterable[int], slots: int) -> None:
        image, size = core.image, core.snapshot().size
        self.calls: Calls = np.zeros((slots, size), np.uint8)
        self.stops, self._digests = np.zeros(slots, np.uint8), np.zeros(slots, np.uint64)
        self.executed = self.calls.view(np.int64)[:, EXECUTED - SEEDS - 1]
        self.returned = self.calls.view(np.uint32)[:, 0]
        self._core, self._ram = core, aligned_zeros(core.ram.size * _LANES)
        self._gates = np.zeros(len(image.flash) // 2 + 1, np.uint8)
        self._gates[[(gate - image.target.flash.start) // 2 for gate in gates]] = 1
        self._library = load(("isa/armv7em/swarm.c",), *THUMB_FLAGS)
        arrays = self._gates, self._ram, self.calls, self.stops, self._digests
        self._hive = _Hive(
            addressof(core.board),
            cast(core.runner, c_void_p),
            *(array.ctypes.data for array in arrays),
            slots,
        )

    def _call(self, name: str, slots: Indices, *arguments: NDArray[Any] | c_uint32) -> None:
        values = _words(slots, len(slots)), *arguments
        passed = (x if isinstance(x, c_uint32) else c_void_p(x.ctypes.data) for x in values)
        getattr(self._library, name)(byref(self._hive), c_size_t(len(slots)), *passed)

    def clear(self, slots: Indices) -> None:
        """No call will join those that were there."""
        self.stops[slots], self._digests[slots] = Stop.PAUSED, 0

    def strike(self, slots: Indices, clean: Bytes, faults: Faults, settled: ArrayLike) -> None:
        """`clean` goes on to each fault in turn. Each slot gets a copy of it with that fault, which
        has run until `settled`."""
        assert clean.flags.c_contiguous and clean.shape == self.calls[0].shape
        count = len(slots)
        self._call("strike", slots, _words(faults, count, 4), _words(settled, count), clean)

    def run(self, slots: Indices, until: ArrayLike, station: int = NO_STATION) -> None:
        """These paused calls go on until they stop, have run `until` instructions in all, or come
        to a gate after `station` of them. Neighbours in `slots` run together."""
        self._call("run_calls", slots, _words(until, len(slots)), c_uint32(station))

    def twins(self, slots: Indices) -> Indices:
        """For each of these calls, which have just run: the slot of one that is paused in the same
        state, and was given here before; or else its own."""
        self._call("find_twins", slots, twins := _words(0, len(slots)))
        return twins.astype(np.intp)
