"""SchnorrQ signing, protected against side channels and faults."""

from hashlib import sha512

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Case
from ..common.key_objects import seal
from ..common.protected import MaskedKey
from ..common.signatures import TEXT
from ..function import MESSAGE, out
from .key_objects import SIGNING_KEY_SIZE, SIGNING_KIND
from .protected import require_key, sample_key
from .schnorrq import SCHEME

KEYPAIR, SIGN = "schnorrq_protected_keypair", "schnorrq_protected_sign"


def _rest(seed: bytes) -> bytes:
    return sha512(seed).digest()[32:] + SCHEME.public_key(seed)


def sample_signing_key(seed: bytes) -> bytes:
    return seal(SIGNING_KIND, sample_key(sha512(seed).digest()[:32])[2:-4] + _rest(seed))


def require_signing_key(key: bytes, seed: bytes, when: str) -> None:
    require_key(key, sha512(seed).digest()[:32], when)
    if key[0] != SIGNING_KIND or key[-68:-4] != _rest(seed):
        raise Fault(f"{when}, the key object of the seed {seed.hex()} is wrong: {key.hex()}")


def signing_case(seed: bytes, message: bytes = b"") -> Case:
    return Case((sample_signing_key(seed), message), (SCHEME.sign(seed, message), None))


def _is_renewed(before: bytes, after: bytes) -> bool:
    """Signing changes both coordinates of the blinding point, and both shares."""
    return all(before[at : at + 32] != after[at : at + 32] for at in range(2, 130, 32))


_KEY = MaskedKey(SIGNING_KEY_SIZE, KEYPAIR, SCHEME.public_key, require_signing_key, _is_renewed)
FUNCTIONS = [
    _KEY.creation("seed", fails_after=(0, 2)),
    _KEY.use(SIGN, out("sig", 64), MESSAGE, signing_case, (TEXT, b""), fails_after=(0, 2, 4, 7)),
]
