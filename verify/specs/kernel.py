"""What each kernel must compute. Of the generator, only the curves' constants are used here.

A specification is a function of the kernel's inputs: a residue for a buffer of one number, a list
of them for a longer one, and an int for a count. It gives the numbers of the output.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import z3

EXACT = 2**1279 - 1  # a prime beyond any buffer's numbers: congruent modulo this is equal


@dataclass(frozen=True)
class Specification:
    modulus: int
    function: Callable[..., Any] | None = None
    indices: tuple[str, ...] = ()  # inputs that are proved for each value in turn, as bits are
    # Inputs of which one bit is, given the counts. The function gets each as (number, that bit).
    bits: Mapping[str, Callable[..., int]] = field(default_factory=dict)
    counts: Sequence[int] = ()  # the values of its count that may be used, if not all
    reduced: bool = False  # its output is below the modulus, whatever its stated bound
    iterated: bool = False  # the count says how often to do what a count of 1 does
    # A formula for Z3, of a `Claims`, the output with any returned bit after it, and each input.
    claim: Callable[..., Any] | None = None
    # If it is proved only for some inputs: given a maker of unknowns and the bits of a limb, each
    # case's numbers by input and cell name. The function also gets the case's index.
    cases: Callable[..., Sequence[Mapping[tuple[str, str], Any]]] | None = None
    proviso: str = ""  # those inputs, in words
    accepted: int = 0  # if it returns 0, this many numbers of its output are below the modulus
    equations: Callable[..., Any] | None = None  # on bits, instead: see bit_kernels.py
    looped: bool = False  # with those: its count only says when a long loop ends

    def __post_init__(self) -> None:
        assert self.function or self.claim or self.equations


def field_specifications(stem: str, p: int) -> dict[str, Specification]:
    functions: dict[str, Callable[..., Any]] = {
        "add": lambda a, b: a + b,
        "sub": lambda a, b: a - b,
        "neg": lambda a: -a,
        "mul": lambda a, b: a * b,
        "sqr": lambda a: a * a,
        "inv": lambda a: a ** (p - 2),
        "from_bytes": lambda a: a,
    }
    table = {name: Specification(p, function) for name, function in functions.items()}
    table["canonical"] = table["to_bytes"] = Specification(p, lambda a: a, reduced=True)
    table["sqr_n"] = Specification(p, lambda a, n: a ** (1 << n), iterated=True)
    return {f"{stem}_{name}": specification for name, specification in table.items()}


def is_below(bound: int) -> Specification:
    return Specification(EXACT, claim=lambda _, r, a: (r[0] == 1) == (a[0] < bound))


def _differ(_: object, r: Sequence[Any], a: Sequence[Any], b: Sequence[Any]) -> Any:
    return (r[0] == 0) == z3.And(*(x == y for x, y in zip(a, b, strict=True)))


COPY = Specification(EXACT, lambda a: a)
COMMON = {
    "copy_byte": COPY,
    "fourq_parts_differ": Specification(EXACT, claim=_differ),
    "guard_copy": COPY,
    "guard_differ": Specification(EXACT, claim=_differ),
    "scalar_product": Specification(EXACT, lambda a, b, c: a * b + c),
}
