"""Each kind of parameter: its part of the contract, what its kernel gets, and how it is passed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from limbsmith.generator.dsl import signature
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.statement import AsBytes, AsInteger, AsList, Reading
from .annotations import Changing, Counting, Meaning, Varying
from .arithmetic import within
from .arrays import ArrayType, BytesType, Entries
from .errors import describe, fail
from .integers import BYTE, WORD_BITS, Integer, IntegerType, as_integer, natural
from .loops import MAX_COUNT, Length, Stream, parts_of
from .memory import Buffer, Place, in_memory
from .trace import Step, is_secret, range_of, record
from .types import MAX_LEAVES, Type, masked, number
from .variables import Variable, place_of, variable_at


@dataclass(frozen=True)
class Argument:
    """What one call passes for one parameter."""

    step: Step
    place: Place | Buffer | None = None  # the memory that it stands for, if that may be written
    length: tuple[str, Integer] | None = None  # of an array, with its name in the contract

    def overlaps(self, other: Argument) -> bool:
        x, y = self.place, other.place
        if isinstance(x, Place) and isinstance(y, Place):
            return x.overlaps(y)
        ours, theirs = (z.buffer if isinstance(z, Place) else z for z in (x, y))
        return ours is theirs is not None


@dataclass(frozen=True)
class Parameter(ABC):
    name: str  # in C

    @property
    def type(self) -> Type | None:
        """Of what it holds, or of each entry."""
        return None

    @property
    def is_written(self) -> bool:
        return False

    @abstractmethod
    def contract(self) -> list[signature.Parameter]: ...

    @abstractmethod
    def reading(self, traits: Traits) -> Reading: ...

    @abstractmethod
    def receive(self, given: Mapping[str, Step]) -> tuple[Any, Buffer | None]:
        """What the function gets, given the contract's parameters by name; and its buffer."""

    @abstractmethod
    def send(self, value: object, what: str) -> Argument: ...


@dataclass(frozen=True)
class ByCount(Parameter):
    def contract(self) -> list[signature.Parameter]:
        return [signature.Length(self.name)]

    def reading(self, traits: Traits) -> Reading:
        return AsInteger()

    def receive(self, given: Mapping[str, Step]) -> tuple[Integer, None]:
        return Length(given[self.name]), None

    def send(self, value: object, what: str) -> Argument:
        count = as_integer(value)
        low, high = range_of(count)
        if is_secret(count) or low < 0 or (high > MAX_COUNT and not isinstance(count, Length)):
            fail(f"{what} is a Count: pass a Count, a length, or a public integer to {MAX_COUNT}")
        return Argument(natural(count))


@dataclass(frozen=True)
class _Fixed(Parameter):
    held: Type

    @property
    def type(self) -> Type:
        return self.held

    def reading(self, traits: Traits) -> Reading:
        return self.held.reading(traits)


@dataclass(frozen=True)
class ByValue(_Fixed):
    held: IntegerType

    def contract(self) -> list[signature.Parameter]:
        return [signature.by_value(self.name, self.held.max)]

    def receive(self, given: Mapping[str, Step]) -> tuple[Integer, None]:
        return Integer(record(lambda b, x: masked(x), given[self.name]), 0, self.held.max), None

    def send(self, value: object, what: str) -> Argument:
        def run(b: Builder, x: Ref | Number) -> Number:
            return within(number(x), self.held.max)

        return Argument(record(run, *self.held.steps(value, what)))


def _gathered(type_: Type, value: object, what: str) -> Step:
    return record(lambda b, *leaves: in_memory(b, type_, leaves), *type_.steps(value, what))


@dataclass(frozen=True)
class ByPointer(_Fixed):
    def contract(self) -> list[signature.Parameter]:
        return [signature.Input(self.name, self.held.shape)]

    def receive(self, given: Mapping[str, Step]) -> tuple[Any, Buffer]:
        place = Place.at(given[self.name], self.held, Buffer())
        return place.read(), place.buffer

    def send(self, value: object, what: str) -> Argument:
        return Argument(_gathered(self.held, value, what))

    def may_share(self, result: Type) -> bool:
        """Whether a caller may pass one buffer for this and for a result."""
        return result == self.held or all(isinstance(x, BytesType) for x in (result, self.held))


@dataclass(frozen=True)
class Written(_Fixed):
    @property
    def is_written(self) -> bool:
        return True

    def contract(self) -> list[signature.Parameter]:
        return [signature.InOut(self.name, self.held.shape)]

    def receive(self, given: Mapping[str, Step]) -> tuple[Variable, Buffer]:
        place = Place.at(given[self.name], self.held, Buffer(changeable=True))
        return variable_at(place), place.buffer

    def send(self, value: object, what: str) -> Argument:
        if not isinstance(value, Variable) or place_of(value).type != self.held:
            cure = f"pass a Variable that holds {self.held}"
            fail(f"{what} is written, and is {describe(value)}: {cure}")
        place = place_of(value)
        place.buffer.forget(place)
        return Argument(place.ref(), place)


@dataclass(frozen=True)
class ByLength(Parameter):
    held: Varying
    length_name: str
    written: bool

    @property
    def type(self) -> Type:
        return self.held.entry

    @property
    def is_written(self) -> bool:
        return self.written

    def contract(self) -> list[signature.Parameter]:
        kind = signature.InOut if self.written else signature.Input
        shape = signature.varying(self.type.shape, self.length_name)
        return [kind(self.name, shape), signature.Length(self.length_name)]

    def reading(self, traits: Traits) -> Reading:
        return AsBytes(None) if self.type == BYTE else AsList(self.type.reading(traits), None)

    def receive(self, given: Mapping[str, Step]) -> tuple[Stream, Buffer]:
        buffer = Buffer(changeable=self.written)
        return Stream(self.held, given[self.name], given[self.length_name], buffer), buffer

    def send(self, value: object, what: str) -> Argument:
        if isinstance(value, Stream):
            entry, ref, buffer = parts_of(value)
            if entry != self.type or (self.written and not buffer.changeable):
                wanted = Changing(self.held) if self.written else self.held
                fail(f"{what} is {value!r}: annotate it as {wanted}")
            if self.written:
                buffer.forget()
            return Argument(ref, buffer, (self.length_name, value.length))
        if not isinstance(value, Variable | Entries | bytes | list | tuple):
            fail(f"{what} must be {self.held}, and is {describe(value)}: pass such a sequence")
        if not 0 < (count := len(value)) <= MAX_LEAVES:
            fail(f"{what} has {count} entries: pass from 1 to {MAX_LEAVES}")
        array = (BytesType if self.type == BYTE else ArrayType)(self.type, count)
        fixed = (Written if self.written else ByPointer)(self.name, array).send(value, what)
        entries = record(lambda b, ref: ref.view(self.type.shape.repeat(count)), fixed.step)
        return Argument(entries, fixed.place, (self.length_name, as_integer(count)))


def parameter(name: str, meaning: Meaning, new_name: Callable[..., str]) -> Parameter:
    """`new_name` gives a name for C that no other parameter has, unless it is `shared`."""
    inner = meaning.inner if isinstance(meaning, Changing) else meaning
    written, name = inner is not meaning, new_name(name)
    if isinstance(inner, Counting):
        return ByCount(name)
    if isinstance(inner, Varying):
        length = new_name(inner.shared or f"{name}_length", shared=bool(inner.shared))
        return ByLength(name, inner, length, written)
    if written:
        return Written(name, inner)
    if isinstance(inner, IntegerType) and inner.bits <= WORD_BITS:
        return ByValue(name, inner)
    return ByPointer(name, inner)


def pass_arguments(
    parameters: Mapping[str, Parameter], values: Mapping[str, object]
) -> dict[str, Step]:
    """Both are by the names in Python. The steps are by the names in the callee's contract."""
    passed: dict[str, Argument] = {}
    lengths: dict[str, Integer] = {}
    # Those that it writes come first, so that an input which lies in one of them is copied.
    for name, given in sorted(parameters.items(), key=lambda x: not x[1].is_written):
        argument = given.send(values[name], f"the argument {name}")
        for other in (x for x in passed if parameters[x].is_written):
            if argument.overlaps(passed[other]):
                fail(f"{other} is written, and may overlap {name}: pass separate Variables")
        if argument.length:
            shared, length = argument.length
            if not _are_same(lengths.setdefault(shared, length), length):
                fail(f"{name} may not be as long as the others: pass arrays of one length {shared}")
        passed[name] = argument
    steps = {parameters[name].name: x.step for name, x in passed.items()}
    return steps | {name: natural(x) for name, x in lengths.items()}


def _are_same(x: Integer, y: Integer) -> bool:
    return natural(x) is natural(y) or len({*range_of(x), *range_of(y)}) == 1
