"""The instructions that kernels use. Of the flags only C (bit 0 here) and Z (bit 1) are modelled.

In a syntax, {w} becomes ".n" or ".w" where the instruction has both a 16-bit and a 32-bit form.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Literal

from limbsmith.generator.dsl.numbers import LOGIC
from limbsmith.generator.isa.armv7em.timing import REFILL
from limbsmith.generator.isa.machine import FLAGS, Instruction, Kind, Opcode, flags_if

WORD = 2**32 - 1

# The second operand of an arithmetic or logical instruction: a register, an immediate, or a
# register shifted by an immediate.
Form = Literal["register", "immediate", "lsl", "lsr"]
_FORMS: dict[Form, tuple[str, tuple[str, ...], Callable[..., int]]] = {
    "register": ("{m}", ("m",), lambda m: m),
    "immediate": ("#{0:#x}", (), lambda value: value),
    "lsl": ("{m}, lsl #{0}", ("m",), lambda m, count: m << count & WORD),
    "lsr": ("{m}, lsr #{0}", ("m",), lambda m, count: m >> count),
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

    both_sizes = sets_flags and form == "register" and name != "rsb"
    width = "{w}" if both_sizes else ".w" if name in ("add", "sub") else ""
    width = ".w" if name == "rsb" and sets_flags else width
    return Opcode(
        f"{name}{'s' if sets_flags else ''}{width} {{d}}, {{n}}, {second}",
        ("d", *flags_if(sets_flags)),
        ("n", *registers, *flags_if(carries)),
        meaning,
        size=4,
        adds=name in ("add", "adc", "sub", "sbc", "rsb"),
    )


def _unary(syntax: str, meaning: Callable[..., int], repeatable: bool = False) -> Opcode:
    return Opcode(
        syntax, ("d",), ("n",), lambda *x: (meaning(*x) & WORD,), size=4, repeatable=repeatable
    )


def _constant(syntax: str, meaning: Callable[[int], int] = int, count: int = 1) -> Opcode:
    return Opcode(
        syntax, ("d",), (), lambda x: (meaning(x),), size=4 * count, cycles=count, repeatable=True
    )


def _long(syntax: str, ins: tuple[str, ...], meaning: Callable[..., int]) -> Opcode:
    return Opcode(
        syntax,
        ("lo", "hi"),
        ins,
        lambda *x: divmod(meaning(*x) % 2**64, 2**32)[::-1],
        size=4,
        multiplies=True,
    )


def _load(syntax: str, width: int) -> Opcode:
    return Opcode(syntax, ("d",), ("base",), kind=Kind.LOAD, size=4, width=width, repeatable=True)


def _store(syntax: str, width: int) -> Opcode:
    return Opcode(syntax, (), ("n", "base"), kind=Kind.STORE, size=4, width=width)


MOV = Opcode("mov{w} {d}, {n}", ("d",), ("n",), lambda n: (n,), Kind.MOVE, size=4)
MOV_IMMEDIATE = _constant("mov.w {d}, #{0:#x}")
MVN_IMMEDIATE = _constant("mvn {d}, #{0:#x}", lambda value: value ^ WORD)
MOVW = _constant("movw {d}, #{0:#x}")
MOVW_MOVT = _constant("movw {d}, #:lower16:{0:#x}\nmovt {d}, #:upper16:{0:#x}", count=2)
# Relative to pc, which the ADD reads as its own address plus 4, so the image runs wherever it lies.
# No data lies among the code, which may be execute-only. The NOP keeps what follows aligned.
ADDRESS_OF = replace(
    _constant(
        "movw {d}, #:lower16:({0} - (. + 12))\nmovt {d}, #:upper16:({0} - (. + 8))\n"
        "add.n {d}, pc\nnop.n",
        count=4,
    ),
    size=12,
)
ADDW = _unary("addw {d}, {n}, #{0}", lambda n, value: n + value, repeatable=True)
SUBW = _unary("subw {d}, {n}, #{0}", lambda n, value: n - value)
LSL = _unary("lsl.w {d}, {n}, #{0}", lambda n, count: n << count)
LSR = _unary("lsr.w {d}, {n}, #{0}", lambda n, count: n >> count)
UBFX = _unary("ubfx {d}, {n}, #{0}, #{1}", lambda n, low, width: n >> low & 2**width - 1)

MUL = Opcode(
    "mul {d}, {n}, {m}", ("d",), ("n", "m"), lambda n, m: (n * m & WORD,), size=4, multiplies=True
)
MLA = Opcode(
    "mla {d}, {n}, {m}, {a}",
    ("d",),
    ("n", "m", "a"),
    lambda n, m, a: (n * m + a & WORD,),
    size=4,
    multiplies=True,
)
UMULL = _long("umull {lo}, {hi}, {n}, {m}", ("n", "m"), lambda n, m: n * m)
UMLAL = _long(
    "umlal {lo}, {hi}, {n}, {m}",
    ("lo", "hi", "n", "m"),
    lambda lo, hi, n, m: n * m + (hi << 32) + lo,
)
UMAAL = _long(
    "umaal {lo}, {hi}, {n}, {m}", ("lo", "hi", "n", "m"), lambda lo, hi, n, m: n * m + hi + lo
)

LDR = _load("ldr{w} {d}, [{base}, #{0}]", 4)
LDRB = _load("ldrb{w} {d}, [{base}, #{0}]", 1)
STR = _store("str{w} {n}, [{base}, #{0}]", 4)
STRB = _store("strb{w} {n}, [{base}, #{0}]", 1)
MAX_OFFSET = 4095  # of a load, a store, ADDW and SUBW

SINGLES = tuple(f"s{n}" for n in range(32))
VMOV_TO, VMOV_FROM = (
    Opcode(
        "vmov {d}, {n}", ("d",), ("n",), lambda n: (n,), Kind.MOVE, size=4, classes={name: SINGLES}
    )
    for name in "dn"
)

NOP = Opcode("nop", meaning=lambda: (), size=2)
BL = Opcode("bl {0}", size=4)
BNE = Opcode(
    "bne.w {0}",
    (),
    (FLAGS,),
    lambda flags: (~flags >> 1 & 1,),
    Kind.BRANCH,
    size=4,
    cycles=1 + REFILL,
)
BX_LR = Opcode("bx {to}", (), ("to",), kind=Kind.RETURN, size=2)


def transfer(kind: Kind, registers: tuple[str, ...]) -> Instruction:
    """A PUSH or a POP. One that pops pc is a RETURN. The FPU's registers must be consecutive."""
    name, outs, ins = ("push", (), registers) if kind is Kind.PUSH else ("pop", registers, ())
    if registers[0] in SINGLES:
        name, listed = f"v{name}", "-".join(dict.fromkeys((registers[0], registers[-1])))
    else:
        name, listed = f"{name}.w", ", ".join(registers)
    opcode = Opcode(f"{name} {{{{{listed}}}}}", outs, ins, kind=kind, size=4, width=4)
    classes = {register: (register,) for register in registers}
    return Instruction(replace(opcode, cycles=1 + len(registers), classes=classes), outs, ins)
