"""The kernels of protected FourQ: randomised coordinates, the lookup, and a scalar in two shares.

No kernel is given both shares. Between them the C clears the registers, so that no register takes
a word of one share straight after the same word of the other.
"""

from dataclasses import astuple

from limbsmith.generator.arithmetic import balanced, barrett
from limbsmith.generator.arithmetic.recoding import digit_string, store_columns
from limbsmith.generator.curves import edwards
from limbsmith.generator.curves.fourq.constants import ORDER, POSITIVE_BASIS
from limbsmith.generator.curves.fourq.layout import FOURQ, Layout, field, small
from limbsmith.generator.curves.fourq.plain import PRIME, P
from limbsmith.generator.curves.fourq.points import zero_test_kernel
from limbsmith.generator.curves.fourq.scalars import PART, PARTS
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.leakage import Leakage
from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number, Sum
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Cell, Count, Input, Kernel, Output, Shape, byte_string
from limbsmith.generator.fields.field import multiply

ENTRIES, COLUMNS = 16, 80
BYTE = byte_string(1)
WEIGHTS = byte_string(2).repeat(4)
LARGEST_ENTRY = max(map(max, POSITIVE_BASIS))
# A part of one share's decomposition, plus a part of the lattice vector.
MASKED = Shape("ls_limb", (Cell("", 12, PART + 4 * 2**16 * LARGEST_ENTRY),)).repeat(4)


def _small_multiple(b: Builder, encoded: Ref, doubled: Number) -> None:
    points = FOURQ.base, edwards.double(FOURQ.base)
    coordinates = (x * point.z.inverse() for point in points for x in (point.x, point.y))
    data = b"".join(half.to_bytes(16, "little") for x in coordinates for half in astuple(x))
    source = b.constant("fourq_const_small_multiples", BYTE.repeat(128), *data).at(doubled, 64)
    with b.loop(64) as loop:
        loop.walk(encoded, 1).store(loop.walk(source, 1).load())


def _factor(b: Builder, rho: Ref, drawn: Ref) -> Number:
    """127 bits are zero modulo p if they are all zeros or all ones: then x + 1 ends in 1 or 0."""
    x = drawn.load().low(127)
    rho.store(x)
    return ((x + 1) & P - 1).is_zero().reveal()


def _scale(b: Builder, r: Ref, p: Ref, rho: Ref) -> None:
    factor = field(b).load(rho)
    for place, half in zip(r.split(), p.split(), strict=True):
        product = field(b).load(half) * factor
        if place.cell.max == P:  # one more fold is enough, and is shorter than a full reduction
            x = product.number
            product = field(b).element((x.low(127) + (x >> 127)).assume(Lemma.LAST_FOLD, P))
        product.store(place)


def _scale_extended(b: Builder, r: Ref, p: Ref, rho: Ref) -> None:
    """Tb would stay as it was, so it is multiplied into Ta."""
    b.call("fourq_scale", r[:8], p[:8], rho)
    b.call("fp2_mul", r[6:8], r[6:8], p[8:])
    small(b, 1).store(r[8:])


def _negate_if(b: Builder, r: Ref, a: Ref, coin: Ref) -> None:
    for place, half in zip(r.split(), a.split(), strict=True):
        negative = field(b).apply("neg", field(b).load(half))
        place.store(balanced.choose(coin.load().low(1), negative.number, half.load()))


def _lookup(b: Builder, r: Ref, table: Ref, digit: Ref) -> None:
    balanced.lookup(b, r, table, digit.load())


def _subtract(b: Builder, r: Ref, x: Ref, y: Ref) -> None:
    """y is negated before x joins it, so nothing is computed from x alone."""
    limbs = 256 // b.bits
    total = (-(-(2**256) // ORDER) * ORDER - y.load()) + x.load()
    quotient = Sum.of(total >> 240, 2**272 // ORDER).total() >> 32
    rest = total[:limbs].wrapping_minus(Sum.of(quotient, ORDER).modulo(limbs), limbs)[0]
    r.store(barrett.below(rest.assume(Lemma.BARRETT, 2 * ORDER - 1), ORDER))


def _mask_parts(b: Builder, masked: Ref, parts: Ref, r: Ref) -> None:
    entries = (vector[j] for j in range(4) for vector in POSITIVE_BASIS)
    shape = Shape("ls_limb", (Cell("", 8, LARGEST_ENTRY),)).repeat(16)
    basis = b.constant("fourq_const_positive_basis", shape, *entries)
    with b.loop(4) as loop:
        total = loop.walk(parts, 1).load()
        for weight, entry in zip(r.split(), loop.walk(basis, 4).split(), strict=True):
            total = (multiply(b, weight.load(), entry.load()) + Sum.of(total)).total()
        loop.walk(masked, 1).store(total)


def _join_parts(b: Builder, digits: Ref, masked: Ref, parts: Ref) -> None:
    rows = [x.load() + y.load() for x, y in zip(masked.split(), parts.split(), strict=True)]
    if max(row.max for row in rows) >> COLUMNS:
        b.fail("a randomised part does not fit its digits")
    store_columns(b, digits, rows)


def protected_kernels(traits: Traits) -> list[Kernel]:
    shapes = Layout(traits)
    parts, rho = Input("parts", PARTS), Input("rho", shapes.fp)
    # Any four coordinates: those of a cached point, or the first four of an extended one.
    loose = Shape(shapes.cached.c_type, shapes.fp2.repeat(4).cells)
    drawn = PRIME.shape(traits, shapes.fp.c_type, 2**128 - 1)
    table = Input("table", shapes.cached.repeat(ENTRIES))
    scalar, share = byte_string(32), byte_string(32, ORDER - 1)
    return [
        Kernel(
            "fourq_small_multiple",
            "the 64 bytes of G, or of 2G",
            (Output("encoded", BYTE.repeat(64)), Count("doubled", 1, min=0)),
            _small_multiple,
        ),
        Kernel(
            "fourq_factor",
            "rho = the low 127 bits of what was drawn",
            (Output("rho", shapes.fp, ("drawn",)), Input("drawn", drawn)),
            _factor,
            "rho is zero modulo p",
        ),
        zero_test_kernel(shapes),
        Kernel(
            "fourq_scale",
            "R = the four coordinates of P, each times rho",
            (Output("r", shapes.cached, ("p",)), Input("p", loose), rho),
            _scale,
        ),
        Kernel(
            "fourq_scale_extended",
            "R = P, with X, Y, Z and Ta·Tb each times rho, and Tb = 1",
            (Output("r", shapes.extended, ("p",)), Input("p", shapes.extended), rho),
            _scale_extended,
        ),
        Kernel(
            "fourq_negate_if",
            "r = −a if the coin is odd, and otherwise a",
            (Output("r", shapes.fp2, ("a",)), Input("a", shapes.fp2), Input("coin", BYTE)),
            _negate_if,
            leakage=Leakage(in_place=True),
        ),
        Kernel(
            "fourq_select",
            "R = table[digit]",
            (Output("r", shapes.cached), table, Input("digit", byte_string(1, ENTRIES - 1))),
            _lookup,
            leakage=Leakage(in_place=True, masks_apart=True),
        ),
        Kernel(
            "fourq_share_sub",
            "r = a − b modulo the order N, and below it",
            (Output("r", share, ("a", "b")), Input("a", scalar), Input("b", scalar)),
            _subtract,
        ),
        Kernel(
            "fourq_mask_parts",
            "a decomposed share plus the lattice vector that r picks",
            (Output("masked", MASKED), parts, Input("r", WEIGHTS)),
            _mask_parts,
        ),
        Kernel(
            "fourq_join_parts",
            "the unsigned digits of a masked share plus the other's parts, lowest first",
            (Output("digits", digit_string(COLUMNS, 4)), Input("masked", MASKED), parts),
            _join_parts,
        ),
    ]
