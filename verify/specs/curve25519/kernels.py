"""The specifications of the kernels of X25519 and Ed25519."""

from collections.abc import Iterator
from typing import Any

from limbsmith.generator.curves.fixed_base import Comb
from limbsmith.generator.settings import Settings
from ..common.blinding import table_specifications
from ..common.combs import multiples
from ..common.divsteps import division_specifications
from ..common.edwards import EdwardsCurve
from ..common.fields import field_specifications, inversion, order_specifications
from ..integers import Operations
from ..kernel import EXACT, Number, Numbers, Specification, gives
from . import ed25519_protected, protected_kernels, reference, scalar_kernels
from .protected_kernels import low_bits, times_eight
from .reference import ORDER, ROOT_OF_MINUS_ONE, A, D, P, x_add, x_double

CURVE = EdwardsCurve(
    "ed25519", P, D, lambda x: x, lambda x: (x,), multiples(reference.add, reference.BASE)
)


def _choose(bit: Number, zero: Numbers, one: Numbers) -> Numbers:
    return [x + bit * (y - x) for x, y in zip(zero, one, strict=True)]


def _start(encoded: Numbers) -> Numbers:
    """A ladder is two points as x and z, their difference, the last bit that was taken of the
    scalar, and a window of its next 32 bits."""
    u = low_bits(encoded)
    return *x_double(u, 1), u, 1, u, 1, 0


def _step(ladder: Numbers, _: int) -> Numbers:
    x1, z1, x2, z2, u, last, window, bit = ladder
    doubled = x_double(*_choose((bit - last) ** 2, (x1, z1), (x2, z2)))
    return *doubled, *x_add(x1, z1, x2, z2, u), u, bit, 2 * window - 2**32 * bit


def _encodes(c: Operations, r: Numbers, p: Numbers, inverse: Numbers) -> Any:
    x, y = (c.least(c.residue(coordinate) * c.residue(inverse[0])) for coordinate in p[:2])
    return r[0] == y + x % 2 * 2**255


def decoded(c: Operations, encoded: Number) -> tuple[Number, Number, Any]:
    """x, y, and whether the encoding is refused.

    x² = u/v. If that has a root, the candidate's square is u/v or its negative.
    """
    sign, low = c.split(encoded, 255)
    y = c.residue(low)
    u, v = y * y - 1, D * y * y + 1
    x = u * (u * v) ** ((P - 5) // 8)
    misses, fits_turned = c.least(v * x * x - u) != 0, c.least(v * x * x + u) == 0
    x *= 1 + (ROOT_OF_MINUS_ONE - 1) * c.bit(fits_turned)
    root = c.least(x)
    x *= 1 - 2 * c.bit(root % 2 != sign)
    no_root = c.choose(fits_turned, False, misses)
    return x, y, c.any(low >= P, no_root, c.all(root == 0, sign == 1))


def _decodes_negated(c: Operations, r: Numbers, encoded: Numbers) -> Any:
    x, y, refused = decoded(c, encoded[0])
    return c.all((r[-1] == 1) == refused, c.congruent(r[:-1], (-x, y, 1, -x, y)))


def _has_small_order(c: Operations, r: Numbers, p: Numbers) -> Any:
    x, y = map(c.residue, p[:2])
    return (r[0] == 1) == (c.least(x * y * (x * x + y * y)) == 0)


def specifications(settings: Settings) -> Iterator[dict[str, Specification]]:
    field = field_specifications("fp25519", P)
    del field["fp25519_neg"]  # no library has it
    yield field
    yield division_specifications("fp25519", P)
    yield order_specifications("ed25519", ORDER)
    yield CURVE.specifications(Comb(settings.comb[0], settings.comb[1], ORDER))
    yield protected_kernels.SPECIFICATIONS
    yield scalar_kernels.SPECIFICATIONS
    yield table_specifications("ed25519", P, 1, settings)
    yield ed25519_protected.kernel_specifications(CURVE)
    yield {
        "fp25519_inv": inversion(P),
        "fp25519_fast_inv": inversion(P),
        "fp25519_root_power": Specification(P, lambda a: a ** ((P - 5) // 8)),
        "fp25519_add_scaled": Specification(P, lambda a, b: a + (A + 2) // 4 * b),
        "fp25519_select": Specification(EXACT, lambda a, b, bit: _choose(bit, [a], [b]), near=P),
        "x25519_double": Specification(P, lambda p: x_double(*p)),
        "x25519_start": Specification(P, _start, bits={"u": lambda: 255}),
        "x25519_window": Specification(
            equations=gives(lambda c, bytes_, scale: [c.wrapped(scale * bytes_[0], 32)])
        ),
        "x25519_steps": Specification(
            P, _step, bits={"ladder.window": lambda _: 31}, iterated=True, stepwise=True
        ),
        "x25519_finish": Specification(P, lambda x: times_eight(_choose(x[5], x[:2], x[2:4]))),
        "x25519_encode": Specification(
            P, lambda x, w: x * w, lambda _, r, *xs: (r[1] == 1) == (r[0] == 0), reduced=True
        ),
        "ed25519_base_multiple": CURVE.lookup(lambda index: CURVE.multiple(2 * index + 1)),
        "ed25519_to_montgomery": CURVE.formula(lambda x, y, z, *_: (z + y, z - y)),
        "ed25519_encode": Specification(P, claim=_encodes),
        "ed25519_decode_negated": Specification(
            P,
            claim=_decodes_negated,
            bits={"encoded": lambda: 255},
            rare=[[y] for y in reference.NOT_POINTS],
        ),
        "ed25519_has_small_order": Specification(
            P, claim=_has_small_order, rare=[[x, y, 1, x, y] for x, y in reference.SMALL_ORDER]
        ),
    }
