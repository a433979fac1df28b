"""A scheme's other ways to verify: in pieces, and hardened against faults.

A verifier is an opaque state, which the image's own functions make and judge.
"""

import random
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from limbsmith.verify.errors import Fault
from limbsmith.verify.harness.chip import Answer, Case, Chip
from limbsmith.verify.harness.machine import Buffer
from ..function import BAD_KEY, BAD_SIGNATURE, FAULT, MESSAGE, OK, VERIFIED, Check, Function
from .hashing import fed, opaque
from .signatures import CLAIM, TEXT, Claim, Scheme, all_claims, claims, long_message

VERIFIER_SIZE = 328  # of ls_verifier, on every target


def stream(chip: Chip, stem: str, signature: bytes, pk: bytes, pieces: Iterable[bytes]) -> int:
    """The verdict on a message that is given in pieces. Afterwards the verifier must be spent."""
    verifier, call = Buffer.output(VERIFIER_SIZE), chip.call
    statuses = {call(f"{stem}_verify_init", verifier, Buffer(signature), Buffer(pk)).value}
    for piece in pieces:
        statuses.add(call(f"{stem}_verify_update", verifier, Buffer(piece), len(piece)).value)
    verdict = call(f"{stem}_verify_final", verifier).value
    if statuses != {OK} or call(f"{stem}_verify_final", verifier).value != FAULT:
        raise Fault(f"{stem}_verify_init, _update or _final gives the wrong status")
    return verdict


class Verifier:
    """The samples and checks of those functions. They use whichever of them an image has."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme, stem = scheme, f"{scheme.stem}_verify"
        self.init, self.update, self.final = f"{stem}_init", f"{stem}_update", f"{stem}_final"
        self.hardened, self.final_hardened = f"{stem}_hardened", f"{stem}_final_hardened"

    def functions(self) -> Iterator[Function]:
        opened, state = opaque("verifier", VERIFIER_SIZE, self.init, self.update)
        opens, ends = (self.init,), (self.final, self.final_hardened)
        yield Function(self.init, (opened, *CLAIM[:2]), self._init, needs=(ends,))
        yield Function(self.update, (state, MESSAGE), self._update, needs=(opens, ends))
        pieces = Check("a message in pieces", self._check_pieces, (self.init, self.update))
        yield Function(
            self.final, (state,), self._final, needs=(opens,), checks=[pieces], varies=True
        )
        hardened = partial(Function, returns="uint32", success=VERIFIED, varies=True)
        verdicts = Check("a signature, and a forgery", self._check_verdicts)
        yield hardened(self.hardened, CLAIM, self._hardened, checks=[verdicts])
        both = replace(state, name="first"), replace(state, name="second")
        twice = Check("one verifier is not taken for both", self._check_one_for_both, opens)
        yield hardened(
            self.final_hardened, both, self._final_hardened, needs=(opens,), checks=[twice]
        )

    def _claims(self, chip: Chip, seed: bytes) -> Iterator[Claim]:
        if chip.machine_for(self.update):
            return all_claims(self.scheme, chip, seed)
        return iter(claims(self.scheme, seed, b""))

    def _given(self, chip: Chip, claim: Claim) -> bytes:
        """A verifier that has been given all of a claim."""
        state = chip.expect(self.init, Case(claim[:2], (None,))).output
        return fed(chip, self.update, state, claim.message)

    def _conclude(self, chip: Chip, state: bytes, status: int) -> None:
        if chip.machine_for(self.final):
            chip.expect(self.final, Case((state,), (None,), status))
        else:
            chip.expect(self.final_hardened, Case((state, state), (None, None), status or VERIFIED))

    def _require_spent(self, chip: Chip, answer: Answer) -> None:
        for state in answer.outputs:
            self._conclude(chip, state, FAULT)

    def _ends_in(self, chip: Chip, rest: bytes, status: int, answer: Answer) -> None:
        self._conclude(chip, fed(chip, self.update, answer.output, rest), status)

    def _init(self, chip: Chip, seed: bytes) -> Iterator[Case]:
        for claim in islice(self._claims(chip, seed), 2):
            judge = partial(self._ends_in, chip, claim.message, claim.status)
            yield Case(claim[:2], (None,), OK, judge)

    def _update(self, chip: Chip, seed: bytes) -> Iterator[Case]:
        def case(message: bytes, start: int, end: int) -> Case:
            before = claims(self.scheme, seed, message)[0]._replace(message=message[:start])
            judge = partial(self._ends_in, chip, message[end:], OK)
            return Case((self._given(chip, before), message[start:end]), (None,), OK, judge)

        yield (good := case(TEXT, 5, 145))
        yield Case((bytes(len(good.inputs[0])), TEXT), (None,), FAULT)
        yield case(long := long_message(chip, seed), 0, len(long))
        yield case(TEXT * 2, 64, 192)

    def _final(self, chip: Chip, seed: bytes) -> Iterator[Case]:
        for claim in self._claims(chip, seed):
            state = self._given(chip, claim)
            yield Case((state,), (None,), claim.status, partial(self._require_spent, chip))
        yield Case((bytes(len(state)),), (None,), FAULT)

    def _hardened(self, chip: Chip, seed: bytes) -> Iterator[Case]:
        for claim in all_claims(self.scheme, chip, seed):
            yield Case(claim[:3], (), claim.status or VERIFIED)

    def _final_hardened(self, chip: Chip, seed: bytes) -> Iterator[Case]:
        """Both verifiers have the same claim. Then only one has a good claim, or is open."""
        spent, states = partial(self._require_spent, chip), []
        for claim in self._claims(chip, seed):
            states.append(state := self._given(chip, claim))
            yield Case((state, state), (None, None), claim.status or VERIFIED, spent)
        good, forged = states[:2]
        for other, status in (forged, BAD_SIGNATURE), (bytes(len(good)), FAULT):
            for pair in (good, other), (other, good):
                yield Case(pair, (None, None), status, spent)

    def _check_pieces(self, chip: Chip, source: random.Random) -> None:
        scheme = self.scheme
        seed, pieces = source.randbytes(32), [source.randbytes(n) for n in (1, 0, 200, 119)]
        signature, pk = scheme.sign(seed, b"".join(pieces)), scheme.public_key(seed)
        for given, status in (pieces, OK), (pieces[1:], BAD_SIGNATURE):
            if stream(chip, scheme.stem, signature, pk, given) != status:
                raise Fault(f"{self.final} is wrong under the seed {seed.hex()}")
        if stream(chip, scheme.stem, bytes(64), bytes(32), pieces) != BAD_KEY:
            raise Fault(f"{self.final} does not refuse a key of 32 zero bytes")

    def _check_verdicts(self, chip: Chip, source: random.Random) -> None:
        for case in islice(self._hardened(chip, source.randbytes(32)), 2):
            chip.expect(self.hardened, case)

    def _check_one_for_both(self, chip: Chip, source: random.Random) -> None:
        state = Buffer(self._given(chip, next(self._claims(chip, source.randbytes(32)))), True)
        if chip.call(self.final_hardened, state, state).value & 0xFFFF == VERIFIED & 0xFFFF:
            raise Fault(f"{chip.symbol(self.final_hardened)} takes one verifier for both")
