"""Scalars to digits: the four-dimensional decomposition, and the recodings."""

from itertools import chain

from limbsmith.generator.arithmetic.multiplication import multiply, product_scanning
from limbsmith.generator.arithmetic.recoding import (
    align,
    digit_string,
    minus_signs,
    store_columns,
    store_windows,
)
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Sum
from limbsmith.generator.dsl.signature import (
    Input,
    Kernel,
    Output,
    aligned_number,
    kernel,
    limb_array,
    struct,
)
from ..fixed_base import SCALAR, odd_residue_kernel
from .constants import BASIS, OFFSET, ORDER, ROUNDING
from .layout import FOURQ

PART = 2**64  # each part of a decomposed scalar is below this
PARTS = limb_array(8, 4)
DIGITS = 65  # one for each bit of a part, and one for the recoding's carry
# What makes one part: its offset, the factor of each of the four floors, and the factor of k.
_COLUMN = struct("ls_limb", offset=aligned_number(8), weights=limb_array(8, 5))


@kernel(
    "fourq_decompose",
    "four 64-bit parts, with k ≡ a1 + a2·λφ + a3·λψ + a4·λφ·λψ",
    Output("parts", PARTS),
    SCALAR,
)
def decompose(b: Builder, parts: Ref, k: Ref) -> None:
    """Babai's rounding. Each part ends below 2^64, so all after the floors is modulo 2^64."""
    scalar, width = k.load(), 64 // b.bits
    rounding = b.constant("fourq_const_rounding", limb_array(28, 4), *ROUNDING)
    floors = b.scratch(PARTS)
    with b.loop(4) as loop:
        product = multiply(loop.walk(rounding).load(), scalar).modulo(5 * width)
        loop.walk(floors).store(product[4 * width :])
    values = [(OFFSET[j], *(-vector[j] % PART for vector in BASIS), j == 0) for j in range(4)]
    columns = b.constant("fourq_const_basis", _COLUMN.repeat(4), *chain(*values))
    with b.loop(4) as loop:
        column = loop.walk(columns)
        total = column.offset.load()
        terms = [*(floor.load() for floor in floors), scalar[:width]]
        for weight, x in zip(column.weights, terms, strict=True):
            weighted = product_scanning(weight.load(), x)
            total = (weighted + Sum.of(total)).modulo(width)
        loop.walk(parts).store(total)


@kernel(
    "fourq_recode",
    "the sign-aligned digits of a decomposed scalar, lowest first",
    Output("digits", digit_string(DIGITS, 4)),
    Input("parts", PARTS),
)
def recode(b: Builder, digits: Ref, parts: Ref) -> None:
    """The first part must be odd. If it is not, adding the last basis vector makes it so."""
    width = 64 // b.bits
    first = parts[0].load()
    even = (first.low(1) ^ 1).mask().repeated(width)
    odd, *others = (
        (Sum.of(part.load()) + Sum.of(even & step % PART)).modulo(width)
        for part, step in zip(parts, BASIS[3], strict=True)
    )
    minus = minus_signs(odd, DIGITS)
    store_columns(b, digits, [minus, *(align(part, minus) for part in others)])


@kernel(
    "fourq_remove_offset",
    "r = parts of the same scalar in two's complement, which are some two bits shorter",
    Output("r", PARTS, ("parts",)),
    Input("parts", PARTS, secret=False),
)
def remove_offset(b: Builder, r: Ref, parts: Ref) -> None:
    """What is left is a sum of the basis vectors times numbers between −1/2 and 3/2."""
    if any(3 * sum(map(abs, column)) >> 64 for column in zip(*BASIS, strict=True)):
        b.fail("a part may not fit 64 bits with its sign")
    for place, part, offset in zip(r, parts, OFFSET, strict=True):
        place.store(part.load().wrapping_minus(offset, 64 // b.bits)[0])


def window_digits(width: int) -> int:
    return -(-(3 * ORDER).bit_length() // width)  # an odd residue is below three times the order


def window_recoding_kernel(width: int) -> Kernel:
    count = window_digits(width)

    @kernel(
        "fourq_recode_window",
        f"{count} odd signed digits of k in base {2**width}, lowest first, and padding",
        Output("digits", digit_string(count + -count % 8, width)),
        SCALAR,
    )
    def recode_window(b: Builder, digits: Ref, k: Ref) -> None:
        store_windows(b, digits, b.apply(odd_residue_kernel(FOURQ), k).load(), width, count)

    return recode_window
