"""The key object of protected X25519."""

from __future__ import annotations

from dataclasses import dataclass

from ..common.key_objects import seal
from ..common.little_endian import number, octets
from .montgomery_reference import Point, multiply
from .reference import ORDER, clamp

KIND, KEY_SIZE = 5, 174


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

    @property
    def sealed(self) -> bytes:
        numbers = b"".join(map(octets, (self.blinded, *self.r, *self.s)))
        return seal(KIND, self.factor.to_bytes(8, "little") + numbers)


def key_object(sk: bytes, factor: int, r: Point) -> bytes:
    """R is of prime order."""
    k = clamp(sk)
    return Contents(factor, k * pow(8 * factor, -1, ORDER) % ORDER, r, multiply(-k, r)).sealed
