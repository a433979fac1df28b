"""How a feature's public functions are called, and what they must do. All checks read this."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from generator.settings import Settings

if TYPE_CHECKING:
    from verify.chip import Chip

OK, BAD_KEY, BAD_SIGNATURE, RNG_FAILED, FAULT = range(5)


@dataclass(frozen=True)
class Parameter:
    """A message is a pointer and a length, and an RNG is a function and its context."""

    kind: Literal["in", "out", "updated", "message", "rng"]
    size: int = 0  # of an output
    secret: bool = False


PUBLIC, SECRET = Parameter("in"), Parameter("in", secret=True)
UPDATED = Parameter("updated", secret=True)  # a key object that the call changes
MESSAGE, RNG = Parameter("message"), Parameter("rng")


def out(size: int) -> Parameter:
    return Parameter("out", size)


@dataclass(frozen=True)
class Case:
    inputs: tuple[bytes, ...]  # for each parameter but the outputs and the RNG
    outputs: tuple[bytes | None, ...]  # and each output or updated one; None if it is random
    status: int = OK


@dataclass(frozen=True)
class Operation:
    parameters: tuple[Parameter, ...]
    # A call and its result, made from any 32 bytes. If there are secrets, only they vary.
    case: Callable[[Chip, bytes], Case]
    varies: bool = False  # its inputs are all public, and its time depends on them

    @property
    def has_secrets(self) -> bool:
        return any(parameter.secret for parameter in self.parameters)


@dataclass(frozen=True)
class Check:
    needs: tuple[str, ...]  # the functions that it calls. It is left out if a chip lacks one.
    title: str
    run: Callable[[Chip, random.Random], None]


@dataclass(frozen=True)
class Protocol:
    operations: Mapping[str, Operation] = field(default_factory=dict)
    checks: Sequence[Check] = ()  # beyond those that every operation gets
    # For each kernel, whether an output is right: see verify/oracle/kernels.py.
    kernel_tests: Callable[[Settings], Mapping[str, Callable[..., bool]]] = lambda _: {}
    modulus: int = 0  # its kernels' inputs are drawn near this too
    # Values of a kernel's first input that drawing limbs would not find.
    rare_inputs: Callable[[str], list[list[int]]] = lambda _: []
    benched: tuple[str, ...] = ()  # the kernels that `bench` shows
    # The self-test's result for its 32 bytes, by the name of its C function.
    self_tests: Mapping[str, Callable[[bytes], bytes]] = field(default_factory=dict)
