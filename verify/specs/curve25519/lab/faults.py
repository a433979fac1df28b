"""The functions of Curve25519 that `limbsmith fault` attacks, and the keys that they hold."""

import random
from functools import cache, partial
from itertools import accumulate, repeat

from limbsmith.verify.lab.faults import suites
from limbsmith.verify.lab.faults.bad_signatures import SignatureGroup, verifier_targets
from limbsmith.verify.lab.faults.calls import SMALL_MULTIPLES, KeyForm
from limbsmith.verify.lab.faults.keyed import KeyedCase
from limbsmith.verify.lab.faults.targets import FaultTarget, Setup
from limbsmith.verify.specs.common.little_endian import octets
from .. import key_objects, reference
from .. import montgomery_reference as montgomery
from ..ed25519 import SCHEME


class PlainScalar(KeyForm):
    def material(self, secret: bytes) -> list[bytes]:
        k = reference.clamp(secret)
        return [secret, octets(k), octets(k >> 3)]

    def public_key(self, secret: bytes, size: int = 32) -> bytes:
        return reference.x25519(secret)


@cache
def _static_key(secret: bytes, seed: int) -> bytes:
    source = random.Random(f"masks {seed}")
    point = montgomery.multiply(source.getrandbits(64), montgomery.BASE)
    return key_objects.key_object(secret, source.getrandbits(64) | 1, point)


@cache
def _small_xs() -> set[int]:
    return {x for x, _ in accumulate(repeat(montgomery.BASE, SMALL_MULTIPLES), montgomery.add)}


class StaticKey(PlainScalar):
    masked = slice(2, 10), slice(10, 42), slice(42, 106), slice(106, 170)

    def make(self, secret: bytes, masks: int) -> bytes:
        return _static_key(secret, masks)

    def is_weak(self, key: bytes) -> bool:
        held = key_objects.Contents.of(key)
        x = held.r[0] % reference.P
        return held.factor < 2**16 or x in _small_xs() or not reference.x_multiply(8, x)


def _exchange(keys: KeyForm, setup: Setup) -> list[KeyedCase]:
    source = random.Random(setup.seed)
    secret, peer = source.randbytes(32), reference.x25519(source.randbytes(32))
    _, y = reference.OF_ORDER_8
    bad_peers = {"a peer of order 8": octets(reference.divide(1 + y, 1 - y))}
    if keys.masked:
        bad_peers["a peer on the twist"] = octets(2)
    call = suites.call_of(setup, keys, secret, peer)
    return suites.exchange(call, reference.x25519(secret, peer), bad_peers)


def _public_key(setup: Setup) -> list[KeyedCase]:
    secret = random.Random(setup.seed).randbytes(32)
    return suites.new_key(suites.call_of(setup, PlainScalar(), secret))


def _plus(point: bytes, k: int) -> bytes:
    start = reference.decode(point) or reference.NEUTRAL
    return reference.encode(reference.add(start, reference.multiply(k, reference.BASE)))


_FEATURES = "x25519,x25519-protected"
_protected = partial(FaultTarget, features=_FEATURES, control="x25519")
TARGETS = [
    FaultTarget("x25519", _FEATURES, partial(_exchange, PlainScalar())),
    _protected("x25519_ephemeral", make=partial(_exchange, PlainScalar())),
    _protected("x25519_ephemeral_public_key", make=_public_key),
    _protected("x25519_static", make=partial(_exchange, StaticKey())),
    _protected(
        "x25519_static_init", make=partial(suites.key_making, StaticKey()), users=("x25519_static",)
    ),
    *verifier_targets(SignatureGroup(SCHEME, reference.ORDER, 64, _plus)),
]
