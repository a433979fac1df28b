"""The specifications of FourQ's kernels. Of the generator, only its constants are used here."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from limbsmith.generator.curves.fourq import constants
from limbsmith.generator.curves.fourq.method import method_of
from limbsmith.generator.settings import Settings
from ..common.blinding import table_specifications
from ..common.combs import multiples
from ..common.edwards import Coordinates, EdwardsCurve
from ..common.fields import field_specifications, is_below, recoding
from ..common.kernels import DIFFER
from ..integers import Operations
from ..kernel import EXACT, Number, Numbers, Specification
from . import encoding_kernels, scalar_kernels
from . import reference as fourq
from .reference import EIGENVALUES, ONE, TWO, D, Gaussian, N, P, known

PHI = {n: known(x) for n, x in constants.PHI.items()}
PSI = {n: known(x) for n, x in constants.PSI.items()}
CURVE = EdwardsCurve("fourq", P, D, Gaussian, lambda x: (x.re, x.im), multiples(fourq.add, fourq.G))


def _tau(x: Gaussian, y: Gaussian, z: Gaussian, *_: Gaussian) -> Coordinates:
    sigma, delta = y * y + x * x, y * y - x * x
    return known(constants.TAU) * x * y * delta, sigma * (TWO * z * z - delta), sigma * delta


def _tau_dual(x: Gaussian, y: Gaussian, z: Gaussian) -> Coordinates:
    sigma, delta, e = y * y + x * x, y * y - x * x, known(constants.TAU_DUAL) * x * y
    f = TWO * z * z - delta
    return e * sigma, delta * f, sigma * f, delta, e


def _phi_hat(x: Gaussian, y: Gaussian, z: Gaussian) -> Coordinates:
    w = y * z
    f1 = (PHI[1] * w) ** 2 - (y**2 + PHI[2] * z**2) ** 2
    f2 = (y**2 + PHI[4] * z**2) ** 2 - (PHI[3] * w) ** 2
    f3 = y**4 + PHI[6] * w**2 + PHI[7] * z**4
    f4 = y**4 + PHI[8] * w**2 + PHI[9] * z**4
    return (PHI[0] * x * y * f1 * f4).bar, (PHI[5] * z**2 * f2 * f3).bar, (w * f2 * f4).bar


def _psi_hat(*coordinates: Gaussian) -> Coordinates:
    x, y, z = (c.bar for c in coordinates)
    h2, h3, h4 = (x**2 + PSI[n] * z**2 for n in (2, 3, 4))
    return PSI[1] * x * z**2 * h4, -y * h2 * h3, y * h2 * h4


def _to_affine(x: Gaussian, y: Gaussian, z: Gaussian, *_: Gaussian) -> Coordinates:
    inverse = z.bar * Gaussian((z * z.bar).re ** (P - 2))
    return x * inverse, y * inverse


def _lookup(table: Numbers, digit: Number) -> Numbers:
    return CURVE.signed(CURVE.unpack(table)[4 * (int(digit) >> 1) :][:4], digit)


def _is_zero(c: Operations, r: Numbers, a: Numbers) -> Any:
    return (r[0] == 1) == c.all(*(c.least(c.residue(half)) == 0 for half in a))


def _scale_extended(p: Numbers, rho: Number) -> Numbers:
    x, y, z, ta, tb = CURVE.unpack(p)
    return CURVE.pack([*(c * Gaussian(rho) for c in (x, y, z, ta * tb)), ONE])


def _is_factor(c: Operations, r: Numbers, drawn: Numbers) -> Any:
    return c.all(r[0] == drawn[0] % 2**127, (r[1] == 1) == c.any(r[0] == 0, r[0] == P))


@cache
def _image_multiples(lane: int) -> Callable[[int], Coordinates]:
    """Those of the generator, or of its image under φ, ψ or both."""
    return multiples(fourq.add, CURVE.multiple(EIGENVALUES[lane] % N))


def specifications(settings: Settings) -> Iterator[dict[str, Specification]]:
    method, formula = method_of(settings), CURVE.formula

    def odd_multiple(index: int) -> Coordinates:
        lane, index = divmod(index, method.base_multiples)
        return _image_multiples(lane)(2 * index + 1)

    yield field_specifications("fp", P)
    yield CURVE.specifications(method.comb)
    yield table_specifications("fourq", P, 2, settings)
    yield encoding_kernels.SPECIFICATIONS
    yield scalar_kernels.SPECIFICATIONS
    if width := method.window:
        window = recoding("fourq", N, count=method.digits, rows=width, weight=1, step=width)
        yield {"fourq_recode_window": window}
    yield {
        "fp_inverse_root": Specification(P, lambda a: a ** ((P - 3) // 4)),
        "fp2_add": formula(lambda a, b: [a + b]),
        "fp2_sub": formula(lambda a, b: [a - b]),
        "fp2_mul": formula(lambda a, b: [a * b]),
        "fp2_sqr": formula(lambda a: [a * a]),
        "fourq_uncache": formula(lambda s, d, _, z2: (s - d, s + d, z2)),
        "fourq_to_affine": formula(_to_affine),
        "fourq_tau": formula(_tau),
        "fourq_tau_dual": formula(_tau_dual),
        "fourq_phi_hat": formula(_phi_hat),
        "fourq_psi_hat": formula(_psi_hat),
        "fourq_lookup": Specification(P, _lookup, indices=("digit",)),
        "fourq_base_multiple": CURVE.lookup(odd_multiple),
        "fourq_is_zero": Specification(P, claim=_is_zero, rare=[[0, P], [P, 0], [0, 1]]),
        "fourq_parts_differ": DIFFER,
        "fourq_part_is_reduced": is_below(P),
        # The protected forms have these too.
        "fourq_small_multiple": Specification(
            EXACT, lambda doubled: [*fourq.encode64(CURVE.multiple(1 + doubled))]
        ),
        "fourq_factor": Specification(P, claim=_is_factor),
        "fourq_scale": Specification(P, lambda p, rho: [x * rho for x in p]),
        "fourq_scale_extended": Specification(P, _scale_extended),
        "fourq_negate_if": Specification(
            P, lambda a, coin: [x * (1 - 2 * coin[1]) for x in a], bits={"coin": lambda: 0}
        ),
    }
