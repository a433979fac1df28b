"""The tests that a kernel of a protected library makes of its stack.

A fault can point the stack at the code, where a push is lost. Each return then takes its address
from one word of the code, and so the program runs from there to the next call, over and over. A
kernel that is called in this way takes its pointers from what it last left in the registers, and
in time it writes over all of the RAM. Every such circle ends in a kernel that calls no other. A
loop that keeps its counter in such a stack does the same, as the counter never changes.

No address tells a good stack from a bad one, since the stack may lie in FRAM beside the code.

The code also fills much of the address space, so a return that takes any other word for its
address is likely to run some of it. A kernel with a frame therefore keeps a canary above that.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeGuard

from limbsmith.generator.dsl.signature import Kernel, Output
from ..machine import FLAGS, Instruction, Item, Loop, Opcode, Register, instructions
from ..unwinding import grown, guarded
from . import instructions as op

PUSHED = 2  # bytes
MACRO = """\
/* Pops a word, and traps unless it is the one in the register. */
.macro popsame register
cmp @sp+, \\register
8: jne 8b
.endm"""
_CHECK = Opcode("push {s}\npopsame {s}", (FLAGS,), ("s",), lambda _: (3,), size=6, cycles=7)
_CANARY = 8  # the constant generator has it
_TRAP_UNLESS_ZERO = Opcode("8: jnz 8b", (), (FLAGS,), lambda _: (), size=2, cycles=2)


def canary(spare: str) -> tuple[list[Instruction], list[Instruction]]:
    """Its push, and its pop with a trap if it is not there. That leaves the register 0."""
    return [
        Instruction(op.constant(_CANARY), (spare,), remark="canary"),
        guarded(Instruction(op.PUSH, (), (spare,)), grown(PUSHED)),
    ], [
        guarded(Instruction(op.POP, (spare,), remark="canary"), grown(-PUSHED)),
        Instruction(op.alu("sub", _CANARY), (spare, FLAGS), (spare,)),
        Instruction(_TRAP_UNLESS_ZERO, (), (FLAGS,)),
    ]


def _check(public: Register) -> Instruction:
    """It pushes that register, and changes the flags."""
    item = Instruction(_CHECK, (FLAGS,), (public,), remark="the stack must keep a word")
    return guarded(guarded(item, grown(PUSHED), line=0), grown(-PUSHED))


def _check_twice(counter: Register) -> list[Instruction]:
    """With it, and with its complement. A counter that comes from the code is a small number, and
    so is many a word there. But no word is both."""
    flip = op.alu("xor", op.WORD)
    steps = ((_check(counter), Instruction(flip, (counter, FLAGS), (counter,))) for _ in range(2))
    return [item for step in steps for item in step]


def _calls(code: Iterable[Item]) -> bool:
    return any(item.opcode.callee for item in instructions(code))


def on_entry(kernel: Kernel, body: Iterable[Item], pointer: str) -> list[Instruction]:
    """For a kernel that writes, unless a callee makes the test. `pointer` is its first argument."""
    writes = any(isinstance(parameter, Output) for parameter in kernel.parameters)
    return [_check(pointer)] if writes and not _calls(body) else []


def in_loops(code: Iterable[Item]) -> Iterator[Item]:
    """In each loop whose counter does not stay in its register, just before that is compared."""
    for item in code:
        if not isinstance(item, Loop):
            yield item
            continue
        body = list(in_loops(item.body))
        at, counter = len(body), item.branch.ins[0]
        if not item.tests_first:
            at, counter = [(n, x.ins[0]) for n, x in enumerate(body) if _compares(x)][-1]
        if not _calls(body) and sum(counter in x.outs for x in instructions(body)) > 1:
            body[at:at] = _check_twice(counter)
        yield replace(item, body=tuple(body))


def _compares(item: Item) -> TypeGuard[Instruction]:
    opcode = item.opcode if isinstance(item, Instruction) else None
    return isinstance(opcode, op.TwoOperand) and opcode.mnemonic == "cmp"


def room(code: Sequence[Item]) -> int:
    """The bytes that its tests push, unless a callee's return address takes that room too."""
    tests = any(item.opcode is _CHECK for item in instructions(code))
    return PUSHED if tests and not _calls(code) else 0
