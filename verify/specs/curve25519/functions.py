"""X25519 and Ed25519."""

from __future__ import annotations

import random
from functools import lru_cache
from typing import TYPE_CHECKING

from limbsmith.generator.curves.fixed_base import Comb
from limbsmith.verify.specs.common import signature_tests as signatures
from limbsmith.verify.specs.common.signatures import Scheme
from limbsmith.verify.specs.curve25519 import reference as curve25519
from limbsmith.verify.specs.curve25519.kernel_tests import FIELD_TESTS, LADDER_TESTS, ed25519_tests
from limbsmith.verify.specs.curve25519.reference import ORDER, SMALL_ORDER, P, octets, x25519
from limbsmith.verify.specs.function import (
    BAD_KEY,
    BAD_SIGNATURE,
    OK,
    PUBLIC,
    SECRET,
    Case,
    Check,
    Operation,
    Protocol,
    out,
)

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Chip

PEER = x25519(bytes(range(32)))
OF_ORDER_8 = 0xB8495F16056286FDB1329CEB8D09DA6AC49FF1FAE35616AEB8413B7C7AEBE0


def exchange(k: bytes, peer: bytes) -> Case:
    shared = x25519(k, peer)
    return Case((k, peer), (shared,), OK if any(shared) else BAD_KEY)


def check_odd_keys(chip: Chip, source: random.Random) -> None:
    """Two of small order, one of them not reduced; and one on the twist, with its top bit set."""
    for u in OF_ORDER_8, P + 1, 2**255 + 2:
        chip.expect("x25519", exchange(source.randbytes(32), octets(u)))


X25519 = Protocol(
    {
        "x25519_public_key": Operation((out(32), SECRET), lambda _, k: Case((k,), (x25519(k),))),
        "x25519": Operation((out(32), SECRET, PUBLIC), lambda _, k: exchange(k, PEER)),
    },
    [Check(("x25519",), "keys of small order, not reduced, or on the twist", check_odd_keys)],
    lambda _: FIELD_TESTS | LADDER_TESTS,
    P,
    benched=("fp25519_mul", "fp25519_sqr", "x25519_step"),
    self_tests={"x25519_self_test": lambda k: x25519(k, x25519(k))},
)
SCHEME = Scheme(
    "ed25519",
    signatures.ED25519,
    lru_cache(curve25519.public_key),
    lru_cache(curve25519.sign),
    tuple(curve25519.encode(SMALL_ORDER[k]) for k in (0, 1, 4)),
)
# As y and the sign of x: y = p + 1, x = −0 twice, and a y that has no x.
NOT_POINTS = (P + 1, 1 + 2**255, P - 1 + 2**255, 2)


def check_encodings(chip: Chip, source: random.Random) -> None:
    """With a nonce of 0, R is the neutral point, whose other encodings are refused. So is S + ℓ."""
    secret = source.randrange(1, ORDER)
    pk = curve25519.encode(curve25519.multiply(secret, curve25519.BASE))

    def signed(r: int, extra: int = 0) -> bytes:
        return octets(r) + octets(secret * curve25519.hashed(octets(r), pk) % ORDER + extra)

    cases = [
        (signed(1), pk, OK),
        (signed(1, ORDER), pk, BAD_SIGNATURE),
        (signed(P + 1), pk, BAD_SIGNATURE),
        *((signed(1), octets(y), BAD_KEY) for y in NOT_POINTS),
    ]
    for signature, key, status in cases:
        chip.expect("ed25519_verify", Case((signature, key, b""), (), status))


def _rare_inputs(name: str) -> list[list[int]]:
    rare = {
        "ed25519_decode_negated": [[y] for y in NOT_POINTS],
        "ed25519_has_small_order": [[x, y, 1, x, y] for x, y in SMALL_ORDER],
    }
    return rare.get(name, [])


ED25519 = Protocol(
    SCHEME.operations,
    [
        *SCHEME.checks,
        Check(("ed25519_verify",), "encodings that are not canonical", check_encodings),
    ],
    lambda settings: ed25519_tests(Comb(settings.comb[0], settings.comb[1], ORDER)),
    P,
    _rare_inputs,
    ("ed25519_double", "ed25519_add", "ed25519_lookup_comb"),
    {"ed25519_self_test": lambda seed: SCHEME.sign(seed, SCHEME.public_key(seed))[32:]},
)
PROTOCOLS = [X25519, ED25519]
