"""The functions that the leakage laboratory tests: what it gives them, and what they must give."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import cycle, islice, repeat
from typing import Any, Protocol

from limbsmith.verify.errors import Fault, Unobservable
from limbsmith.verify.harness.chip import Chip
from limbsmith.verify.lab.leakage import inputs, regions
from limbsmith.verify.lab.leakage.inputs import Inputs, Masks, random_strings
from limbsmith.verify.lab.leakage.regions import Calls, Regions
from limbsmith.verify.specs.curve25519 import reference as curve25519
from limbsmith.verify.specs.fourq import reference as fourq
from limbsmith.verify.specs.fourq.fourqlib import SUCCESS
from limbsmith.verify.specs.function import OK, Case, Operation
from limbsmith.verify.specs.functions import FUNCTIONS
from numpy.random import Generator

POOL = 16  # secrets in one chunk of a test of `Unmasked`

Boot = Callable[[], Chip]  # the image under test, on the emulator that `verify` uses
Expected = tuple[Sequence[bytes | None], int]  # each output, or None if it is random; the status


class Subject(Protocol):
    @property
    def function(self) -> str:
        """Its name in FUNCTIONS."""

    @property
    def operation(self) -> Operation: ...

    def secrets(self, numbers: Generator) -> Iterator[bytes]: ...

    def peers(self, numbers: Generator) -> Iterator[bytes]: ...

    def inputs(self, masks: Masks, boot: Boot) -> Inputs: ...

    def expected(self, secret: bytes, peer: bytes, boot: Boot) -> Expected: ...

    def regions(self, calls: Calls) -> Regions: ...


@dataclass(frozen=True)
class Exchange:
    """A function of a key and a peer's key. Every trace can have new ones, with new masks."""

    function: str
    peers: Callable[[Generator], Iterator[bytes]]
    oracle: Callable[[bytes, bytes], bytes | None]
    masked: Callable[[Masks], Inputs] = inputs.bare
    regions: Callable[[Calls], Regions] = regions.no_regions

    @property
    def operation(self) -> Operation:
        return FUNCTIONS[self.function]

    def secrets(self, numbers: Generator) -> Iterator[bytes]:
        return random_strings(numbers)

    def inputs(self, masks: Masks, boot: Boot) -> Inputs:
        return self.masked(masks)

    def expected(self, secret: bytes, peer: bytes, boot: Boot) -> Expected:
        kinds = (x.kind for x in self.operation.parameters if x.kind in ("out", "updated"))
        outputs = [self.oracle(secret, peer) if x == "out" else None for x in kinds]
        return outputs, OK if self.operation.prefixed else SUCCESS


@lru_cache(4 * POOL)
def _stateless_case(function: str, secret: bytes) -> Case:
    no_chip: Any = None
    return FUNCTIONS[function].case(no_chip, secret)


@dataclass(frozen=True)
class Unmasked:
    """Any other function with a secret, called as its declaration says. It is expected to leak.

    The oracle is slow to make a call's inputs, so the random group draws from a small pool of
    secrets. A difference from the fixed group is then still a leak. Finding none would show little.
    """

    function: str

    @property
    def operation(self) -> Operation:
        return FUNCTIONS[self.function]

    def secrets(self, numbers: Generator) -> Iterator[bytes]:
        return cycle(islice(random_strings(numbers), POOL))

    def peers(self, numbers: Generator) -> Iterator[bytes]:
        return repeat(b"")

    def _cases(self, boot: Boot) -> Callable[[bytes], Case]:
        if not any(parameter.state for parameter in self.operation.parameters):
            return partial(_stateless_case, self.function)
        chip = boot()

        @cache
        def case(secret: bytes) -> Case:
            try:
                return self.operation.case(chip, secret)
            except Fault as fault:
                raise Unobservable(f"the image cannot make a state for it: {fault}") from None

        return case

    def inputs(self, masks: Masks, boot: Boot) -> Inputs:
        case = self._cases(boot)
        return lambda secret, _: case(secret).inputs

    def expected(self, secret: bytes, peer: bytes, boot: Boot) -> Expected:
        case = self._cases(boot)(secret)
        return case.outputs, case.status

    def regions(self, calls: Calls) -> Regions:
        return Regions()


def _cleared_product(secret: bytes, peer: bytes) -> bytes:
    point = fourq.decode(peer)
    assert point
    return fourq.encode64(fourq.multiply(fourq.COFACTOR * curve25519.number(secret), point))


FOURQ = Exchange("fourq_ecdh", inputs.fourq_peers, fourq.ecdh)
FOURQ_PROTECTED = replace(
    FOURQ, function="fourq_protected_ecdh", masked=inputs.fourq_keys, regions=regions.fourq_regions
)
FOURQ_PROTECTED64 = replace(
    FOURQ_PROTECTED, function="fourq_protected_ecdh64", peers=inputs.fourq_peers64
)
FOURQLIB = replace(
    FOURQ_PROTECTED,
    function="CompressedSecretAgreement_SCA_secure",
    masked=inputs.fourqlib_agreement,
)
FOURQLIB64 = replace(FOURQLIB, function="SecretAgreement_SCA_secure", peers=inputs.fourq_peers64)
FOURQLIB_MUL = replace(
    FOURQLIB64,
    function="ecc_mul_SCA_secure",
    oracle=_cleared_product,
    masked=inputs.fourqlib_product,
)
X25519 = Exchange("x25519", inputs.montgomery_peers, curve25519.x25519)
EPHEMERAL = replace(X25519, function="x25519_ephemeral", regions=regions.ephemeral_regions)
STATIC = replace(
    X25519, function="x25519_static", masked=inputs.static_keys, regions=regions.static_regions
)
