"""The specifications of the kernels of protected X25519. A whole point is x, z and y."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import z3
from limbsmith.verify.proof.algebra.claims import Claims
from limbsmith.verify.specs.curve25519.kernels import ROOT_OF_MINUS_ONE, low_bits, x_double
from limbsmith.verify.specs.curve25519.reference import A, P
from limbsmith.verify.specs.kernel import Specification

Numbers = Sequence[Any]


def _quadratic(x1: Any, z1: Any, x2: Any, z2: Any) -> Numbers:
    """a, b and c of a·x² − 2b·x + c, whose roots are the x of the sum and of the difference."""
    b = (x1 * x2 + z1 * z2) * (x1 * z2 + x2 * z1) + 2 * A * x1 * x2 * z1 * z2
    return (x1 * z2 - x2 * z1) ** 2, b, (x1 * x2 - z1 * z2) ** 2


def _advance(ladder: Numbers) -> Numbers:
    a, _, c = _quadratic(*ladder[:4])
    return *x_double(*ladder[:2]), 4 * c, 4 * ladder[4] * a


def _add(p: Numbers, q: Numbers) -> Numbers:
    """The slope is rise/run, and the coordinates are over the common denominator z."""
    x1, x2, y1, y2, z = p[0] * q[1], q[0] * p[1], p[2] * q[1], q[2] * p[1], p[1] * q[1]
    rise, run = x1 * x1 + x1 * x2 + x2 * x2 + A * (x1 + x2) * z + z * z, (y1 + y2) * z
    x = rise**2 * z - run**2 * (A * z + x1 + x2)
    return run * x, run**3 * z, rise * (run**2 * x1 - x) - run**3 * y1


def _recover(u: Numbers, pair: Numbers) -> Numbers:
    (x, z, y), (x1, z1, x2, z2) = u, pair
    a, b, _ = _quadratic(x1, z1, x, z)
    scale = 2 * y * z * z1 * z2
    return scale * x1, scale * z1, b * z2 - a * x2


def _is_zero(c: Claims, function: Callable[..., Any], *terms: Any) -> Any:
    return c.least(function(*map(c.residue, terms))) == 0


def _z_is_zero(c: Claims, r: Numbers, *_: Numbers) -> Any:
    return (r[-1] == 1) == _is_zero(c, lambda z: z, r[1])


def _differ(c: Claims, r: Numbers, p: Numbers, q: Numbers) -> Any:
    return (r[0] == 0) == _is_zero(c, lambda x1, z1, x2, z2: x1 * z2 - x2 * z1, *p, *q)


def _is_inconsistent(claims: Claims, r: Numbers, ladder: Numbers) -> Any:
    def error(*cells: Any) -> Any:
        (a, b, c), (x, z) = _quadratic(*cells[:4]), cells[4:]
        return a * x * x - 2 * b * x * z + c * z * z

    return (r[0] == 0) == _is_zero(claims, error, *ladder)


def _is_off_curve(c: Claims, r: Numbers, p: Numbers) -> Any:
    on_curve = _is_zero(c, lambda x, z, y: x**3 + A * x * x * z + x * z * z - y * y * z, *p)
    return (r[0] == 1) == z3.Or(z3.Not(on_curve), _is_zero(c, lambda z: z, p[1]))


def _begins(c: Claims, r: Numbers, _: Numbers, drawn: Numbers) -> Any:
    return (r[-1] == 1) == _is_zero(c, lambda z: z, *drawn)


def _loads(_: Claims, r: Numbers, encoded: Numbers) -> Any:
    return z3.And(r[1] == 1, *(x == n % 2**255 for x, n in zip(r[::2], encoded, strict=True)))


def _lifts(c: Claims, r: Numbers, encoded: Numbers) -> Any:
    """If the cubic has a root, the candidate's square is the cubic or its negative."""
    x = c.residue(c.split(encoded[0], 255)[1])
    cubic = x**3 + A * x * x + x
    y = cubic * cubic ** ((P - 5) // 8)
    y *= 1 + (ROOT_OF_MINUS_ONE - 1) * c.bit(c.least(y * y + cubic) == 0)
    return z3.And((r[-1] == 0) == (c.least(y * y - cubic) == 0), c.congruent(r[:-1], (x, 1, y)))


SPECIFICATIONS = {
    "x25519_lift": Specification(P, claim=_lifts, bits={"encoded": lambda: 255}),
    "x25519_load": Specification(P, lambda x: (low_bits(x), 1), bits={"encoded": lambda: 255}),
    "x25519_load_point": Specification(P, claim=_loads),
    "x25519_clear_cofactor": Specification(
        P, lambda p: x_double(*x_double(*x_double(*p))), claim=_z_is_zero
    ),
    "x25519_differ": Specification(P, claim=_differ),
    "x25519_begin": Specification(P, lambda u, z: (1, 0, u[0] * z, u[1] * z), claim=_begins),
    "x25519_fold": Specification(P, lambda scaled: scaled[0] + scaled[1] * 2**256),
    "x25519_advance": Specification(P, _advance),
    "x25519_rescale": Specification(P, lambda x, z: x * z),
    "x25519_is_inconsistent": Specification(P, claim=_is_inconsistent),
    "x25519_is_off_curve": Specification(P, claim=_is_off_curve),
    "x25519_add": Specification(P, _add, claim=_z_is_zero),
    "x25519_recover": Specification(P, _recover),
    "x25519_negate": Specification(P, lambda a: -a),
}
