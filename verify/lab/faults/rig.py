"""Runs many faulted calls to their ends.

Each call starts as a copy of the clean one, at its fault. Soon after, the calls of neighbouring
faults are compared. One whose whole state is that of the clean call, or of another faulted one,
must end as that does, and is not run further. The rest run 64 at a time.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from verify.image import Image
from verify.lab.cores import CortexM4, Stop
from verify.lab.cores.core import EXECUTED, SEEDS, Bytes
from verify.lab.faults.model import AT, Faults
from verify.lab.faults.swarm import Calls, Stops, Swarm

Indices = NDArray[np.intp]

_WINDOW = 1024  # calls that are compared with each other, at most
_ENOUGH, _SPAN = 48, 8000  # and a window that has this many spans no more instructions than this
_SETTLE = 128  # instructions in which most crashes come
_STATION = 4000  # instructions after a window's last fault at which its calls are compared
_SLACK = 100_000  # and how much further they may go to reach a gate
_STAGE = 100_000  # instructions between later comparisons
_UNDEFINED = b"\x00\xde"  # UDF
_JOINED = 255  # in place of a Stop


@dataclass(frozen=True)
class Ends:
    """How some calls ended. A call that is still paused has timed out."""

    stops: Stops
    executed: NDArray[np.int64]
    returned: NDArray[np.uint32]
    seen: Bytes  # a row for each, of the bytes that were watched

    @staticmethod
    def blank(count: int, watched: Indices) -> Ends:
        stops, seen = np.zeros(count, np.uint8), np.zeros((count, len(watched)), np.uint8)
        return Ends(stops, np.zeros(count, np.int64), np.zeros(count, np.uint32), seen)

    @staticmethod
    def of(calls: Calls, stops: Stops, watched: Indices) -> Ends:
        return Ends(stops, _executed(calls), calls.view(np.uint32)[:, 0], calls.take(watched, 1))

    def __getitem__(self, which: Indices) -> Ends:
        return Ends(self.stops[which], self.executed[which], self.returned[which], self.seen[which])

    def put(self, which: Indices, ends: Ends) -> None:
        self.stops[which], self.executed[which] = ends.stops, ends.executed
        self.returned[which], self.seen[which] = ends.returned, ends.seen


def _executed(calls: Calls) -> NDArray[np.int64]:
    return calls.view(np.int64)[:, EXECUTED - SEEDS - 1]


def _windows(times: NDArray[np.uint32]) -> Iterator[slice]:
    first = 0
    while first < len(times):
        near = int(np.searchsorted(times, times[first] + _SPAN)) - first
        yield slice(first, first := min(first + min(max(near, _ENOUGH), _WINDOW), len(times)))


class _Queue:
    """Calls that wait to be run to their ends, each with its place among `ends`."""

    def __init__(self, rig: Rig, count: int, limit: int, watched: Indices) -> None:
        self.ends = Ends.blank(count, watched)
        self._rig, self._limit, self._watched = rig, limit, watched
        self._places: list[int] = []

    def add(self, place: int) -> Calls:
        """One row, for the caller to fill with a paused call."""
        if len(self._places) == _WINDOW:
            self.flush()
        self._places.append(place)
        return self._rig.waiting[len(self._places) - 1 :][:1]

    def flush(self) -> Ends:
        """In stages, after each of which those that are left are compared and close ranks."""
        count, swarm = len(self._places), self._rig.swarm
        calls, stops = self._rig.waiting[:count], np.zeros(count, np.uint8)
        twins, lead, executed = np.arange(count), np.zeros(count, np.int64), _executed(calls)
        while (going := (stops == Stop.PAUSED) & (executed < self._limit)).any():
            swarm.run(calls, stops, self._limit, int(executed[going].min()) + _STAGE)
            firsts = swarm.twins(calls, stops)
            lead += (executed - executed[firsts])[twins]
            twins = firsts[twins].astype(np.intp)
            stops[firsts != np.arange(count)] = _JOINED
        ends = Ends.of(calls, stops, self._watched)[twins]
        ends.executed[:] += lead
        self.ends.put(np.array(self._places, np.intp), ends)
        self._places.clear()
        return self.ends


class Rig:
    """Faults are given in order of time. `limit` is the instructions after which a call times out,
    and `watched` comes from `watch`."""

    def __init__(self, image: Image, gates: Sequence[int] = ()) -> None:
        self.core, self._gates = CortexM4(image), gates
        self.swarm = Swarm(self.core, gates)
        self.stacks: dict[Hashable, bytes] = {}  # what earlier calls have left, for scenes to keep
        size = self.core.snapshot().size
        self._window, self.waiting = np.empty((2, _WINDOW + 1, size), np.uint8)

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
        queue = _Queue(self, count, limit, watched)
        for place, call in enumerate(calls):
            queue.add(place)[:] = call
        return queue.flush()

    def inject(self, start: Bytes, faults: Faults, limit: int, watched: Indices) -> Ends:
        """Each fault in a call of its own. The clean call's end comes last."""
        clean, count = start.copy(), len(faults)
        queue = _Queue(self, count + 1, limit, watched)
        queue.add(count)[:] = start
        twins, lead = np.arange(count + 1), np.zeros(count + 1, np.int64)
        for window in _windows(faults[:, AT]):
            places = np.r_[count, window]
            calls, stops = self._to_station(clean, faults[window], limit)
            firsts, executed = self.swarm.twins(calls, stops), _executed(calls)
            twins[places], lead[places] = places[firsts], executed - executed[firsts]
            for index in np.flatnonzero((twins[places] == places) & (stops == Stop.PAUSED)):
                if index:
                    queue.add(places[index])[:] = calls[index]
            ended = np.flatnonzero(stops[1:]) + 1
            queue.ends.put(places[ended], Ends.of(calls, stops, watched)[ended])
        ends = queue.flush()[twins]
        ends.executed[:] += lead
        return ends

    def _to_station(self, clean: Bytes, faults: Faults, limit: int) -> tuple[Calls, Stops]:
        """The clean call, and then one for each fault."""
        calls, times = self._window[: len(faults) + 1], faults[:, AT]
        settled = np.minimum((times // _SETTLE + 2) * _SETTLE, limit)
        stops = np.r_[np.uint8(Stop.PAUSED), self.swarm.strike(clean, faults, settled, calls[1:])]
        calls[0], station = clean, int(times[-1]) + _STATION
        self.swarm.run(calls, stops, min(station + _SLACK, limit), station)
        return calls, stops

    def repeat(self, starts: Calls, faults: Faults, limit: int, watched: Indices) -> Ends:
        """Each fault from each start: first the first fault's ends, and so on."""
        clean, stops = starts.copy(), np.zeros(len(starts), np.uint8)
        queue = _Queue(self, len(faults) * len(starts), limit, watched)
        for number, fault in enumerate(faults):
            self.swarm.run(clean, stops, fault[AT])
            for place, call in enumerate(clean, number * len(starts)):
                self.swarm.strike(call, fault[None], 0, queue.add(place))
        return queue.flush()

    def pair(self, starts: Iterable[Bytes], faults: Faults, limit: int, watched: Indices) -> Ends:
        """Each fault from a start of its own."""
        queue, remaining = _Queue(self, len(faults), limit, watched), iter(starts)
        for first in range(0, len(faults), _WINDOW):
            some = faults[first:][:_WINDOW]
            calls = self._window[: len(some)]
            for call in calls:
                call[:] = next(remaining)
            self.swarm.run(calls, np.zeros(len(some), np.uint8), some[:, AT])
            for place, (call, fault) in enumerate(zip(calls, some, strict=True), first):
                self.swarm.strike(call, fault[None], 0, queue.add(place))
        return queue.flush()
