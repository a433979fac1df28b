"""The specifications of SHA-256's kernels."""

from ..integers import Operations
from ..kernel import COPY, Numbers, Specification, gives
from .hashes import choice, majority, octets_of, root_fractions, rotations, words_of


def _fractions(degree: int, count: int) -> list[int]:
    return [x >> 32 for x in root_fractions(degree, count)]


def _compress(ops: Operations, before: Numbers, block: Numbers) -> Numbers:
    """FIPS 180-4, section 6.2.2."""
    w = words_of(block, bits=32)
    while len(w) < 64:
        sigma0 = rotations(w[-15], 7, 18, bits=32) ^ w[-15] >> 3
        sigma1 = rotations(w[-2], 17, 19, bits=32) ^ w[-2] >> 10
        w.append(ops.wrapped(sigma1 + w[-7] + sigma0 + w[-16], 32))
    a, b, c, d, e, f, g, h = before
    for word, constant in zip(w, _fractions(3, 64), strict=True):
        t1 = h + rotations(e, 6, 11, 25, bits=32) + choice(e, f, g, bits=32) + constant + word
        t2 = rotations(a, 2, 13, 22, bits=32) + majority(a, b, c)
        a, b, c, d, e, f, g, h = ops.wrapped(t1 + t2, 32), a, b, c, ops.wrapped(d + t1, 32), e, f, g
    return [ops.wrapped(x + y, 32) for x, y in zip(before, (a, b, c, d, e, f, g, h), strict=True)]


SPECIFICATIONS = {
    "sha256_start": Specification(equations=gives(lambda _: octets_of(_fractions(2, 8), bits=32))),
    "sha256_copy": COPY,
    "sha256_toggle": Specification(
        equations=gives(lambda _, block, byte: [x ^ byte[0] * 0x01010101 for x in block])
    ),
    "sha256_read": Specification(equations=gives(lambda _, a: words_of(a, bits=32))),
    "sha256_write": Specification(equations=gives(lambda _, a: octets_of(a, bits=32))),
    "sha256_compress": Specification(equations=gives(_compress)),
}
