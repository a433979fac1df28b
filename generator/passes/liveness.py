"""When each value is next wanted, when it dies, and whether it can be made again."""

from __future__ import annotations

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable
from math import inf

from ..isa.machine import Code, Instruction, Item, Loop, Register, Virtual, instructions, virtuals


class Liveness:
    """Positions count instructions. A loop has one more before its body and one at its branch."""

    def __init__(self, code: Code, reload: bool) -> None:
        """Without `reload`, only loads from the frame are ever repeated."""
        self.position: dict[Item, int] = {}
        self.recipes: dict[Virtual, Instruction] = {}
        self.until: dict[Virtual, int] = {}
        self._uses: dict[Virtual, list[int]] = defaultdict(list)
        self._born: dict[Virtual, int] = {}
        self._loops: list[tuple[int, int]] = []
        self._writers: list[Instruction] = []
        # Whether the words of a buffer go to a callee, or back to a caller, in registers.
        self.passes_values = any(x.opcode.by_value for x in instructions(code))
        self._number(code)
        for value, born in self._born.items():
            uses = self._uses[value]
            for start, end in self._loops:
                if born < start and uses and any(start < use < end for use in uses):
                    insort(uses, end)
            self.until[value] = uses[-1] if uses else born
        self._find_recipes(reload)
        self.dying: dict[int, list[Virtual]] = defaultdict(list)  # `until`, by position
        for value, until in self.until.items():
            self.dying[until].append(value)

    def _number(self, code: Code) -> None:
        for item in code:
            self.position[item] = here = len(self.position)
            if isinstance(item, Loop):
                self._note(here, [c.current for c in item.carried], [c.first for c in item.carried])
                self._number((*item.body, item.branch))
                end = self.position[item.branch]
                self._note(end, [], [carried.next for carried in item.carried])
                self._loops.append((here, end))
            else:
                self._note(here, item.outs, item.ins)
                if item.accesses and any(access.writes for access in item.accesses):
                    self._writers.append(item)

    def _note(self, here: int, made: Iterable[Register], used: Iterable[Register]) -> None:
        for value in made:
            if isinstance(value, Virtual):
                self._born[value] = here
        for value in used:
            if isinstance(value, Virtual):
                self._uses[value].append(here)

    def _find_recipes(self, reload: bool) -> None:
        """A load can be repeated unless its place may be written while its value lives."""
        loops = (item for item in self.position if isinstance(item, Loop) and item.tests_first)
        maybe_unmade = {carried.next for loop in loops for carried in loop.carried}
        for item, born in reversed(self.position.items()):
            if isinstance(item, Loop) or not item.opcode.repeatable or item.ordered:
                continue
            if item.accesses and not (reload or item.slot):
                continue
            value = virtuals(item.outs)[0]
            until = self.until[value]
            if value in maybe_unmade:
                continue
            if item.accesses and any(map(item.conflicts, self._writers_within(born, until))):
                continue
            self.recipes[value] = item
            for pointer in virtuals(item.ins):
                self.until[pointer] = max(self.until[pointer], until)

    def _writers_within(self, after: int, until: int) -> list[Instruction]:
        writers, position = self._writers, self.position.__getitem__
        start = bisect_right(writers, after, key=position)
        return writers[start : bisect_right(writers, until, key=position)]

    def next_use(self, value: Virtual, here: int) -> float:
        """Infinite for a pointer that is kept only in case a load must be repeated."""
        uses = self._uses[value]
        index = bisect_right(uses, here)
        return uses[index] if index < len(uses) else inf

    def will_repeat(self, value: Virtual, here: int) -> None:
        """Record that a value has been dropped, so that what its recipe reads is wanted again."""
        if (use := self.next_use(value, here)) < inf:
            for pointer in virtuals(self.recipes[value].ins):
                insort(self._uses[pointer], int(use))
