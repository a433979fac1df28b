"""Protected FourQ's key object, and the tests of its kernels."""

from __future__ import annotations

from dataclasses import dataclass

from limbsmith.generator.curves.fourq.constants import POSITIVE_BASIS
from limbsmith.verify.specs.common.kernel_tests import Numbers, Test
from limbsmith.verify.specs.common.signature_tests import seal
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.reference import G, Gaussian, N, P, Point

KEY_SIZE, SIGNING_KEY_SIZE = 134, 198
EXCHANGE_KIND, SIGNING_KIND = 3, 4


def blinded_scalar(k: int, share: int, blinding: Point) -> bytes:
    shares = ((x % N).to_bytes(32, "little") for x in (k - share, share))
    return fourq.encode64(blinding) + b"".join(shares)


def key_object(k: int, share: int, blinding: Point) -> bytes:
    """With the shares k − share and share."""
    return seal(EXCHANGE_KIND, blinded_scalar(k, share, blinding))


@dataclass(frozen=True)
class Contents:
    """Of a key object of either kind."""

    blinding: Point | None
    shares: tuple[int, int]

    @staticmethod
    def of(key: bytes) -> Contents:
        first, second = (int.from_bytes(key[at : at + 32], "little") for at in (66, 98))
        return Contents(fourq.decode(key[2:66]), (first, second))

    @property
    def scalar(self) -> int:
        return sum(self.shares) % N


def _congruent(xs: Numbers, ys: Numbers) -> bool:
    return [x % P for x in xs] == [y % P for y in ys]


def _scales_extended(r: Numbers, p: Numbers, rho: Numbers) -> bool:
    t = Gaussian(*p[6:8]) * Gaussian(*p[8:])
    return _congruent(r, [*(x * rho[0] for x in (*p[:6], t.re, t.im)), 1, 0])


def mask_parts(parts: Numbers, r: Numbers) -> list[int]:
    vectors = list(zip(r, POSITIVE_BASIS, strict=True))
    return [x + sum(weight * v[j] for weight, v in vectors) for j, x in enumerate(parts)]


def join_parts(masked: Numbers, parts: Numbers) -> list[int]:
    rows = [x + y for x, y in zip(masked, parts, strict=True)]
    return [sum((row >> n & 1) << j for j, row in enumerate(rows)) for n in range(80)]


KERNEL_TESTS: dict[str, Test] = {
    "fourq_small_multiple": lambda r, doubled: (
        bytes(r) == fourq.encode64(fourq.multiply(1 + doubled, G))
    ),
    "fourq_factor": lambda r, drawn: r == [x := drawn[0] % 2**127, x % P == 0],
    "fourq_scale": lambda r, p, rho: _congruent(r, [x * rho[0] for x in p]),
    "fourq_scale_extended": _scales_extended,
    "fourq_negate_if": lambda r, a, coin: _congruent(r, [x * (-1) ** coin[0] for x in a]),
    "fourq_select": lambda r, table, digit: r == table[8 * digit[0] :][:8],
    "fourq_share_sub": lambda r, a, b: r[0] == (a[0] - b[0]) % N,
    "fourq_mask_parts": lambda masked, parts, r: masked == mask_parts(parts, r),
    "fourq_join_parts": lambda digits, masked, parts: digits == join_parts(masked, parts),
}
