"""Between the numbers in a kernel's buffers and the plain values that its specification sees.

Each function works alike on ints and on terms.
"""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from limbsmith.generator.dsl.signature import Cell
from limbsmith.generator.statement import AsBytes, AsInteger, AsList, AsResidue, AsStruct, Reading
from .records import names_in, require_plain
from .sequences import Octets, from_bytes, members_of, pieces_of, to_bytes
from .terms import Number, Term, Terms


class Misshapen(Exception):
    """A value is not of the type that its place wants."""


@dataclass(frozen=True)
class Wanted:
    """What one number of a buffer must be: the value, or congruent to it if there is a modulus."""

    name: str
    value: Number
    modulus: int = 0
    octets: Sequence[Number] = ()  # the value's bytes, if it was given as bytes


@cache
def _record(name: str, members: tuple[str, ...]) -> Any:
    return namedtuple(name, members, rename=True)


def _repeats(count: int | None, left: list[Any]) -> Iterator[int]:
    """The indices of a list's entries. One of no fixed length takes all that is left."""
    index = 0
    while left if count is None else index < count:
        yield index
        index += 1


def plain_value(reading: Reading, cells: Sequence[Cell], numbers: Sequence[Number]) -> Any:
    """What the numbers stand for."""
    left = [*zip(cells, numbers, strict=True)][::-1]

    def read(reading: Reading) -> Any:
        match reading:
            case AsInteger():
                return left.pop()[1]
            case AsResidue(p, one):
                return left.pop()[1] * pow(one, -1, p) % p
            case AsList(entry, count):
                return [read(entry) for _ in _repeats(count, left)]
            case AsStruct(name, members, kind):
                make = kind or _record(name, tuple(x for x, _ in members))
                values = [read(x) for _, x in members]
                if isinstance(make, type) and Term in map(type, pieces_of(values)):
                    require_plain(make)
                return make(*values)
        octets = Octets()
        while left if reading.size is None else len(octets) < reading.size:
            cell, x = left.pop()
            is_term = isinstance(x, Term)
            octets += (
                to_bytes(x.terms, x, cell.size) if is_term else x.to_bytes(cell.size, "little")
            )
        return octets if Term in map(type, octets) else bytes(octets)

    return read(reading)


def wanted_numbers(name: str, reading: Reading, cells: Sequence[Cell], value: Any) -> list[Wanted]:
    """The numbers that stand for a value, one for each cell. Raises `Misshapen`."""
    left, found = [*cells][::-1], list[Wanted]()

    def require(fits: bool, name: str, kind: str, value: Any) -> None:
        if not fits:
            size = f" of length {len(value)}" if isinstance(value, Sequence) else ""
            types = {Term: "int", Octets: "bytes", type(None): "None"}
            given = types.get(type(value), type(value).__name__)
            raise Misshapen(f"{name} must be {kind}, and not {given}{size}")

    def write(name: str, reading: Reading, x: Any) -> None:
        match reading:
            case AsInteger():
                require(isinstance(x, int | Term), name, "an int", x)
                found.append(Wanted(name, x + 0))
                left.pop()
            case AsResidue(p, one):
                require(isinstance(x, int | Term), name, "an int", x)
                found.append(Wanted(name, x * one, p))
                left.pop()
            case AsList(entry, count):
                count = (
                    len(left) // _cells_in(entry, left) if count is None and left else count or 0
                )
                fits = isinstance(x, list | tuple) and len(x) == count
                require(fits and not isinstance(x, Octets), name, f"a list of {count}", x)
                for n, y in enumerate(x):
                    write(f"{name}[{n}]", entry, y)
            case AsStruct(struct, members):
                is_named = names_in(x) >= dict(members).keys()
                values = [getattr(x, y) for y, _ in members] if is_named else members_of(x) or []
                fits = is_named or (type(x) in (tuple, list) and len(values) == len(members))
                require(fits, name, f"a {struct} or a tuple of {len(members)}", x)
                for (member, inner), y in zip(members, values, strict=True):
                    write(f"{name}.{member}", inner, y)
            case AsBytes(size):
                size = sum(cell.size for cell in left) if size is None else size
                fits = isinstance(x, bytes | bytearray | Octets) and len(x) == size
                require(fits, name, f"{size} bytes, as from x.to_bytes({size}, 'little')", x)
                terms, start = next((y.terms for y in x if isinstance(y, Term)), Terms()), 0
                while start < size:
                    end = start + left.pop().size
                    part = name if end - start == size else f"{name}[{start}:{end}]"
                    found.append(Wanted(part, from_bytes(terms, x[start:end]), 0, x[start:end]))
                    start = end

    write(name, reading, value)
    return found


def _cells_in(reading: Reading, left: Sequence[Cell]) -> int:
    """How many cells one of these takes, from the end of the list."""
    return len(leaves_of(reading, left[::-1], whole=False))


def leaves_of(reading: Reading, cells: Sequence[Cell], whole: bool = True) -> list[Reading]:
    """What each cell is read as."""
    left, found = [*cells][::-1], list[Reading]()

    def walk(reading: Reading) -> None:
        match reading:
            case AsList(entry, count):
                for _ in _repeats(count, left):
                    walk(entry)
            case AsStruct(_, members):
                for _, member in members:
                    walk(member)
            case AsBytes(size):
                done = 0
                while left if size is None else done < size:
                    done += left.pop().size
                    found.append(reading)
            case _:
                left.pop()
                found.append(reading)

    walk(reading)
    assert not (whole and left)
    return found


def shown(value: Any) -> str:
    """As Python would read it, with numbers in hexadecimal."""
    if isinstance(value, bytes | bytearray):
        return f'bytes.fromhex("{value.hex()}")' if value else 'b""'
    if isinstance(value, int):
        return str(value + 0) if abs(value) < 10 else hex(value)
    inner = ", ".join(map(shown, members_of(value) or ()))
    return f"[{inner}]" if isinstance(value, list) else f"{type(value).__name__}({inner})"
