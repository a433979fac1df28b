"""What a user says that a kernel computes, and what the numbers in its buffers stand for.

This is part of the kernel's contract. The generator only carries it to verify/specs/plain/.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class AsInteger:
    """One number of a buffer, a number that is passed by value, or the bit that is returned."""


@dataclass(frozen=True)
class AsResidue:
    """One number of a buffer. It stands for x if it is congruent to x·one modulo p."""

    p: int
    one: int = 1


@dataclass(frozen=True)
class AsBytes:
    """As many numbers as fill `size` bytes. With None, all of a buffer of run-time length."""

    size: int | None


@dataclass(frozen=True)
class AsList:
    """`count` entries. With None, all of a buffer of run-time length."""

    entry: Reading
    count: int | None


@dataclass(frozen=True)
class AsStruct:
    name: str
    members: tuple[tuple[str, Reading], ...]
    kind: Callable[..., object] | None = None  # makes one from its members, if not a named tuple


Reading = AsInteger | AsResidue | AsBytes | AsList | AsStruct
RETURNED = "the result"  # among the results: what the kernel returns in a register


@dataclass(frozen=True)
class Statement:
    """`function(*arguments)` gives the one result, or a tuple of them all.

    Each is listed with the name of the kernel's parameter that holds it. A buffer that is both
    read and written is in both lists. A count that only gives a buffer's length is in neither.
    """

    function: Callable[..., object]
    arguments: tuple[tuple[str, Reading], ...]
    results: tuple[tuple[str, Reading], ...]
    body: Callable[..., object] | None = None  # the kernel's own function, as a hint for the prover
