"""Chooses between 16-bit and 32-bit encodings.

A 32-bit instruction that lies off a word boundary stalls the fetch. So instructions are narrowed
only two at a time, and every 32-bit one stays aligned.
"""

from itertools import groupby

from ..machine import FLAGS, Instruction
from .instructions import ADDW, LDR, LDRB, MOV, STR, STRB

_LOW = {f"r{n}" for n in range(8)} | {FLAGS}


def _can_narrow(item: Instruction) -> bool:
    opcode, registers = item.opcode, item.outs + item.ins
    if opcode is ADDW:
        offset = int(item.immediates[0])
        return registers[0] in _LOW and registers[1] == "sp" and offset < 1024 and offset % 4 == 0
    if "{w}" not in opcode.syntax:
        return False
    if opcode in (LDR, STR, LDRB, STRB):
        offset = int(item.immediates[0])
        if registers[1] == "sp":
            return opcode.width == 4 and registers[0] in _LOW and offset < 1024
        return _LOW.issuperset(registers) and offset < 32 * opcode.width
    if FLAGS in item.ins and item.outs[0] != item.ins[0]:
        return False  # 16-bit ADCS and SBCS have two operands
    return opcode is MOV or _LOW.issuperset(registers)


def encode(run: list[Instruction]) -> list[tuple[str, int]]:
    result = []
    for narrowable, group in groupby(run, _can_narrow):
        items = list(group)
        for index, item in enumerate(items):
            if narrowable and index < len(items) // 2 * 2:
                result.append((item.text(w=".n").replace("addw", "add.n"), 2))
            else:
                result.append((item.text(w=".w"), item.opcode.size))
    return result
