"""The specifications of SHA-512 and of CRC-32."""

import struct
import zlib
from functools import cache, reduce
from operator import xor

from ..integers import Operations
from ..kernel import COPY, Number, Numbers, Specification, gives

CRC_POLYNOMIAL, CRC_ONES = 0xEDB88320, 2**32 - 1


def _crcs(numbers: Numbers) -> Numbers:
    """The CRC-32 of the first 16-bit number, of the first two, and so on, a bit at a time."""
    crc, found = CRC_ONES, []
    for number in numbers:
        crc ^= number
        for _ in range(16):
            crc = crc >> 1 ^ crc % 2 * CRC_POLYNOMIAL
        found.append(crc ^ CRC_ONES)
    return found


@cache
def root_fractions(degree: int, count: int) -> list[int]:
    """64 bits of the fractional part of that root of each of the first primes."""
    from sympy import integer_nthroot, prime  # slow to import

    return [integer_nthroot(prime(n + 1) << 64 * degree, degree)[0] % 2**64 for n in range(count)]


def words_of(octets: Numbers, bits: int = 64) -> list[Number]:
    groups = (octets[at : at + bits // 8] for at in range(0, len(octets), bits // 8))
    return [sum(x << bits - 8 - 8 * n for n, x in enumerate(group)) for group in groups]


def octets_of(words: Numbers, bits: int = 64) -> Numbers:
    return [(x >> bits - 8 - 8 * n) % 256 for x in words for n in range(bits // 8)]


def rotations(x: Number, *counts: int, bits: int = 64) -> Number:
    return reduce(xor, ((x >> n) + (x % 2**n << bits - n) for n in counts))


def sum0(x: Number) -> Number:
    return rotations(x, 28, 34, 39)


def sum1(x: Number) -> Number:
    return rotations(x, 14, 18, 41)


def sigma0(x: Number) -> Number:
    return rotations(x, 1, 8) ^ x >> 7


def sigma1(x: Number) -> Number:
    return rotations(x, 19, 61) ^ x >> 6


def choice(x: Number, y: Number, z: Number, bits: int = 64) -> Number:
    return x & y ^ (2**bits - 1 - x) & z


def majority(x: Number, y: Number, z: Number) -> Number:
    return x & y ^ x & z ^ y & z


def first_hash() -> Numbers:
    return octets_of(root_fractions(2, 8))


def scheduled(c: Operations, w: Numbers) -> Number:
    """The word of the message schedule that follows these."""
    return c.wrapped(sigma1(w[-2]) + w[-7] + sigma0(w[-15]) + w[-16], 64)


def after_round(c: Operations, variables: Numbers, t: int, word: Number) -> Numbers:
    a, b, c_, d, e, f, g, h = variables
    t1 = h + sum1(e) + choice(e, f, g) + root_fractions(3, 80)[t] + word
    t2 = sum0(a) + majority(a, b, c_)
    return c.wrapped(t1 + t2, 64), a, b, c_, c.wrapped(d + t1, 64), e, f, g


def fed_forward(c: Operations, before: Numbers, variables: Numbers) -> Numbers:
    pairs = zip(words_of(before), variables, strict=True)
    return octets_of([c.wrapped(x + y, 64) for x, y in pairs])


def _compress(c: Operations, before: Numbers, block: Numbers) -> Numbers:
    """FIPS 180-4, section 6.4.2."""
    w = words_of(block)
    while len(w) < 80:
        w.append(scheduled(c, w))
    variables: Numbers = words_of(before)
    for t, word in enumerate(w):
        variables = after_round(c, variables, t, word)
    return fed_forward(c, before, variables)


SPECIFICATIONS = {
    "sha512_start": Specification(equations=gives(lambda _: first_hash()), substituted=True),
    "sha512_compress": Specification(equations=gives(_compress)),
    "sha512_copy": COPY,
    "guard_checksum": Specification(
        equations=gives(lambda c, body, pairs: [c.once(_crcs, tuple(body))[pairs - 1]]),
        looped=True,
        tested=lambda _, r, body, n: r == [zlib.crc32(struct.pack(f"<{n}H", *body[:n]))],
    ),
}
