"""The AVR instructions that kernels use. Of the flags only the carry is modelled.

Y, the frame pointer, and the stack pointer are 16-bit registers here. The stack pointer is taken
to be at the last byte pushed, which is one above where the chip keeps it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from limbsmith.generator.dsl.numbers import LOGIC
from limbsmith.generator.isa.machine import FLAGS, Kind, Opcode, flags_if

UPPER = tuple(f"r{n}" for n in (*range(16, 28), 30, 31))
Z = {"zl": ("r30",), "zh": ("r31",)}
RAMPZ = {"rampz": ("rampz",)}
MAX_DISPLACEMENT = 63

_ARITHMETIC: dict[str, Callable[[int, int, int], int]] = {
    "add": lambda d, r, c: d + r + c,
    "sub": lambda d, r, c: d - r - c,
}
_MNEMONICS = {"add": ("add", "adc"), "sub": ("sub", "sbc"), "subi": ("subi", "sbci")}


def _opcode(
    syntax: str,
    outs: tuple[str, ...],
    ins: tuple[str, ...],
    meaning: Callable[..., tuple[int, ...]],
    cycles: int = 0,
    **classes: tuple[str, ...],
) -> Opcode:
    """One word and one cycle for each line of the syntax, unless `cycles` says otherwise."""
    lines = syntax.count("\n") + 1
    return Opcode(
        syntax, outs, ins, meaning, size=2 * lines, cycles=cycles or lines, classes=classes
    )


@cache
def arithmetic(name: str, with_carry: bool, immediate: bool, /) -> Opcode:
    """Only subtraction has an immediate form."""
    mnemonic = _MNEMONICS[f"{name}i" if immediate else name][with_carry]

    def meaning(d: int, *rest: int) -> tuple[int, ...]:
        r, carry = (*(rest[::-1] if immediate else rest), 0)[:2]
        result = _ARITHMETIC[name](d, r, carry)
        return result & 255, result >> 8 & 1

    outs, carried = ("d", FLAGS), flags_if(with_carry)
    if immediate:
        opcode = _opcode(f"{mnemonic} {{d}}, {{0:#x}}", outs, ("d", *carried), meaning, d=UPPER)
    else:
        opcode = _opcode(f"{mnemonic} {{d}}, {{r}}", outs, ("d", "r", *carried), meaning)
    return replace(opcode, adds=True)


def _bitwise(mnemonic: str, function: Callable[[int, int], int]) -> Opcode:
    if mnemonic.endswith("i"):
        syntax = f"{mnemonic} {{d}}, {{0:#x}}"
        return _opcode(syntax, ("d",), ("d",), lambda d, k: (function(d, k),), d=UPPER)
    return _opcode(f"{mnemonic} {{d}}, {{r}}", ("d",), ("d", "r"), lambda d, r: (function(d, r),))


BITWISE = {kind: _bitwise("eor" if kind == "xor" else kind, f) for kind, f in LOGIC.items()}
BITWISE_IMMEDIATE = {kind: _bitwise(f"{kind}i", f) for kind, f in LOGIC.items() if kind != "xor"}
LSR = _opcode("lsr {d}", ("d", FLAGS), ("d",), lambda d: (d >> 1, d & 1))
ROR = _opcode("ror {d}", ("d", FLAGS), ("d", FLAGS), lambda d, c: (c << 7 | d >> 1, d & 1))
MUL = _opcode(
    "mul {d}, {r}",
    ("lo", "hi", FLAGS),
    ("d", "r"),
    lambda d, r: (d * r & 255, d * r >> 8, d * r >> 15),
    cycles=2,
    lo=("r0",),
    hi=("r1",),
)
MUL = replace(MUL, multiplies=True)
MOV = Opcode("mov {d}, {r}", ("d",), ("r",), lambda r: (r,), Kind.MOVE, size=2)
CLR = Opcode("clr {d}", ("d",), (), lambda: (0,), size=2, repeatable=True)
LDI = Opcode(
    "ldi {d}, {0}", ("d",), (), lambda k: (k,), size=2, classes={"d": UPPER}, repeatable=True
)


# From flash. Nothing writes there, so a load is a function of its address.
def _in_flash(*address: int) -> tuple[int, ...]:
    raise NotImplementedError("an address in flash is always a symbol")


LPM = _opcode(
    "lpm {d}, Z+", ("d", *Z), tuple(Z), _in_flash, 3, d=tuple(f"r{n}" for n in range(28)), **Z
)
ELPM = _opcode(
    "elpm {d}, Z+", ("d", *Z, *RAMPZ), (*Z, *RAMPZ), _in_flash, 3, d=LPM.classes["d"], **Z, **RAMPZ
)
SET_RAMPZ = _opcode("out RAMPZ, {r}", tuple(RAMPZ), ("r",), lambda r: (r,), 1, **RAMPZ)


def _frame_address(y: int, offset: int) -> tuple[int, ...]:
    return y + offset & 255, y + offset >> 8, 0


FRAME_ADDRESS = _opcode(
    "mov {lo}, r28\nmov {hi}, r29\nsubi {lo}, lo8(-({0}))\nsbci {hi}, hi8(-({0}))",
    ("lo", "hi", FLAGS),
    ("Y",),
    _frame_address,
    lo=UPPER,
    hi=UPPER,
)


def _slide(offset: int) -> str:
    if abs(offset) <= MAX_DISPLACEMENT:
        return f"adiw r28, {offset}" if offset > 0 else f"sbiw r28, {-offset}"
    return f"subi r28, {-offset & 255:#x}\nsbci r29, {-offset >> 8 & 255:#x}"


def slide(offset: int, keep_flags: bool) -> Opcode:
    """Y += offset. Keeping the flags takes one more byte of stack."""
    syntax = _slide(offset)
    if not keep_flags:
        return _opcode(syntax, ("Y", FLAGS), ("Y",), lambda y: (y + offset, 0), cycles=2)
    syntax = f"push r0\nin r0, SREG\n{syntax}\nout SREG, r0\npop r0"
    return _opcode(syntax, ("Y",), ("Y",), lambda y: (y + offset,), cycles=8)


READ_SP = _opcode("in r28, SPL\nin r29, SPH", ("Y",), ("SP",), lambda sp: (sp - 1,))
BRCC = Opcode("brcc {0}", (), (FLAGS,), lambda c: (1 - c,), Kind.BRANCH, size=2, cycles=2)
BRCC_FAR = Opcode(
    "brcs 9f\njmp {0}\n9:", (), (FLAGS,), BRCC.meaning, Kind.BRANCH, size=6, cycles=4, untaken=2
)
BRANCH_REACH = 126
