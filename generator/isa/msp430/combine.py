"""Uses the MSP430's addressing modes, once registers are allocated.

A load whose value is used once, straight away, becomes the source operand of its user. Pointers
move so that they can be read with @Rn+: see streams.py.
"""

from collections.abc import Iterator
from dataclasses import replace

from ..arguments import is_incoming
from ..machine import TEMPORARY, Instruction, Kind, Register, fuse
from .instructions import (
    FRAME_ADDRESS,
    FRAME_BOTTOM,
    GENERATED,
    NEAR_FRAME_ADDRESS,
    STEP,
    TwoOperand,
    cost,
)
from .streams import Unit, base_of, live_before, stream

# LLVM's assembler rejects a MOV from @Rn+ to memory. The chip has it.
MACROS = """\
.irp n, 1, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
.set .Lr\\n, \\n
.endr
.set .Lsp, 1
.set .Labsolute, 2
/* mov @source+, offset(base), or to &offset */
.macro movnext source, offset, base=absolute
.word 0x40b0 | .L\\source << 8 | .L\\base, \\offset
.endm"""


def _spell(item: Instruction, template: str) -> str:
    operands = zip(item.opcode.outs + item.opcode.ins, item.outs + item.ins, strict=True)
    return template.format(*item.immediates, **dict(operands))


def _takes(load: Instruction, user: Instruction, wanted: set[Register]) -> bool:
    """Whether `user` can have the source of `load` in the place of the register it fills."""
    first, second = load.opcode, user.opcode
    if not (isinstance(first, TwoOperand) and isinstance(second, TwoOperand)):
        return False
    if is_incoming(user) or first.mnemonic != "mov" or first.to_memory or second.source != "{s}":
        return False
    register = load.outs[0]
    if len(load.outs) > 1 and load.outs[1] in user.ins:
        return False
    if user.ins[second.ins.index("s")] != register or user.ins.count(register) > 1:
        return False
    if (len(load.outs) > 1 or first.port) and second.width == 1:  # these are read only as words
        return False
    return register not in wanted and not (first.port and second.port)


def _units(run: list[Instruction]) -> Iterator[Unit]:
    singles = [Unit((item,)) for item in run]
    live, index = live_before(singles), 0
    while index < len(run):
        item, user = run[index], run[index + 1] if index + 1 < len(run) else None
        if user and _takes(item, user, live[index + 2]):
            ins = tuple(TEMPORARY if x == item.outs[0] else x for x in user.ins)
            yield Unit((replace(item, outs=(TEMPORARY, *item.outs[1:])), replace(user, ins=ins)))
            index += 2
        else:
            assert TEMPORARY not in item.outs
            yield singles[index]
            index += 1


def _join(cpux: bool, unit: Unit) -> Instruction:
    load, last = unit.parts[0], unit.parts[-1]
    if load.opcode is FRAME_ADDRESS and load.immediates[0] in GENERATED:
        return replace(load, opcode=NEAR_FRAME_ADDRESS if load.immediates[0] else FRAME_BOTTOM)
    if load is last and load.opcode.kind is not Kind.LOAD:
        return load
    assert isinstance(load.opcode, TwoOperand) and isinstance(last.opcode, TwoOperand)
    base, mode, source = base_of(load), load.opcode.mode, _spell(load, load.opcode.source)
    if base and load.immediates == (0,):
        mode, source = "indirect", f"@{base}+" if unit.steps else f"@{base}"
    if is_incoming(load):  # its offset is not final
        source = "{0}(sp)"
    destination, to_memory = _spell(last, last.opcode.destination), last.opcode.to_memory
    text = f"{last.opcode.mnemonic} {source}, {destination}"
    if source.endswith("+") and to_memory:
        text = f"movnext {source[1:-1]}, {destination.lstrip('&').replace('(', ', ').rstrip(')')}"
    steps = [Instruction(STEP, (base,), (base,), (2,))] if base and unit.steps else []
    parts = load, *steps, *unit.parts[1:]
    fused = fuse(text, *cost(cpux, last.opcode.mnemonic, mode, to_memory), *parts)
    if is_incoming(load):
        fused = replace(fused, immediates=load.immediates)
    return fused if fused.note is last.note else replace(fused, note=last.note)


def combine(run: list[Instruction], cpux: bool) -> list[Instruction]:
    return [_join(cpux, unit) for unit in stream(list(_units(run)))]
