"""A small mistake that can be made in one instruction. Each ISA lists its own, for mutants.py."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .execution.cpu import Instruction

CARRY, OPERANDS, SHIFT, OFFSET = "a carry dropped", "operands swapped", "a shift", "an offset"
LOGIC, CONSTANT = "XOR for OR, or OR for XOR", "a constant"
Change = Callable[[int], int]  # of an instruction's bytes, read as a little-endian number


@dataclass(frozen=True)
class Mutation:
    kind: str
    pattern: str  # for the start of the instruction's text
    size: int | None  # of the instruction, if that matters
    change: Change

    def suits(self, instruction: Instruction) -> bool:
        fits = self.size in (None, instruction.size)
        return fits and re.match(self.pattern, instruction.text) is not None


def flip(mask: int) -> Change:
    return lambda code: code ^ mask


def swap(first: int, second: int, *more: tuple[int, int]) -> Change:
    """Exchanges the four bits at `first` with those at `second`, and any further pairs of bits."""

    def change(code: int) -> int:
        for i, j in *((first + n, second + n) for n in range(4)), *more:
            code ^= ((code >> i ^ code >> j) & 1) * (1 << i | 1 << j)
        return code

    return change
