"""The byte strings and lists that a specification handles when it is run on unknowns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from itertools import product
from typing import Any

from .terms import Number, Term, Terms, Unfollowed


class Octets(list[Number]):
    """A `bytes` or a `bytearray`, some of whose entries may be terms."""


@dataclass(frozen=True, eq=False)
class Stream:
    """A sequence of run-time length."""

    length: Term
    at: Callable[[Number], Any]  # for an index that is known to be in range
    kind: type  # Octets, list or range


@dataclass(frozen=True, eq=False)
class Once(Stream):
    """An iterator. If it `computes`, Python works out each entry only when that is wanted."""

    computes: bool


class Part:
    """A sequence of run-time length, in a pass that may use only its entries from `start` on."""

    def __init__(self, entries: list[Any], start: Number, length: Term) -> None:
        self.entries, self.length, self._start = entries, length, start
        self._is_last = start + len(entries) is length

    def within(self, index: Any) -> int | slice:
        """The same index or slice, of `entries`."""
        ends = [index.start, index.stop] if isinstance(index, slice) else [index]
        if all(isinstance(x, int | Term) for x in ends) and getattr(index, "step", None) is None:
            places, size = [x - self._start for x in ends], len(self.entries)
            if all(type(x) is int and x >= 0 for x in places):
                if not isinstance(index, slice) and places[0] < size:
                    return int(places[0])
                if isinstance(index, slice) and (max(places) <= size or self._is_last):
                    return slice(*places)
        raise Unfollowed("a pass changes its own entries, and uses others: build a new list")


@dataclass(frozen=True, eq=False)
class Unusable:
    """What a variable holds when its value is no longer followed."""

    reason: str


SEQUENCES = list, tuple, bytes, bytearray, range, Stream


def decided(bit: Number) -> bool:
    if isinstance(bit, Term):
        raise Unfollowed(
            "an index or a slice is not seen to be in range at every length: "
            "walk the data with `for x in data` or `for i in range(0, len(data), 16)`"
        )
    return bool(bit)


def kind_of(x: Any) -> type:
    if isinstance(x, Stream):
        return x.kind
    if isinstance(x, bytes | bytearray | Octets):
        return Octets
    return list if isinstance(x, list) else type(x)


def length_of(x: Any) -> Number:
    return x.length if isinstance(x, Stream) else len(usable(x))


def usable(x: Any) -> Any:
    """A list that is no longer followed holds one `Unusable`."""
    first = x[0] if type(x) in (list, Octets) and x else x
    if isinstance(first, Unusable):
        raise Unfollowed(first.reason)
    return x


def sequence(length: Number, at: Callable[[Number], Any], kind: type) -> Any:
    if isinstance(length, Term):
        return Stream(length, at, kind)
    return (kind if kind in (Octets, tuple) else list)(map(at, range(length)))


def entry_of(x: Any, index: Number) -> Any:
    """For an index that is in range."""
    if isinstance(x, Stream):
        return x.at(index)
    decided(index if isinstance(index, Term) else 1)
    return x[index]


def sliced(terms: Terms, x: Any, span: slice, kind: type) -> Any:
    """x[span], where the length or an end of the span is a term."""
    length = length_of(x)

    def clipped(end: Number, default: Number) -> Number:
        if end is None:
            return default
        if decided(terms.negative(end)):
            return 0 if decided(terms.negative(end + length)) else end + length
        inside = terms.negative(end - length - 1)
        return end if not isinstance(inside, Term) and inside else _beyond(terms, end, length)

    if span == slice(None, None, -1):
        return sequence(length, lambda n: entry_of(x, length - 1 - n), kind)
    if isinstance(step := 1 if span.step is None else span.step, Term) or step < 1:
        raise Unfollowed("the step of this slice must be a constant above 0")
    start, stop = clipped(span.start, 0), clipped(span.stop, length)
    count = counted(terms, stop - start, step)
    return sequence(count, lambda n: entry_of(x, start + n * step), kind)


def _beyond(terms: Terms, end: Number, length: Number) -> Number:
    decided(terms.negative(end - length))
    return length


def counted(terms: Terms, distance: Number, step: int) -> Number:
    """How many steps begin before the distance is covered."""
    return 0 if decided(terms.negative(distance)) else (distance + step - 1) // step


def joined(terms: Terms, x: Any, y: Any, kind: type) -> Any:
    """x + y, where either may be of run-time length."""
    first = length_of(x)

    def at(n: Number) -> Any:
        return entry_of(x, n) if decided(terms.negative(n - first)) else entry_of(y, n - first)

    return sequence(first + length_of(y), at, kind)


def numbers_among(terms: Terms, octets: Sequence[Number]) -> Iterator[tuple[range, Number]]:
    """Bytes that were cut from one number, in either order: their places, the lowest first, and
    the number that they make. Each byte is in just one."""
    start = 0
    while start < len(octets):
        places, number = range(start, start + 1), octets[start]
        for (source, first), step in product(terms.origins.get(number, ()), (1, -1)):
            end = start + 1
            while end < len(octets):
                if (source, first + (end - start) * step) not in terms.origins.get(octets[end], ()):
                    break
                end += 1
            if (count := end - start) > len(places):
                lowest = min(first, first + (count - 1) * step)
                places = range(start, end)[::step]
                number = terms.field(source, 8 * lowest, 8 * count)
        yield places, number
        start += len(places)


def from_bytes(terms: Terms, octets: Sequence[Number]) -> Number:
    """The lowest comes first. Bytes that were cut from one number are put together as they were."""
    addends: list[tuple[Number, int]] = []
    for places, number in numbers_among(terms, octets):
        if places.step > 0:
            addends.append((number, 256**places.start))
        else:
            addends += ((octets[n], 256**n) for n in places)
    return terms.sum(addends)


def to_bytes(terms: Terms, x: Number, size: int) -> Octets:
    octets = Octets(terms.field(x, 8 * n, 8) for n in range(size))
    for n, octet in enumerate(octets):
        if isinstance(octet, Term):
            terms.origins.setdefault(octet, {})[x, n] = None
    return octets


def members_of(x: Any) -> list[Any] | None:
    """What a list, a tuple or a dataclass holds."""
    if isinstance(x, list | tuple):
        return list(x)
    if is_dataclass(x) and not isinstance(x, Term | Stream | Unusable | type):
        return [getattr(x, field.name) for field in fields(x)]
    return None


def remade(x: Any, members: list[Any]) -> Any:
    """Another of its type, which holds these."""
    if isinstance(x, list | tuple):
        return getattr(type(x), "_make", kind_of(x))(members)
    made = object.__new__(type(x))
    for field, member in zip(fields(x), members, strict=True):
        object.__setattr__(made, field.name, member)
    return made


def pieces_of(x: Any) -> Iterator[Any]:
    """It, and all that is within it."""
    yield x
    for member in members_of(x) or ():
        yield from pieces_of(member)


def mapped(change: Callable[..., Any], x: Any, *others: Any) -> Any:
    """One like x, with `change` of the numbers that stand at each place in it and in the others."""
    if all(isinstance(y, int | Term) for y in (x, *others)):
        return change(x, *others)
    x, *rest = (Octets(y) if isinstance(y, bytes) else y for y in (x, *others))
    lists = [members_of(y) for y in (x, *rest)]
    if lists[0] is None and all(y is x for y in rest) and not isinstance(x, Stream):
        return x
    sizes = {-1 if y is None else len(y) for y in lists}
    if len(sizes) > 1 or -1 in sizes or any(kind_of(y) is not kind_of(x) for y in rest):
        raise Unfollowed("these values differ in type or in length: give them one shape")
    return remade(x, [mapped(change, *ys) for ys in zip(*filter(None, lists), strict=True)])


def numbers_in(x: Any) -> list[Number]:
    """In the order in which `mapped` comes to them."""
    found: list[Number] = []
    mapped(found.append, x)
    return found
