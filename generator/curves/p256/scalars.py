"""Arithmetic modulo the order n, for ECDSA and for a scalar's digits.

The kernels take plain numbers as Montgomery's forms, so none is converted. A product of two is then
too small by the radix R, and an inverse is too large by R². ECDSA's formulas cancel those.
"""

from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import InOut, Input, Kernel, Output, byte_string, kernel
from limbsmith.generator.fields.field import Element
from limbsmith.generator.fields.inversion import Inversion
from limbsmith.generator.fields.powers import fixed_power
from ..group_order import comparison_kernel
from .constants import ORDER
from .fields import montgomery_field

BITS = 256
FN = montgomery_field(ORDER, "p256_scalar", private=False)
INVERSION = Inversion(FN, "inv", lambda a: fixed_power(a, ORDER - 2))
is_reduced = comparison_kernel("p256_scalar_is_reduced", BITS // 8, ORDER, "the order")
_A, _INVERSE = Input("a", FN.shape), Input("inverse", FN.shape)


def _over_radix(a: Ref) -> Element:
    return FN.load(a) * FN.element(Builder.of(a).number(1))


@kernel("p256_scalar_is_zero", "compares a with 0", _A, returns="a is 0")
def is_zero(b: Builder, a: Ref) -> Number:
    return a.load().is_zero().reveal()


@kernel(
    "p256_scalar_quotient",
    "r = a/s modulo the order, and below it, given R²/s",
    Output("r", FN.shape, ("a",)),
    _A,
    _INVERSE,
)
def quotient(b: Builder, r: Ref, a: Ref, inverse: Ref) -> None:
    b.call(FN.canonical, r, (_over_radix(a) * FN.load(inverse)).in_memory())


@kernel(
    "p256_respond",
    "s = (digest + r·secret)/k modulo the order, and below it, given R²/k",
    Output("s", FN.shape, ("inverse",)),
    *(Input(name, FN.shape) for name in ("digest", "r", "secret")),
    _INVERSE,
)
def respond(b: Builder, s: Ref, digest: Ref, r: Ref, secret: Ref, inverse: Ref) -> None:
    total = FN.load(r) * FN.load(secret) + _over_radix(digest)
    b.call(FN.canonical, s, (total * FN.load(inverse)).in_memory())


@kernel(
    "p256_recode",
    f"r = bits, each of which stands for 1 or −1: 2r − (2^{BITS} − 1) is a modulo the order",
    Output("r", FN.shape, ("a",)),
    _A,
)
def recode(b: Builder, r: Ref, a: Ref) -> None:
    """This is Hamburg's recoding. Any run of such bits makes an odd digit."""
    half = FN.prime.constant_form((ORDER + 1) // 2, b.traits)
    constants = b.constant("p256_const_recode", FN.shape.repeat(2), 2**BITS - 1, half)
    ones, one_half = map(FN.load, constants)
    ((FN.load(a) + ones) * one_half).store(r)


@kernel(
    "p256_is_repeated",
    "compares the two halves of a",
    Input("a", byte_string(1).repeat(32)),
    returns="they are the same",
)
def is_repeated(b: Builder, a: Ref) -> Number:
    with b.loop(16) as loop:
        differences, near = loop.carry(0, 0xFF), loop.walk(a, 17, step=1)
        differences.value |= near[0].load() ^ near[16].load()
    return differences.value.is_zero().reveal()


def digit_kernel(width: int) -> Kernel:
    @kernel(
        "p256_take_digit",
        f"the digit that the top {width} of the bits stand for; they are shifted out",
        Output("digit", byte_string(1, 2**width - 1)),
        InOut("bits", byte_string(1)),
    )
    def take_digit(b: Builder, digit: Ref, bits: Ref) -> None:
        value = bits.load()
        negative = value.bit(7) ^ 1
        index = (value >> 8 - width ^ negative.mask()).low(width - 1)
        bits.store(value.low(8 - width) << width)
        digit.store(index << 1 | negative)

    return take_digit


SCALAR_KERNELS = [
    *(FN.canonical, FN.mul, FN.sqr, FN.sqr_n),
    *(is_reduced, is_zero, quotient),
]
