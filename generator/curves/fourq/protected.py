"""The kernels of protected FourQ: randomised coordinates, the lookup, and a scalar in two shares.

No kernel is given both shares. Between them the C clears the registers, so that no register takes
a word of one share straight after the same word of the other.
"""

from limbsmith.generator.arithmetic import balanced, barrett
from limbsmith.generator.arithmetic.multiplication import multiply
from limbsmith.generator.arithmetic.recoding import digit_string, store_columns
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.leakage import Leakage
from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number, Sum
from limbsmith.generator.dsl.signature import (
    Count,
    Input,
    Output,
    aligned_number,
    byte_string,
    kernel,
    struct,
)
from .. import edwards
from .constants import ORDER, POSITIVE_BASIS, P
from .layout import FOURQ, FP, FP2
from .points import is_zero
from .scalars import PART, PARTS

ENTRIES, COLUMNS = 16, 80
BYTE = byte_string(1)
LARGEST_ENTRY = max(map(max, POSITIVE_BASIS))
# Each is a part of one share's decomposition, plus a part of the lattice vector.
MASKED = aligned_number(12, PART + 4 * 2**16 * LARGEST_ENTRY).repeat(4)
# Any four coordinates: those of a cached point, or the first four of an extended one.
_FOUR = struct(FOURQ.cached.c_type, **{name: FP2.shape for name, _ in FOURQ.cached.members})
_PARTS, _RHO = Input("parts", PARTS), Input("rho", FP.shape)


@kernel(
    "fourq_small_multiple",
    "the 64 bytes of G, or of 2G",
    Output("encoded", BYTE.repeat(64)),
    Count("doubled", 1, min=0),
)
def small_multiple(b: Builder, encoded: Ref, doubled: Number) -> None:
    points = FOURQ.base, edwards.double(FOURQ.base)
    coordinates = (x * point.z.inverse() for point in points for x in (point.x, point.y))
    data = b"".join(half.to_bytes(16, "little") for x in coordinates for half in (x.re, x.im))
    source = b.constant("fourq_const_small_multiples", encoded.shape.repeat(2), *data).at(doubled)
    with b.loop(len(encoded)) as loop:
        loop.walk(encoded).store(loop.walk(source).load())


@kernel(
    "fourq_factor",
    "rho = the low 127 bits of what was drawn",
    Output("rho", FP.shape, ("drawn",)),
    Input("drawn", FP.shape_within(2**128 - 1)),
    returns="rho is zero modulo p",
)
def factor(b: Builder, rho: Ref, drawn: Ref) -> Number:
    """127 bits are zero modulo p if they are all zeros or all ones: then x + 1 ends in 1 or 0."""
    x = drawn.load().low(127)
    rho.store(x)
    return ((x + 1) & P - 1).is_zero().reveal()


@kernel(
    "fourq_scale",
    "R = the four coordinates of P, each times rho",
    Output("r", FOURQ.cached, ("p",)),
    Input("p", _FOUR),
    _RHO,
)
def scale(b: Builder, r: Ref, p: Ref, rho: Ref) -> None:
    multiplier = FP.load(rho)
    for place, half in zip(r.cells, p.cells, strict=True):
        product = FP.load(half) * multiplier
        if place.cell.max == P:  # one more fold is enough, and is shorter than a full reduction
            x = product.number
            product = FP.element((x.low(127) + (x >> 127)).assume(Lemma.LAST_FOLD, P))
        product.store(place)


@kernel(
    "fourq_scale_extended",
    "R = P, with X, Y, Z and Ta·Tb each times rho, and Tb = 1",
    Output("r", FOURQ.extended, ("p",)),
    Input("p", FOURQ.extended),
    _RHO,
)
def scale_extended(b: Builder, r: Ref, p: Ref, rho: Ref) -> None:
    """Tb would stay as it was, so it is multiplied into Ta."""
    b.call(scale, r.x.beside(r.y, r.z, r.ta), p.x.beside(p.y, p.z, p.ta), rho)
    b.call(FP2.mul, r.ta, r.ta, p.tb)
    FP2.integer(b, 1).store(r.tb)


@kernel(
    "fourq_negate_if",
    "r = −a if the coin is odd, and otherwise a",
    Output("r", FP2.shape, ("a",)),
    Input("a", FP2.shape),
    Input("coin", BYTE),
    leakage=Leakage(in_place=True),
)
def negate_if(b: Builder, r: Ref, a: Ref, coin: Ref) -> None:
    for place, half in (r.re, a.re), (r.im, a.im):
        negative = FP.load(half).apply(FP.neg)
        place.store(balanced.choose(coin.load().low(1), negative.number, half.load()))


@kernel(
    "fourq_select",
    "R = table[digit]",
    Output("r", FOURQ.cached),
    Input("table", FOURQ.cached.repeat(ENTRIES)),
    Input("digit", byte_string(1, ENTRIES - 1)),
    leakage=Leakage(in_place=True, masks_apart=True, choice="digit"),
)
def select(b: Builder, r: Ref, table: Ref, digit: Ref) -> None:
    balanced.lookup(b, r, table, digit.load())


@kernel(
    "fourq_share_sub",
    "r = a − b modulo the order N, and below it",
    Output("r", byte_string(32, ORDER - 1), ("a", "b")),
    Input("a", byte_string(32)),
    Input("b", byte_string(32)),
)
def share_sub(b: Builder, r: Ref, x: Ref, y: Ref) -> None:
    """y is negated before x joins it, so nothing is computed from x alone."""
    limbs = 256 // b.bits
    total = (-(-(2**256) // ORDER) * ORDER - y.load()) + x.load()
    quotient = Sum.of(total >> 240, 2**272 // ORDER).total() >> 32
    rest = total[:limbs].wrapping_minus(Sum.of(quotient, ORDER).modulo(limbs), limbs)[0]
    r.store(barrett.below(rest.assume(Lemma.BARRETT, 2 * ORDER - 1), ORDER))


@kernel(
    "fourq_mask_parts",
    "a decomposed share plus the lattice vector that r picks",
    Output("masked", MASKED),
    _PARTS,
    Input("r", byte_string(2).repeat(4)),
)
def mask_parts(b: Builder, masked: Ref, parts: Ref, weights: Ref) -> None:
    entries = (vector[j] for j in range(4) for vector in POSITIVE_BASIS)
    shape = aligned_number(8, LARGEST_ENTRY).repeat(4).repeat(4)
    columns = b.constant("fourq_const_positive_basis", shape, *entries)
    with b.loop(4) as loop:
        total = loop.walk(parts).load()
        for weight, entry in zip(weights, loop.walk(columns), strict=True):
            total = (multiply(weight.load(), entry.load()) + Sum.of(total)).total()
        loop.walk(masked).store(total)


@kernel(
    "fourq_join_parts",
    "the unsigned digits of a masked share plus the other's parts, lowest first",
    Output("digits", digit_string(COLUMNS, 4)),
    Input("masked", MASKED),
    _PARTS,
)
def join_parts(b: Builder, digits: Ref, masked: Ref, parts: Ref) -> None:
    rows = [x.load() + y.load() for x, y in zip(masked, parts, strict=True)]
    if max(row.max for row in rows) >> COLUMNS:
        b.fail("a randomised part does not fit its digits")
    store_columns(b, digits, rows)


PROTECTED_KERNELS = [
    *(small_multiple, factor, is_zero, scale, scale_extended, negate_if, select),
    *(share_sub, mask_parts, join_parts),
]
