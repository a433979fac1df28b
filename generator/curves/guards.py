"""The kernels under c_runtime/limbsmith_guard.c, with which C moves and compares secrets unseen."""

from functools import reduce
from operator import xor

from generator.curves.key_objects import ALL_ONES, CHECKSUM, POLYNOMIAL
from generator.dsl.builder import Builder
from generator.dsl.memory import Ref
from generator.dsl.numbers import Number
from generator.dsl.signature import Cell, Count, Input, Kernel, Output, Shape, byte_string

BLOCK = byte_string(1).repeat(8)
RECIPROCAL = (0, 6, 9, 10, 12)  # of the CRC's polynomial: its first 16 terms, from the top down
COUNTER = Shape("ls_limb", (Cell("", 4, 2**32 - 1),))


def _copy(b: Builder, r: Ref, a: Ref) -> None:
    for place, byte in zip(r.split(), a.split(), strict=True):
        place.store(byte.load())


def _differ(b: Builder, x: Ref, y: Ref) -> Number:
    difference = b.number(0)
    for ours, theirs in zip(x.split(), y.split(), strict=True):
        difference |= ours.load() ^ theirs.load()
    return (difference.is_zero() ^ 1).reveal()


def _step(b: Builder, r: Ref, steps: Ref) -> None:
    r.store((steps.load() + 1).low(32))


def _checksum(b: Builder, r: Ref, body: Ref, pairs: Number) -> None:
    """The CRC of key_objects.py, 16 bits at a time: an exchange has no time to do it bit by bit.

    It is long division, by way of the polynomial's reciprocal.
    """
    with b.loop(pairs) as loop:
        crc = loop.carry(b.number(ALL_ONES), ALL_ONES)
        mixed = crc.value.low(16) ^ loop.walk(body, 1).load()
        quotient = reduce(xor, (mixed << shift for shift in RECIPROCAL)).low(16)
        terms = (power - 15 for power in range(32) if POLYNOMIAL >> power & 1)
        product = (quotient << n if n > 0 else quotient >> -n for n in terms)
        crc.value = reduce(xor, product, crc.value >> 16)
    r.store(crc.value ^ ALL_ONES)


def guard_kernels() -> list[Kernel]:
    a, b = Input("a", BLOCK), Input("b", BLOCK)
    return [
        Kernel("guard_copy", "r = a, for eight bytes", (Output("r", BLOCK), a), _copy),
        Kernel("guard_differ", "compares eight bytes", (a, b), _differ, "they differ"),
        Kernel(
            "guard_step",
            "r = steps + 1 modulo 2^32, and the scratch registers are cleared",
            (Output("r", COUNTER, ("steps",)), Input("steps", COUNTER, secret=False)),
            _step,
            scrub="registers",
        ),
        Kernel(
            "guard_checksum",
            "r = the CRC-32 of the first pairs of bytes of the body",
            (Output("r", CHECKSUM), Input("body", byte_string(2).repeat(255)), Count("pairs", 255)),
            _checksum,
        ),
    ]
