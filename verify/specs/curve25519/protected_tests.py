"""Protected X25519's key object, and the tests of its kernels."""

from __future__ import annotations

from dataclasses import dataclass
from math import gcd

from limbsmith.verify.specs.common.kernel_tests import Numbers, Test
from limbsmith.verify.specs.common.signature_tests import order_tests, seal
from limbsmith.verify.specs.curve25519.kernel_tests import congruent
from limbsmith.verify.specs.curve25519.reference import (
    ORDER,
    A,
    P,
    clamp,
    divide,
    number,
    octets,
    x_add,
    x_double,
)

KIND, KEY_SIZE = 5, 174
HALF_LIMBS = 2**4, 2**8, 2**16  # the radix is one of these, by the target
Point = tuple[int, int]  # on the Montgomery curve
BASE: Point = 9, 0x20AE19A1B8A086B4E01EDD2C7748D14C923D4D7E6D7C61B229E9C5A27ECED3D9


def cubic(x: int, z: int = 1) -> int:
    return x * (x * x + A * x * z + z * z) % P


def is_on_twist(u: bytes) -> bool:
    return pow(cubic(number(u) % 2**255), P // 2, P) == P - 1


def _third_point(slope: int, p: Point, other_x: int) -> Point:
    x = (slope * slope - A - p[0] - other_x) % P
    return x, (slope * (p[0] - x) - p[1]) % P


def add(p: Point, q: Point) -> Point:
    """Neither they nor their sum is the neutral point."""
    (x1, y1), (x2, y2) = p, q
    slope = divide(3 * x1 * x1 + 2 * A * x1 + 1, 2 * y1) if p == q else divide(y2 - y1, x2 - x1)
    return _third_point(slope, p, x2)


def multiply(k: int, p: Point) -> Point:
    total = p
    for bit in f"{k % ORDER:b}"[1:]:
        total = add(total, total)
        total = add(total, p) if bit == "1" else total
    return total


@dataclass(frozen=True)
class Contents:
    """Of a key object."""

    factor: int
    blinded: int
    r: Point
    s: Point

    @staticmethod
    def of(key: bytes) -> Contents:
        blinded, rx, ry, sx, sy = (number(key[at : at + 32]) for at in range(10, 170, 32))
        return Contents(number(key[2:10]), blinded, (rx, ry), (sx, sy))

    @staticmethod
    def made(sk: bytes, factor: int, r: Point) -> Contents:
        k = clamp(sk)
        return Contents(factor, k * pow(8 * factor, -1, ORDER) % ORDER, r, multiply(-k, r))

    @property
    def sealed(self) -> bytes:
        numbers = b"".join(map(octets, (self.blinded, *self.r, *self.s)))
        return seal(KIND, self.factor.to_bytes(8, "little") + numbers)


def key_object(sk: bytes, factor: int, r: Point) -> bytes:
    """R is of prime order."""
    return Contents.made(sk, factor, r).sealed


def _eight_times(r: Numbers, p: Numbers) -> bool:
    x, z = x_double(*x_double(*x_double(*p)))
    return [r[0] % P, r[1] % P, r[2]] == [x, z, z == 0]


def _begins(r: Numbers, u: Numbers, drawn: Numbers) -> bool:
    z = drawn[0] % P
    return [x % P for x in r] == [1, 0, u[0] * z % P, u[1] * z % P, z == 0]


def _quadratic(x1: int, z1: int, x2: int, z2: int) -> tuple[int, int, int]:
    """a, b and c of a·x² − 2b·x + c, whose roots are the x of the sum and of the difference."""
    b = (x1 * x2 + z1 * z2) * (x1 * z2 + x2 * z1) + 2 * A * x1 * x2 * z1 * z2
    return (x1 * z2 - x2 * z1) ** 2, b, (x1 * x2 - z1 * z2) ** 2


def _is_inconsistent(r: Numbers, ladder: Numbers) -> bool:
    """By the sum and the difference of P and Q, where the kernel takes those of P and U."""
    (a, b, c), (x, z) = _quadratic(*ladder[:4]), ladder[4:]
    return r == [(a * x * x - 2 * b * x * z + c * z * z) % P != 0]


def _prepares(r: Numbers, swaps: Numbers, index: int) -> bool:
    bit, (keep, take) = swaps[4] >> index & 1, r[2:]
    wanted = [1 - bit, bit, swaps[2]]
    gates = (
        [x % radix for x in wanted] == [keep % radix, take % radix, (keep ^ take) // radix]
        for radix in HALF_LIMBS
    )
    return r[:2] == [x % 2**29 or 1 for x in swaps[:2]] and any(gates)


def _swaps(r: Numbers, pair: Numbers, choice: Numbers) -> bool:
    """For any multipliers, not only those that swap."""

    def mixed(i: int, radix: int) -> int:
        places = range(0, 256, radix.bit_length() - 1)
        halves = ((pair[i] >> n) * choice[2] + (pair[i ^ 2] >> n) * choice[3] for n in places)
        return sum(x % radix << n for x, n in zip(halves, places, strict=True)) * choice[i // 2] % P

    return any([x % P for x in r] == [mixed(i, radix) for i in range(4)] for radix in HALF_LIMBS)


def _lifts(r: Numbers, encoded: Numbers) -> bool:
    x, z, y, no_root = r
    if no_root != is_on_twist(octets(encoded[0])) or (x, z) != (encoded[0] % 2**255, 1):
        return False
    return bool(no_root) or y * y % P == cubic(x)


def _adds(r: Numbers, p: Numbers, q: Numbers) -> bool:
    """Drawn points are not on the curve, so this takes the slope in the kernel's own form."""
    (x1, y1), (x2, y2), found = ((divide(x, z), divide(y, z)) for x, z, y in (p, q, r[:3]))
    if p[1] * q[1] * (y1 + y2) % P == 0:
        return r[3] == 1 and r[1] % P == 0
    slope = divide(x1 * x1 + x1 * x2 + x2 * x2 + A * (x1 + x2) + 1, y1 + y2)
    return r[3] == 0 and found == _third_point(slope, (x1, y1), x2)


def _recovered(x: int, z: int, y: int, x1: int, z1: int, x2: int, z2: int) -> Numbers:
    a, b, _ = _quadratic(x1, z1, x, z)
    scale = 2 * y * z * z1 * z2
    return scale * x1, scale * z1, b * z2 - a * x2


def _negated_ratio(r: Numbers, x: Numbers, y: Numbers, a: Numbers) -> bool:
    odd = a[0] | 1
    return x[0] >= odd or gcd(y[0], odd) > 1 or r[0] == odd - x[0] * pow(y[0], -1, odd) % odd


KERNEL_TESTS: dict[str, Test] = {
    **order_tests("ed25519", ORDER),
    "x25519_prepare_swap": _prepares,
    "x25519_swap": _swaps,
    "x25519_load": lambda r, encoded: r == [encoded[0] % 2**255, 1],
    "x25519_clear_cofactor": _eight_times,
    "x25519_differ": lambda r, p, q: r == [(p[0] * q[1] - q[0] * p[1]) % P != 0],
    "x25519_eighth": lambda r, sk: 8 * r[0] == clamp(octets(sk[0])),
    "x25519_begin": _begins,
    "x25519_swap_bits": lambda r, k, mask: r[0] == (k[0] ^ 2 * k[0] ^ mask[0]) % 2**256,
    "x25519_fold": congruent(lambda low, high: [low + (high << 256)]),
    "x25519_advance": congruent(lambda *x: [*x_double(*x[:2]), *x_add(*x[:5])]),
    "x25519_rescale": congruent(lambda x, z: [x * z]),
    "x25519_is_inconsistent": _is_inconsistent,
    "x25519_lift": _lifts,
    "x25519_load_point": lambda r, xy: r == [xy[0] % 2**255, 1, xy[1] % 2**255],
    "x25519_is_off_curve": lambda r, p: (
        r == [p[1] % P == 0 or p[2] ** 2 * p[1] % P != cubic(p[0], p[1])]
    ),
    "x25519_add": _adds,
    "x25519_recover": congruent(_recovered),
    "x25519_negate": congruent(lambda a: [-a]),
    "x25519_refresh_factor": lambda r, old, drawn: r == [x := old[0] ^ drawn[0] | 1, x == 1],
    "x25519_small_factor": lambda r, drawn: r == [2 + 254 * drawn[0] // 2**16],
    "x25519_hensel_divide": lambda r, x, a: r[0] * (a[0] | 1) == x[0] + (r[1] << 256),
    "x25519_negated_ratio": _negated_ratio,
    "x25519_reblind": lambda r, x, a, f: (
        a[0] < 2 or r[0] == x[0] * pow(a[0] | 1, -1, ORDER) * f[0] % ORDER
    ),
}
