"""The engine of swarm.c, which runs many calls of one image at once."""

from __future__ import annotations

from collections.abc import Iterable
from ctypes import Structure, addressof, byref, c_size_t, c_uint32, c_void_p, cast
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verify.lab.cores import CortexM4
from verify.lab.cores.core import Bytes, aligned_zeros
from verify.lab.cores.isas import THUMB_FLAGS
from verify.lab.faults.model import Faults
from verify.lab.native import load

Calls = Bytes  # a row for each: the snapshot of a core with one lane
Stops = NDArray[np.uint8]
NO_STATION = 2**32 - 1


class _Hive(Structure):
    _fields_ = tuple((name, c_void_p) for name in ("board", "alone", "gates", "ram"))


def _address(array: NDArray[Any]) -> c_void_p:
    assert array.flags.c_contiguous
    return c_void_p(array.ctypes.data)


def _each(values: ArrayLike, count: int) -> NDArray[np.uint32]:
    return np.full(count, values, np.uint32)


class Swarm:
    """`gates` are the entries of long kernels, where calls that have parted wait for each other."""

    def __init__(self, core: CortexM4, gates: Iterable[int]) -> None:
        image, lanes = core.image, CortexM4.most_lanes
        self._core, self._ram = core, aligned_zeros(core.ram.size * lanes)
        self._gates = np.zeros(len(image.flash) // 2 + 1, np.uint8)
        self._gates[[(gate - image.target.flash.start) // 2 for gate in gates]] = 1
        self._library = load(("faults/swarm.c",), f"-DLANES={lanes}", *THUMB_FLAGS)
        self._hive = _Hive(
            addressof(core.board),
            cast(core.runner, c_void_p),
            _address(self._gates),
            _address(self._ram),
        )

    def strike(self, clean: Bytes, faults: Faults, settled: ArrayLike, calls: Calls) -> Stops:
        """`clean` goes on to each fault in turn. Each of `calls` becomes a copy of it with that
        fault, which has run until `settled`."""
        stops, until = np.empty(len(faults), np.uint8), _each(settled, len(faults))
        faults = np.ascontiguousarray(faults, np.uint32)
        assert len(calls) == len(faults)
        pointers = map(_address, (clean, faults, until))
        self._library.strike(
            byref(self._hive), *pointers, c_size_t(len(faults)), _address(calls), _address(stops)
        )
        return stops

    def run(self, calls: Calls, stops: Stops, until: ArrayLike, station: int = NO_STATION) -> None:
        """Those that are paused go on until they stop, have run `until` instructions in all, or
        come to a gate after `station` of them."""
        limits = _each(until, len(calls))
        pointers = map(_address, (calls, stops, limits))
        self._library.run_calls(
            byref(self._hive), *pointers, c_size_t(len(calls)), c_uint32(station)
        )

    def twins(self, calls: Calls, stops: Stops) -> NDArray[np.uint32]:
        """For each paused call, the first that is in the same state. Any other is its own."""
        digests, twins = np.zeros(len(calls), np.uint64), np.empty(len(calls), np.uint32)
        self._library.find_twins(
            byref(self._hive),
            *map(_address, (calls, stops)),
            c_size_t(len(calls)),
            *map(_address, (digests, twins)),
        )
        return twins
