"""Uses the MSP430's addressing modes, once registers are allocated.

A load whose value is used once, straight away, becomes the source operand of its user. A pointer
that is read in rising order is read with @Rn+, and its later offsets are lowered to match.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ..machine import TEMPORARY, Instruction, Kind, Register, fuse
from .convention import REGISTERS
from .instructions import (
    FRAME_ADDRESS,
    FRAME_BOTTOM,
    GENERATED,
    NEAR_FRAME_ADDRESS,
    STEP,
    TwoOperand,
    cost,
)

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


def _base(item: Instruction) -> Register | None:
    return item.ins[-1] if item.opcode.kind in (Kind.LOAD, Kind.STORE) else None


def _data(item: Instruction) -> tuple[Register, ...]:
    """What it reads other than as a pointer."""
    return item.ins[:-1] if _base(item) else item.ins


def _wanted_after(
    run: list[Instruction], reading: Callable[[Instruction], Iterable[Register]]
) -> list[set[Register]]:
    """For each instruction, the registers read after it. Past a loop's end, any may be."""
    wanted, result = set[Register](REGISTERS), []
    for item in reversed(run):
        result.append(wanted)
        gone = wanted if item.opcode.kind is Kind.EXIT else {*item.outs, *item.opcode.clobbers}
        wanted = wanted - gone | set(reading(item))
    return result[::-1]


def _stream(run: list[Instruction]) -> list[tuple[Instruction, bool]]:
    """Each instruction with its offset corrected, and whether it steps its pointer."""
    moved: dict[Register | None, int] = {}
    result = []
    for item, wanted in zip(run, _wanted_after(run, _data), strict=True):
        steps, base = False, _base(item)
        if base:
            offset = int(item.immediates[0]) - moved.get(base, 0)
            item = replace(item, immediates=(offset,))
            is_next_word = item.opcode.kind is Kind.LOAD and item.opcode.width == 2 and offset == 0
            steps = is_next_word and base not in (*wanted, *item.outs, "sp")
            moved[base] = moved.get(base, 0) + 2 * steps
        for register in item.outs + item.opcode.clobbers:
            moved.pop(register, None)
        result.append((item, steps))
    return result


def _spell(item: Instruction, template: str) -> str:
    return replace(item, opcode=replace(item.opcode, syntax=template)).text()


def _takes(load: Instruction, user: Instruction, wanted: set[Register]) -> bool:
    """Whether `user` can have the source of `load` in the place of the register it fills."""
    first, second = load.opcode, user.opcode
    if not (isinstance(first, TwoOperand) and isinstance(second, TwoOperand)):
        return False
    if first.mnemonic != "mov" or first.to_memory or second.source != "{s}":
        return False
    register = load.outs[0]
    if len(load.outs) > 1 and (second.to_memory or load.outs[1] in user.ins):
        return False
    if user.ins[second.ins.index("s")] != register or user.ins.count(register) > 1:
        return False
    return register not in wanted and not (first.port and second.port)


def _join(cpux: bool, load: Instruction, steps: bool, user: Instruction | None) -> Instruction:
    last = user or load
    assert isinstance(load.opcode, TwoOperand) and isinstance(last.opcode, TwoOperand)
    base, mode, source = _base(load), load.opcode.mode, _spell(load, load.opcode.source)
    if base and load.immediates == (0,):
        mode, source = "indirect", f"@{base}+" if steps else f"@{base}"
    destination, to_memory = _spell(last, last.opcode.destination), last.opcode.to_memory
    text = f"{last.opcode.mnemonic} {source}, {destination}"
    if steps and to_memory:
        text = f"movnext {base}, {destination.lstrip('&').replace('(', ', ').rstrip(')')}"
    parts = [replace(load, outs=(TEMPORARY, *load.outs[1:])) if user else load]
    if base and steps:
        parts.append(Instruction(STEP, (base,), (base,), (2,)))
    if user:
        ins = tuple(TEMPORARY if register == load.outs[0] else register for register in user.ins)
        parts.append(replace(user, ins=ins))
    fused = fuse(text, *cost(cpux, last.opcode.mnemonic, mode, to_memory), *parts)
    return replace(fused, note=last.note)


def combine(run: list[Instruction], cpux: bool) -> list[Instruction]:
    wanted, items = _wanted_after(run, lambda item: item.ins), _stream(run)
    result, index = [], 0
    while index < len(items):
        (item, steps), index = items[index], index + 1
        user = items[index][0] if index < len(items) else None
        # `movnext` moves only words, and the pointer that steps should have no second use in it.
        awkward = user and steps and (_base(item) in user.ins or user.opcode.width == 1)
        if user and not awkward and _takes(item, user, wanted[index]):
            result.append(_join(cpux, item, steps, user))
            index += 1
            continue
        if item.opcode is FRAME_ADDRESS and item.immediates[0] in GENERATED:
            item = replace(item, opcode=NEAR_FRAME_ADDRESS if item.immediates[0] else FRAME_BOTTOM)
        result.append(_join(cpux, item, steps, None) if item.opcode.kind is Kind.LOAD else item)
    return result
