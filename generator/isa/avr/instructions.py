"""The AVR instructions that kernels use. Of the flags only the carry is modelled.

Y, the frame pointer, and the stack pointer are 16-bit registers here. The stack pointer is taken
to be at the last byte pushed, which is one above where the chip keeps it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from limbsmith.generator.dsl.numbers import LOGIC
from ..machine import FLAGS, Kind, Opcode, flags_if, plain, while_zero

UPPER = tuple(f"r{n}" for n in (*range(16, 28), 30, 31))
Z = {"zl": ("r30",), "zh": ("r31",)}
RAMPZ = {"rampz": ("rampz",)}
_FAR_Z = Z | RAMPZ
MAX_DISPLACEMENT = 63

_MNEMONICS = {"add": ("add", "adc"), "sub": ("sub", "sbc"), "subi": ("subi", "sbci")}


@cache
def arithmetic(name: str, with_carry: bool, immediate: bool, /) -> Opcode:
    """Only subtraction has an immediate form."""
    mnemonic = _MNEMONICS[f"{name}i" if immediate else name][with_carry]

    def meaning(d: int, *rest: int) -> tuple[int, ...]:
        r, carry = (*(rest[::-1] if immediate else rest), 0)[:2]
        result = d + r + carry if name == "add" else d - r - carry
        return result & 255, result >> 8 & 1

    outs, carried = ("d", FLAGS), flags_if(with_carry)
    if immediate:
        opcode = plain(f"{mnemonic} {{d}}, {{0:#x}}", outs, ("d", *carried), meaning, d=UPPER)
    else:
        opcode = plain(f"{mnemonic} {{d}}, {{r}}", outs, ("d", "r", *carried), meaning)
    return replace(opcode, adds=True)


def _comparison(mnemonic: str, subtraction: Opcode) -> Opcode:
    """The subtraction, for its borrow alone."""

    def meaning(*operands: int) -> tuple[int, ...]:
        assert subtraction.meaning
        return subtraction.meaning(*operands)[1:]

    syntax = f"{mnemonic} {subtraction.syntax.partition(' ')[2]}"
    return replace(subtraction, syntax=syntax, outs=(FLAGS,), meaning=meaning)


def _bitwise(mnemonic: str, function: Callable[[int, int], int]) -> Opcode:
    if mnemonic.endswith("i"):
        syntax = f"{mnemonic} {{d}}, {{0:#x}}"
        return plain(syntax, ("d",), ("d",), lambda d, k: (function(d, k),), d=UPPER)
    return plain(f"{mnemonic} {{d}}, {{r}}", ("d",), ("d", "r"), lambda d, r: (function(d, r),))


def _product(d: int, r: int) -> tuple[int, ...]:
    return d * r & 255, d * r >> 8, d * r >> 15


BITWISE = {kind: _bitwise("eor" if kind == "xor" else kind, f) for kind, f in LOGIC.items()}
BITWISE_IMMEDIATE = {kind: _bitwise(f"{kind}i", f) for kind, f in LOGIC.items() if kind != "xor"}
_COMPARISONS = {"cp": (False, False), "cpc": (True, False), "cpi": (False, True)}
_SUBTRACTIONS = {mnemonic: arithmetic("sub", *form) for mnemonic, form in _COMPARISONS.items()}
COMPARE = {opcode: _comparison(mnemonic, opcode) for mnemonic, opcode in _SUBTRACTIONS.items()}
CPI = COMPARE[_SUBTRACTIONS["cpi"]]
BORROW = plain("sbc {d}, {d}", ("d", FLAGS), (FLAGS,), lambda c: (255 * c, c))  # whatever d held
LSR = plain("lsr {d}", ("d", FLAGS), ("d",), lambda d: (d >> 1, d & 1))
ROR = plain("ror {d}", ("d", FLAGS), ("d", FLAGS), lambda d, c: (c << 7 | d >> 1, d & 1))
MUL = plain("mul {d}, {r}", ("lo", "hi", FLAGS), ("d", "r"), _product, 2, lo=("r0",), hi=("r1",))
MUL = replace(MUL, multiplies=True)
MOV = Opcode("mov {d}, {r}", ("d",), ("r",), lambda r: (r,), Kind.MOVE, size=2)
CLR = Opcode("clr {d}", ("d",), (), lambda: (0,), size=2, repeatable=True)
LDI = replace(CLR, syntax="ldi {d}, {0}", meaning=lambda k: (k,), classes={"d": UPPER})


# From flash. Nothing writes there, so a load is a function of its address.
def _in_flash(*address: int) -> tuple[int, ...]:
    raise NotImplementedError("an address in flash is always a symbol")


_BELOW_Y = tuple(f"r{n}" for n in range(28))
LPM = plain("lpm {d}, Z+", ("d", *Z), tuple(Z), _in_flash, 3, d=_BELOW_Y, **Z)
ELPM = plain("elpm {d}, Z+", ("d", *_FAR_Z), tuple(_FAR_Z), _in_flash, 3, d=_BELOW_Y, **_FAR_Z)
SET_RAMPZ = plain("out RAMPZ, {r}", tuple(RAMPZ), ("r",), lambda r: (r,), 1, **RAMPZ)

FRAME_ADDRESS = plain(
    "mov {lo}, r28\nmov {hi}, r29\nsubi {lo}, lo8(-({0}))\nsbci {hi}, hi8(-({0}))",
    ("lo", "hi", FLAGS),
    ("Y",),
    lambda y, offset: (y + offset & 255, y + offset >> 8, 0),
    lo=UPPER,
    hi=UPPER,
)


def slide(offset: int, keep_flags: bool) -> Opcode:
    """Y += offset. Keeping the flags takes one more byte of stack."""
    if abs(offset) <= MAX_DISPLACEMENT:
        syntax = f"adiw r28, {offset}" if offset > 0 else f"sbiw r28, {-offset}"
    else:
        syntax = f"subi r28, {-offset & 255:#x}\nsbci r29, {-offset >> 8 & 255:#x}"
    if not keep_flags:
        return plain(syntax, ("Y", FLAGS), ("Y",), lambda y: (y + offset, 0), cycles=2)
    syntax = f"push r0\nin r0, SREG\n{syntax}\nout SREG, r0\npop r0"
    return plain(syntax, ("Y",), ("Y",), lambda y: (y + offset,), cycles=8)


READ_SP = plain("in r28, SPL\nin r29, SPH", ("Y",), ("SP",), lambda sp: (sp - 1,))
BRLO = Opcode("brlo {0}", (), (FLAGS,), lambda c: (c,), Kind.BRANCH, size=2, cycles=2)
BRLO_FAR = replace(BRLO, syntax="brsh 9f\njmp {0}\n9:", size=6, cycles=4, untaken=2)
WHILE_ZERO = replace(
    while_zero("tst {n}\nbreq {0}", "rjmp {0}", 6, 3, 4),
    far=while_zero("tst {n}\nbrne 9f\njmp {0}\n9:", "jmp {0}", 12, 5, 6),
)
BRANCH_REACH = 126
