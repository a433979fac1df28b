"""Memory that a kernel writes: its own variables, and its parameters that are InOut."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NoReturn

from .annotations import fixed_type
from .arrays import ArrayType, position
from .errors import fail
from .memory import Place, entry_at
from .structs import StructType
from .trace import Bounded, is_secret
from .types import Holder

_MISSING = object()


class Variable(Holder):
    """Holds a value of one type, which a loop can change. Read and assign its `value`.

    If that is a struct or an array, its members and entries can be read and assigned one by one.
    """

    __slots__ = ("_place", "_since")
    _place: Place
    _since: int | None  # for a part of another variable: how many writes came before it was taken

    def __init__(self, type: object, first: object = _MISSING, /) -> None:
        if first is _MISSING:
            fail("a Variable needs a type and a first value: write Variable(UInt[32], 0)")
        self._hold(Place.scratch(fixed_type(type, "a variable's type"), changeable=True))
        self._place.write(first, "the first value")

    def _hold(self, place: Place, since: int | None = None) -> None:
        object.__setattr__(self, "_place", place)
        object.__setattr__(self, "_since", since)

    def __repr__(self) -> str:
        return f"a Variable that holds {self._place.type}"

    def _live(self) -> Place:
        """In Python, `old = v.x` keeps its value when v.x is assigned. A part here would not."""
        place = self._place
        for other in () if self._since is None else place.buffer.assigned[self._since :]:
            covers = other.first <= place.first and place.end <= other.end
            if other is not place and other.overlaps(place) and covers:
                fail(
                    "this part of a Variable has been assigned since it was taken: write `.value` "
                    "where it is taken to keep what it held, or else take it again"
                )
        return place

    def _member(self, name: str) -> Place:
        place, skipped = self._live(), 0
        members = dict(place.type.members) if isinstance(place.type, StructType) else {}
        for member, type_ in members.items():
            if member == name:
                return place.part(type_, skipped)
            skipped += len(type_.leaves)
        if name != "value":
            own = f"one of {', '.join(members)}, or " if members else ""
            fail(f"{self!r} has no `{name}`: write {own}`.value` for all that it holds")
        return place

    def _array(self) -> ArrayType:
        if not isinstance(self._place.type, ArrayType):
            fail(f"{self!r} has no entries: write `.value` after its name")
        return self._place.type

    def _entry(self, index: object) -> Place:
        place, array = self._live(), self._array()
        size = len(array.entry.leaves)
        if isinstance(index, slice):
            taken = range(array.count)[index]
            if taken.step != 1 or not taken:
                fail("a slice of a Variable is one or more entries in order: slice its `.value`")
            return place.part(replace(array, count=len(taken)), taken.start * size)
        if isinstance(index := position(index, array.count), int):
            return place.part(array.entry, index * size)
        return entry_at(place.ref(), array.entry, array.count, index, place.buffer)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        place = self._member(name)
        return place.read() if place is self._place else part_at(place)

    def __setattr__(self, name: str, value: object) -> None:
        self._member(name).write(value, f"the new {name}")

    def __getitem__(self, index: object) -> Any:
        if isinstance(index, Bounded) and is_secret(index):
            return self._live().read()[index]
        return part_at(self._entry(index))

    def __setitem__(self, index: object, value: object) -> None:
        self._entry(index).write(value, "the new entry")

    def __len__(self) -> int:
        return self._array().count

    def __iter__(self) -> Iterator[Any]:
        return (self[n] for n in range(len(self)))

    def _is_no_value(self, *_: object) -> NoReturn:
        fail(f"this is {self!r}: read it as `v.value`, and change it with `v.value = ...`")

    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = _is_no_value
    __radd__ = __rsub__ = __rmul__ = __rand__ = __ror__ = __rxor__ = _is_no_value
    __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = __neg__ = __invert__ = _is_no_value
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _is_no_value


def variable_at(place: Place, since: int | None = None) -> Variable:
    variable = object.__new__(Variable)
    variable._hold(place, since)
    return variable


def part_at(place: Place) -> Any:
    """A struct or an array within a Variable is one too, so that its own parts can be assigned."""
    if isinstance(place.type, ArrayType | StructType):
        return variable_at(place, len(place.buffer.assigned))
    return place.read()


def place_of(variable: Variable) -> Place:
    return variable._live()
