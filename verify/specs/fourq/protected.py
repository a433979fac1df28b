"""FourQ, protected against side channels and faults."""

from __future__ import annotations

import random
from functools import cache
from typing import TYPE_CHECKING

from limbsmith.verify.errors import Fault
from limbsmith.verify.specs.common import protected as guard
from limbsmith.verify.specs.common.signature_tests import seal
from limbsmith.verify.specs.fourq import ecdh as unprotected
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.ecdh import PEER, expected
from limbsmith.verify.specs.fourq.protected_tests import (
    KERNEL_TESTS,
    KEY_SIZE,
    Contents,
    key_object,
)
from limbsmith.verify.specs.fourq.reference import G, N
from limbsmith.verify.specs.function import (
    BAD_KEY,
    PUBLIC,
    RNG,
    SECRET,
    UPDATED,
    Case,
    Check,
    Operation,
    Protocol,
    out,
)

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Chip

INIT, ECDH, ECDH64 = (f"fourq_protected_{name}" for name in ("init", "ecdh", "ecdh64"))


@cache
def sample_key(sk: bytes) -> bytes:
    source = random.Random(sk)
    blinding = fourq.multiply(source.getrandbits(24), G)
    return key_object(int.from_bytes(sk, "little"), source.randrange(N), blinding)


def _init_case(_: Chip, sk: bytes) -> Case:
    return Case((sk,), (None, *expected("fourq_public_key", sk).outputs))


def exchange_case(sk: bytes, peer: bytes) -> Case:
    plain = expected("fourq_ecdh", sk, peer)
    return Case(
        (sample_key(sk), peer), (None if plain.status else plain.outputs[0], None), plain.status
    )


def _exchange(peer: bytes) -> Operation:
    def case(_: Chip, sk: bytes) -> Case:
        """A failure draws its output, so a scalar of 0 takes a longer path. Its status says so."""
        return exchange_case(sk if int.from_bytes(sk, "little") % N else sk[::-1], peer)

    return Operation((out(32), UPDATED, PUBLIC, RNG), case)


def require_key(key: bytes, sk: bytes, when: str) -> Contents:
    contents = Contents.of(key)
    whole = seal(key[0], key[2:-4]) == key and contents.blinding not in (None, fourq.NEUTRAL)
    if not whole or contents.scalar != int.from_bytes(sk, "little") % N:
        raise Fault(f"{when}, the key object of {sk.hex()} is wrong: {key.hex()}")
    return contents


def check_refreshing(chip: Chip, source: random.Random) -> None:
    """A new key object works, and an exchange gives it other shares and ±3 times its point."""
    sk, peer = source.randbytes(32), fourq.encode(PEER)
    key = chip.expect(INIT, _init_case(chip, sk)).output
    old = require_key(key, sk, "when it is made")
    key = chip.expect(ECDH, Case((key, peer), exchange_case(sk, peer).outputs)).outputs[1]
    new = require_key(key, sk, "after an exchange")
    assert old.blinding
    x, y = fourq.multiply(3, old.blinding)
    if set(old.shares) & set(new.shares) or new.blinding not in ((x, y), (-x, y)):
        raise Fault(f"an exchange does not renew the masks of the key object {key.hex()}")


def check_rejections(chip: Chip, source: random.Random) -> None:
    """Each leaves random bytes, and a key object that is as good or as damaged as it was."""
    sk, good = source.randbytes(32), fourq.encode(PEER)
    damaged = bytearray(key := sample_key(sk))
    damaged[source.randrange(66, KEY_SIZE)] ^= 1 << source.randrange(8)
    for name, given, peer in (
        (ECDH, key, b"\xff" * 32),
        (ECDH, key, fourq.encode((fourq.Gaussian(0, 1), fourq.ZERO))),
        (ECDH64, key, fourq.encode64((PEER[0], PEER[1] + fourq.ONE))),
        (ECDH, bytes(damaged), good),
        (ECDH, key[:66].ljust(KEY_SIZE, b"\xff"), good),
        (ECDH, seal(9, key[2:-4]), good),
    ):
        case = Case((given, peer), (None, None if given == key else given), BAD_KEY)
        shared, left = chip.expect(name, case).outputs
        if len(set(shared)) < 16:
            raise Fault(
                f"{name} rejects {peer.hex()}, and leaves {shared.hex()}, which is not random"
            )
        if given == key:
            require_key(left, sk, "after a rejection")


def check_bad_sources(chip: Chip, source: random.Random) -> None:
    sk = source.randbytes(32)
    case, calls = exchange_case(sk, fourq.encode(PEER)), list(range(9))
    for answer in guard.check_bad_sources(chip, ECDH, case, calls):
        require_key(answer.outputs[1], sk, "after a failure of the source")
    for answer in guard.check_bad_sources(chip, INIT, _init_case(chip, sk), [0, 2]):
        if any(answer.output):
            require_key(answer.output, sk, "after a failure of the source")


PROTOCOLS = [
    guard.PROTOCOL,
    Protocol(
        {
            INIT: Operation((out(KEY_SIZE), out(32), SECRET, RNG), _init_case),
            ECDH: _exchange(fourq.encode(PEER)),
            ECDH64: _exchange(fourq.encode64(PEER)),
        },
        [
            Check((ECDH, INIT), "the key object is renewed", check_refreshing),
            Check((ECDH, ECDH64), "rejected keys", check_rejections),
            Check((ECDH, INIT), "a source that goes wrong", check_bad_sources),
        ],
        lambda _: KERNEL_TESTS,
        fourq.P,
        benched=("fourq_select", "fourq_scale"),
        self_tests={
            "fourq_protected_self_test": unprotected.PROTOCOLS[0].self_tests["fourq_self_test"]
        },
    ),
]
