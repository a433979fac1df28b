"""SHA-512's compression function (FIPS 180-4), as one round in a loop."""

from collections.abc import Iterator
from functools import reduce
from itertools import count, islice
from operator import add, or_

from ..component import BuildOption, Component
from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number, Sum
from ..dsl.signature import Input, Output, byte_string, kernel, limb_array
from .copying import COPYING

ROUNDS = 80
SLIDE = 8  # rounds for which the working variables move up their array, before they are put back
HASH, BLOCK = byte_string(1).repeat(64), byte_string(1).repeat(128)


def _fractions(degree: int) -> Iterator[int]:
    """64 bits of the fractional part of that root of each prime."""
    for prime in (n for n in count(2) if all(n % d for d in range(2, n))):
        root = 0
        for bit in reversed(range(70)):
            if (root | 1 << bit) ** degree <= prime << 64 * degree:
                root |= 1 << bit
        yield root % 2**64


def _load_big_endian(eight: Ref) -> Number:
    return reduce(or_, (cell.load() << 56 - 8 * i for i, cell in enumerate(eight)))


def _store_big_endian(eight: Ref, word: Number) -> None:
    for i, cell in enumerate(eight):
        cell.store((word >> 56 - 8 * i).low(8))


def _rotate(x: Number, right: int) -> Number:
    """A shift of the word laid twice end to end."""
    width = 64 // x.b.bits
    whole, within = divmod(right, x.b.bits)
    return (Number(x.b, x.padded(width) * 2)[whole : whole + width + 1] >> within)[:width]


def _sum(*words: Number) -> Number:
    return reduce(add, map(Sum.of, words)).modulo(64 // words[0].b.bits)


def _round(variables: Ref, w: Number, k: Ref) -> None:
    """Eight words from h up to a become the eight that start one place higher."""
    h, g, f, e, d, c, b, a = (word.load() for word in variables[:8])
    t = _sum(_rotate(e, 14) ^ _rotate(e, 18) ^ _rotate(e, 41), w)
    t = _sum(t, g ^ e & (f ^ g), h)
    t = _sum(t, k.load())
    variables[4].store(_sum(t, d))
    t = _sum(t, _rotate(a, 28) ^ _rotate(a, 34) ^ _rotate(a, 39))
    variables[8].store(_sum(t, b ^ (a ^ b) & (b ^ c)))


def _advance(ring: Ref, t: Number) -> Number:
    """Word t of the message schedule. Word t + 16 takes its place."""
    x = ring.at(t + 1 & 15).load()
    following = _rotate(x, 1) ^ _rotate(x, 8) ^ x >> 7
    x = ring.at(t + 14 & 15).load()
    following = _sum(following, _rotate(x, 19) ^ _rotate(x, 61) ^ x >> 6)
    following = _sum(following, ring.at(t + 9 & 15).load())
    w = (place := ring.at(t)).load()
    place.store(_sum(following, w))
    return w


@kernel(
    "sha512_compress",
    "r = the hash value after one more block",
    Output("r", HASH, ("before",)),
    Input("before", HASH),
    Input("block", BLOCK),
)
def compress(b: Builder, r: Ref, before: Ref, block: Ref) -> None:
    constants = b.constant(
        "sha512_constants", limb_array(8, ROUNDS), *islice(_fractions(3), ROUNDS)
    )
    ring, variables = b.scratch(limb_array(8, 16)), b.scratch(limb_array(8, 8 + SLIDE))

    def in_reverse(index: Number) -> Ref:
        return variables[:8].at(index ^ 7)

    with b.loop(16) as loop:
        loop.walk(ring).store(_load_big_endian(loop.walk(block, 8)))
    with b.loop(8) as loop:
        in_reverse(loop.index()).store(_load_big_endian(loop.walk(before, 8)))
    with b.loop(ROUNDS // SLIDE) as outer:
        first, some = outer.carry(0, 15, secret=False), outer.walk(constants, SLIDE)
        with b.loop(SLIDE) as inner:
            t = inner.carry(first.value, 15, secret=False)
            _round(inner.walk(variables, 9, step=1), _advance(ring, t.value), inner.walk(some))
            t.value = t.value + 1 & 15
        first.value = t.value
        with b.loop(8) as inner:
            pair = inner.walk(variables, SLIDE + 1, step=1)
            pair[0].store(pair[SLIDE].load())
    with b.loop(8) as loop:
        word = _sum(in_reverse(loop.index()).load(), _load_big_endian(loop.walk(before, 8)))
        _store_big_endian(loop.walk(r, 8), word)


@kernel("sha512_start", "r = SHA-512's initial hash value", Output("r", HASH))
def start(b: Builder, r: Ref) -> None:
    data = b"".join(word.to_bytes(8, "big") for word in islice(_fractions(2), 8))
    first = b.constant("sha512_first_hash", HASH, *data)
    with b.loop(len(r)) as loop:
        loop.walk(r).store(loop.walk(first).load())


_OWN = BuildOption(
    "OWN_SHA512",
    "The application supplies SHA-512",
    "whether you supply ls_sha512_init, ls_sha512_update and ls_sha512_final",
)
SHA512 = Component(
    needs=(COPYING,),
    kernels=lambda _: [start, compress],
    runtime=("sha512",),
    interface="sha512",
    build_options=(_OWN,),
    widest_call=5,
)
