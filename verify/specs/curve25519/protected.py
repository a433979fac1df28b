"""X25519, protected against side channels and faults."""

import random
from functools import cache

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Case, Chip
from limbsmith.verify.specs.common.key_objects import seal
from limbsmith.verify.specs.common.protected import (
    MaskedKey,
    bad_source_check,
    damaged,
    expect_refusal,
)
from limbsmith.verify.specs.curve25519 import x25519 as plain
from limbsmith.verify.specs.curve25519.key_objects import KEY_SIZE, Contents, key_object
from limbsmith.verify.specs.curve25519.montgomery_reference import BASE, add, is_on_twist, multiply
from limbsmith.verify.specs.curve25519.reference import x25519
from limbsmith.verify.specs.curve25519.x25519 import OF_ORDER_8, ON_TWIST, PEER, PEERS
from limbsmith.verify.specs.function import BAD_KEY, OK, RNG, Check, Function, out, public

EPHEMERAL, STATIC, INIT = "x25519_ephemeral", "x25519_static", "x25519_static_init"


@cache
def sample_key(sk: bytes) -> bytes:
    source = random.Random(sk)
    return key_object(sk, source.getrandbits(64) | 1, multiply(source.getrandbits(24) + 1, BASE))


def ephemeral_case(sk: bytes, peer: bytes = PEER) -> Case:
    shared = x25519(sk, peer)
    return Case((sk, peer), (shared,)) if any(shared) else Case((sk, peer), (None,), BAD_KEY)


def static_case(sk: bytes, peer: bytes = PEER, key: bytes = b"") -> Case:
    shared = None if is_on_twist(peer) else ephemeral_case(sk, peer).outputs[0]
    return Case((key or sample_key(sk), peer), (shared, None), OK if shared else BAD_KEY)


def init_case(sk: bytes) -> Case:
    return Case((sk,), (None, x25519(sk)))


def require_key(key: bytes, sk: bytes, when: str) -> Contents:
    found = Contents.of(key)
    if found.factor < 2 or key != key_object(sk, found.factor, found.r):
        raise Fault(f"{when}, the key object of {sk.hex()} is wrong: {key.hex()}")
    return found


def _check_odd_peers(chip: Chip, source: random.Random) -> None:
    for peer in plain.ODD_PEERS:
        expect_refusal(chip, EPHEMERAL, ephemeral_case(source.randbytes(32), peer))


def _check_refreshing(chip: Chip, source: random.Random) -> None:
    """A new key object works, and an exchange gives it another factor and 2 to 255 times R."""
    sk = source.randbytes(32)
    key = chip.expect(INIT, init_case(sk)).output
    old = require_key(key, sk, "when it is made")
    renewed = chip.expect(STATIC, static_case(sk, key=key)).outputs[1]
    new, multiples = require_key(renewed, sk, "after an exchange"), [old.r]
    while len(multiples) < 255:
        multiples.append(add(multiples[-1], old.r))
    if new.factor == old.factor or new.r not in multiples[1:]:
        raise Fault(f"an exchange does not renew the masks of the key object {key.hex()}")


def _check_rejections(chip: Chip, source: random.Random) -> None:
    """Each rejection leaves random bytes in the output, and the key object as it was."""
    key = sample_key(source.randbytes(32))
    bad_keys = damaged(key, source), key[:80].ljust(KEY_SIZE, b"\xff"), seal(3, key[2:-4])
    for inputs in (key, ON_TWIST), (key, OF_ORDER_8), *((x, PEER) for x in bad_keys):
        expect_refusal(chip, STATIC, Case(inputs, (None, inputs[0]), BAD_KEY))


_KEY = MaskedKey(KEY_SIZE, require_key)
FUNCTIONS = [
    Function("x25519_ephemeral_public_key", (*plain.DERIVING, RNG), plain.deriving, benched=True),
    Function(
        EPHEMERAL,
        (*plain.AGREEING, RNG),
        lambda _, sk: (ephemeral_case(sk, peer) for peer in PEERS),
        checks=[
            Check(plain.ODD_TITLE, _check_odd_peers),
            bad_source_check(EPHEMERAL, ephemeral_case, (0, 1, 2, 9)),
        ],
        benched=True,
    ),
    _KEY.creation(INIT, "sk", init_case, calls=(0, 1, 2)),
    _KEY.use(
        STATIC,
        out("shared", 32),
        public("peer", 32),
        static_case,
        PEERS,
        Check("rejected keys", _check_rejections),
        Check("the key object is renewed", _check_refreshing, (INIT,)),
        calls=(0, 1, 2, 3, 4, 70),
    ),
]
