"""Runs many faulted calls to their ends.

Each call starts as a copy of the clean one, at its fault. Calls are compared just after their
faults, again a little later, and then at intervals. One whose whole state is that of another must
end as that does, and is not run further. The clean call is among them.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from limbsmith.verify.harness.image import Image
from limbsmith.verify.isa.armv7em.swarm import Calls, Indices, Swarm
from limbsmith.verify.lab.cores import CortexM4, Stop
from limbsmith.verify.lab.cores.core import Bytes
from limbsmith.verify.lab.faults.model import AT, Faults
from numpy.typing import NDArray

_SLOTS = 1536
_WINDOW = 512  # faults that are injected at a time, at most
_ENOUGH, _SPAN = 96, 4000  # and a window that has this many spans no more instructions than this
_SETTLE = 128  # instructions in which most crashes come
_STATION = 2000  # instructions after a window's last fault at which its calls are compared
_STAGE = 100_000  # instructions between later comparisons
_UNDEFINED = b"\x00\xde"  # UDF
_FREE = -1


@dataclass(frozen=True)
class Ends:
    """How some calls ended. A call that is still paused has timed out."""

    stops: NDArray[np.uint8]
    executed: NDArray[np.int64]
    returned: NDArray[np.uint32]
    seen: Bytes  # a row for each, of the bytes that were watched

    def __getitem__(self, which: Indices) -> Ends:
        return Ends(self.stops[which], self.executed[which], self.returned[which], self.seen[which])


def _windows(times: NDArray[np.uint32]) -> list[slice]:
    edges = [0]
    while (first := edges[-1]) < len(times):
        near = int(np.searchsorted(times, times[first] + _SPAN)) - first
        edges.append(min(first + min(max(near, _ENOUGH), _WINDOW), len(times)))
    return list(map(slice, edges, edges[1:]))


class _Pool:
    """Numbered calls on their way to their ends. They wait in slots while there is room."""

    def __init__(self, swarm: Swarm, count: int, limit: int, watched: Indices) -> None:
        self._swarm, self._limit, self._watched = swarm, limit, watched
        self._numbers = np.full(_SLOTS, _FREE)
        # The call that each has joined, and how many more instructions it had then run.
        self._joined, self._lead = np.arange(count), np.zeros(count, np.int64)
        stops, seen = np.zeros(count, np.uint8), np.zeros((count, len(watched)), np.uint8)
        self._ends = Ends(stops, np.zeros(count, np.int64), np.zeros(count, np.uint32), seen)
        swarm.clear(np.arange(_SLOTS))

    def admit(self, numbers: Indices) -> Indices:
        """Slots, for the caller to fill with these calls."""
        while len(free := np.flatnonzero(self._numbers == _FREE)) < len(numbers):
            self._stage()
        self._numbers[free[: len(numbers)]] = numbers
        return free[: len(numbers)]

    def sort_out(self, slots: Indices) -> Indices:
        """Frees the slots of the calls that have just ended or joined another. Returns the rest."""
        swarm, numbers, ends = self._swarm, self._numbers, self._ends
        over = (swarm.stops[slots] != Stop.PAUSED) | (swarm.executed[slots] >= self._limit)
        ended, going = slots[over], slots[~over]
        ends.stops[numbers[ended]] = swarm.stops[ended]
        ends.executed[numbers[ended]] = swarm.executed[ended]
        ends.returned[numbers[ended]] = swarm.returned[ended]
        ends.seen[numbers[ended]] = swarm.calls[ended[:, None], self._watched]
        twins = swarm.twins(going)
        self._joined[numbers[going]] = numbers[twins]
        self._lead[numbers[going]] = swarm.executed[going] - swarm.executed[twins]
        freed = np.concatenate([ended, going[twins != going]])
        numbers[freed] = _FREE
        swarm.clear(freed)
        return np.compress(twins == going, going)

    def advance(self, slots: Indices, station: int) -> None:
        """Calls that have run equally far are likely to be on one path."""
        executed = self._swarm.executed[slots]
        behind = slots[np.argsort(executed, kind="stable")][: np.count_nonzero(executed < station)]
        self._swarm.run(behind, min(station + _STAGE, self._limit), station)
        self.sort_out(behind)

    def _stage(self) -> None:
        slots = np.flatnonzero(self._numbers != _FREE)
        self.advance(slots, (int(self._swarm.executed[slots].min()) // _STAGE + 1) * _STAGE)

    def finish(self) -> Ends:
        while (self._numbers != _FREE).any():
            self._stage()
        joined, lead = self._joined, self._lead
        while (joined[joined] != joined).any():
            joined, lead = joined[joined], lead + lead[joined]
        ends = self._ends[joined]
        return replace(ends, executed=ends.executed + lead)


class Rig:
    """Faults are given in order of time. `limit` is the instructions after which a call times out,
    and `watched` comes from `watch`."""

    def __init__(self, image: Image, gates: Sequence[int] = ()) -> None:
        self.core, self._gates = CortexM4(image), gates
        self._swarm, self._cursors = (Swarm(self.core, gates, x) for x in (_SLOTS, _WINDOW))
        self.stacks: dict[Hashable, bytes] = {}  # what earlier calls have left, for scenes to keep

    def halting_at(self, address: int) -> Rig:
        """A rig whose calls stop there, as at a bad instruction."""
        image = self.core.image
        at = address - image.target.flash.start
        flash = image.flash[:at] + _UNDEFINED + image.flash[at + len(_UNDEFINED) :]
        return Rig(replace(image, flash=flash), self._gates)

    def watch(self, *spans: tuple[int, int]) -> Indices:
        """Where a call's state has these spans of RAM, each an address and a size."""
        ranges = (np.arange(size) + self.core.offset_of(address) for address, size in spans)
        return np.concatenate([np.arange(0), *ranges])

    def finish(self, calls: Iterable[Bytes], count: int, limit: int, watched: Indices) -> Ends:
        """That many calls with no fault."""
        pool, remaining = _Pool(self._swarm, count, limit, watched), iter(calls)
        for first in range(0, count, _WINDOW):
            for slot in pool.admit(np.arange(first, min(first + _WINDOW, count))):
                self._swarm.calls[slot] = next(remaining)
        return pool.finish()

    def inject(self, start: Bytes, faults: Faults, limit: int, watched: Indices) -> Ends:
        """Each fault in a call of its own. The clean call's end comes last."""
        swarm, clean, count, windows = (
            self._swarm,
            start.copy(),
            len(faults),
            _windows(faults[:, AT]),
        )
        pool = _Pool(swarm, count + 1 + len(windows), limit, watched)
        swarm.calls[pool.admit(np.array([count]))] = start
        for spare, window in enumerate(windows, count + 1):
            times = faults[window, AT]
            slots = pool.admit(np.r_[window, spare])
            settled = np.minimum((times // _SETTLE + 2) * _SETTLE, limit)
            swarm.strike(slots[:-1], clean, faults[window], settled)
            swarm.calls[slots[-1]] = clean
            pool.advance(pool.sort_out(slots), int(times[-1]) + _STATION)
        return pool.finish()[np.arange(count + 1)]

    def repeat(self, starts: Calls, faults: Faults, limit: int, watched: Indices) -> Ends:
        """Each fault from each start: first the first fault's ends, and so on."""
        pool, slots = (
            _Pool(self._swarm, len(faults) * len(starts), limit, watched),
            self._hold(starts),
        )
        for number, fault in enumerate(faults):
            self._cursors.run(slots[self._cursors.stops[slots] == Stop.PAUSED], fault[AT])
            self._strike(pool, number * len(starts), [fault] * len(starts))
        return pool.finish()

    def pair(self, starts: Iterable[Bytes], faults: Faults, limit: int, watched: Indices) -> Ends:
        """Each fault from a start of its own."""
        pool, remaining = _Pool(self._swarm, len(faults), limit, watched), iter(starts)
        for first in range(0, len(faults), _WINDOW):
            some = faults[first:][:_WINDOW]
            self._cursors.run(self._hold([next(remaining) for _ in some]), some[:, AT])
            self._strike(pool, first, list(some))
        return pool.finish()

    def _hold(self, starts: Calls | Sequence[Bytes]) -> Indices:
        self._cursors.clear(slots := np.arange(len(starts)))
        self._cursors.calls[slots] = starts
        return slots

    def _strike(self, pool: _Pool, first: int, faults: Sequence[Faults]) -> None:
        """Copies of the cursors, which are at these faults, become the calls from `first` on."""
        slots = pool.admit(first + np.arange(len(faults)))
        for slot, cursor, fault in zip(slots[:, None], self._cursors.calls, faults, strict=False):
            self._swarm.strike(slot, cursor, fault, 0)
        pool.sort_out(slots)
