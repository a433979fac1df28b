"""How each function holds its secret: bare, or blinded in a key object."""

from __future__ import annotations

import random
from dataclasses import dataclass
from functools import cache, lru_cache
from hashlib import sha512
from itertools import accumulate, repeat
from typing import ClassVar

from limbsmith.verify.specs.common import signature_tests as signatures
from limbsmith.verify.specs.curve25519 import protected_tests as x25519_protected
from limbsmith.verify.specs.curve25519 import reference as curve25519
from limbsmith.verify.specs.curve25519.reference import number, octets
from limbsmith.verify.specs.fourq import protected_tests as fourq_protected
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.reference import N
from limbsmith.verify.specs.fourq.schnorrq import SCHEME

_SMALL = 256  # multiples of the base point up to this are no secret


@dataclass(frozen=True)
class Bare:
    masked: ClassVar[tuple[slice, ...]] = ()  # the fields of the key that are random

    def make(self, sk: bytes, masks: int) -> bytes:
        """The seed `masks` alone decides the masks."""
        return sk

    def material(self, sk: bytes) -> list[bytes]:
        """The forms that the secret takes without a mask."""
        k = curve25519.clamp(sk)
        return [sk, octets(k), octets(k >> 3), octets(number(sk) % N)]

    def is_weak(self, key: bytes) -> bool:
        """Whether a mask can be guessed."""
        return False


@dataclass(frozen=True)
class SigningKey(Bare):
    def make(self, sk: bytes, masks: int) -> bytes:
        return signatures.signing_key(SCHEME.kind, sk, public_key_of(self, sk))

    def material(self, sk: bytes) -> list[bytes]:
        digest = sha512(sk).digest()
        return [sk, digest, octets(number(digest[:32]) % N)]


@cache
def _fourq_masks(seed: int) -> tuple[int, fourq.Point]:
    source = random.Random(f"masks {seed}")
    return source.randrange(N), fourq.multiply(source.randrange(N), fourq.G)


@cache
def _small_fourq_ys() -> set[fourq.Gaussian]:
    return {y for _, y in accumulate(repeat(fourq.G, _SMALL), fourq.add)}


def _is_known(point: fourq.Point | None) -> bool:
    return (
        not point
        or point[1] in _small_fourq_ys()
        or fourq.multiply(fourq.COFACTOR, point) == fourq.NEUTRAL
    )


@dataclass(frozen=True)
class FourQShares(Bare):
    masked = slice(2, 66), slice(66, 98), slice(98, 130)

    def make(self, sk: bytes, masks: int) -> bytes:
        return fourq_protected.key_object(number(sk), *_fourq_masks(masks))

    def is_weak(self, key: bytes) -> bool:
        held = fourq_protected.Contents.of(key)
        return any(min(x % N, -x % N) < 2**128 for x in held.shares) or _is_known(held.blinding)


@dataclass(frozen=True)
class SigningShares(FourQShares, SigningKey):
    def make(self, sk: bytes, masks: int) -> bytes:
        digest = sha512(sk).digest()
        shares = super().make(digest[:32], masks)[2:-4]
        rest = digest[32:] + public_key_of(self, sk)
        return signatures.seal(fourq_protected.SIGNING_KIND, shares + rest)


@dataclass(frozen=True)
class BlindingPoint(Bare):
    """In FourQlib's interface the secret is bare, and only this is kept between calls."""

    masked = slice(0, 32), slice(32, 64)

    def make(self, sk: bytes, masks: int) -> bytes:
        return fourq.encode64(_fourq_masks(masks)[1])

    def is_weak(self, key: bytes) -> bool:
        return _is_known(fourq.decode(key))


@dataclass(frozen=True)
class SigningPoint(BlindingPoint, SigningKey):
    pass


@lru_cache(maxsize=1024)
def public_key_of(keys: Bare, sk: bytes, size: int = 32) -> bytes:
    """FourQ's, compressed or not."""
    scalar = sha512(sk).digest()[:32] if isinstance(keys, SigningKey) else sk
    return (fourq.encode if size == 32 else fourq.encode64)(fourq.multiply(number(scalar), fourq.G))


@cache
def _static_key(sk: bytes, seed: int) -> bytes:
    source = random.Random(f"masks {seed}")
    point = x25519_protected.multiply(source.getrandbits(64), x25519_protected.BASE)
    return x25519_protected.key_object(sk, source.getrandbits(64) | 1, point)


@cache
def _small_montgomery_xs() -> set[int]:
    return {x for x, _ in accumulate(repeat(x25519_protected.BASE, _SMALL), x25519_protected.add)}


@dataclass(frozen=True)
class StaticKey(Bare):
    masked = slice(2, 10), slice(10, 42), slice(42, 106), slice(106, 170)

    def make(self, sk: bytes, masks: int) -> bytes:
        return _static_key(sk, masks)

    def is_weak(self, key: bytes) -> bool:
        held = x25519_protected.Contents.of(key)
        x = held.r[0] % curve25519.P
        return held.factor < 2**16 or x in _small_montgomery_xs() or not curve25519.x_multiply(8, x)
