"""Primes of each shape that the representations treat in a way of its own."""

import random

from hypothesis import strategies as st
from sympy import isprime, nextprime, prevprime

NAMED = {
    "p256": 2**256 - 2**224 + 2**192 + 2**96 - 1,
    "p384": 2**384 - 2**128 - 2**96 + 2**32 - 1,
    "p224": 2**224 - 2**96 + 1,
    "secp256k1": 2**256 - 2**32 - 977,
    "bn254": 0x30644E72E131A029B85045B68181585D97816A916871CA8D3C208C16D87CFD47,
    "sike434": 2**216 * 3**137 - 1,
    "shapeless": 0xB7E151628AED2A6ABF7158809CF4F3C762E7160F38B4DA56A784D9045190D05D,
}


@st.composite
def primes(draw, sizes):
    """Of any shape: random, next to a power of two, with a low half of ±1, or sparse."""
    bits = draw(st.sampled_from(sizes))
    least = 1 << bits - 1
    kind = draw(st.sampled_from(("random", "above", "below", "low", "sparse")))
    source = random.Random(draw(st.integers(0, 2**32)))
    if kind == "random":
        return prevprime(source.randrange(least + 2**16, 2 * least))
    if kind == "above":
        return nextprime(least + source.getrandbits(source.randrange(1, 20)))
    if kind == "below":
        return prevprime(2 * least - source.getrandbits(source.randrange(1, bits - 2)))
    while True:
        if kind == "low":
            low = source.randrange(8, bits - 16)
            p = source.getrandbits(bits - low) << low
        else:
            places = (source.randrange(1, bits) for _ in range(3))
            p = 2 * least + sum(source.choice((-1, 1)) << place for place in places)
        p += source.choice((-1, 1))
        if p.bit_length() == bits and isprime(p):
            return p
