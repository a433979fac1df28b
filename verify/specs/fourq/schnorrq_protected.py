"""SchnorrQ signing, protected against side channels and faults."""

from __future__ import annotations

import random
from hashlib import sha512
from typing import TYPE_CHECKING

from limbsmith.verify.errors import Fault
from limbsmith.verify.specs.common import protected as guard
from limbsmith.verify.specs.common.signature_tests import seal
from limbsmith.verify.specs.fourq import schnorrq
from limbsmith.verify.specs.fourq.protected import require_key, sample_key
from limbsmith.verify.specs.fourq.protected_tests import SIGNING_KEY_SIZE, SIGNING_KIND
from limbsmith.verify.specs.fourq.schnorrq import SCHEME
from limbsmith.verify.specs.function import (
    BAD_KEY,
    MESSAGE,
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

KEYPAIR, SIGN = "schnorrq_protected_keypair", "schnorrq_protected_sign"


def _rest(seed: bytes) -> bytes:
    return sha512(seed).digest()[32:] + SCHEME.public_key(seed)


def sample_signing_key(seed: bytes) -> bytes:
    return seal(SIGNING_KIND, sample_key(sha512(seed).digest()[:32])[2:-4] + _rest(seed))


def require_signing_key(key: bytes, seed: bytes, when: str) -> None:
    require_key(key, sha512(seed).digest()[:32], when)
    if key[0] != SIGNING_KIND or key[-68:-4] != _rest(seed):
        raise Fault(f"{when}, the key object of the seed {seed.hex()} is wrong: {key.hex()}")


def _keypair_case(_: Chip, seed: bytes) -> Case:
    return Case((seed,), (None, SCHEME.public_key(seed)))


def signing_case(seed: bytes, message: bytes = b"") -> Case:
    return Case((sample_signing_key(seed), message), (SCHEME.sign(seed, message), None))


def check_signing(chip: Chip, source: random.Random) -> None:
    seed, message = source.randbytes(32), source.randbytes(131)
    key = chip.expect(KEYPAIR, _keypair_case(chip, seed)).output
    require_signing_key(key, seed, "when it is made")
    case = Case((key, message), signing_case(seed, message).outputs)
    renewed = chip.expect(SIGN, case, misalign=1).outputs[1]
    require_signing_key(renewed, seed, "after signing")
    if any(key[at : at + 32] == renewed[at : at + 32] for at in range(2, 130, 32)):
        raise Fault(f"signing does not renew the masks of the key object {key.hex()}")


def check_failures(chip: Chip, source: random.Random) -> None:
    case = signing_case(seed := source.randbytes(32))
    damaged = bytearray(case.inputs[0])
    damaged[source.randrange(130, SIGNING_KEY_SIZE)] ^= 1 << source.randrange(8)
    chip.expect(SIGN, Case((bytes(damaged), b""), (None, bytes(damaged)), BAD_KEY))
    for answer in guard.check_bad_sources(chip, SIGN, case, [0, 2, 4, 7]):
        require_signing_key(answer.outputs[1], seed, "after a failure of the source")
    guard.check_bad_sources(chip, KEYPAIR, _keypair_case(chip, seed), [0, 2])


PROTOCOLS = [
    Protocol(
        {
            KEYPAIR: Operation((out(SIGNING_KEY_SIZE), out(32), SECRET, RNG), _keypair_case),
            SIGN: Operation((out(64), UPDATED, MESSAGE, RNG), lambda _, seed: signing_case(seed)),
        },
        [
            Check((SIGN, KEYPAIR), "a message, and the key object is renewed", check_signing),
            Check((SIGN, KEYPAIR), "a damaged key, and a source that goes wrong", check_failures),
        ],
        self_tests={
            "schnorrq_protected_self_test": schnorrq.PROTOCOLS[0].self_tests["schnorrq_self_test"]
        },
    )
]
