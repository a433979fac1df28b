"""The kernels that write what a gate returns, and the tally of a hardened signature check."""

from ..component import Component
from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.signature import Input, Output, aligned_number, byte_string, kernel
from ..gates import ARGUMENTS, FAULT, VERIFIED

WORD, ENCODING = aligned_number(4), byte_string(1).repeat(32)
PASS = 0x2B5D1C87  # what one pass adds. LS_VERIFIED itself is then nowhere in the code.
START = ((VERIFIED ^ FAULT) - 2 * PASS) % 2**32


@kernel(
    "refuse",
    "r = the token, turned left by 8 bits, without its top bit",
    Output("r", WORD),
    Input("token", WORD, secret=False),
    decides=True,
)
def refuse(b: Builder, r: Ref, token: Ref) -> None:
    """A code is given as a token, so that no small number that a fault leaves stands for one."""
    value = token.load()
    r.store(value >> 24 | value.low(23) << 8)


@kernel("tally_start", "r = an empty tally", Output("r", WORD), decides=True)
def tally_start(b: Builder, r: Ref) -> None:
    r.store(START)


@kernel(
    "tally_add",
    "r = the tally, with one more pass if a = b",
    Output("r", WORD, ("tally",)),
    Input("tally", WORD, secret=False),
    Input("a", ENCODING),
    Input("b", ENCODING),
    scrub="registers",
    decides=True,
)
def tally_add(b: Builder, r: Ref, tally: Ref, x: Ref, y: Ref) -> None:
    with b.loop(len(x)) as loop:
        difference = loop.carry(0, 0xFF)
        difference.value |= loop.walk(x).load() ^ loop.walk(y).load()
    mask = difference.value.is_zero().mask().repeated(32 // b.bits)
    r.store((tally.load() + (mask & PASS)).low(32))


GATE = Component(
    kernels=lambda _: [refuse],
    runtime=("gate",),
    defines=lambda _: {"LS_GATE_ARGUMENTS": ARGUMENTS},
)
TALLY = Component(needs=(GATE,), kernels=lambda _: [tally_start, tally_add], interface="verdict")
