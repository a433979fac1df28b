"""FourQ key exchange and scalar multiplication."""

import random
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Case, Chip
from limbsmith.verify.harness.prototype import Parameter
from ..common.little_endian import number, octets
from ..function import BAD_KEY, OK, Check, Function, out, public, secret
from . import reference as fourq
from .reference import G


class Peers(NamedTuple):
    """Public keys of one size, in the order of a function's samples."""

    good: bytes
    no_point: bytes
    small: bytes  # of order 4
    other: bytes  # a second good one


PEER, _OTHER = fourq.multiply(0x1234567, G), fourq.multiply(0x89ABCDE, G)
_OF_ORDER_4 = (fourq.Gaussian(0, 1), fourq.ZERO)
_OFF_CURVE = (PEER[0], PEER[1] + fourq.ONE)
_OUTSIDE = fourq.encode64(fourq.add(PEER, _OF_ORDER_4))  # on the curve, but not in the subgroup
PEERS = {
    32: Peers(fourq.encode(PEER), b"\xff" * 32, *map(fourq.encode, (_OF_ORDER_4, _OTHER))),
    64: Peers(*map(fourq.encode64, (PEER, _OFF_CURVE, _OF_ORDER_4, _OTHER))),
}
_WIDE, _NO_POINT = PEERS[64], PEERS[64].no_point


@lru_cache(512)
def product(k: bytes, point: fourq.Point = G, factor: int = 1) -> fourq.Point:
    return fourq.multiply(factor * number(k), point)


def public_key(size: int, sk: bytes) -> bytes:
    return (fourq.encode if size == 32 else fourq.encode64)(product(sk))


@lru_cache
def agreement(sk: bytes, peer: bytes) -> Case:
    shared = fourq.ecdh(sk, peer)
    return Case((sk, peer), (shared or bytes(32),), OK if shared else BAD_KEY)


def _unchecked_multiple(k: bytes, encoded: bytes) -> Case:
    if point := fourq.decode(encoded):
        return Case((k, encoded), (fourq.encode64(product(k, point)),))
    return Case((k, encoded), (bytes(64),), BAD_KEY)


def _multiple(k: bytes, encoded: bytes) -> Case:
    point = fourq.decode(encoded)
    if point and product(octets(fourq.N), point) != fourq.NEUTRAL:
        return Case((k, encoded), (bytes(64),), BAD_KEY)
    return _unchecked_multiple(k, encoded)


def _check_secret_point(chip: Chip, source: random.Random) -> None:
    k = source.randbytes(32)
    first, second = (chip.operate("fourq_mul", k, fourq.encode64(x)).run for x in (G, PEER))
    if (first.path, first.residue) != (second.path, second.residue):
        raise Fault("fourq_mul: its path, or what it leaves behind, depends on the point")


def _on_base(name: str, result: Parameter, scalar: str, variant: bool = True) -> Function:
    def samples(_: Chip, k: bytes) -> list[Case]:
        return [Case((k,), (public_key(result.size, k),))]

    return Function(name, (result, secret(scalar)), samples, benched=True, variant=variant)


def _on_point(
    name: str,
    parameters: tuple[Parameter, ...],
    case: Callable[[bytes, bytes], Case],
    points: Sequence[bytes],
    rejected: Sequence[bytes],
    *checks: Check,
    variant: bool = True,
) -> Function:
    """`points` are those of its samples. The `rejected` ones are tried under interrupts."""

    def check_rejections(chip: Chip, source: random.Random) -> None:
        for point in rejected:
            chip.expect(name, case(source.randbytes(32), point), interrupts=True)

    return Function(
        name,
        parameters,
        lambda _, k: map(partial(case, k), points),
        checks=[Check("rejected keys", check_rejections), *checks],
        benched=True,
        variant=variant,
    )


def self_test(k: bytes) -> bytes:
    return fourq.ecdh(k, public_key(32, k)) or b""


_MULTIPLYING = out("out", 64), secret("k"), public("point", 64)
_AGREEING = out("shared", 32), secret("sk")
_PEER32, _PEER64 = public("peer", 32), public("peer", 64)
_SECRET_POINT = Check("a secret point", _check_secret_point)
_NONE_SMALL = _WIDE.good, _NO_POINT, _WIDE.other
_REFUSED = PEERS[32].no_point, PEERS[32].small
FUNCTIONS = [
    _on_base("fourq_public_key", out("pk", 32), "sk", variant=False),
    _on_base("fourq_public_key64", out("pk", 64), "sk"),
    _on_base("fourq_mul_base", out("out", 64), "k"),
    _on_point("fourq_mul", _MULTIPLYING, _multiple, _WIDE, (_NO_POINT, _OUTSIDE), _SECRET_POINT),
    _on_point("fourq_mul_unchecked", _MULTIPLYING, _unchecked_multiple, _NONE_SMALL, (_NO_POINT,)),
    _on_point("fourq_ecdh", (*_AGREEING, _PEER32), agreement, PEERS[32], _REFUSED, variant=False),
    _on_point("fourq_ecdh64", (*_AGREEING, _PEER64), agreement, _WIDE, (_NO_POINT,)),
]
