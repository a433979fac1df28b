"""Scalars to digits: the four-dimensional decomposition, and the recodings."""

from itertools import chain

from limbsmith.generator.arithmetic import product_scanning
from limbsmith.generator.arithmetic.recoding import (
    align,
    digit_string,
    minus_signs,
    store_columns,
    store_windows,
)
from limbsmith.generator.curves.fixed_base import SCALAR, odd_residue
from limbsmith.generator.curves.fourq.constants import BASIS, OFFSET, ORDER, ROUNDING
from limbsmith.generator.curves.fourq.layout import FOURQ
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Sum
from limbsmith.generator.dsl.signature import Input, Kernel, Output, limb_array
from limbsmith.generator.fields.field import multiply

PART = 2**64  # each part of a decomposed scalar is below this
PARTS = limb_array(8, 4)
DIGITS = 65  # one for each bit of a part, and one for the recoding's carry
ODD_RESIDUE_BITS = (3 * ORDER).bit_length()


def _decompose(b: Builder, parts: Ref, k: Ref) -> None:
    """Babai's rounding. Each part ends below 2^64, so all after the floors is modulo 2^64."""
    scalar, width = k.load(), 64 // b.bits
    rounding = b.constant("fourq_const_rounding", limb_array(28, 4), *ROUNDING)
    floors = b.scratch(PARTS)
    with b.loop(4) as loop:
        product = multiply(b, loop.walk(rounding, 1).load(), scalar).modulo(5 * width)
        loop.walk(floors, 1).store(product[4 * width :])
    # For each part: its offset, the factor of each floor, and the factor of k.
    columns = [(OFFSET[j], *(-vector[j] % PART for vector in BASIS), j == 0) for j in range(4)]
    factors = b.constant("fourq_const_basis", limb_array(8, 24), *chain(*columns))
    with b.loop(4) as loop:
        offset, *weights = loop.walk(factors, 6).split()
        total = offset.load()
        terms = [*(floor.load() for floor in floors.split()), scalar[:width]]
        for weight, x in zip(weights, terms, strict=True):
            weighted = product_scanning.multiply(weight.load(), x, width)
            total = (weighted + Sum.of(total)).modulo(width)
        loop.walk(parts, 1).store(total)


def _recode(b: Builder, digits: Ref, parts: Ref) -> None:
    """The first part must be odd. If it is not, adding the last basis vector makes it so."""
    width = 64 // b.bits
    first = parts[0].load()
    even = (first.low(1) ^ 1).mask().repeated(width)
    odd, *others = (
        (Sum.of(part.load()) + Sum.of(even & step % PART)).modulo(width)
        for part, step in zip(parts.split(), BASIS[3], strict=True)
    )
    minus = minus_signs(odd, DIGITS)
    store_columns(b, digits, [minus, *(align(part, minus) for part in others)])


DECOMPOSE = Kernel(
    "fourq_decompose",
    "four 64-bit parts, with k ≡ a1 + a2·λφ + a3·λψ + a4·λφ·λψ",
    (Output("parts", PARTS), SCALAR),
    _decompose,
)


def decomposition_kernels() -> list[Kernel]:
    parts = Input("parts", PARTS)
    return [
        DECOMPOSE,
        Kernel(
            "fourq_recode",
            "the sign-aligned digits of a decomposed scalar, lowest first",
            (Output("digits", digit_string(DIGITS, 4)), parts),
            _recode,
        ),
    ]


def window_digits(width: int) -> int:
    return -(-ODD_RESIDUE_BITS // width)


def window_recoding_kernel(width: int) -> Kernel:
    count = window_digits(width)

    def describe(b: Builder, digits: Ref, k: Ref) -> None:
        store_windows(b, digits, odd_residue(FOURQ, b, k), width, count)

    parameters = (Output("digits", digit_string(count + -count % 8, width)), SCALAR)
    summary = f"{count} odd signed digits of k in base {2**width}, lowest first, and padding"
    return Kernel("fourq_recode_window", summary, parameters, describe)
