"""Runs many faulted calls to their ends.

Most faults spoil only data, and the call stays on its path. So a call runs alone just after its
fault, and then in lockstep with all others that have reached the same place, for as long as they
agree. A call whose state becomes that of the clean run is not run further.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from verify.image import Image
from verify.lab.cores import CortexM4, Stop
from verify.lab.cores.core import CONDITION, PC, SEEDS, Bytes
from verify.lab.faults.model import Injection

T = TypeVar("T")

LANES = CortexM4.most_lanes
_FEWEST = 5  # calls that are cheaper in lockstep than alone
_BATCH = 4 * LANES  # injections that meet at one place
_SETTLE = 1500  # instructions in which most faults crash or are overwritten
_STATION = 30_000  # instructions between the snapshots of a lockstep run
_APART = 40  # instructions that calls run alone after they disagree


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[at : at + size] for at in range(0, len(items), size))


class Core(CortexM4):
    """Its lanes can be moved to and from snapshots of a core with one lane."""

    @property
    def place(self) -> tuple[int, ...]:
        """Calls can share a core if they agree on this."""
        return *self._progress[:SEEDS].tolist(), int(self.registers[self._SP, 0])

    @property
    def _words(self) -> NDArray[np.uint32]:
        words = self._state[: -self._progress.nbytes].view(np.uint32)
        return words.reshape(-1, self.lanes)

    def gather(self, states: Sequence[Bytes]) -> None:
        """Spare lanes repeat the first."""
        rows = np.stack([*states, *[states[0]] * (self.lanes - len(states))])
        words, progress = np.split(rows, [4 * len(self._words)], axis=1)
        self._words[:] = words.view(np.uint32).T
        self._progress[:SEEDS] = progress.view(np.uint64)[0, :SEEDS]
        self._progress[SEEDS:] = progress.view(np.uint64)[:, SEEDS]

    def scatter(self, count: int) -> list[Bytes]:
        rows = np.empty((count, 4 * len(self._words) + 8 * (SEEDS + 1)), np.uint8)
        words, progress = np.split(rows, [4 * len(self._words)], axis=1)
        words.view(np.uint32)[:] = self._words[:, :count].T
        progress.view(np.uint64)[:, :SEEDS] = self._progress[:SEEDS]
        progress.view(np.uint64)[:, SEEDS] = self._progress[SEEDS:][:count]
        return list(rows)

    def peek(self, address: int, size: int) -> bytes:
        """As `read`, but quick, for a core with one lane."""
        return self._memory[address - self.ram.start :][:size].tobytes()

    def stream(self, seed: int) -> bytes:
        """A RAM full of what the random source gives from a seed. It spoils the state."""
        self._progress[[PC, CONDITION]], self._progress[SEEDS] = (self.source, 0), seed
        self.registers[[1, 2, self._LR], 0] = self.ram.start, self.ram.size, self.home | 1
        self.finish()
        return self.peek(self.ram.start, self.ram.size)


class End(NamedTuple):
    stop: Stop  # PAUSED is a time-out
    state: Bytes  # of a core with one lane


class Rig:
    def __init__(self, image: Image) -> None:
        self.core, self._wide = Core(image), Core(image, LANES)

    def alone(self, state: Bytes, until: int) -> End:
        self.core.restore(state)
        return End(self.core.run(max(until - self.core.executed, 0)), self.core.snapshot())

    def strike(self, state: Bytes, injection: Injection, until: int) -> End:
        """The state is at the injection or before it."""
        self.core.restore(state)
        if (stop := self.core.run(injection.at - self.core.executed)) is not Stop.PAUSED:
            return End(stop, self.core.snapshot())
        injection.apply(self.core)
        return End(self.core.run(max(until - self.core.executed, 0)), self.core.snapshot())

    def inject(self, start: Bytes, injections: Sequence[Injection], limit: int) -> list[End | None]:
        """None stands for a call that has rejoined the clean run. The injections are in order."""
        ends: list[End | None] = []
        for batch in batches(injections, _BATCH):
            meeting = min(batch[-1].at + _SETTLE, limit)
            clean = self.alone(start, meeting)
            for injection in batch:
                start = self.alone(start, injection.at).state
                end = self.strike(start, injection, meeting)
                same = end.stop is clean.stop and np.array_equal(end.state, clean.state)
                ends.append(None if same else end)
        finished = iter(self.finish([end for end in ends if end], limit))
        return [end and next(finished) for end in ends]

    def finish(self, calls: Sequence[End], limit: int) -> list[End]:
        """Those that are paused go on, until they stop or have run `limit` instructions."""
        ends = list(calls)
        pending: list[Sequence[int]] = [range(len(calls))]
        while pending:
            for group in self._groups(ends, pending.pop()):
                if len(group) < _FEWEST:
                    for i in group:
                        ends[i] = self.alone(ends[i].state, limit)
                    continue
                self._wide.gather([ends[i].state for i in group])
                stop = self._together(limit)
                for i, state in zip(group, self._wide.scatter(len(group)), strict=True):
                    apart = min(self._wide.executed + _APART, limit)
                    ends[i] = self.alone(state, apart) if stop is None else End(stop, state)
                pending += [group] * (stop is None)
        return ends

    def advance(self, states: Sequence[Bytes], until: int) -> list[Bytes]:
        return [end.state for end in self.finish([End(Stop.PAUSED, x) for x in states], until)]

    def _groups(self, ends: Sequence[End], among: Sequence[int]) -> list[Sequence[int]]:
        places = defaultdict(list)
        for i in among:
            if ends[i].stop is Stop.PAUSED:
                self.core.restore(ends[i].state)
                places[self.core.place].append(i)
        return [group for all_ in places.values() for group in batches(all_, LANES)]

    def _together(self, limit: int) -> Stop | None:
        """None: some lane crashes or leaves the path, and the core is paused just before that."""
        wide = self._wide
        while wide.executed < limit:
            station, first = wide.snapshot(), wide.executed
            stop = wide.run(min(_STATION, limit - first))
            if stop is Stop.RETURNED:
                return stop
            if stop is not Stop.PAUSED:
                safe = wide.executed - first - 1
                wide.restore(station)
                wide.run(max(safe, 0))
                return None
        return Stop.PAUSED
