"""What signature schemes share: key objects, and tests of the kernels of hashing and scalars."""

import zlib
from collections.abc import Sequence
from functools import cache
from hashlib import sha512

from limbsmith.verify.specs.common.kernel_tests import Test

VERSION = 1
SCHNORRQ, ED25519 = 1, 2


def seal(kind: int, contents: bytes) -> bytes:
    body = bytes([kind, VERSION]) + contents
    return body + zlib.crc32(body).to_bytes(4, "little")


def signing_key(kind: int, seed: bytes, public_key: bytes) -> bytes:
    return seal(kind, sha512(seed).digest() + public_key)


def key_object_tests(stem: str) -> dict[str, Test]:
    def is_intact(answer: Sequence[int], key: Sequence[int], kind: int) -> bool:
        stored = bytes(key[:-1]) + key[-1].to_bytes(4, "little")
        return answer == [stored == seal(kind, stored[2:-4])]

    return {
        f"{stem}_checksum": lambda r, body: r == [zlib.crc32(bytes(body))],
        f"{stem}_is_intact": is_intact,
    }


def order_tests(stem: str, order: int) -> dict[str, Test]:
    return {
        f"{stem}_scalar_reduce": lambda r, x: r == [x[0] % order],
        f"{stem}_scalar_muladd": lambda r, a, b, c: r == [(a[0] * b[0] + c[0]) % order],
        f"{stem}_scalar_is_reduced": lambda r, a: r == [a[0] < order],
    }


@cache
def root_fractions(degree: int, count: int) -> list[int]:
    """64 bits of the fractional part of that root of each of the first primes."""
    from sympy import integer_nthroot, prime  # slow to import

    return [integer_nthroot(prime(n + 1) << 64 * degree, degree)[0] % 2**64 for n in range(count)]


def _words(data: Sequence[int]) -> list[int]:
    return [int.from_bytes(data[at : at + 8], "big") for at in range(0, len(data), 8)]


def _mix(x: int, *rotations: int) -> int:
    mixed = 0
    for right in rotations:
        mixed ^= (x << 64 | x) >> right
    return mixed % 2**64


def _compress(before: Sequence[int], block: Sequence[int]) -> list[int]:
    w = _words(block)
    while len(w) < 80:
        sigmas = (_mix(w[-15], 1, 8) ^ w[-15] >> 7) + (_mix(w[-2], 19, 61) ^ w[-2] >> 6)
        w.append((w[-16] + w[-7] + sigmas) % 2**64)
    a, b, c, d, e, f, g, h = start = _words(before)
    for word, k in zip(w, root_fractions(3, 80), strict=True):
        t1 = h + _mix(e, 14, 18, 41) + (e & f ^ ~e & g) + k + word
        t2 = _mix(a, 28, 34, 39) + (a & b ^ a & c ^ b & c)
        a, b, c, d, e, f, g, h = (t1 + t2) % 2**64, a, b, c, (d + t1) % 2**64, e, f, g
    return [(x + y) % 2**64 for x, y in zip(start, (a, b, c, d, e, f, g, h), strict=True)]


TESTS: dict[str, Test] = {
    "copy_byte": lambda r, a: r == a,
    "scalar_product": lambda r, a, b, c: r == [a[0] * b[0] + c[0]],
    "sha512_start": lambda r: _words(r) == root_fractions(2, 8),
    "sha512_compress": lambda r, before, block: _words(r) == _compress(before, block),
    **key_object_tests("signing_key"),
}
