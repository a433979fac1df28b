"""The whole declarations of key exchange, plain and protected: names, and what each must refuse."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from limbsmith.verify.errors import Fault
from limbsmith.verify.specs.curve25519 import functions as curve25519
from limbsmith.verify.specs.curve25519 import protected as x25519_protected
from limbsmith.verify.specs.curve25519.reference import P, octets, x25519
from limbsmith.verify.specs.fourq import ecdh as fourq
from limbsmith.verify.specs.fourq import protected as fourq_protected
from limbsmith.verify.specs.fourq import reference as oracle
from limbsmith.verify.specs.function import BAD_KEY, OK, Case, Operation, Protocol

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Answer, Chip

RequireKey = Callable[[bytes, bytes, str], object]  # of a key object, its secret, and the occasion
_OPERATIONS: dict[str, Operation] = {
    name: operation
    for module in (fourq, curve25519, fourq_protected, x25519_protected)
    for protocol in module.PROTOCOLS
    for name, operation in protocol.operations.items()
}
_SMALL = (oracle.Gaussian(0, 1), oracle.ZERO)
OTHER_PEER = oracle.multiply(0x89ABCDE, oracle.G)
OFF_CURVE = oracle.encode64((fourq.PEER[0], fourq.PEER[1] + oracle.ONE))
# By the size of a key: one that is no point, one of small order, and a second good one.
FOURQ_PEERS = {
    32: (b"\xff" * 32, oracle.encode(_SMALL), oracle.encode(OTHER_PEER)),
    64: (OFF_CURVE, oracle.encode64(_SMALL), oracle.encode64(OTHER_PEER)),
}
_X25519_PEERS = (octets(curve25519.OF_ORDER_8), octets(P + 1), x25519(bytes(range(32, 64))))


def damaged(key: bytes) -> bytes:
    return key[:40] + bytes([key[40] ^ 0x10]) + key[41:]


def with_key_object(case: Case, position: int, require: RequireKey, secret: bytes) -> Case:
    """That output must be a key object of the secret. A good call must give it new masks."""

    def judge(answer: Answer) -> None:
        require(key := answer.outputs[position], secret, "after the call")
        if answer.status == OK and key in case.inputs:
            raise Fault("the key object's masks are not renewed")

    return replace(case, judge=judge)


def making_a_key(operation: Operation, names: str) -> Operation:
    """Its first parameter is a new key object."""
    key, *others = operation.named(names).parameters
    return replace(operation, parameters=(replace(key, key_object=True), *others))


def creation(operation: Operation, require: RequireKey, names: str) -> Operation:
    def samples(chip: Chip, k: bytes) -> list[Case]:
        return [with_key_object(operation.case(chip, k), 0, require, k)]

    return replace(making_a_key(operation, names), samples=samples)


def _exchange(
    name: str, names: str, case: Callable[[bytes, bytes], Case], peers: Sequence[bytes]
) -> Operation:
    def samples(chip: Chip, k: bytes) -> Iterator[Case]:
        yield _OPERATIONS[name].case(chip, k)
        yield from (case(k, peer) for peer in peers)

    return replace(_OPERATIONS[name].named(names), samples=samples)


def _static(
    name: str, case: Callable[[bytes, bytes], Case], peers: Sequence[bytes], require: RequireKey
) -> Operation:
    def samples(chip: Chip, k: bytes) -> Iterator[Case]:
        k = k if int.from_bytes(k, "little") % oracle.N else k[::-1]  # a scalar of 0 is refused
        key, good = _OPERATIONS[name].case(chip, k).inputs
        yield from (with_key_object(case(k, peer), 1, require, k) for peer in (good, *peers))
        yield Case((damaged(key), good), (None, damaged(key)), BAD_KEY)

    return replace(_OPERATIONS[name].named("shared key peer rng"), samples=samples)


def _fourq(name: str) -> Operation:
    points, case = fourq.FUNCTIONS[name][1], partial(fourq.expected, name)
    if not points:
        return _OPERATIONS[name].named("pk sk" if "public_key" in name else "out k")
    no_point, small, good = FOURQ_PEERS[len(points[0])]
    if "ecdh" in name:
        return _exchange(name, "shared sk peer", case, (no_point, small, good))
    outside = [small] * (name == "fourq_mul")
    return _exchange(name, "out k point", case, (no_point, *outside, good))


_FUNCTIONS = {
    **{name: _fourq(name) for name in fourq.FUNCTIONS},
    "x25519_public_key": _OPERATIONS["x25519_public_key"].named("pk sk"),
    "x25519": _exchange("x25519", "shared sk peer", curve25519.exchange, _X25519_PEERS),
    **{
        module.INIT: creation(_OPERATIONS[module.INIT], module.require_key, "key pk sk rng")
        for module in (fourq_protected, x25519_protected)
    },
    **{
        name: _static(
            name, fourq_protected.exchange_case, FOURQ_PEERS[size], fourq_protected.require_key
        )
        for name, size in ((fourq_protected.ECDH, 32), (fourq_protected.ECDH64, 64))
    },
    x25519_protected.PUBLIC_KEY: _OPERATIONS[x25519_protected.PUBLIC_KEY].named("pk sk rng"),
    x25519_protected.EPHEMERAL: _exchange(
        x25519_protected.EPHEMERAL,
        "shared sk peer rng",
        x25519_protected.ephemeral_case,
        _X25519_PEERS,
    ),
    x25519_protected.STATIC: _static(
        x25519_protected.STATIC,
        x25519_protected.static_case,
        _X25519_PEERS,
        x25519_protected.require_key,
    ),
}
PROTOCOLS = [Protocol(functions=_FUNCTIONS)]
