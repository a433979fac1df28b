"""The hardened signature checks, whose only good result is LS_VERIFIED."""

from __future__ import annotations

import random
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from verify.emulators import Buffer
from verify.errors import Fault
from verify.protocol import FAULT, MESSAGE, PUBLIC, VERIFIED, Case, Check, Protocol
from verify.protocols.signing import all_claims
from verify.protocols.streaming import VERIFIERS, Verifier, sampled

if TYPE_CHECKING:
    from verify.chip import Chip

__all__ = ["PROTOCOLS", "VERIFIED"]


def _whole(verifier: Verifier, chip: Chip, seed: bytes) -> list[Case]:
    claims = all_claims(verifier.scheme, chip, seed)
    return [Case(claim[:3], (), claim.status or VERIFIED) for claim in claims]


def _in_pieces(verifier: Verifier, chip: Chip, seed: bytes) -> list[Case]:
    """Both verifiers have the same claim; or only one has a good claim, or is open."""
    states = [(verifier.given(chip, x), x.status) for x in verifier.claims(chip, seed)]
    (good, _), (forged, refusal), closed = states[0], states[1], bytes(len(states[0][0]))
    pairs = [((state, state), status or VERIFIED) for state, status in states]
    for other, status in (forged, refusal), (closed, FAULT):
        pairs += [((good, other), status), ((other, good), status)]
    spent = partial(verifier.require_spent, chip)
    return [Case(pair, (None, None), status, spent) for pair, status in pairs]


def _check_one_for_both(verifier: Verifier, chip: Chip, source: random.Random) -> None:
    state = Buffer(verifier.given(chip, verifier.claims(chip, source.randbytes(32))[0]), True)
    if chip.call(verifier.hardened, state, state).value & 0xFFFF == VERIFIED & 0xFFFF:
        raise Fault(f"{chip.symbol(verifier.hardened)} takes one verifier for both")


def _protocol(verifier: Verifier) -> Protocol:
    whole = sampled("sig pk msg", [PUBLIC, PUBLIC, MESSAGE], partial(_whole, verifier))
    pieces = sampled("first second", [verifier.state] * 2, partial(_in_pieces, verifier))
    needs, check = (verifier.hardened, verifier.init), partial(_check_one_for_both, verifier)
    return Protocol(
        checks=[Check(needs, "one verifier is not taken for both", check)],
        functions={
            f"{verifier.stem}_hardened": replace(whole, returns="uint32", varies=True),
            verifier.hardened: replace(
                pieces, returns="uint32", varies=True, needs=((verifier.init,),)
            ),
        },
    )


PROTOCOLS = [_protocol(verifier) for verifier in VERIFIERS]
