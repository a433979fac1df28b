"""The functions that the leakage laboratory tests: what it gives them, and what they must give."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import cycle, islice, repeat
from typing import Any, Protocol

from numpy.random import Generator

from verify.lab import inputs, regions
from verify.lab.inputs import Keys, Masks, random_strings
from verify.lab.regions import Calls, Regions
from verify.oracle import curve25519, fourq
from verify.protocol import Case, Operation, Parameter
from verify.protocols import OPERATIONS

POOL = 16  # secrets in one chunk of a test of `Unmasked`

Inputs = Callable[[bytes, bytes], Sequence[bytes]]  # from a secret and a peer's key


def _declared(function: str) -> Operation:
    operation: Operation = OPERATIONS[function]
    return operation


class Subject(Protocol):
    @property
    def function(self) -> str:
        """Its name in OPERATIONS."""

    @property
    def parameters(self) -> Sequence[Parameter]: ...

    def secrets(self, numbers: Generator) -> Iterator[bytes]: ...

    def peers(self, numbers: Generator) -> Iterator[bytes]: ...

    def inputs(self, masks: Masks) -> Inputs: ...

    def outputs(self, secret: bytes, peer: bytes) -> Sequence[bytes | None]:
        """For each parameter that it writes; None for one that is random."""

    def regions(self, calls: Calls) -> Regions: ...


@dataclass(frozen=True)
class Exchange:
    """A function of a key and a peer's key. Every trace can have new ones, with new masks."""

    function: str
    peers: Callable[[Generator], Iterator[bytes]]
    oracle: Callable[[bytes, bytes], bytes | None]
    keys: Callable[[Masks], Keys] = inputs.bare_keys
    regions: Callable[[Calls], Regions] = regions.no_regions

    @property
    def parameters(self) -> Sequence[Parameter]:
        return _declared(self.function).parameters

    def secrets(self, numbers: Generator) -> Iterator[bytes]:
        return random_strings(numbers)

    def inputs(self, masks: Masks) -> Inputs:
        key_of = self.keys(masks)
        return lambda secret, peer: (key_of(secret), peer)

    def outputs(self, secret: bytes, peer: bytes) -> Sequence[bytes | None]:
        shared = self.oracle(secret, peer)
        return [shared if x.kind == "out" else None for x in self.parameters if is_written(x)]


def is_written(parameter: Parameter) -> bool:
    return parameter.kind in ("out", "updated")


@lru_cache(4 * POOL)
def _case(function: str, secret: bytes) -> Case:
    no_chip: Any = None
    return _declared(function).case(no_chip, secret)


@dataclass(frozen=True)
class Unmasked:
    """Any other function with a secret, called as its declaration says. It is expected to leak.

    The oracle is slow to make a call's inputs, so the random group draws from a small pool of
    secrets. A difference from the fixed group is then still a leak. Finding none would show little.
    """

    function: str

    @property
    def parameters(self) -> Sequence[Parameter]:
        return _declared(self.function).parameters

    def secrets(self, numbers: Generator) -> Iterator[bytes]:
        return cycle(islice(random_strings(numbers), POOL))

    def peers(self, numbers: Generator) -> Iterator[bytes]:
        return repeat(b"")

    def inputs(self, masks: Masks) -> Inputs:
        return lambda secret, _: _case(self.function, secret).inputs

    def outputs(self, secret: bytes, peer: bytes) -> Sequence[bytes | None]:
        return _case(self.function, secret).outputs

    def regions(self, calls: Calls) -> Regions:
        return Regions()


FOURQ = Exchange("fourq_ecdh", inputs.fourq_peers, fourq.ecdh)
FOURQ_PROTECTED = replace(
    FOURQ, function="fourq_protected_ecdh", keys=inputs.fourq_keys, regions=regions.fourq_regions
)
FOURQ_PROTECTED64 = replace(
    FOURQ_PROTECTED, function="fourq_protected_ecdh64", peers=inputs.fourq_peers64
)
X25519 = Exchange("x25519", inputs.montgomery_peers, curve25519.x25519)
EPHEMERAL = replace(X25519, function="x25519_ephemeral", regions=regions.ephemeral_regions)
STATIC = replace(
    X25519, function="x25519_static", keys=inputs.static_keys, regions=regions.static_regions
)
