"""The kernels that write what a gate returns, and the tally of a hardened signature check."""

from limbsmith.generator.component import Component
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.signature import Input, Kernel, Output, aligned_number, byte_string
from limbsmith.generator.gates import ARGUMENTS, FAULT, VERIFIED

WORD = aligned_number(4)
PASS = 0x2B5D1C87  # what one pass adds. LS_VERIFIED itself is then nowhere in the code.
START = ((VERIFIED ^ FAULT) - 2 * PASS) % 2**32


def _refuse(b: Builder, r: Ref, token: Ref) -> None:
    value = token.load()
    r.store(value >> 24 | value.low(23) << 8)


def _start(b: Builder, r: Ref) -> None:
    r.store(START)


def _add(b: Builder, r: Ref, tally: Ref, x: Ref, y: Ref) -> None:
    with b.loop(len(x)) as loop:
        difference = loop.carry(0, 0xFF)
        difference.value |= loop.walk(x).load() ^ loop.walk(y).load()
    mask = difference.value.is_zero().mask().repeated(32 // b.bits)
    r.store((tally.load() + (mask & PASS)).low(32))


def refusal_kernel() -> Kernel:
    """A code is given as a token, so that no small number that a fault leaves stands for one."""
    summary = "r = the token, turned left by 8 bits, without its top bit"
    parameters = (Output("r", WORD), Input("token", WORD, secret=False))
    return Kernel("refuse", summary, parameters, _refuse, decides=True)


def tally_kernels() -> list[Kernel]:
    tally, encoding = Input("tally", WORD, secret=False), byte_string(1).repeat(32)
    return [
        Kernel("tally_start", "r = an empty tally", (Output("r", WORD),), _start, decides=True),
        Kernel(
            "tally_add",
            "r = the tally, with one more pass if a = b",
            (Output("r", WORD, ("tally",)), tally, Input("a", encoding), Input("b", encoding)),
            _add,
            scrub="registers",
            decides=True,
        ),
    ]


GATE = Component(
    kernels=lambda _: [refusal_kernel()],
    runtime=("gate",),
    defines=lambda _: {"LS_GATE_ARGUMENTS": ARGUMENTS},
)
