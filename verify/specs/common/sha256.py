"""The specifications of SHA-256's kernels."""

from functools import reduce
from operator import xor

from ..integers import Operations
from ..kernel import COPY, Number, Numbers, Specification, gives
from .hashes import majority, root_fractions


def _words(octets: Numbers) -> list[Number]:
    fours = (octets[at : at + 4] for at in range(0, len(octets), 4))
    return [sum(x << 24 - 8 * n for n, x in enumerate(four)) for four in fours]


def _octets(words: Numbers) -> Numbers:
    return [(x >> 24 - 8 * n) % 256 for x in words for n in range(4)]


def _fractions(degree: int, count: int) -> list[int]:
    return [x >> 32 for x in root_fractions(degree, count)]


def _rotations(x: Number, *counts: int) -> Number:
    return reduce(xor, ((x >> n) + (x % 2**n << 32 - n) for n in counts))


def _compress(ops: Operations, before: Numbers, block: Numbers) -> Numbers:
    """FIPS 180-4, section 6.2.2."""
    w = _words(block)
    while len(w) < 64:
        sigma0 = _rotations(w[-15], 7, 18) ^ w[-15] >> 3
        sigma1 = _rotations(w[-2], 17, 19) ^ w[-2] >> 10
        w.append(ops.wrapped(sigma1 + w[-7] + sigma0 + w[-16], 32))
    a, b, c, d, e, f, g, h = before
    for word, constant in zip(w, _fractions(3, 64), strict=True):
        t1 = h + _rotations(e, 6, 11, 25) + (e & f ^ (2**32 - 1 - e) & g) + constant + word
        t2 = _rotations(a, 2, 13, 22) + majority(a, b, c)
        a, b, c, d, e, f, g, h = ops.wrapped(t1 + t2, 32), a, b, c, ops.wrapped(d + t1, 32), e, f, g
    return [ops.wrapped(x + y, 32) for x, y in zip(before, (a, b, c, d, e, f, g, h), strict=True)]


SPECIFICATIONS = {
    "sha256_start": Specification(equations=gives(lambda _: _octets(_fractions(2, 8)))),
    "sha256_copy": COPY,
    "sha256_toggle": Specification(
        equations=gives(lambda _, block, byte: [x ^ byte[0] * 0x01010101 for x in block])
    ),
    "sha256_read": Specification(equations=gives(lambda _, a: _words(a))),
    "sha256_write": Specification(equations=gives(lambda _, a: _octets(a))),
    "sha256_compress": Specification(equations=gives(_compress)),
}
