"""Lets a description say which value each register passes to next.

A register leaks the distance from its old value to its new one. Left alone, the allocator pairs
values by chance. Here a result overwrites its first operand, wherever that is the operand's last
use. So the order of the operands can see to it that no telling value is left in a free register.
"""

from collections import Counter
from dataclasses import replace

from ..isa.machine import (
    Code,
    Instruction,
    Isa,
    Item,
    Kind,
    Loop,
    Register,
    instructions,
    reads,
    rewrite_runs,
)


def overwrite_in_place(code: Code) -> Code:
    """Two-operand instructions do so already."""
    uses = Counter[Register | None](value for item in code for value in reads(item))

    def tie(run: list[Instruction]) -> list[Instruction]:
        made, result = {value for item in run for value in item.outs}, []
        left = uses.copy()
        for item in run:
            left.subtract(reads(item))
            first = item.ins[0] if item.ins else None
            result.append(_tied(item) if first in made and not left[first] else item)
        return result

    return rewrite_runs(code, tie)


def _tied(item: Instruction) -> Instruction:
    opcode = item.opcode
    if opcode.kind is not Kind.COMPUTE or opcode.repeatable or opcode.classes:
        return item
    if len(opcode.outs) != 1 or opcode.outs[0] in opcode.ins:
        return item
    syntax = opcode.syntax.replace(f"{{{opcode.outs[0]}}}", f"{{{opcode.ins[0]}}}")
    return replace(item, opcode=replace(opcode, syntax=syntax, outs=opcode.ins[:1]))


def precharge_loops(code: Code, isa: Isa) -> Code:
    """After allocation: zero the registers that a loop fills, so its first pass is like the others.

    It repeats the instruction with which the kernel makes a zero, if it has one.
    """
    makers = (x for x in instructions(code) if x.opcode.repeatable and not x.ins)
    zero = next((x for x in makers if x.immediates == (0,) and len(x.outs) == 1), None)
    result: list[Item] = []
    for item in code:
        if zero and isinstance(item, Loop):
            able = zero.opcode.classes.get(zero.opcode.outs[0], isa.registers)
            filled = (r for r in _written_first(item) if r in able)
            result += (replace(zero, outs=(r,), remark="precharge") for r in filled)
        result.append(item)
    return tuple(result)


def _written_first(loop: Loop) -> list[Register]:
    is_written: dict[Register, bool] = {}
    for item in instructions([loop]):
        for register in item.ins + item.outs:
            is_written.setdefault(register, register not in item.ins)
    return [register for register, written in is_written.items() if written]
