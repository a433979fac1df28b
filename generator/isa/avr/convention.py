"""The avr-gcc calling convention, and a frame of any size behind Y."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from generator.dsl.signature import Kernel
from generator.isa.avr import instructions as op
from generator.isa.avr.timing import Core
from generator.isa.machine import (
    FLAGS,
    Code,
    Instruction,
    Item,
    Loop,
    Platform,
    widen_branches,
    written,
)
from generator.targets import Target

ARGUMENTS = tuple((f"r{n}", f"r{n + 1}") for n in (24, 22, 20, 18))
RESERVABLE = tuple(f"r{n}" for n in range(2, 18))
TRANSIENT = ("r0", "r1", "r30", "r31")
REGISTERS = (*(f"r{n}" for n in range(18, 28)), *RESERVABLE)
VOLATILE = (*REGISTERS[:10], *TRANSIENT)
HANDLER_SAVES = 4  # an empty interrupt handler pushes r0, r1 and SREG, and may push RAMPZ


def platform(target: Target) -> Platform:
    """LPM reaches only 64 KiB, so tables that ELPM reads leave that room to the user's."""
    core = Core(target)
    section, flags = (".text", "ax") if core.far_flash else (".progmem.data", "a")
    pushed, arguments = core.return_bytes + HANDLER_SAVES, tuple(f"r{n}" for n in range(25, 7, -1))
    return Platform(".cfi_sections .debug_frame", section, flags, pushed, 1, arguments)


class _Window:
    """Keeps each access within Y's displacement, by moving Y up and down the frame.

    A private kernel does not save Y. Its caller reads Y back from the stack pointer, for less.
    """

    def __init__(self, core: Core, in_use: bool) -> None:
        self._core, self._in_use = core, in_use
        self.bias = -1  # where Y points, counted from the bottom of the frame
        self.pushes = False

    def slide(self, bias: int, keep_flags: bool) -> list[Item]:
        if bias == self.bias:
            return []
        offset, self.bias = bias - self.bias, bias
        opcode = op.slide(offset, keep_flags)
        opcode = replace(opcode, cycles=opcode.cycles - self._core.push_saving * keep_flags)
        self.pushes |= keep_flags
        return [Instruction(opcode, ("Y", FLAGS)[: 2 - keep_flags], ("Y",), remark=f"Y {offset:+}")]

    def apply(self, code: list[Item], flags_wanted_after: bool) -> list[Item]:
        wanted = [flags_wanted_after]
        for item in reversed(code):
            plain = isinstance(item, Instruction)
            wanted.append(plain and _wants_flags(item, wanted[-1]))
        wanted.reverse()
        result: list[Item] = []
        for index, (item, keep_flags) in enumerate(zip(code, wanted, strict=False)):
            if isinstance(item, Loop):
                bias = self.bias
                body = self.apply(list(item.body), True) + self.slide(bias, True)
                result.append(replace(item, body=tuple(body)))
                continue
            # A slide costs four times as much inside a carry chain, so it is made ahead of one.
            end = index + 1
            while not keep_flags and end < len(code) and wanted[end]:
                end += 1
            due = list(_offsets(code[index:end]))
            if not _reaches(self.bias, due):
                bias = _bias_for(_offsets(code[index:]))
                if _reaches(bias, due) or not _reaches(self.bias, _offsets([item])):
                    result += self.slide(bias, keep_flags)
            if "Y" in item.ins:
                item = replace(item, immediates=(int(item.immediates[0]) - self.bias,))
            result.append(_shorten(item, self._core))
            if self._in_use and "Y" in item.opcode.clobbers:
                result.append(Instruction(op.READ_SP, ("Y",), ("SP",)))
                self.bias = -1
        return result


def _offsets(code: Iterable[Item]) -> Iterator[int]:
    """Those of the accesses to the frame, up to a loop or a call that takes Y."""
    for item in code:
        if isinstance(item, Loop) or "Y" in item.opcode.clobbers:
            return
        if "Y" in item.ins and item.opcode.width:
            yield int(item.immediates[0])


def _reaches(bias: int, offsets: Iterable[int]) -> bool:
    return all(0 <= offset - bias <= op.MAX_DISPLACEMENT for offset in offsets)


def _bias_for(offsets: Iterator[int]) -> int:
    """The lowest that serves for as long as any does."""
    lowest = highest = next(offsets)
    for offset in offsets:
        if max(highest, offset) - min(lowest, offset) > op.MAX_DISPLACEMENT:
            break
        lowest, highest = min(lowest, offset), max(highest, offset)
    return max(highest - op.MAX_DISPLACEMENT, -1)


def _wants_flags(item: Item, wanted_after: bool) -> bool:
    assert isinstance(item, Instruction)
    return FLAGS in item.ins or (wanted_after and FLAGS not in item.outs)


def _shorten(item: Instruction, core: Core) -> Instruction:
    if item.opcode in core.undisplaced and item.immediates == (0,):
        return replace(item, opcode=core.undisplaced[item.opcode])
    if item.opcode is op.FRAME_ADDRESS and is_pair(*item.outs[:2]):
        syntax = item.opcode.syntax.replace("mov {lo}, r28\nmov {hi}, r29", "movw {lo}, r28")
        return replace(item, opcode=replace(item.opcode, syntax=syntax, size=6, cycles=3))
    return item


def is_pair(*registers: object) -> bool:
    low, high = (int(str(register)[1:]) for register in registers)
    return low % 2 == 0 and high == low + 1


def frame(code: Code, size: int, kernel: Kernel, core: Core) -> tuple[Code, int]:
    entering, *body, leaving = code
    assert isinstance(leaving, Instruction)
    changed = written(body)
    saved = [r for r in RESERVABLE if r in changed and not kernel.private]
    head: list[Item] = [entering, *(Instruction(core.push, (), (r,)) for r in saved)]
    tail: list[Item] = []
    if not kernel.private and ("r1" in changed or kernel.scrub != "nothing"):
        body.append(Instruction(op.CLR, ("r1",)))
    if kernel.scrub == "all":
        body += (
            Instruction(core.store_y, (), ("r1", "Y"), (at,), remark="scrub") for at in range(size)
        )
    window = _Window(core, size > 0)
    body = window.apply(body, False)
    if window.pushes and kernel.scrub == "all":
        body += [
            Instruction(core.push, (), ("r1",), remark="scrub"),
            Instruction(core.pop, ("r0",)),
        ]
    saves_y = not kernel.private and (size > 0 or "Y" in changed)
    head += [Instruction(core.push_y, (), ("Y",))] * saves_y
    if size:
        set_sp = Instruction(core.write_sp, ("SP",), ("Y",))
        head.append(Instruction(op.READ_SP, ("Y",), ("SP",)))
        head += [
            Instruction(op.slide(-size, False), ("Y", FLAGS), ("Y",), remark=f"Y {-size}"),
            set_sp,
        ]
        tail += [*window.slide(size - 1, False), set_sp]
    tail += [Instruction(core.pop_y, ("Y",))] * saves_y
    tail += (Instruction(core.pop, (r,)) for r in reversed(saved))
    if kernel.scrub != "nothing":
        spent = [r for r in VOLATILE if r not in ("r1", *leaving.ins)]
        tail += (Instruction(op.CLR, (r,), remark="scrub") for r in spent)
        tail.append(Instruction(op.arithmetic("sub", False, False), ("r0", FLAGS), ("r0", "r1")))
        if core.far_flash:
            tail.append(Instruction(op.SET_RAMPZ, ("rampz",), ("r1",), remark="scrub"))
    whole = (*head, *body, *tail, leaving, Instruction(core.ret))
    stack = core.return_bytes + len(saved) + 2 * saves_y + size + window.pushes
    return widen_branches(whole, op.BRANCH_REACH, op.BRCC_FAR), stack
