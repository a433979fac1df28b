"""A specification that follows its kernel's method is compared here with the textbook's."""

import random
from dataclasses import replace
from hashlib import sha512

import pytest

from limbsmith.generator.configuration import resolve
from limbsmith.generator.contents import CURVES
from limbsmith.generator.curves.fourq.method import method_of
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.targets import find_target
from limbsmith.verify.specs.common.little_endian import octets
from limbsmith.verify.specs.curve25519 import kernels as ed25519_kernels
from limbsmith.verify.specs.curve25519 import montgomery_reference as montgomery
from limbsmith.verify.specs.curve25519 import protected_kernels
from limbsmith.verify.specs.curve25519 import reference as ed25519
from limbsmith.verify.specs.fourq import encoding_kernels
from limbsmith.verify.specs.fourq import kernels as fourq_kernels
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.encoding_kernels import RARE_POINTS
from limbsmith.verify.specs.fourq.reference import halves
from limbsmith.verify.specs.integers import Operations
from limbsmith.verify.specs.kernels import specifications_of
from tests.support.libraries import M4

SETTINGS = resolve(find_target(M4), {})
STATED = specifications_of(SETTINGS, CURVES, Traits(32))
FOURQ, CURVE25519 = Operations(fourq.P, 32), Operations(ed25519.P, 32)


def drawn(bits, count):
    source = random.Random(bits)
    return [source.getrandbits(bits) for _ in range(count)]


def value(name, *inputs):
    """Of a specification's function. An int among the inputs is a count."""
    specification = STATED[name]
    c = Operations(specification.modulus, 32)
    given = [x if isinstance(x, int) else [*map(c.residue, x)] for x in inputs]
    given = [x[0] if isinstance(x, list) and len(x) == 1 else x for x in given]
    result = specification.function(*given)
    return [*map(c.least, result if isinstance(result, list | tuple) else [result])]


def test_fourqs_decoder():
    p = fourq.P
    edges = [x + (y << 128) for x in (0, 1, p - 1, p, p + 1) for y in (0, 1, p - 1, p)]
    ys = [*edges, *(x & ~(1 << 127) for x in drawn(255, 12))]
    encodings = [(y | sign << 255).to_bytes(32, "little") for y in ys for sign in (0, 1)]
    accepted = 0
    for encoded in *encodings, *map(fourq.encode, RARE_POINTS):
        numbers, refused = encoding_kernels.decoded(FOURQ, halves(encoded))
        point = fourq.decode(encoded)
        assert refused == (point is None)
        if point:
            accepted += 1
            assert FOURQ.congruent(numbers, fourq_kernels.CURVE.pack([*point, fourq.ONE, *point]))
    assert 10 < accepted < len(encodings)


def test_fourqs_encoder():
    for x, y in RARE_POINTS:
        for point in (x, y), (-x, y):
            given = halves(fourq.encode64(point))
            assert STATED["fourq_encode"].claim(FOURQ, halves(fourq.encode(point)), given)


def numbers_of_255_bits():
    p = ed25519.P
    return [
        0,
        1,
        2,
        p - 1,
        p,
        p + 1,
        2**255 - 1,
        *(y for _, y in ed25519.SMALL_ORDER),
        *drawn(255, 20),
    ]


def test_ed25519s_decoder_and_encoder():
    accepted = 0
    for encoded in (y | sign << 255 for y in numbers_of_255_bits() for sign in (0, 1)):
        x, y, refused = ed25519_kernels.decoded(CURVE25519, encoded)
        point = ed25519.decode(octets(encoded))
        assert refused == (point is None)
        if point:
            accepted += 1
            assert (int(x), int(y)) == point
            assert STATED["ed25519_encode"].claim(CURVE25519, [encoded], point, [1])
    assert 20 < accepted < 60


def test_a_lifted_point_is_on_the_curve_unless_its_u_is_on_the_twist():
    for u in numbers_of_255_bits():
        y, on_curve = protected_kernels.lifted(CURVE25519, u)
        assert on_curve != montgomery.is_on_twist(octets(u))
        assert not on_curve or int(y * y) == montgomery.cubic(u)


def test_the_sum_of_two_montgomery_points():
    def projective(point, z):
        return [point[0] * z, z, point[1] * z]

    points = [montgomery.multiply(k, montgomery.BASE) for k in (1, 2, 5)]
    for p in points:
        for q in points:
            x, z, y = value("x25519_add", projective(p, 3), projective(q, 7))
            assert (ed25519.divide(x, z), ed25519.divide(y, z)) == montgomery.add(p, q)
        assert value("x25519_add", projective(p, 3), projective((p[0], -p[1]), 7))[1] == 0


def test_a_clamped_scalar():
    for k in 0, 2**256 - 1, *drawn(256, 5):
        clamped = ed25519.clamp(octets(k))
        assert STATED["ed25519_clamp"].claim(CURVE25519, [clamped], [k])
        ((_, eighth),) = STATED["x25519_eighth"].equations(CURVE25519, [0], [k])
        assert 8 * eighth == clamped


def test_inversions():
    for x in 0, 1, ed25519.P, *drawn(256, 3):
        assert value("fp25519_inv", [x]) == [ed25519.divide(1, x)]
    for numbers in drawn(127, 10), [*drawn(127, 4), *[0] * 6]:
        x, y, z, *_ = fourq_kernels.CURVE.unpack(numbers)
        assert value("fourq_to_affine", numbers) == fourq_kernels.CURVE.pack([x / z, y / z])


CURVES = [
    pytest.param(fourq_kernels.CURVE, fourq, fourq.G, fourq.Gaussian.__truediv__, id="fourq"),
    pytest.param(ed25519_kernels.CURVE, ed25519, ed25519.BASE, ed25519.divide, id="ed25519"),
]


def affine(curve, divide, numbers):
    x, y, z, *_ = curve.unpack(numbers)
    return divide(x, z), divide(y, z)


def point_in_table(curve, divide, name, *inputs):
    return affine(curve, divide, value(f"{curve.stem}_uncache_affine", value(name, *inputs)))


@pytest.mark.parametrize(("curve", "reference", "base", "divide"), CURVES)
def test_the_edwards_formulas_are_the_group_law(curve, reference, base, divide):
    stem, (x, y) = curve.stem, base
    once = curve.pack([x, y, curve.element(1), x, y])
    twice = value(f"{stem}_double", once)
    thrice = value(f"{stem}_add", once, value(f"{stem}_cache", twice))
    five = value(f"{stem}_add_affine", twice, value(f"{stem}_base_multiple", [2]))
    for k, point in (2, twice), (3, thrice), (5, five):
        assert affine(curve, divide, point) == reference.multiply(k, base)


@pytest.mark.parametrize(("curve", "reference", "base", "divide"), CURVES)
def test_a_combs_entry_is_a_multiple_of_the_base_point(curve, reference, base, divide):
    order = fourq.N if reference is fourq else ed25519.ORDER
    comb = replace(method_of(SETTINGS).comb, order=order)
    for digit, block in (0, 0), (0b10111, 1), (0b01100, comb.blocks - 1):
        k = sum(2 ** (n * comb.columns) for n in range(comb.teeth) if (digit | 1) >> n & 1)
        wanted = reference.multiply((-1) ** digit * k * 2 ** (block * comb.spacing) % order, base)
        assert point_in_table(curve, divide, f"{curve.stem}_lookup_comb", [digit], block) == wanted


def test_fourqs_odd_multiples_and_endomorphisms():
    curve, divide = fourq_kernels.CURVE, fourq.Gaussian.__truediv__
    base = value("fourq_uncache_affine", value("fourq_base_multiple", [0]))
    for lane, factor in enumerate(fourq.EIGENVALUES):
        digit = 2 * (lane * method_of(SETTINGS).base_multiples + 3) + 1
        wanted = fourq.multiply(-7 * factor % fourq.N, fourq.G)
        assert point_in_table(curve, divide, "fourq_base_multiple", [digit]) == wanted
    for name, factor in ("phi", fourq.LAMBDA_PHI), ("psi", fourq.LAMBDA_PSI):
        image = value("fourq_tau_dual", value(f"fourq_{name}_hat", value("fourq_tau", base)))
        assert affine(curve, divide, image) == fourq.multiply(factor, fourq.G)


def test_sha512():
    def results(name, *inputs):
        return [wanted for _, wanted in STATED[name].equations(FOURQ, [0] * 64, *inputs)]

    message = bytes(range(200))
    padded = message + b"\x80" + (8 * len(message)).to_bytes(55, "big")
    state = results("sha512_start")
    for block in padded[:128], padded[128:]:
        state = results("sha512_compress", state, block)
    assert bytes(state) == sha512(message).digest()
