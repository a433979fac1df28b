"""Hashing and verifying in pieces.

A state is opaque. So the image's own functions make each one, and judge it by running to the end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha512
from itertools import islice
from typing import TYPE_CHECKING

from limbsmith.verify.errors import Fault
from limbsmith.verify.specs.common.hardened import VERIFIED
from limbsmith.verify.specs.common.signatures import STATE_SIZE, VERIFIER_SIZE, Scheme
from limbsmith.verify.specs.common.signing import (
    SCHEMES,
    TEXT,
    Claim,
    all_claims,
    claims,
    long_message,
)
from limbsmith.verify.specs.function import (
    FAULT,
    MESSAGE,
    OK,
    PUBLIC,
    Case,
    Operation,
    Parameter,
    Protocol,
    out,
)

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Answer, Chip


def sampled(
    names: str, parameters: Sequence[Parameter], samples: Callable[[Chip, bytes], Iterable[Case]]
) -> Operation:
    """A function whose first sample is its case."""
    return Operation(
        tuple(parameters), lambda chip, k: next(iter(samples(chip, k))), samples=samples
    ).named(names)


def _state(stem: str, size: int, secret: bool = False) -> tuple[Parameter, Parameter]:
    """As the call that opens it has it, and as the others have it."""
    opened = Parameter("out", size, aligned=True, state=stem)
    return opened, replace(opened, kind="updated", secret=secret, apart=True)


def _pieces(message: bytes) -> list[bytes]:
    """They start and end inside blocks of SHA-512, and one is empty."""
    return [message[:1], b"", message[1:20], message[20:]] if message else []


def _fed(chip: Chip, stem: str, state: bytes, message: bytes) -> bytes:
    for piece in _pieces(message):
        state = chip.expect(f"{stem}_update", Case((state, piece), (None,))).output
    return state


def _hash_state(chip: Chip, data: bytes) -> bytes:
    return _fed(chip, "sha512", chip.expect("sha512_init", Case((), (None,))).output, data)


def _hashes_to(chip: Chip, whole: bytes, rest: bytes, answer: Answer) -> None:
    state = _fed(chip, "sha512", answer.output, rest)
    chip.expect("sha512_final", Case((state,), (None, sha512(whole).digest())))


def _hash_init(chip: Chip, k: bytes) -> list[Case]:
    data = k if chip.machine_for("sha512_update") else b""
    return [Case((), (None,), OK, partial(_hashes_to, chip, data, data))]


def _hash_update(chip: Chip, k: bytes) -> list[Case]:
    def case(head: bytes, data: bytes) -> Case:
        judge = partial(_hashes_to, chip, head + data, b"")
        return Case((_hash_state(chip, head), data), (None,), OK, judge)

    return [case(k, k * 9), case(b"", k * 4), case(k, k[:1]), case(k, b"")]


def _hash_final(chip: Chip, k: bytes) -> list[Case]:
    def wiped(answer: Answer) -> None:
        """A user's own hash need not wipe it, since the library does that after it."""
        if chip.symbol("sha512_compress") in answer.run.profile and any(answer.output):
            raise Fault("the state is not wiped")

    lengths = (32, 111, 112, 128) if chip.machine_for("sha512_update") else ()
    messages = [(k * 4)[:length] for length in (*lengths, 0)]
    return [Case((_hash_state(chip, x),), (None, sha512(x).digest()), OK, wiped) for x in messages]


def _hashing() -> dict[str, Operation]:
    opened, state = _state("sha512", STATE_SIZE, secret=True)
    data, init, final = replace(MESSAGE, secret=True), ("sha512_init",), ("sha512_final",)
    return {
        "sha512_init": replace(sampled("state", [opened], _hash_init), needs=(final,)),
        "sha512_update": replace(
            sampled("state data", [state, data], _hash_update), needs=(init, final)
        ),
        "sha512_final": replace(
            sampled("state digest", [state, out(64)], _hash_final), needs=(init,)
        ),
    }


class Verifier:
    """A scheme's verifier in pieces, with whichever of its functions an image has."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme, self.stem = scheme, f"{scheme.stem}_verify"
        self.init, self.update = f"{self.stem}_init", f"{self.stem}_update"
        self.final, self.hardened = f"{self.stem}_final", f"{self.stem}_final_hardened"
        self.opened, self.state = _state(self.stem, VERIFIER_SIZE)

    def claims(self, chip: Chip, seed: bytes) -> Iterator[Claim]:
        if chip.machine_for(self.update):
            return all_claims(self.scheme, chip, seed)
        return iter(claims(self.scheme, seed, b""))

    def given(self, chip: Chip, claim: Claim) -> bytes:
        """A verifier that has been given all of a claim."""
        state = chip.expect(self.init, Case(claim[:2], (None,))).output
        return _fed(chip, self.stem, state, claim.message)

    def require_spent(self, chip: Chip, answer: Answer) -> None:
        for state in answer.outputs:
            self._conclude(chip, state, FAULT)

    def _conclude(self, chip: Chip, state: bytes, status: int) -> None:
        if chip.machine_for(self.final):
            chip.expect(self.final, Case((state,), (None,), status))
        else:
            chip.expect(self.hardened, Case((state, state), (None, None), status or VERIFIED))

    def _ends_in(self, chip: Chip, rest: bytes, status: int, answer: Answer) -> None:
        self._conclude(chip, _fed(chip, self.stem, answer.output, rest), status)

    def _init(self, chip: Chip, seed: bytes) -> list[Case]:
        return [
            Case(claim[:2], (None,), OK, partial(self._ends_in, chip, claim.message, claim.status))
            for claim in islice(self.claims(chip, seed), 2)
        ]

    def _update(self, chip: Chip, seed: bytes) -> Iterator[Case]:
        def case(message: bytes, start: int, end: int) -> Case:
            before = claims(self.scheme, seed, message)[0]._replace(message=message[:start])
            judge = partial(self._ends_in, chip, message[end:], OK)
            return Case((self.given(chip, before), message[start:end]), (None,), OK, judge)

        yield (good := case(TEXT, 5, 145))
        yield Case((bytes(len(good.inputs[0])), TEXT), (None,), FAULT)
        yield case(long := long_message(chip, seed), 0, len(long))
        yield case(TEXT * 2, 64, 192)

    def _final(self, chip: Chip, seed: bytes) -> Iterator[Case]:
        for claim in self.claims(chip, seed):
            state = self.given(chip, claim)
            yield Case((state,), (None,), claim.status, partial(self.require_spent, chip))
        yield Case((bytes(len(state)),), (None,), FAULT)

    @property
    def functions(self) -> dict[str, Operation]:
        init, final = (self.init,), (self.final, self.hardened)
        opening = sampled("verifier sig pk", [self.opened, PUBLIC, PUBLIC], self._init)
        feeding = sampled("verifier msg", [self.state, MESSAGE], self._update)
        closing = sampled("verifier", [self.state], self._final)
        return {
            self.init: replace(opening, needs=(final,)),
            self.update: replace(feeding, needs=(init, final)),
            self.final: replace(closing, needs=(init,), varies=True),
        }


VERIFIERS = [Verifier(scheme) for scheme in SCHEMES]
PROTOCOLS = [Protocol(functions=x) for x in (_hashing(), *(x.functions for x in VERIFIERS))]
