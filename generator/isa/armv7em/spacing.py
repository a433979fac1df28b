"""Keeps an instruction from taking the result of the one just before it.

The Cortex-M4 hands such a result on by a forwarding path, which leaks more than a register does.
"""

from limbsmith.generator.dsl.signature import Kernel
from limbsmith.generator.isa.machine import Code, Instruction, Opcode, rewrite_runs

NOP = Opcode("nop", meaning=lambda: (), size=2)


def _is_forwarded(earlier: Instruction, item: Instruction) -> bool:
    """A constant tells nothing, and an argument was made before the call."""
    return bool(earlier.ins) and not set(earlier.outs).isdisjoint(item.ins)


def space_out(code: Code, kernel: Kernel) -> Code:
    """By a NOP, wherever the order of the description has not seen to it."""

    def space(run: list[Instruction]) -> list[Instruction]:
        result = run[:1]
        for item in run[1:]:
            matters = kernel.spaced == "all" or item.opcode.multiplies
            if matters and _is_forwarded(result[-1], item):
                result.append(Instruction(NOP, note=item.note, remark="no forwarding"))
            result.append(item)
        return result

    return code if kernel.spaced == "nothing" else rewrite_runs(code, space)
