"""X25519, protected against side channels and faults."""

import random
from functools import cache
from itertools import accumulate

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Case, Chip
from ..common.protected import MaskedKey, expect_refusal
from ..function import BAD_KEY, RNG, Check, Function
from . import x25519 as plain
from .key_objects import KEY_SIZE, Contents, key_object
from .montgomery_reference import BASE, add, is_on_twist, multiply
from .reference import x25519
from .x25519 import ON_TWIST, PEER, PEERS

EPHEMERAL, STATIC, INIT = "x25519_ephemeral", "x25519_static", "x25519_static_init"


@cache
def sample_key(sk: bytes) -> bytes:
    source = random.Random(sk)
    return key_object(sk, source.getrandbits(64) | 1, multiply(source.getrandbits(24) + 1, BASE))


def ephemeral_case(sk: bytes, peer: bytes = PEER) -> Case:
    shared = x25519(sk, peer)
    return Case((sk, peer), (shared,)) if any(shared) else Case((sk, peer), (None,), BAD_KEY)


def static_case(sk: bytes, peer: bytes = PEER, key: bytes = b"") -> Case:
    """A refusal leaves the key object as it was."""
    inputs = key or sample_key(sk), peer
    shared = None if is_on_twist(peer) else ephemeral_case(sk, peer).outputs[0]
    return Case(inputs, (shared, None)) if shared else Case(inputs, (None, inputs[0]), BAD_KEY)


def require_key(key: bytes, sk: bytes, when: str) -> Contents:
    found = Contents.of(key)
    if found.factor < 2 or key != key_object(sk, found.factor, found.r):
        raise Fault(f"{when}, the key object of {sk.hex()} is wrong: {key.hex()}")
    return found


def _check_odd_peers(chip: Chip, source: random.Random) -> None:
    for peer in plain.ODD_PEERS:
        expect_refusal(chip, EPHEMERAL, ephemeral_case(source.randbytes(32), peer))


def _is_renewed(before: bytes, after: bytes) -> bool:
    """An exchange gives a key object another factor, and 2 to 255 times its point R."""
    old, new = Contents.of(before), Contents.of(after)
    return new.factor != old.factor and new.r in list(accumulate([old.r] * 255, add))[1:]


_KEY = MaskedKey(KEY_SIZE, INIT, x25519, require_key, _is_renewed)
_SHARED, _, _PEER = plain.AGREEING
init_case = _KEY.making
FUNCTIONS = [
    Function("x25519_ephemeral_public_key", (*plain.DERIVING, RNG), plain.deriving, benched=True),
    Function(
        EPHEMERAL,
        (*plain.AGREEING, RNG),
        lambda _, sk: (ephemeral_case(sk, peer) for peer in PEERS),
        checks=[Check(plain.ODD_TITLE, _check_odd_peers)],
        fails_after=(0, 1, 2, 9),
        benched=True,
    ),
    _KEY.creation("sk", fails_after=(0, 1, 2)),
    _KEY.use(STATIC, _SHARED, _PEER, static_case, (*PEERS, ON_TWIST), fails_after=(*range(5), 70)),
]
