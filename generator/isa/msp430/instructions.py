"""The MSP430 instructions that kernels use. The flags modelled are C (bit 0 here) and Z (bit 1).

An instruction here has at most one operand in memory. `combine` joins them into the chip's forms
that have two, once registers are allocated. The multiplier is one more register, "mpy", whose
value is all of its state.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Literal

from limbsmith.generator.dsl.numbers import LOGIC
from ..machine import FLAGS, Kind, Opcode, flags_if, plain, while_zero
from . import multiplier

WORD = 0xFFFF
GENERATED = (0, 1, 2, 4, 8, WORD)  # the constants that cost no more than a register
MPY = {"mpy": ("mpy",)}
# "indirect" is @Rn or @Rn+, and "indexed" is x(Rn) or &address.
Mode = Literal["register", "immediate", "indirect", "indexed"]


def cost(cpux: bool, mnemonic: str, source: Mode, to_memory: bool) -> tuple[int, int]:
    """Bytes and cycles of a two-operand instruction."""
    size = 4 if source in ("immediate", "indexed") else 2
    cycles = {"register": 1, "immediate": 2, "indirect": 2, "indexed": 3}[source]
    if not to_memory:
        return size, cycles
    return size + 2, cycles + (2 if cpux and mnemonic.startswith("mov") else 3)


@dataclass(frozen=True, eq=False)
class TwoOperand(Opcode):
    mnemonic: str = ""
    source: str = ""
    destination: str = ""
    mode: Mode = "register"  # of the source
    port: str = ""  # the multiplier's register that it reads or writes

    @property
    def to_memory(self) -> bool:
        return self.destination != "{d}"


def _two(
    mnemonic: str, source: str, mode: Mode, destination: str = "{d}", cpux: bool = True, **rest: Any
) -> TwoOperand:
    """Only a write to memory takes another time on the classic core."""
    size, cycles = cost(cpux, mnemonic, mode, destination != "{d}")
    syntax = f"{mnemonic} {source}, {destination}"
    opcode = TwoOperand(syntax, size=size, cycles=cycles, multiplies="port" in rest, **rest)
    opcode = replace(opcode, from_memory="s" if source == "{s}" else "")
    return replace(opcode, mnemonic=mnemonic, source=source, destination=destination, mode=mode)


_mov = partial(_two, "mov")
_port = partial(_mov, classes=MPY)  # a move to or from the multiplier


def _source(constant: int | None) -> tuple[str, Mode, tuple[str, ...]]:
    if constant is None:
        return "{s}", "register", ("s",)
    text = "#-1" if constant == WORD else f"#{constant}" if constant < 256 else f"#{constant:#x}"
    return text, "register" if constant in GENERATED else "immediate", ()


_ALU: dict[str, Callable[[int, int, int], int]] = {
    "add": lambda d, s, c: d + s,
    "addc": lambda d, s, c: d + s + c,
    "sub": lambda d, s, c: d + (s ^ WORD) + 1,
    "subc": lambda d, s, c: d + (s ^ WORD) + c,
    "and": lambda d, s, c: LOGIC["and"](d, s) | bool(d & s) << 16,
    "xor": lambda d, s, c: LOGIC["xor"](d, s) | bool(d ^ s) << 16,
    "bis": lambda d, s, c: LOGIC["or"](d, s),
    "bic": lambda d, s, c: d & ~s,
}


@cache
def alu(mnemonic: str, constant: int | None, /) -> TwoOperand:
    """d ∘= a register, or else the constant."""
    source, mode, registers = _source(constant)
    carries, outs = mnemonic in ("addc", "subc"), ("d", *flags_if(mnemonic not in ("bis", "bic")))

    def meaning(d: int, *rest: int) -> tuple[int, ...]:
        s = rest[0] if constant is None else constant
        result = _ALU[mnemonic](d, s, rest[-1] & 1 if carries else 0)
        return (result & WORD, result >> 16 | (result & WORD == 0) << 1)[: len(outs)]

    ins = ("d", *registers, *flags_if(carries))
    adds = mnemonic in ("add", "addc", "sub", "subc")
    return _two(mnemonic, source, mode, outs=outs, ins=ins, meaning=meaning, adds=adds)


@cache
def compare(constant: int, /) -> TwoOperand:
    """d - the constant, for its flags alone."""
    source, mode, _ = _source(constant)

    def meaning(d: int) -> tuple[int, ...]:
        return ((d >= constant) | (d == constant) << 1,)

    return _two("cmp", source, mode, outs=(FLAGS,), ins=("d",), meaning=meaning)


@cache
def constant(value: int, /) -> TwoOperand:
    source, mode, _ = _source(value)
    return _mov(source, mode, outs=("d",), meaning=lambda: (value,), repeatable=True)


@cache
def load(width: int, /) -> TwoOperand:
    fields: dict[str, Any] = {"outs": ("d",), "ins": ("base",), "kind": Kind.LOAD, "width": width}
    mnemonic = "mov.b" if width == 1 else "mov"
    return _two(mnemonic, "{0}({base})", "indexed", repeatable=True, **fields)


@cache
def store(cpux: bool, width: int, /) -> TwoOperand:
    fields: dict[str, Any] = {"ins": ("s", "base"), "kind": Kind.STORE, "width": width}
    return _two("mov.b" if width == 1 else "mov", "{s}", "register", "{0}({base})", cpux, **fields)


@cache
def write_port(cpux: bool, port: str, value: int | None, /) -> TwoOperand:
    """A register, or else the constant, into one of the multiplier's operands."""
    source, mode, registers = _source(value)

    def meaning(state: int, word: int = value or 0) -> tuple[int, ...]:
        return (multiplier.write(state, port, word),)

    outs, ins = tuple(MPY), (*MPY, *registers)
    return _port(source, mode, f"&{port}", cpux, port=port, outs=outs, ins=ins, meaning=meaning)


@cache
def read_port(port: str, /) -> TwoOperand:
    def meaning(state: int) -> tuple[int, ...]:
        return (multiplier.read(state, port),)

    return _port(f"&{port}", "indexed", port=port, outs=("d",), ins=tuple(MPY), meaning=meaning)


@cache
def read_next(port: str, /) -> TwoOperand:
    """The same through a pointer to the port, which steps on to the next."""

    def meaning(state: int, pointer: int) -> tuple[int, ...]:
        return multiplier.read(state, port), pointer + 2

    return _port("@{p}+", "indirect", port=port, outs=("d", "p"), ins=(*MPY, "p"), meaning=meaning)


@cache
def with_result(user: TwoOperand, read: TwoOperand, /) -> TwoOperand:
    """An `alu` instruction whose source is the multiplier's result that `read` gives."""
    own = len(read.ins)

    def meaning(*inputs: int) -> tuple[int, ...]:
        assert read.meaning and user.meaning
        word, *pointer = read.meaning(*inputs[:own])
        return *pointer, *user.meaning(inputs[own], word, *inputs[own + 1 :])

    outs, ins = read.outs[1:] + user.outs, read.ins + user.ins[:1] + user.ins[2:]
    fields: dict[str, Any] = {"port": read.port, "classes": MPY, "adds": user.adds}
    return _two(
        user.mnemonic, read.source, read.mode, outs=outs, ins=ins, meaning=meaning, **fields
    )


@cache
def adjust(distance: int, /) -> TwoOperand:
    """Moves a pointer by its immediate, which is this distance."""
    opcode = alu("add" if distance > 0 else "sub", abs(distance))
    return replace(opcode, kind=Kind.OFFSET, clobbers=(FLAGS,), adds=False)


def _rotate(d: int, flags: int = 0) -> tuple[int, ...]:
    result = (flags & 1) << 15 | d >> 1
    return result, d & 1 | (result == 0) << 1


MOV = _mov("{s}", "register", outs=("d",), ins=("s",), kind=Kind.MOVE, meaning=lambda s: (s,))
ADDRESS_OF = _mov("#{0}", "immediate", outs=("d",), meaning=lambda a: (a,), repeatable=True)
RRC = plain("rrc {d}", ("d", FLAGS), ("d", FLAGS), _rotate)
CLRC_RRC = plain("clrc\nrrc {d}", ("d", FLAGS), ("d",), _rotate)
SWPB = plain("swpb {d}", ("d",), ("d",), lambda d: (d >> 8 | d << 8 & WORD,))
FRAME_BOTTOM = plain("mov {sp}, {d}", ("d", FLAGS), ("sp",), lambda sp, at: (sp + at, 0))
FRAME_ADDRESS = replace(FRAME_BOTTOM, syntax="mov {sp}, {d}\nadd #{0}, {d}", size=6, cycles=3)
NEAR_FRAME_ADDRESS = replace(FRAME_ADDRESS, size=4, cycles=2)  # with a generated constant
STEP = Opcode("", ("base",), ("base",), kind=Kind.OFFSET)  # the increment of @Rn+
NOP = Opcode("nop", meaning=lambda: (), size=2)

# An interrupt handler may multiply, so the multiplier is ours only between these two. An
# interrupt can still come straight after DINT, and TI asks for a NOP on each side of setting GIE.
MASK = plain("mov {sr}, {d}\ndint\nnop", ("d", *MPY), ("sr",), lambda sr: (sr, 0))
MASK = replace(MASK, classes={"sr": ("sr",), **MPY})
UNMASK = plain("nop\nmov {s}, sr\nnop", (FLAGS, *MPY), ("s", *MPY), lambda s, _: (s & 3, 0))
UNMASK = replace(UNMASK, classes=MPY)

PUSH = Opcode("push {s}", (), ("s",), kind=Kind.PUSH, size=2, cycles=3, width=2)
POP = Opcode("pop {d}", ("d",), kind=Kind.POP, size=2, cycles=2, width=2)
JLO = Opcode("jlo {0}", (), (FLAGS,), lambda f: (~f & 1,), Kind.BRANCH, size=2, cycles=2, untaken=2)
JLO_FAR = replace(JLO, syntax="jhs 9f\nbr #{0}\n9:", size=6, cycles=5)
WHILE_ZERO = replace(
    while_zero("tst {n}\njeq {0}", "jmp {0}", 6, 3, 5),
    far=while_zero("tst {n}\njne 9f\nbr #{0}\n9:", "br #{0}", 12, 6, 6),
)
BRANCH_REACH = 1022


def call(cpux: bool) -> Opcode:
    return Opcode("call #{0}", size=4, cycles=5 - cpux)


def ret(cpux: bool) -> Opcode:
    return Opcode("ret", kind=Kind.RETURN, size=2, cycles=3 + cpux)
