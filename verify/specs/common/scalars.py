"""The specifications of the kernels of scalar arithmetic."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import z3
from limbsmith.generator.curves.fourq.constants import BASIS, OFFSET, POSITIVE_BASIS
from limbsmith.verify.proof.execution.values import Value, field, is_zero
from limbsmith.verify.specs.curve25519.reference import ORDER
from limbsmith.verify.specs.fourq.double_base import LAMBDA_PHI, LAMBDA_PSI
from limbsmith.verify.specs.fourq.reference import N
from limbsmith.verify.specs.kernel import EXACT, Specification

Numbers = Sequence[Any]
PART = 2**64
EIGENVALUES = 1, LAMBDA_PHI, LAMBDA_PSI, LAMBDA_PHI * LAMBDA_PSI


def _order_specifications(stem: str, order: int) -> dict[str, Specification]:
    return {
        f"{stem}_scalar_reduce": Specification(order, lambda wide: wide, reduced=True),
        f"{stem}_scalar_muladd": Specification(order, lambda a, b, c: a * b + c, reduced=True),
        f"{stem}_odd_residue": Specification(
            order, lambda k: k, claim=lambda _, r, k: r[0] % 2 == 1
        ),
    }


def part_range(j: int) -> tuple[int, int]:
    """A part still fits 64 bits with the last basis vector added, or signed without its offset."""
    least = max(0, -BASIS[3][j], OFFSET[j] - PART // 2)
    return least, min(PART, PART - BASIS[3][j], OFFSET[j] + PART // 2) - 1


def _decomposes(_: object, parts: Numbers, k: Numbers) -> Any:
    ranges = (z3.And(part_range(j)[0] <= x, x <= part_range(j)[1]) for j, x in enumerate(parts))
    total = sum(x * n for x, n in zip(parts, EIGENVALUES, strict=True))
    return z3.And((total - k[0]) % N == 0, *ranges)


def _mask_parts(parts: Numbers, weights: Numbers) -> Numbers:
    vectors = list(zip(weights, POSITIVE_BASIS, strict=True))
    return [x + sum(weight * v[j] for weight, v in vectors) for j, x in enumerate(parts)]


def _removes_offset(_: object, r: Numbers, parts: Numbers) -> Any:
    triples = zip(r, parts, OFFSET, strict=True)
    return z3.And(*(z3.Or(x == y - c, x == y - c + PART) for x, y, c in triples))


def _is_eighth(_: object, r: Numbers, sk: Numbers) -> Iterator[tuple[Value, Value]]:
    yield r[0], field(sk[0], 3, 251) | 2**251


def _refreshes(
    _: object, r: Numbers, old: Numbers, drawn: Numbers
) -> Iterator[tuple[Value, Value]]:
    yield r[0], (factor := old[0] ^ drawn[0] | 1)
    yield r[1], is_zero(factor ^ 1)


def _odd(a: Numbers) -> Any:
    return a[0] - a[0] % 2 + 1


def _divides(_: object, r: Numbers, x: Numbers, a: Numbers) -> Any:
    return r[0] * _odd(a) == x[0] + r[1] * 2**256


def _is_negated_ratio(_: object, r: Numbers, x: Numbers, y: Numbers, a: Numbers) -> Any:
    (s, t), odd = z3.Ints("s t"), _odd(a)  # whatever s and t are
    right = z3.And(r[0] >= 1, r[0] <= odd, (r[0] * y[0] + x[0]) % odd == 0)
    return z3.Implies(z3.And(x[0] < odd, s * y[0] + t * odd == 1), right)


def _reblinds(_: object, r: Numbers, x: Numbers, divisor: Numbers, factor: Numbers) -> Any:
    return z3.Implies(divisor[0] > 1, (r[0] * _odd(divisor) - x[0] * factor[0]) % ORDER == 0)


SPECIFICATIONS = {
    **_order_specifications("fourq", N),
    **_order_specifications("ed25519", ORDER),
    "fourq_scalar_negate": Specification(N, lambda a: -a, reduced=True),
    "fourq_scalar_over_56": Specification(N, lambda a: a * pow(56, -1, N), reduced=True),
    "fourq_share_sub": Specification(N, lambda a, b: a - b, reduced=True),
    "fourq_decompose": Specification(N, claim=_decomposes),
    "fourq_mask_parts": Specification(EXACT, _mask_parts),
    "fourq_remove_offset": Specification(EXACT, claim=_removes_offset),
    "x25519_eighth": Specification(EXACT, equations=_is_eighth),
    "x25519_refresh_factor": Specification(EXACT, equations=_refreshes),
    "x25519_small_factor": Specification(
        EXACT, claim=lambda _, r, drawn: r[0] == 2 + 254 * drawn[0] / 2**16
    ),
    "x25519_hensel_divide": Specification(EXACT, claim=_divides),
    "x25519_negated_ratio": Specification(
        EXACT, claim=_is_negated_ratio, proviso="if x is below a, and y is prime to it"
    ),
    "x25519_reblind": Specification(
        ORDER, claim=_reblinds, reduced=True, proviso="if the divisor is above 1"
    ),
}
