"""How a feature's public functions are called, and what they must do. All checks read this."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, product
from typing import TYPE_CHECKING, Literal

from limbsmith.generator.settings import Settings

if TYPE_CHECKING:
    from limbsmith.verify.harness.chip import Answer, Chip

OK, BAD_KEY, BAD_SIGNATURE, RNG_FAILED, FAULT = range(5)


@dataclass(frozen=True)
class Parameter:
    """A message is a pointer and a length, and an RNG is a function and its context.

    A number is passed by value. In a case it is one byte.
    """

    kind: Literal["in", "out", "updated", "message", "rng", "number"]
    size: int = 0  # of an output or a state
    secret: bool = False
    name: str = ""  # as in the header
    aligned: bool = False  # its C type keeps it on a word's boundary
    apart: bool = False  # the header lets it overlap no other argument
    key_object: bool = False  # as an input: an output over it is refused, and nothing is written
    state: str = ""  # an opaque state, which the functions STATE_init and STATE_update make
    long: bool = False  # a message whose length is an unsigned long long

    @property
    def is_input(self) -> bool:
        return self.kind not in ("out", "rng")


PUBLIC, SECRET = Parameter("in"), Parameter("in", secret=True)
KEY = Parameter("in", secret=True, key_object=True)
UPDATED = Parameter("updated", secret=True, key_object=True)  # one that the call changes
MESSAGE, RNG = Parameter("message"), Parameter("rng")


def out(size: int) -> Parameter:
    return Parameter("out", size)


@dataclass(frozen=True)
class Way:
    """Where the buffers of a call lie. Parameters are given by their positions."""

    shared: tuple[int, ...] = ()  # an output, and the input that is the same buffer
    offsets: tuple[int, ...] = ()  # each parameter's distance past a word's boundary

    def offset(self, position: int) -> int:
        return self.offsets[position] if self.offsets else 0


@dataclass(frozen=True)
class Case:
    inputs: tuple[bytes, ...]  # for each parameter but the outputs and the RNG
    outputs: tuple[bytes | None, ...]  # and each output or updated one; None if it is not known
    status: int = OK
    judge: Callable[[Answer], object] | None = None  # raises Fault if the unknown ones are wrong


@dataclass(frozen=True)
class Operation:
    """The declaration of a public function."""

    parameters: tuple[Parameter, ...]
    # A call and its result, made from any 32 bytes. If there are secrets, only they vary.
    # The chip is used only by a function that has a state.
    case: Callable[[Chip, bytes], Case]
    varies: bool = False  # its inputs are all public, and its time depends on them
    # Calls that are made in the same way, and reach more of it. The first is a good one, and if
    # the function can refuse, the second is refused.
    samples: Callable[[Chip, bytes], Iterable[Case]] | None = None
    returns: Literal["status", "int", "bool", "uint32", "pointer", "void"] = "status"
    prefixed: bool = True
    draws: bool = False  # it calls FourQlib's random_bytes
    failure: int = RNG_FAILED  # its result when the source of random bytes fails
    # What an image must have besides, for it to be checked: one function of each group.
    needs: tuple[tuple[str, ...], ...] = ()

    @property
    def is_random(self) -> bool:
        return self.draws or any(parameter.kind == "rng" for parameter in self.parameters)

    @property
    def has_secrets(self) -> bool:
        return self.is_random or any(parameter.secret for parameter in self.parameters)

    def cases(self, chip: Chip, k: bytes) -> Iterator[Case]:
        yield from self.samples(chip, k) if self.samples else [self.case(chip, k)]

    def named(self, names: str) -> Operation:
        """With the header's name for each parameter. A message or an RNG has one name."""
        pairs = zip(self.parameters, names.split(), strict=True)
        return replace(self, parameters=tuple(replace(p, name=name) for p, name in pairs))

    def way(self, shared: tuple[int, ...] = (), *offsets: int) -> Way:
        """The buffers that may lie at any address take the offsets in turn."""
        turns = cycle(offsets or (0,))
        taken = [
            0 if p.aligned or p.kind in ("rng", "number") else next(turns) for p in self.parameters
        ]
        common = min((taken[position] for position in shared), default=0)
        placed = tuple(common if at in shared else x for at, x in enumerate(taken))
        return Way(shared, placed if any(placed) else ())

    def overlaps(self, refused: bool = False) -> list[tuple[int, int]]:
        """Each output, with each input that it may lie over; or with each that it is refused on."""
        free = [(at, p) for at, p in enumerate(self.parameters) if not p.apart]
        return [
            (output, position)
            for (output, first), (position, second) in product(free, free)
            if first.kind == "out" and second.is_input and second.kind != "number"
            if second.key_object == refused
        ]

    @property
    def ways(self) -> list[Way]:
        """The plain way; each buffer at each offset; and each overlap, aligned and not."""
        apart = [self.way((), *offsets) for offsets in ((0,), (1,), (2, 3), (3, 2))]
        in_place = [self.way(pair, offset) for pair in self.overlaps() for offset in (0, 1)]
        return list(dict.fromkeys(apart + in_place))

    def describe(self, way: Way) -> str:
        names = [p.name for p in self.parameters]
        facts = [" == ".join(names[position] for position in way.shared)] * bool(way.shared)
        facts += [f"{names[at]} at 4n + {x}" for at, x in enumerate(way.offsets) if x]
        return ", ".join(facts) or "aligned and apart"


@dataclass(frozen=True)
class Check:
    needs: tuple[str, ...]  # the functions that it calls. It is left out if a chip lacks one.
    title: str
    run: Callable[[Chip, random.Random], None]


@dataclass(frozen=True)
class Protocol:
    operations: Mapping[str, Operation] = field(default_factory=dict)  # what `bench` measures
    checks: Sequence[Check] = ()  # beyond those that every operation gets
    # For each kernel, whether an output is right: see verify/oracle/kernels.py.
    kernel_tests: Callable[[Settings], Mapping[str, Callable[..., bool]]] = lambda _: {}
    modulus: int = 0  # its kernels' inputs are drawn near this too
    # Values of a kernel's first input that drawing limbs would not find.
    rare_inputs: Callable[[str], list[list[int]]] = lambda _: []
    benched: tuple[str, ...] = ()  # the kernels that `bench` shows
    # The self-test's result for its 32 bytes, by the name of its C function.
    self_tests: Mapping[str, Callable[[bytes], bytes]] = field(default_factory=dict)
    # Its other public functions, and the whole declaration of an operation.
    functions: Mapping[str, Operation] = field(default_factory=dict)
