"""The hardened signature checks, whose only good result is LS_VERIFIED."""

from __future__ import annotations

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.emulators import Buffer
from limbsmith.verify.specs.common.hardened import VERIFIED
from limbsmith.verify.specs.common.signing import all_claims
from limbsmith.verify.specs.common.streaming import VERIFIERS, Verifier, sampled
from limbsmith.verify.specs.function import (
    BAD_SIGNATURE,
    FAULT,
    MESSAGE,
    PUBLIC,
    Case,
    Check,
    Protocol,
)

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Chip


def _whole(verifier: Verifier, chip: Chip, seed: bytes) -> Iterator[Case]:
    for claim in all_claims(verifier.scheme, chip, seed):
        yield Case(claim[:3], (), claim.status or VERIFIED)


def _in_pieces(verifier: Verifier, chip: Chip, seed: bytes) -> Iterator[Case]:
    """Both verifiers have the same claim; or only one has a good claim, or is open."""
    spent, states = partial(verifier.require_spent, chip), []
    for claim in verifier.claims(chip, seed):
        states.append(state := verifier.given(chip, claim))
        yield Case((state, state), (None, None), claim.status or VERIFIED, spent)
    good, forged = states[:2]
    for other, status in (forged, BAD_SIGNATURE), (bytes(len(good)), FAULT):
        yield from (Case(x, (None, None), status, spent) for x in ((good, other), (other, good)))


def _check_verdicts(name: str, verifier: Verifier, chip: Chip, source: random.Random) -> None:
    for case in islice(_whole(verifier, chip, source.randbytes(32)), 2):
        chip.expect(name, case)


def _check_one_for_both(verifier: Verifier, chip: Chip, source: random.Random) -> None:
    state = Buffer(verifier.given(chip, next(verifier.claims(chip, source.randbytes(32)))), True)
    if chip.call(verifier.hardened, state, state).value & 0xFFFF == VERIFIED & 0xFFFF:
        raise Fault(f"{chip.symbol(verifier.hardened)} takes one verifier for both")


def _protocol(verifier: Verifier) -> Protocol:
    whole = sampled("sig pk msg", [PUBLIC, PUBLIC, MESSAGE], partial(_whole, verifier))
    pieces = sampled("first second", [verifier.state] * 2, partial(_in_pieces, verifier))
    needs, check = (verifier.hardened, verifier.init), partial(_check_one_for_both, verifier)
    name = f"{verifier.stem}_hardened"
    return Protocol(
        checks=[
            Check((name,), "a signature, and a forgery", partial(_check_verdicts, name, verifier)),
            Check(needs, "one verifier is not taken for both", check),
        ],
        functions={
            name: replace(whole, returns="uint32", varies=True),
            verifier.hardened: replace(
                pieces, returns="uint32", varies=True, needs=((verifier.init,),)
            ),
        },
    )


PROTOCOLS = [_protocol(verifier) for verifier in VERIFIERS]
