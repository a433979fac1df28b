"""SchnorrQ signing, protected against side channels and faults."""

import random
from hashlib import sha512

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Case, Chip
from limbsmith.verify.specs.common.key_objects import seal
from limbsmith.verify.specs.common.protected import MaskedKey, damaged
from limbsmith.verify.specs.common.signatures import TEXT
from limbsmith.verify.specs.fourq.key_objects import SIGNING_KEY_SIZE, SIGNING_KIND
from limbsmith.verify.specs.fourq.protected import require_key, sample_key
from limbsmith.verify.specs.fourq.schnorrq import SCHEME
from limbsmith.verify.specs.function import BAD_KEY, MESSAGE, Check, out

KEYPAIR, SIGN = "schnorrq_protected_keypair", "schnorrq_protected_sign"


def _rest(seed: bytes) -> bytes:
    return sha512(seed).digest()[32:] + SCHEME.public_key(seed)


def sample_signing_key(seed: bytes) -> bytes:
    return seal(SIGNING_KIND, sample_key(sha512(seed).digest()[:32])[2:-4] + _rest(seed))


def require_signing_key(key: bytes, seed: bytes, when: str) -> None:
    require_key(key, sha512(seed).digest()[:32], when)
    if key[0] != SIGNING_KIND or key[-68:-4] != _rest(seed):
        raise Fault(f"{when}, the key object of the seed {seed.hex()} is wrong: {key.hex()}")


def _keypair_case(seed: bytes) -> Case:
    return Case((seed,), (None, SCHEME.public_key(seed)))


def signing_case(seed: bytes, message: bytes = b"") -> Case:
    return Case((sample_signing_key(seed), message), (SCHEME.sign(seed, message), None))


def _check_signing(chip: Chip, source: random.Random) -> None:
    seed, message = source.randbytes(32), source.randbytes(131)
    key = chip.expect(KEYPAIR, _keypair_case(seed)).output
    require_signing_key(key, seed, "when it is made")
    case = Case((key, message), signing_case(seed, message).outputs)
    renewed = chip.expect(SIGN, case, misalign=1).outputs[1]
    require_signing_key(renewed, seed, "after signing")
    if any(key[at : at + 32] == renewed[at : at + 32] for at in range(2, 130, 32)):
        raise Fault(f"signing does not renew the masks of the key object {key.hex()}")


def _check_damage(chip: Chip, source: random.Random) -> None:
    """The damage lies in what this key object has beyond that of an exchange."""
    bad = damaged(sample_signing_key(source.randbytes(32)), source, 130)
    chip.expect(SIGN, Case((bad, b""), (None, bad), BAD_KEY))


_KEY = MaskedKey(SIGNING_KEY_SIZE, require_signing_key)
_CHECKS = (
    Check("a message, and the key object is renewed", _check_signing, (KEYPAIR,)),
    Check("a damaged key", _check_damage),
)
FUNCTIONS = [
    _KEY.creation(KEYPAIR, "seed", _keypair_case, calls=(0, 2)),
    _KEY.use(
        SIGN, out("sig", 64), MESSAGE, signing_case, (TEXT, b""), *_CHECKS, calls=(0, 2, 4, 7)
    ),
]
