"""Makes keys and peers' keys for a leakage test, faster than the traces that they are for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import accumulate, islice, repeat
from typing import TypeVar

import numpy as np
from limbsmith.verify.lab.cores.core import Bytes
from limbsmith.verify.specs.curve25519 import protected_tests as static
from limbsmith.verify.specs.curve25519 import reference as curve25519
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.protected_tests import key_object
from limbsmith.verify.specs.fourq.reference import Gaussian, P, Point
from numpy.random import Generator

T = TypeVar("T")

SIZE = 32  # of a secret
SCALAR, BLINDING = "SCALAR_RANDOMIZATION", "POINT_BLINDING"
PROJECTIVE = "PROJECTIVE_RANDOMIZATION"
SCALAR_BLINDING, ADDRESSES = "SCALAR_BLINDING", "ADDRESS_RANDOMIZATION"


def rows(strings: Sequence[bytes]) -> Bytes:
    joined = np.frombuffer(b"".join(strings), np.uint8)
    return joined.reshape(len(strings), len(strings[0]))


def random_strings(numbers: Generator) -> Iterator[bytes]:
    while True:
        block = numbers.bytes(64 * SIZE)
        yield from (block[at : at + SIZE] for at in range(0, len(block), SIZE))


_Pair = tuple[int, int]


def _times(a: _Pair, b: _Pair) -> _Pair:
    return (a[0] * b[0] - a[1] * b[1]) % P, (a[0] * b[1] + a[1] * b[0]) % P


def fourq_walk(numbers: Generator) -> Iterator[Point]:
    """A + nB for random A and B: any two are independent, and each costs one addition.

    The oracle's addition would take longer than the trace. This is the one of Hisil et al. for
    distinct points, which needs no curve constant, on bare integers and with one inversion.
    """
    found = filter(None, (fourq.decode(x) for x in random_strings(numbers)))
    (x, y), (u, v) = ([(c.re, c.im) for c in point] for point in islice(found, 2))
    uv = _times(u, v)
    while True:
        xy, yv, xu, xv, yu = _times(x, y), _times(y, v), _times(x, u), _times(x, v), _times(y, u)
        under_x, under_y = (yv[0] - xu[0], yv[1] - xu[1]), (xv[0] - yu[0], xv[1] - yu[1])
        re, im = _times(under_x, under_y)
        scale = pow(re * re + im * im, -1, P)
        inverse = re * scale, -im * scale
        x = _times(_times((xy[0] + uv[0], xy[1] + uv[1]), under_y), inverse)
        y = _times(_times((xy[0] - uv[0], xy[1] - uv[1]), under_x), inverse)
        yield Gaussian(*x), Gaussian(*y)


def fourq_peers(numbers: Generator) -> Iterator[bytes]:
    return map(fourq.encode, fourq_walk(numbers))


def fourq_peers64(numbers: Generator) -> Iterator[bytes]:
    return map(fourq.encode64, fourq_walk(numbers))


def montgomery_peers(numbers: Generator) -> Iterator[bytes]:
    """Points of the curve, and none of its twist, which the static form refuses."""
    p, a = curve25519.P, curve25519.A
    for u in (curve25519.number(x) % p for x in random_strings(numbers)):
        if pow(u * (u * u + a * u + 1), p // 2, p) == 1:
            yield curve25519.octets(u)


@dataclass(frozen=True)
class Masks:
    """What a key object's masks are made from. Those of a countermeasure that is off never vary."""

    numbers: Generator
    fixed: Callable[[], Generator]
    off: Collection[str]
    held: bool  # none varies

    def of(self, switch: str, stream: Callable[[Generator], Iterator[T]]) -> Iterator[T]:
        if self.held or switch in self.off:
            return repeat(next(stream(self.fixed())))
        return stream(self.numbers)

    def seeds(self) -> Iterator[int]:
        """For the emulated random source."""
        return (int.from_bytes(x[:8]) for x in self.of("", random_strings))


Inputs = Callable[[bytes, bytes], Sequence[bytes]]  # a call's, from a secret and a peer's key


def bare(masks: Masks) -> Inputs:
    return lambda secret, peer: (secret, peer)


def fourq_keys(masks: Masks) -> Inputs:
    """As `init` would leave them. Running it would take most of a campaign's time."""
    shares = map(curve25519.number, masks.of(SCALAR, random_strings))
    points = masks.of(BLINDING, fourq_walk)
    return lambda k, peer: (key_object(curve25519.number(k), next(shares), next(points)), peer)


def fourqlib_agreement(masks: Masks) -> Inputs:
    points = masks.of(BLINDING, fourq_peers64)
    return lambda secret, peer: (secret, peer, next(points))


def fourqlib_product(masks: Masks) -> Inputs:
    """It clears the cofactor, since the peers are any points of the curve."""
    points = masks.of(BLINDING, fourq_peers64)
    return lambda secret, peer: (peer, next(points), secret, b"\1")


@cache
def _base_table() -> list[list[static.Point]]:
    """Row i has 1 to 256 times 256^i times Curve25519's base point."""
    table, point = [], static.BASE
    for _ in range(SIZE):
        table.append(list(accumulate(repeat(point, 256), static.add)))
        point = table[-1][-1]
    return table


def _times_base(k: int) -> static.Point:
    digits = zip(_base_table(), curve25519.octets(k % curve25519.ORDER), strict=True)
    return reduce(static.add, (row[digit - 1] for row, digit in digits if digit))


def static_keys(masks: Masks) -> Inputs:
    """As `init` would leave them, which a shipped image need not have. R is t times the base."""
    factors = (max(int.from_bytes(x[:8]), 2) for x in masks.of(SCALAR_BLINDING, random_strings))
    logarithms = map(curve25519.number, masks.of("", random_strings))

    def make(secret: bytes, peer: bytes) -> tuple[bytes, bytes]:
        k, factor, t = curve25519.clamp(secret), next(factors), next(logarithms)
        blinded = k * pow(8 * factor, -1, curve25519.ORDER) % curve25519.ORDER
        return static.Contents(factor, blinded, _times_base(t), _times_base(-k * t)).sealed, peer

    return make
