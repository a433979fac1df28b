"""X25519."""

import random

from limbsmith.verify.harness.chip import Case, Chip
from ..common.little_endian import octets
from ..function import BAD_KEY, OK, Check, Function, out, public, secret
from .reference import P, x25519

PEER = x25519(bytes(range(32)))
OF_ORDER_8 = octets(0xB8495F16056286FDB1329CEB8D09DA6AC49FF1FAE35616AEB8413B7C7AEBE0)
ON_TWIST = octets(2**255 + 2)  # Its top bit is set, too.
_SMALL = OF_ORDER_8, octets(P + 1)  # The second is not reduced.
PEERS = PEER, *_SMALL, x25519(bytes(range(32, 64)))
ODD_PEERS, ODD_TITLE = (*_SMALL, ON_TWIST), "keys of small order, not reduced, or on the twist"
DERIVING = out("pk", 32), secret("sk")
AGREEING = out("shared", 32), secret("sk"), public("peer", 32)


def deriving(_: Chip, sk: bytes) -> list[Case]:
    return [Case((sk,), (x25519(sk),))]


def _exchange(sk: bytes, peer: bytes) -> Case:
    shared = x25519(sk, peer)
    return Case((sk, peer), (shared,), OK if any(shared) else BAD_KEY)


def _check_odd_peers(chip: Chip, source: random.Random) -> None:
    for peer in ODD_PEERS:
        chip.expect("x25519", _exchange(source.randbytes(32), peer))


def self_test(k: bytes) -> bytes:
    return x25519(k, x25519(k))


FUNCTIONS = [
    Function("x25519_public_key", DERIVING, deriving, benched=True),
    Function(
        "x25519",
        AGREEING,
        lambda _, sk: (_exchange(sk, peer) for peer in PEERS),
        checks=[Check(ODD_TITLE, _check_odd_peers)],
        benched=True,
    ),
]
