"""The instructions that kernels use. Of the flags only C (bit 0 here) and Z (bit 1) are modelled.

Each is declared in its 32-bit form, with ".w" if an assembler could take it for a 16-bit one.
compact/narrow.py has those.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, Literal

from limbsmith.generator.dsl.numbers import LOGIC
from ..machine import FLAGS, Instruction, Kind, Opcode, flags_if, fuse, while_zero
from .timing import REFILL

WORD = 2**32 - 1
_wide = partial(Opcode, size=4)

# The second operand of an arithmetic or logical instruction: a register, an immediate, or a
# register shifted by an immediate.
Form = Literal["register", "immediate", "lsl", "lsr", "asr", "ror"]
_FORMS: dict[Form, tuple[str, tuple[str, ...], Callable[..., int]]] = {
    "register": ("{m}", ("m",), lambda m: m),
    "immediate": ("#{0:#x}", (), lambda value: value),
    "lsl": ("{m}, lsl #{0}", ("m",), lambda m, count: m << count & WORD),
    "lsr": ("{m}, lsr #{0}", ("m",), lambda m, count: m >> count),
    "asr": ("{m}, asr #{0}", ("m",), lambda m, count: _signed(m) >> count & WORD),
    "ror": ("{m}, ror #{0}", ("m",), lambda m, count: (m << 32 | m) >> count & WORD),
}
# Each gives a 33-bit result from n, the second operand and the carry.
_ALU: dict[str, Callable[[int, int, int], int]] = {
    "add": lambda n, m, c: n + m,
    "adc": lambda n, m, c: n + m + c,
    "sub": lambda n, m, c: n + (m ^ WORD) + 1,
    "sbc": lambda n, m, c: n + (m ^ WORD) + c,
    "rsb": lambda n, m, c: m + (n ^ WORD) + 1,
    "and": lambda n, m, c: LOGIC["and"](n, m),
    "orr": lambda n, m, c: LOGIC["or"](n, m),
    "eor": lambda n, m, c: LOGIC["xor"](n, m),
    "bic": lambda n, m, c: n & ~m,
}


def _signed(word: int) -> int:
    return word - (word >> 31 << 32)


def is_immediate(value: int) -> bool:
    """Whether Thumb-2 can encode the value: eight adjacent bits, or a byte in a pattern."""
    patterns = (0x00010001, 0x01000100, 0x01010101)
    if any(value % pattern == 0 and value // pattern < 256 for pattern in patterns):
        return True
    return value // (value & -value) < 256


@cache
def alu(name: str, form: Form, sets_flags: bool, /) -> Opcode:
    """d = n ∘ second operand. Only the arithmetic ones may set the flags."""
    second, registers, evaluate = _FORMS[form]
    carries = name in ("adc", "sbc")

    def meaning(n: int, *others: int) -> tuple[int, ...]:
        rest = list(others)
        carry = rest.pop(len(registers)) & 1 if carries else 0
        result = _ALU[name](n, evaluate(*rest), carry)
        flags = result >> 32 | (result & WORD == 0) << 1
        return (result & WORD, flags) if sets_flags else (result & WORD,)

    has_two_sizes = sets_flags and (form == "register" or name == "rsb")
    width = ".w" if has_two_sizes or name in ("add", "sub") else ""
    syntax = f"{name}{'s' if sets_flags else ''}{width} {{d}}, {{n}}, {second}"
    outs, ins = ("d", *flags_if(sets_flags)), ("n", *registers, *flags_if(carries))
    return _wide(syntax, outs, ins, meaning, adds=name in ("add", "adc", "sub", "sbc", "rsb"))


def _word(syntax: str, ins: tuple[str, ...], meaning: Callable[..., int], **rest: Any) -> Opcode:
    """Its one result is the low word of `meaning`."""
    return _wide(syntax, ("d",), ins, lambda *x: (meaning(*x) & WORD,), **rest)


def _constant(syntax: str, meaning: Callable[[int], int] = int, size: int = 4) -> Opcode:
    opcode = Opcode(syntax, ("d",), (), lambda x: (meaning(x),), repeatable=True)
    return replace(opcode, size=size, cycles=len(syntax.splitlines()))


def _long(name: str, ins: tuple[str, ...], meaning: Callable[..., int]) -> Opcode:
    def words(*operands: int) -> tuple[int, ...]:
        return divmod(meaning(*operands) % 2**64, 2**32)[::-1]

    return _wide(name + " {lo}, {hi}, {n}, {m}", ("lo", "hi"), ins, words, multiplies=True)


MOV = _wide("mov.w {d}, {n}", ("d",), ("n",), lambda n: (n,), Kind.MOVE)
MOV_IMMEDIATE = _constant("mov.w {d}, #{0:#x}")
MVN_IMMEDIATE = _constant("mvn {d}, #{0:#x}", lambda value: value ^ WORD)
MOVW = _constant("movw {d}, #{0:#x}")
MOVW_MOVT = _constant("movw {d}, #:lower16:{0:#x}\nmovt {d}, #:upper16:{0:#x}", size=8)
# Relative to pc, which the ADD reads as its own address plus 4, so the image runs wherever it lies.
# No data lies among the code, which may be execute-only. The NOP keeps what follows aligned.
ADDRESS_OF = _constant(
    "movw {d}, #:lower16:({0} - (. + 12))\nmovt {d}, #:upper16:({0} - (. + 8))\n"
    "add.n {d}, pc\nnop.n",
    size=12,
)
ADDW = _word(
    "addw {d}, {n}, #{0}", ("n",), lambda n, step: n + step, kind=Kind.OFFSET, repeatable=True
)
SUBW = _word("subw {d}, {n}, #{0}", ("n",), lambda n, value: n - value)
LSL = _word("lsl.w {d}, {n}, #{0}", ("n",), lambda n, count: n << count)
LSR = _word("lsr.w {d}, {n}, #{0}", ("n",), lambda n, count: n >> count)
ASR = _word("asr.w {d}, {n}, #{0}", ("n",), lambda n, count: _signed(n) >> count)
ROR = _word("ror.w {d}, {n}, #{0}", ("n",), lambda n, count: (n << 32 | n) >> count)
REV = _word("rev.w {d}, {n}", ("n",), lambda n: int.from_bytes(n.to_bytes(4, "little"), "big"))
UBFX = _word("ubfx {d}, {n}, #{0}, #{1}", ("n",), lambda n, low, width: n >> low & 2**width - 1)

MUL = _word("mul {d}, {n}, {m}", ("n", "m"), lambda n, m: n * m, multiplies=True)
MLA = _word("mla {d}, {n}, {m}, {a}", ("n", "m", "a"), lambda n, m, a: n * m + a, multiplies=True)
UMULL = _long("umull", ("n", "m"), lambda n, m: n * m)
UMLAL = _long("umlal", ("lo", "hi", "n", "m"), lambda lo, hi, n, m: n * m + (hi << 32) + lo)
UMAAL = replace(
    _long("umaal", ("lo", "hi", "n", "m"), lambda lo, hi, n, m: n * m + hi + lo),
    interchangeable=("lo", "hi"),
)
SMULL = _long("smull", ("n", "m"), lambda n, m: _signed(n) * _signed(m))
SMLAL = _long(
    "smlal", ("lo", "hi", "n", "m"), lambda lo, hi, n, m: _signed(n) * _signed(m) + (hi << 32) + lo
)


def _add_bytes(n: int, m: int) -> tuple[int, int]:
    sums = {low: (n >> low & 255) + (m >> low & 255) for low in range(0, 32, 8)}
    carries = sum((total >> 8) * 255 << low for low, total in sums.items())
    return sum((total & 255) << low for low, total in sums.items()), carries


# The four GE flags, as a mask of bytes. No other instruction here touches them.
GE = "ge"
UADD8 = _wide("uadd8 {d}, {n}, {m}", ("d", GE), ("n", "m"), _add_bytes, classes={GE: (GE,)})
SEL = _word(
    "sel {d}, {n}, {m}", ("n", "m", GE), lambda n, m, ge: n & ge | m & ~ge, classes={GE: (GE,)}
)

_load = partial(_wide, outs=("d",), ins=("base",), kind=Kind.LOAD, repeatable=True)
_store = partial(_wide, ins=("n", "base"), kind=Kind.STORE)
LDR = _load("ldr.w {d}, [{base}, #{0}]", width=4)
LDRB = _load("ldrb.w {d}, [{base}, #{0}]", width=1)
STR = _store("str.w {n}, [{base}, #{0}]", width=4)
STRB = _store("strb.w {n}, [{base}, #{0}]", width=1)
MAX_OFFSET = 4095  # of a load, a store, ADDW and SUBW

SINGLES = tuple(f"s{n}" for n in range(32))
VMOV_TO = replace(MOV, syntax="vmov {d}, {n}", classes={"d": SINGLES})
VMOV_FROM = replace(VMOV_TO, classes={"n": SINGLES})

NOP = Opcode("nop", meaning=lambda: (), size=2)
BL = _wide("bl {0}")
BNE = _wide("bne.w {0}", (), (FLAGS,), lambda f: (~f >> 1 & 1,), Kind.BRANCH, cycles=1 + REFILL)
WHILE_ZERO = while_zero("cmp.w {n}, #0\nbeq.w {0}", "b.w {0}", 12, 2 + REFILL, 3 + REFILL)
BX_LR = Opcode("bx {to}", (), ("to",), kind=Kind.RETURN, size=2)


def transfer(kind: Kind, registers: tuple[str, ...]) -> Instruction:
    """A PUSH or a POP. One that pops pc is a RETURN. The FPU's registers must be consecutive."""
    name, outs, ins = ("push", (), registers) if kind is Kind.PUSH else ("pop", registers, ())
    if registers[0] in SINGLES:
        name, listed = f"v{name}", "-".join(dict.fromkeys((registers[0], registers[-1])))
    else:
        name, listed = f"{name}.w", ", ".join(registers)
    opcode = _wide(f"{name} {{{{{listed}}}}}", outs, ins, kind=kind, width=4)
    classes = {register: (register,) for register in registers}
    return Instruction(replace(opcode, cycles=1 + len(registers), classes=classes), outs, ins)


MAX_INDEXING = 255  # the step of a load or a store that also moves its base


def open_frame(size: int) -> Instruction:
    """Take `size` bytes of stack, and save lr in the lowest word."""
    grow = Instruction(SUBW, ("sp",), ("sp",), (size,))
    save = Instruction(STR, (), ("lr", "sp"), (0,))
    return fuse(f"str.w lr, [sp, #-{size}]!", 4, 1, grow, save)


def close_frame(size: int) -> Instruction:
    """Undo `open_frame`, and return."""
    back, shrink = transfer(Kind.RETURN, ("pc",)), Instruction(ADDW, ("sp",), ("sp",), (size - 4,))
    both = fuse(f"ldr.w pc, [sp], #{size}", 4, 2, back, shrink)
    return replace(both, opcode=replace(both.opcode, kind=Kind.RETURN))


MAX_PAIR_OFFSET = 1020


def multiple(words: Sequence[Instruction], moves_base: bool) -> Instruction:
    """An LDM or an STM, for the loads or the stores of the words from their base up."""
    base, name = words[0].ins[-1], "ldm" if words[0].outs else "stm"
    listed = ", ".join(str((word.outs or word.ins)[0]) for word in words)
    parts = sorted(words, key=lambda word: base in word.outs)
    if moves_base:
        parts.append(Instruction(ADDW, (base,), (base,), (4 * len(words),), note=words[0].note))
    text = f"{name}.w {base}{'!' if moves_base else ''}, {{{{{listed}}}}}"
    return _of_words(fuse(text, 4, 1 + len(words), *parts), words)


def pair(first: Instruction, second: Instruction) -> Instruction:
    """An LDRD or an STRD, for the loads or the stores of two consecutive words."""
    name, data = (
        ("ldrd", first.outs + second.outs)
        if first.outs
        else ("strd", (first.ins[0], second.ins[0]))
    )
    text = f"{name} {data[0]}, {data[1]}, [{first.ins[-1]}, #{first.immediates[0]}]"
    return _of_words(fuse(text, 4, 3, first, second), (first, second))


def _of_words(item: Instruction, words: Sequence[Instruction]) -> Instruction:
    ends = dict.fromkeys(filter(None, (words[0].remark, words[-1].remark)))
    return replace(item, remark=" to ".join(ends))


def post_indexed(access: Instruction, step: Instruction) -> Instruction:
    """A load or a store with no offset, and then an ADDW to its base."""
    start, _, _ = access.text().rpartition(", ")
    both = fuse(f"{start}], #{step.immediates[0]}", 4, 1, access, step)
    opcode = replace(both.opcode, kind=access.opcode.kind)
    return replace(both, opcode=opcode, note=access.note, remark=access.remark)
