"""A kernel's contract: its buffers, the bound of every number in them, and what may alias."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal

from ..statement import Statement
from .leakage import Leakage

MAX_PARAMETERS = 16
MAX_UNSIGNED = 2**16 - 1  # what C's `unsigned` holds on every machine


@dataclass(frozen=True)
class Cell:
    """One little-endian number in memory."""

    name: str
    size: int  # bytes
    max: int


@dataclass(frozen=True)
class Shape(ABC):
    """What a buffer holds: one number, or a struct or an array of other shapes."""

    c_type: str  # what a pointer to it points to
    aligned: bool  # if not, it is accessed by bytes, and so may lie at any address

    @abstractmethod
    def _flatten(self) -> Iterable[Cell]: ...

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        """All of its numbers, in the order of memory. There is no padding between them."""
        return tuple(self._flatten())

    @cached_property
    def size(self) -> int:
        return sum(cell.size for cell in self.cells)

    def repeat(self, count: int) -> Array:
        return Array(self.c_type, self.aligned, self, count)

    def _cells_as(self, name: str) -> Iterable[Cell]:
        return (Cell(f"{name}.{x.name}".rstrip("."), x.size, x.max) for x in self.cells)


@dataclass(frozen=True)
class Single(Shape):
    cell: Cell

    def _flatten(self) -> Iterable[Cell]:
        yield self.cell


@dataclass(frozen=True)
class Array(Shape):
    entry: Shape
    count: int

    def _flatten(self) -> Iterable[Cell]:
        return (cell for index in range(self.count) for cell in self.entry._cells_as(str(index)))


@dataclass(frozen=True)
class Shares(Array):
    """Two entries whose XOR is a secret. The second is its mask: uniform, whatever the secret."""


def shares(shape: Shape) -> Shares:
    return Shares(shape.c_type, shape.aligned, shape, 2)


@dataclass(frozen=True)
class Varying(Array):
    """An array whose entries a `Length` parameter counts. It has none until `Kernel.sized`."""

    length: str  # that parameter's name


def varying(entry: Shape, length: str) -> Varying:
    return Varying(entry.c_type, entry.aligned, entry, 0, length)


@dataclass(frozen=True)
class Struct(Shape):
    members: tuple[tuple[str, Shape], ...]

    def _flatten(self) -> Iterable[Cell]:
        return (cell for name, shape in self.members for cell in shape._cells_as(name))


def struct(c_type: str, /, **members: Shape) -> Struct:
    return Struct(c_type, all(x.aligned for x in members.values()), tuple(members.items()))


def shares_in(shape: Shape, start: int = 0) -> Iterator[tuple[int, int]]:
    """Where each pair of shares in it starts, and the size of one share."""
    if isinstance(shape, Shares):
        yield start, shape.entry.size
    elif isinstance(shape, Array) and not isinstance(shape.entry, Single):
        for index in range(shape.count):
            yield from shares_in(shape.entry, start + index * shape.entry.size)
    elif isinstance(shape, Struct):
        for _, member in shape.members:
            yield from shares_in(member, start)
            start += member.size


def byte_string(size: int, bound: int | None = None) -> Single:
    """One number of `size` bytes, at any address."""
    return replace(aligned_number(size, bound, "uint8_t"), aligned=False)


def aligned_number(size: int, bound: int | None = None, c_type: str = "ls_limb") -> Single:
    """One number of `size` bytes, which is accessed by limbs."""
    return Single(c_type, True, Cell("", size, 256**size - 1 if bound is None else bound))


def limb_array(size: int, count: int) -> Array:
    """`count` numbers of `size` bytes, aligned."""
    return aligned_number(size).repeat(count)


@dataclass(frozen=True)
class Input:
    name: str
    shape: Shape
    secret: bool = True
    random: bool = False  # its bytes are uniform and new, so they can serve as masks


@dataclass(frozen=True)
class Output:
    """A buffer that is written whole. It is either apart from an input or starts where it does."""

    name: str
    shape: Shape
    may_alias: tuple[str, ...] = ()


@dataclass(frozen=True)
class InOut(Input, Output):
    """A buffer that is both an input and an output. What is not written keeps its value."""


@dataclass(frozen=True)
class ByValue(Input):
    """An input of one number, which C passes by value. Its shape's `c_type` is its own type."""


def by_value(name: str, bound: int, secret: bool = True, long: bool = False) -> ByValue:
    """It is a `uint32_t` if it is `long` or its bound needs that, and otherwise an `unsigned`."""
    c_type = "uint32_t" if long or bound > MAX_UNSIGNED else "unsigned"
    return ByValue(name, aligned_number(4, bound, c_type), secret)


@dataclass(frozen=True)
class Count:
    """A public number from `min` to `max`, passed by value."""

    name: str
    max: int
    min: int = 1


@dataclass(frozen=True)
class Length(Count):
    """A `size_t`. Fitting lowers `max` to the machine's greatest."""

    max: int = 2**64 - 1
    min: int = 0


Parameter = Input | Output | Count


@dataclass(frozen=True)
class OfField:
    """The field that a kernel belongs to, as far as a schedule needs to know it."""

    stem: str  # the start of its kernels' names
    conditions: tuple[str, ...]  # those of a schedule that hold of its prime
    has_own_tables: bool = False  # in the shipped schedules, over those of a bare field


def is_long(parameter: Parameter) -> bool:
    """Whether it is a `uint32_t`, which takes two words where a pointer has 16 bits."""
    return isinstance(parameter, ByValue) and parameter.shape.c_type == "uint32_t"


@dataclass(frozen=True, eq=False)
class Kernel:
    """One generated function.

    `describe` gets the builder and then, for each parameter, a `Ref` or a `Number`. If `returns`
    is set, it gives back a public bit, and `returns` says what a 1 means.
    """

    name: str
    summary: str
    parameters: tuple[Parameter, ...]
    describe: Callable[..., object]
    returns: str = ""
    private: bool = False  # only kernels call it, so it need not save registers
    # What it zeroes before it returns: the scratch registers and the flags, or also its frame and
    # the stack that its callees have used.
    scrub: Literal["nothing", "registers", "all"] = "nothing"
    leakage: Leakage = field(default_factory=Leakage)  # no schedule can switch this off
    of_field: OfField | None = None  # then it is scheduled as that kernel of a bare field is
    # It makes a verdict, keeps a count, releases an output or wipes. A campaign tries every fault.
    decides: bool = False
    # It is there only to wipe the stack that other kernels have used. It clears the registers
    # before it takes any stack, so that an interrupt finds no secret to push below what it wipes.
    wipes_stack: bool = False
    # The bytes of such a kernel's frame, for an ISA that makes it by pushing zeros. For one that
    # scrubs all, pipeline.py puts here the bytes that its callees leave below its frame.
    wiped: int = 0
    secret_addresses: bool = False  # it is a direct lookup, so the addresses that it reads may leak
    statement: Statement | None = None  # what its user says that it computes

    def sized(self, counts: Mapping[str, int]) -> Kernel:
        """The contract for these values of its lengths, in which each buffer has a fixed size."""

        def fixed(x: Parameter) -> Parameter:
            if isinstance(x, Count) or not isinstance(x.shape, Varying):
                return x
            return replace(x, shape=x.shape.entry.repeat(counts[x.shape.length]))

        return replace(self, parameters=tuple(map(fixed, self.parameters))) if counts else self

    @property
    def sees_secrets(self) -> bool:
        return any(isinstance(p, Input) and p.secret for p in self.parameters)

    @property
    def has_shares(self) -> bool:
        """Whether a parameter is `Shares` or random. passes/shares/ then checks its code."""
        buffers = [x for x in self.parameters if not isinstance(x, Count)]
        is_random = any(isinstance(x, Input) and x.random for x in buffers)
        return is_random or any(next(shares_in(x.shape), None) for x in buffers)

    def aliasings(self) -> list[tuple[str, ...]]:
        """Each set of parameters that a caller may pass as one buffer, the empty one first."""
        groups: list[tuple[str, ...]] = [()]
        for output in self.parameters:
            if isinstance(output, Output):
                groups += [(output.name, name) for name in output.may_alias]
                if len(output.may_alias) > 1:
                    groups.append((output.name, *output.may_alias))
        return groups


def kernel(
    name: str, summary: str, *parameters: Parameter, **properties: Any
) -> Callable[[Callable[..., object]], Kernel]:
    """Decorates a description with its contract. The properties are `Kernel`'s other fields."""
    return partial(Kernel, name, summary, parameters, **properties)
