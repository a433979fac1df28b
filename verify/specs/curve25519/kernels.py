"""The specifications of the kernels of X25519 and Ed25519."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import z3
from limbsmith.generator.curves.fixed_base import Comb
from limbsmith.generator.settings import Settings
from limbsmith.verify.proof.algebra.claims import Claims
from limbsmith.verify.specs.common.edwards import Curve, multiples
from limbsmith.verify.specs.curve25519 import reference as curve25519
from limbsmith.verify.specs.curve25519.reference import BASE, ORDER, A, D, P
from limbsmith.verify.specs.kernel import Specification, field_specifications, is_below

Numbers = Sequence[Any]
ROOT_OF_MINUS_ONE = pow(2, (P - 1) // 4, P)
CURVE = Curve("ed25519", P, D, lambda x: x, lambda x: (x,), multiples(curve25519.add, BASE))


def _choose(bit: Any, zero: Numbers, one: Numbers) -> Numbers:
    return [x + bit * (y - x) for x, y in zip(zero, one, strict=True)]


def x_double(x: Any, z: Any) -> Numbers:
    return (x * x - z * z) ** 2, 4 * x * z * (x * x + A * x * z + z * z)


def low_bits(encoded: Numbers) -> Any:
    """Of a number that comes with its bit 255."""
    return encoded[0] - encoded[1] * 2**255


def _start(encoded: Numbers) -> Numbers:
    u = low_bits(encoded)
    return *x_double(u, 1), u, 1, 1, u


def _step(ladder: Numbers, byte: Numbers, _: int) -> Numbers:
    (x1, z1, x2, z2, last, u), bit = ladder, byte[1]
    doubled = x_double(*_choose((bit - last) ** 2, (x1, z1), (x2, z2)))
    return *doubled, 4 * (x1 * x2 - z1 * z2) ** 2, 4 * u * (x1 * z2 - z1 * x2) ** 2, bit


def _finish(ladder: Numbers) -> Numbers:
    return x_double(*x_double(*x_double(*_choose(ladder[4], ladder[:2], ladder[2:4]))))


def _multipliers(unknown: Callable[..., Any], bits: int) -> list[dict[tuple[str, str], Any]]:
    radix = 1 << bits // 2
    keep, take = (unknown(name, high=radix - 1) * radix for name in ("keep", "take"))
    return [{("choice", "keep"): keep + 1 - bit, ("choice", "take"): take + bit} for bit in (0, 1)]


def _swap(pair: Numbers, choice: Numbers, bit: int) -> Numbers:
    return [pair[n ^ 2 * bit] * choice[n // 2] for n in range(4)]


def _encodes(c: Claims, r: Numbers, p: Numbers, inverse: Numbers) -> Any:
    x, y = (c.least(c.residue(coordinate) * c.residue(inverse[0])) for coordinate in p[:2])
    return r[0] == y + x % 2 * 2**255


def _decodes_negated(c: Claims, r: Numbers, encoded: Numbers) -> Any:
    """x² = u/v. If that has a root, the candidate's square is u/v or its negative."""
    sign, low = c.split(encoded[0], 255)
    y = c.residue(low)
    u, v = y * y - 1, D * y * y + 1
    x = u * (u * v) ** ((P - 5) // 8)
    fits, fits_turned = c.least(v * x * x - u) == 0, c.least(v * x * x + u) == 0
    x *= 1 + (ROOT_OF_MINUS_ONE - 1) * c.bit(fits_turned)
    root = c.least(x)
    x *= 1 - 2 * c.bit(root % 2 != sign)
    refused = z3.Or(low >= P, z3.Not(z3.Or(fits, fits_turned)), z3.And(root == 0, sign == 1))
    return z3.And((r[-1] == 1) == refused, c.congruent(r[:-1], (-x, y, 1, -x, y)))


def _has_small_order(c: Claims, r: Numbers, p: Numbers) -> Any:
    x, y = map(c.residue, p[:2])
    return (r[0] == 1) == (c.least(x * y * (x * x + y * y)) == 0)


def _clamps(_: Claims, r: Numbers, a: Numbers) -> Any:
    return r[0] == a[0] % 2**254 - a[0] % 8 + 2**254


def specifications(settings: Settings) -> dict[str, Specification]:
    return {
        **field_specifications("fp25519", P),
        **CURVE.specifications(Comb(settings.comb[0], settings.comb[1], ORDER)),
        "fp25519_add_scaled": Specification(P, lambda a, b: a + (A + 2) // 4 * b),
        "fp25519_select": Specification(P, lambda a, b, bit: _choose(bit, [a], [b])),
        "fp25519_root_power": Specification(P, lambda a: a ** ((P - 5) // 8)),
        "x25519_double": Specification(P, lambda p: x_double(*p)),
        "x25519_start": Specification(P, _start, bits={"u": lambda: 255}),
        "x25519_step": Specification(
            P,
            _step,
            bits={"byte": lambda mask: mask.bit_length() - 1},
            counts=[1 << n for n in range(8)],
        ),
        "x25519_finish": Specification(P, _finish),
        "x25519_encode": Specification(
            P, lambda x, w: x * w, reduced=True, claim=lambda _, r, *xs: (r[1] == 1) == (r[0] == 0)
        ),
        "x25519_swap": Specification(
            P,
            _swap,
            cases=_multipliers,
            proviso="if the multipliers' low halves are a 0 and a 1, as x25519_prepare_swap's are",
        ),
        "ed25519_to_montgomery": CURVE.formula(lambda x, y, z, *_: (z + y, z - y)),
        "ed25519_encode": Specification(P, claim=_encodes),
        "ed25519_has_small_order": Specification(P, claim=_has_small_order),
        "ed25519_clamp": Specification(P, claim=_clamps),
        "ed25519_decode_negated": Specification(
            P, claim=_decodes_negated, bits={"encoded": lambda: 255}
        ),
        "ed25519_scalar_is_reduced": is_below(ORDER),
    }
