"""FourQ key exchange, protected against side channels and faults."""

import random
from functools import cache, partial

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Case
from ..common.key_objects import seal
from ..common.little_endian import number
from ..common.protected import MaskedKey
from ..function import out, public
from . import reference as fourq
from .ecdh import PEERS, agreement, public_key
from .key_objects import KEY_SIZE, Contents, key_object
from .reference import G, N

INIT, ECDH, ECDH64 = (f"fourq_protected_{name}" for name in ("init", "ecdh", "ecdh64"))


@cache
def sample_key(sk: bytes) -> bytes:
    source = random.Random(sk)
    blinding = fourq.multiply(source.getrandbits(24), G)
    return key_object(number(sk), source.randrange(N), blinding)


def exchange_case(sk: bytes, peer: bytes) -> Case:
    plain = agreement(sk, peer)
    shared = None if plain.status else plain.outputs[0]
    return Case((sample_key(sk), peer), (shared, None), plain.status)


def require_key(key: bytes, sk: bytes, when: str) -> Contents:
    contents = Contents.of(key)
    whole = seal(key[0], key[2:-4]) == key and contents.blinding not in (None, fourq.NEUTRAL)
    if not whole or contents.scalar != number(sk) % N:
        raise Fault(f"{when}, the key object of {sk.hex()} is wrong: {key.hex()}")
    return contents


def _is_renewed(before: bytes, after: bytes) -> bool:
    """An exchange gives a key object other shares, and ±3 times its point."""
    old, new = Contents.of(before), Contents.of(after)
    assert old.blinding
    x, y = fourq.multiply(3, old.blinding)
    return set(old.shares).isdisjoint(new.shares) and new.blinding in ((x, y), (-x, y))


def _usable(sk: bytes) -> bytes:
    """A scalar of 0 is refused, and a refusal draws its output, so its path is longer."""
    return sk if number(sk) % N else sk[::-1]


_KEY = MaskedKey(KEY_SIZE, INIT, partial(public_key, 32), require_key, _is_renewed, _usable)
_SHARED = out("shared", 32)
FUNCTIONS = [
    _KEY.creation("sk", fails_after=(0, 2)),
    _KEY.use(ECDH, _SHARED, public("peer", 32), exchange_case, PEERS[32], fails_after=range(9)),
    _KEY.use(ECDH64, _SHARED, public("peer", 64), exchange_case, PEERS[64]),
]
