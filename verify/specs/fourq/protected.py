"""FourQ key exchange, protected against side channels and faults."""

import random
from functools import cache

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Case, Chip
from limbsmith.verify.specs.common.key_objects import seal
from limbsmith.verify.specs.common.little_endian import number
from limbsmith.verify.specs.common.protected import MaskedKey, damaged, expect_refusal
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.ecdh import PEERS, agreement, public_key
from limbsmith.verify.specs.fourq.key_objects import KEY_SIZE, Contents, key_object
from limbsmith.verify.specs.fourq.reference import G, N
from limbsmith.verify.specs.function import BAD_KEY, Check, out, public

INIT, ECDH, ECDH64 = (f"fourq_protected_{name}" for name in ("init", "ecdh", "ecdh64"))


@cache
def sample_key(sk: bytes) -> bytes:
    source = random.Random(sk)
    blinding = fourq.multiply(source.getrandbits(24), G)
    return key_object(number(sk), source.randrange(N), blinding)


def _init_case(sk: bytes) -> Case:
    return Case((sk,), (None, public_key(32, sk)))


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


def _check_refreshing(chip: Chip, source: random.Random) -> None:
    """A new key object works, and an exchange gives it other shares and ±3 times its point."""
    sk, peer = source.randbytes(32), PEERS[32].good
    key = chip.expect(INIT, _init_case(sk)).output
    old = require_key(key, sk, "when it is made")
    key = chip.expect(ECDH, Case((key, peer), exchange_case(sk, peer).outputs)).outputs[1]
    new = require_key(key, sk, "after an exchange")
    assert old.blinding
    x, y = fourq.multiply(3, old.blinding)
    if set(old.shares) & set(new.shares) or new.blinding not in ((x, y), (-x, y)):
        raise Fault(f"an exchange does not renew the masks of the key object {key.hex()}")


def _check_rejections(chip: Chip, source: random.Random) -> None:
    """Each rejection leaves random bytes, and a key object as good or as damaged as it was."""
    key, peers = sample_key(sk := source.randbytes(32)), PEERS[32]
    for name, peer in (ECDH, peers.no_point), (ECDH, peers.small), (ECDH64, PEERS[64].no_point):
        left = expect_refusal(chip, name, Case((key, peer), (None, None), BAD_KEY)).outputs[1]
        require_key(left, sk, "after a rejection")
    for bad in damaged(key, source, 66), key[:66].ljust(KEY_SIZE, b"\xff"), seal(9, key[2:-4]):
        expect_refusal(chip, ECDH, Case((bad, peers.good), (None, bad), BAD_KEY))


# A scalar of 0 is avoided. It is refused, and a refusal draws its output, so its path is longer.
_KEY = MaskedKey(KEY_SIZE, require_key, usable=lambda sk: sk if number(sk) % N else sk[::-1])
_CHECKS = (
    Check("the key object is renewed", _check_refreshing, (INIT,)),
    Check("rejected keys", _check_rejections, (ECDH64,)),
)
_SHARED = out("shared", 32)
FUNCTIONS = [
    _KEY.creation(INIT, "sk", _init_case, calls=(0, 2)),
    _KEY.use(ECDH, _SHARED, public("peer", 32), exchange_case, PEERS[32], *_CHECKS, calls=range(9)),
    _KEY.use(ECDH64, _SHARED, public("peer", 64), exchange_case, PEERS[64]),
]
