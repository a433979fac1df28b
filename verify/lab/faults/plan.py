"""Chooses the faults of a campaign, from the paths of its clean runs.

A fault in a register acts when the register is next read, so only those that an instruction reads
are faulted before it. There are three lists:

  everywhere  each distinct instruction at its first, its last and a random execution
  control     every fault at each instruction that is not in an arithmetic kernel, at its first and
              last execution under each chain of callers; and the same around each branch of an
              arithmetic kernel, and where such a kernel makes and leaves its frame
  at random   instants of the run
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import capstone
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from verify.image import Image
from verify.lab.cores.core import Path
from verify.lab.faults.model import LONGEST_SKIP, REGISTERS, Kind
from verify.lab.source import calls_of

Indices = NDArray[np.intp]
SCENE, AT = 0, 1  # a row of a plan is a scene's number, and then an Injection's fields

_ALIASES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}
# Capstone does not list the results of these as read.
_ACCUMULATING = ("umaal", "umlal", "smlal", "movt", "bfi", "bfc")
_MOST_FAULTS = LONGEST_SKIP + 2 * len(REGISTERS)


class _Code:
    """The distinct instructions of some paths, and the faults of each."""

    def __init__(self, image: Image, paths: Sequence[Path]) -> None:
        decoder = capstone.Cs(
            capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS
        )
        decoder.detail = True
        self.addresses = np.unique(np.concatenate([np.unique(path) for path in paths]))
        self.faults = np.zeros((len(self.addresses), _MOST_FAULTS, 2), np.intp)
        self.counts = np.zeros(len(self.addresses), np.intp)
        self.jumps, self.frames = np.zeros((2, len(self.addresses)), bool)
        for index, address in enumerate(self.addresses.tolist()):
            code = image.flash[address - image.target.flash.start :][:4]
            instruction = next(decoder.disasm(code, address, 1))
            registers, self.jumps[index], self.frames[index] = self._reads(instruction)
            faults = [(Kind.SKIP, n + 1) for n in range(LONGEST_SKIP)]
            faults += ((kind, r) for r in registers for kind in (Kind.ZERO, Kind.RANDOM))
            self.faults[index, : len(faults)], self.counts[index] = faults, len(faults)

    @staticmethod
    def _reads(instruction: capstone.CsInsn) -> tuple[list[int], bool, bool]:
        """With whether it may jump, and whether it moves the stack pointer or returns. The random
        source and the caller read registers too."""
        read, written = ({instruction.reg_name(r) for r in x} for x in instruction.regs_access())
        name = instruction.mnemonic
        jumps = "pc" in written or instruction.group(capstone.CS_GRP_JUMP)
        if name.startswith(_ACCUMULATING):
            read |= written
        if name in ("bx", "blx") or ("pc" in written and name.startswith(("pop", "ld"))):
            read |= {"r0", "r1", "r2"} if name == "blx" else {"r0"}
        read = {_ALIASES.get(x, x) for x in read}
        return (
            [n for n, x in enumerate(REGISTERS) if x in read],
            jumps,
            "sp" in written or name == "bx",
        )


def _firsts_and_lasts(labels: NDArray[np.integer]) -> tuple[Indices, Indices]:
    """Where each distinct label first and last occurs."""
    first, from_end = (np.unique(x, return_index=True)[1] for x in (labels, labels[::-1]))
    return first, len(labels) - 1 - from_end


def contexts_of(image: Image, path: Path) -> tuple[Indices, list[tuple[int, ...]]]:
    """For each instruction, which chain of calls led to it; and the chains."""
    contexts, numbers = np.zeros(len(path), np.intp), dict[tuple[int, ...], int]()
    for call in calls_of(image, path):
        contexts[call.start : call.stop] = numbers.setdefault(call.callers, len(numbers))
    return contexts, list(numbers)


@dataclass(frozen=True)
class Plan:
    rows: NDArray[np.uint32]  # by scene, and then by time
    addresses: NDArray[np.uint32]  # of each row's instruction
    instructions: int  # distinct ones, in the clean runs
    control: tuple[int, int]  # how many of that list are in the plan, and its length


class _Planner:
    def __init__(self, image: Image, paths: Sequence[Path], numbers: Generator) -> None:
        self.image, self.paths, self.numbers = image, paths, numbers
        self.code = _Code(image, paths)
        self._which = [np.searchsorted(self.code.addresses, path) for path in paths]

    def _rows(self, scene: int, times: Indices, choices: Indices | None = None) -> Indices:
        """With the fault of that number at each time, or a random one."""
        which = self._which[scene][times]
        choices = self.numbers.integers(self.code.counts[which]) if choices is None else choices
        kinds, operands = self.code.faults[which, choices].T
        values = self.numbers.integers(2**32, size=len(times)) * (kinds == Kind.RANDOM)
        return np.column_stack([np.full(len(times), scene), times, kinds, operands, values])

    def _shuffled(self, lists: Sequence[Indices], weights: Sequence[int]) -> Indices:
        """Any start of the result has more of the heavier scenes."""
        rows = np.concatenate(lists)
        waits = self.numbers.exponential(size=len(rows)) / np.array(weights)[rows[:, SCENE]]
        return rows[np.argsort(waits)]

    def everywhere(self, weights: Sequence[int]) -> Indices:
        """Each instruction is tried in one of the scenes that reach it."""
        waits = np.full((len(weights), len(self.code.addresses)), np.inf)
        for scene, which in enumerate(self._which):
            reached = np.unique(which)
            waits[scene, reached] = self.numbers.exponential(1 / weights[scene], len(reached))
        lists = []
        for scene, which in enumerate(self._which):
            order = self.numbers.permutation(len(which))
            anytime = order[np.unique(which[order], return_index=True)[1]]
            times = np.concatenate([*_firsts_and_lasts(which), anytime])
            lists.append(self._rows(scene, times[waits.argmin(axis=0)[which[times]] == scene]))
        return self.numbers.permutation(np.concatenate(lists))

    def control(self, weights: Sequence[int], arithmetic: Collection[str]) -> Indices:
        code, lists = self.code, []

        def decides(address: int) -> bool:
            return self.image.function_at(address) not in arithmetic

        whole = np.array([decides(x) for x in code.addresses.tolist()])
        near_jump = np.any([np.roll(code.jumps, -n) for n in range(LONGEST_SKIP)], axis=0)
        for scene, which in enumerate(self._which):
            among = np.flatnonzero((whole | near_jump | code.frames)[which])
            contexts, chains = contexts_of(self.image, self.paths[scene])
            outermost = np.array([not chain or decides(chain[-1]) for chain in chains])
            contexts, places = contexts[among], which[among]
            contexts *= whole[places] | code.frames[places] & outermost[contexts]
            labels = contexts * len(whole) + places
            times = among[np.unique(np.concatenate(_firsts_and_lasts(labels)))]
            places, choices = np.nonzero(code.counts[which[times], None] > np.arange(_MOST_FAULTS))
            lists.append(self._rows(scene, times[places], choices))
        return self._shuffled(lists, weights)

    def at_random(self, weights: Sequence[int], count: int) -> Indices:
        lists = [
            self._rows(
                scene, self.numbers.integers(len(path), size=count * weight // sum(weights) + 1)
            )
            for scene, (path, weight) in enumerate(zip(self.paths, weights, strict=True))
        ]
        return self.numbers.permutation(np.concatenate(lists))


def _distinct(*lists: Indices) -> Indices:
    rows = np.concatenate(lists)
    return rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]


def make_plan(
    image: Image,
    paths: Sequence[Path],
    weights: Sequence[int],
    arithmetic: Collection[str],
    count: int,
    numbers: Generator,
) -> Plan:
    """`count` different faults. The first list is taken whole if that leaves a quarter of them, and
    otherwise gets a quarter. The second gets up to seven eighths of the rest."""
    planner = _Planner(image, paths, numbers)
    rows, control = _distinct(planner.everywhere(weights)), planner.control(weights, arithmetic)
    rows = rows if len(rows) <= count * 3 // 4 else rows[: count // 4]
    taken = min(len(control), (count - len(rows)) * 7 // 8)
    rows = _distinct(rows, control[:taken])
    while len(rows) < count:
        rows = _distinct(rows, planner.at_random(weights, count))[:count]
    rows = rows[np.lexsort((rows[:, AT], rows[:, SCENE]))]
    starts = np.cumsum([0, *map(len, paths)])
    addresses = np.concatenate(paths)[starts[rows[:, SCENE]] + rows[:, AT]]
    return Plan(
        rows.astype(np.uint32), addresses, len(planner.code.addresses), (taken, len(control))
    )
