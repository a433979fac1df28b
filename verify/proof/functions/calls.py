"""A public function's calls, as the run with taint makes them."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class CallerBuffer:
    """A buffer of the caller's. It is unknown, but for the bytes at its start that are `known`."""

    name: str
    size: int | str  # or the name of the number that is its length
    alignment: int = 1
    known: bytes = b""
    written: bool = False
    may_be: tuple[str, ...] = ()  # if it is written: the inputs that may start where it does
    may_meet: tuple[str, ...] = ()  # the buffers that may overlap it in any way


@dataclass(frozen=True)
class Number:
    """An argument that is passed by value."""

    name: str
    sample: int
    values: tuple[int, ...] = ()  # all that it may be, if it may not be any word


@dataclass(frozen=True)
class Call:
    symbol: str
    arguments: tuple[str | int, ...]  # the name of a buffer or of a number, or a constant


@dataclass(frozen=True)
class Script:
    """The last call is the function's. Those before it make the state that it takes."""

    buffers: tuple[CallerBuffer, ...]
    numbers: tuple[Number, ...]
    calls: tuple[Call, ...]
    has_secrets: bool  # If so, even its public data are left unknown.
    success: int | None  # the low byte of what a good call returns, if it returns anything
