"""Curve25519 in Montgomery's form by the textbook: affine points, with their y."""

from ..common.little_endian import number
from .reference import ORDER, A, P, divide

Point = tuple[int, int]
BASE: Point = 9, 0x20AE19A1B8A086B4E01EDD2C7748D14C923D4D7E6D7C61B229E9C5A27ECED3D9


def cubic(x: int, z: int = 1) -> int:
    return x * (x * x + A * x * z + z * z) % P


def is_on_twist(u: bytes) -> bool:
    return pow(cubic(number(u) % 2**255), P // 2, P) == P - 1


def add(p: Point, q: Point) -> Point:
    """Neither they nor their sum is the neutral point."""
    (x1, y1), (x2, y2) = p, q
    slope = divide(3 * x1 * x1 + 2 * A * x1 + 1, 2 * y1) if p == q else divide(y2 - y1, x2 - x1)
    x = (slope * slope - A - x1 - x2) % P
    return x, (slope * (x1 - x) - y1) % P


def multiply(k: int, p: Point) -> Point:
    total = p
    for bit in f"{k % ORDER:b}"[1:]:
        total = add(total, total)
        total = add(total, p) if bit == "1" else total
    return total
