"""The specifications of FourQ's kernels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import z3
from limbsmith.generator.curves.fourq.method import method_of
from limbsmith.generator.settings import Settings
from limbsmith.verify.proof.algebra.claims import Claims
from limbsmith.verify.specs.common.edwards import Coordinates, Curve, multiples
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.double_base import LAMBDA_PHI, LAMBDA_PSI
from limbsmith.verify.specs.fourq.kernel_tests import phi_hat, psi_hat, tau, tau_dual
from limbsmith.verify.specs.fourq.reference import ONE, D, G, Gaussian, N, P, Point
from limbsmith.verify.specs.kernel import (
    COPY,
    Specification,
    field_specifications,
    is_below,
)

Numbers = Sequence[Any]
Pair: Callable[..., Any] = Gaussian  # whose halves may be polynomials here
_multiple = multiples(fourq.add, G)
CURVE = Curve("fourq", P, D, Pair, lambda x: (x.re, x.im), _multiple)


def _to_affine(x: Any, y: Any, z: Any, *_: Any) -> Coordinates:
    inverse = z.bar * Pair((z * z.bar).re ** (P - 2))
    return x * inverse, y * inverse


def _scale_extended(p: Numbers, rho: Any) -> Numbers:
    x, y, z, ta, tb = CURVE.unpack(p)
    return CURVE.pack([*(c * Pair(rho) for c in (x, y, z, ta * tb)), ONE])


def _is_negative(re: Any, im: Any) -> Any:
    return z3.If(re == 0, im, re) >= 2**126


def _encodes(_: Claims, r: Numbers, p: Numbers) -> Any:
    return z3.And(r[0] == p[2], r[1] == p[3] + z3.If(_is_negative(*p[:2]), 2**127, 0))


def _shares(_: Claims, r: Numbers, p: Numbers) -> Any:
    neutral = z3.And(p[2] == 1, p[3] == 0)
    return z3.And(r[0] == z3.If(neutral, 0, p[2]), r[1] == p[3], (r[2] == 1) == neutral)


def root_of_ratio(c: Claims, alpha: Any, gamma: Any, beta: Any) -> tuple[Any, Any]:
    """A root of (α + γi)/β, and whether there is none.

    If n² is the norm, then before the turn β·x² = χ·(α + γi), where χ is the quadratic character
    of t·β³. The turn multiplies x by i if χ is −1. If t is 0, so are α, γ and x.
    """
    norm = alpha**2 + gamma**2
    n = norm ** ((P + 1) // 4)
    half_t = alpha + n - 2 * n * c.bit(c.least(alpha + n) == 0)
    r = (2 * half_t * beta**3) ** ((P - 3) // 4)
    x = Pair(r * beta) * Pair(half_t, gamma)
    turn = c.bit(c.least(beta * (2 * x.re) ** 2 - 2 * half_t) != 0)
    return x * Pair(1 - turn, turn), c.least(n**2 - norm) != 0


def _decodes(c: Claims, r: Numbers, encoded: Numbers) -> Any:
    (_, y0), (sign, y1) = (c.split(half, 127) for half in encoded)
    y = Pair(c.residue(y0), c.residue(y1))
    v = D * y**2 + ONE
    ratio = (y**2 - ONE) * v.bar
    x, no_root = root_of_ratio(c, ratio.re, ratio.im, (v * v.bar).re)
    x0, x1 = c.least(x.re), c.least(x.im)
    x *= Pair(1 - 2 * c.bit(_is_negative(x0, x1) != (sign == 1)))
    refused = z3.Or(encoded[0] >= P, y1 >= P, no_root, z3.And(x0 == 0, x1 == 0, sign == 1))
    return z3.And((r[-1] == 1) == refused, c.congruent(r[:-1], CURVE.pack([x, y, ONE, x, y])))


def _decodes64(c: Claims, r: Numbers, encoded: Numbers) -> Any:
    x, y = CURVE.unpack([c.residue(number) for number in r[:4]])
    excess = y**2 - x**2 - ONE - D * x**2 * y**2
    valid = z3.And(*(n < P for n in encoded), c.least(excess.re) == 0, c.least(excess.im) == 0)
    point = (m == n for m, n in zip(r, [*encoded, 1, 0, *encoded], strict=False))
    return z3.And((r[-1] == 0) == valid, z3.Implies(valid, z3.And(*point)))


def _starts_with_zero(c: Claims, r: Numbers, p: Numbers) -> Any:
    return (r[0] == 1) == z3.And(*(c.least(c.residue(half)) == 0 for half in p[:2]))


def _is_factor(_: Claims, r: Numbers, drawn: Numbers) -> Any:
    return z3.And(r[0] == drawn[0] % 2**127, (r[1] == 1) == z3.Or(r[0] == 0, r[0] == P))


def specifications(settings: Settings) -> dict[str, Specification]:
    method, formula = method_of(settings), CURVE.formula

    def base_multiple(index: int) -> Coordinates:
        """The table goes on with the generator's images under φ, ψ and both."""
        lane, index = divmod(index, method.base_multiples)
        k = LAMBDA_PHI ** (lane & 1) * LAMBDA_PSI ** (lane >> 1) % N
        return CURVE.stored(*_multiples_of(k)(2 * index + 1))

    return {
        **field_specifications("fp", P),
        **CURVE.specifications(method.comb),
        "fp_inverse_root": Specification(P, lambda a: a ** ((P - 3) // 4)),
        "fp2_add": formula(lambda a, b: [a + b]),
        "fp2_sub": formula(lambda a, b: [a - b]),
        "fp2_mul": formula(lambda a, b: [a * b]),
        "fp2_sqr": formula(lambda a: [a * a]),
        "fourq_to_affine": formula(_to_affine),
        "fourq_tau": formula(tau),
        "fourq_tau_dual": formula(tau_dual),
        "fourq_phi_hat": formula(phi_hat),
        "fourq_psi_hat": formula(psi_hat),
        "fourq_base_multiple": CURVE.lookup(base_multiple),
        "fourq_select": Specification(P, lambda t, n: t[8 * int(n) :][:8], indices=("digit",)),
        "fourq_small_multiple": Specification(P, lambda n: [*fourq.encode64(_multiple(1 + n))]),
        "fourq_scale": Specification(P, lambda p, rho: [x * rho for x in p]),
        "fourq_scale_extended": Specification(P, _scale_extended),
        "fourq_negate_if": Specification(
            P, lambda a, coin: [x * (1 - 2 * coin[1]) for x in a], bits={"coin": lambda: 0}
        ),
        "fourq_encode": Specification(P, claim=_encodes),
        "fourq_encode64": COPY,
        "fourq_shared_secret": Specification(P, claim=_shares),
        "fourq_decode64": Specification(
            P, claim=_decodes64, bits={"encoded": lambda: 127}, accepted=4
        ),
        "fourq_decode": Specification(P, claim=_decodes, bits={"encoded": lambda: 127}),
        "fourq_is_zero": Specification(P, claim=_starts_with_zero),
        "fourq_factor": Specification(P, claim=_is_factor),
        "fourq_scalar_is_reduced": is_below(N),
        "fourq_part_is_reduced": is_below(P),
    }


@cache
def _multiples_of(k: int) -> Callable[[int], Point]:
    return multiples(fourq.add, _multiple(k))
