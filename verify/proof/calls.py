"""A public function's calls, as the run with taint makes them."""

from __future__ import annotations

from dataclasses import dataclass

from verify.image import Image


@dataclass(frozen=True)
class Buffer:
    """All of it is unknown, but for the bytes at its start that are `known`."""

    name: str
    size: int | str  # or the name of the number that is its length
    alignment: int = 1
    known: bytes = b""
    written: bool = False
    may_be: tuple[str, ...] = ()  # if it is written: the inputs that may start where it does
    may_meet: tuple[str, ...] = ()  # the buffers that may overlap it in any way


@dataclass(frozen=True)
class Number:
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

    buffers: tuple[Buffer, ...]
    numbers: tuple[Number, ...]
    calls: tuple[Call, ...]
    has_secrets: bool  # if so, even its public data are left unknown
    success: int | None  # the low byte of what a good call returns, if it returns anything


def source_address(image: Image) -> int:
    """Where the caller's ls_rng is taken to lie: just past the image, where no code is.

    An AVR's pointer reaches only 128 KiB. A larger image starts with vectors or tables, not code.
    """
    size = len(image.flash) + len(image.flash) % 2
    return image.target.flash.start + (2 if image.target.isa == "avr" and size >= 2**17 else size)
