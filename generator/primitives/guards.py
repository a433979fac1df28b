"""The kernels with which the protected forms' C moves and compares secrets unseen, and those that
decide for it: they start and keep the flow count, release an output, give a success, and wipe."""

from functools import partial, reduce
from operator import xor

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import (
    Count,
    Input,
    Kernel,
    Output,
    byte_string,
    limb_array,
    struct,
)
from limbsmith.generator.primitives.key_objects import ALL_ONES, CHECKSUM, POLYNOMIAL
from limbsmith.generator.primitives.verdicts import WORD

BLOCK = byte_string(1).repeat(8)
RECIPROCAL = (0, 6, 9, 10, 12)  # of the CRC's polynomial: its first 16 terms, from the top down
FLOW = struct("ls_limb", taken=WORD, due=WORD, success=WORD)
WIPED = limb_array(16, 4)


def _copy(b: Builder, r: Ref, a: Ref) -> None:
    for place, byte in zip(r.split(), a.split(), strict=True):
        place.store(byte.load())


def _differ(b: Builder, x: Ref, y: Ref) -> Number:
    difference = b.number(0)
    for ours, theirs in zip(x.split(), y.split(), strict=True):
        difference |= ours.load() ^ theirs.load()
    return (difference.is_zero() ^ 1).reveal()


def _zero(b: Builder, r: Ref) -> None:
    for place in r.split():
        place.store(0)


def _is_counted(flow: Ref) -> Number:
    """1 if as many steps have been taken as are due."""
    return (flow.taken.load() ^ flow.due.load()).is_zero()


def _is_miscounted(b: Builder, flow: Ref) -> Number:
    return _is_counted(flow) ^ 1


def _release(b: Builder, r: Ref, a: Ref, flow: Ref) -> None:
    mask = _is_counted(flow).mask()
    for place, byte in zip(r.split(), a.split(), strict=True):
        place.store(byte.load() & mask)


def _accept(b: Builder, r: Ref, verdict: Ref, flow: Ref) -> None:
    mask, refusal = _is_counted(flow).mask().repeated(32 // b.bits), verdict.load()
    r.store(refusal ^ (refusal ^ flow.success.load()) & mask)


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
    flow = Input("flow", FLOW, secret=False)
    deciding = partial(Kernel, scrub="registers", decides=True)
    return [
        deciding("guard_copy", "r = a, for eight bytes", (Output("r", BLOCK), a), _copy),
        Kernel(
            "guard_differ", "compares eight bytes", (a, b), _differ, "they differ", decides=True
        ),
        Kernel("guard_wipe", "r = 0", (Output("r", WIPED),), _zero, decides=True),
        deciding("guard_start", "r = a count of 0", (Output("r", WORD),), _zero),
        deciding(
            "guard_step",
            "r = steps + 1 modulo 2^32, and the scratch registers are cleared",
            (Output("r", WORD, ("steps",)), Input("steps", WORD, secret=False)),
            _step,
        ),
        Kernel(
            "guard_is_miscounted",
            "checks the count",
            (flow,),
            _is_miscounted,
            "taken is not due",
            decides=True,
        ),
        deciding(
            "guard_release",
            "r = a if taken is due, and otherwise 0, for eight bytes",
            (Output("r", BLOCK), a, flow),
            _release,
        ),
        deciding(
            "guard_accept",
            "r = success if taken is due, and otherwise the verdict so far",
            (Output("r", WORD, ("verdict",)), Input("verdict", WORD, secret=False), flow),
            _accept,
        ),
        Kernel(
            "guard_checksum",
            "r = the CRC-32 of the first pairs of bytes of the body",
            (Output("r", CHECKSUM), Input("body", byte_string(2).repeat(255)), Count("pairs", 255)),
            _checksum,
        ),
    ]
