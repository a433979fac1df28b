"""Keeps an instruction from taking the result of the one just before it.

Some cores hand such a result on by a forwarding path, which leaks more than a register does.
"""

from dataclasses import replace

from ..isa.machine import Code, Instruction, Item, Loop, Opcode, instructions


def space_out(code: Code, spacer: Opcode, only_products: bool) -> Code:
    """Put the spacer between them, wherever the order of the description has not seen to it."""
    result: list[Item] = []
    for item in code:
        earlier, first = result[-1] if result else None, next(instructions([item]))
        # A constant tells nothing, and an argument was made before the call.
        made = earlier.outs if isinstance(earlier, Instruction) and earlier.ins else ()
        if set(made) & set(first.ins) and (first.opcode.multiplies or not only_products):
            result.append(Instruction(spacer, note=first.note, remark="no forwarding"))
        if isinstance(item, Loop):
            item = replace(item, body=space_out(item.body, spacer, only_products))
        result.append(item)
    return tuple(result)
