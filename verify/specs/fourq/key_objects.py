"""The key objects of protected FourQ."""

from __future__ import annotations

from dataclasses import dataclass

from limbsmith.verify.specs.common.key_objects import seal
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.reference import N, Point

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
