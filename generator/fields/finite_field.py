"""What prime fields and their extensions share: their kernels, and their elements in memory.

An element's operators are inlined, or call the field's kernels, as the schedule says. It is loaded
only when its limbs are wanted, and it is written in its place by a callee where that is safe.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import MISSING, fields
from typing import Any, Generic, Self, TypeVar

from ..dsl.builder import Builder
from ..dsl.choices import FieldOperation
from ..dsl.memory import Ref, Snapshot
from ..dsl.signature import Input, Kernel, Output, Shape
from ..dsl.symbolic import Symbolic
from .known import Known
from .prime import Prime

E = TypeVar("E", bound="FieldElement")
T = TypeVar("T")


class FiniteField(ABC, Generic[E]):
    """A field for every machine. Its C type is ls_`stem`, and its kernels are `stem`_mul and so on.

    The `properties` are given to each of those kernels. Those that a schedule may have called are
    its attributes, by the names in `FieldOperation`. Their summaries end with `where`.
    """

    degree: int  # how many residues an element has

    def __init__(self, prime: Prime, stem: str, where: str, **properties: Any) -> None:
        self.prime, self.stem, self.properties = prime, stem, properties
        self.shape = self.shape_within(None)
        self.canonical_shape = self.shape_within(prime.p - 1)
        self.add = self.kernel("add", f"r = a + b {where}", "ab", operator.add)
        self.sub = self.kernel("sub", f"r = a − b {where}", "ab", operator.sub)
        self.mul = self.kernel("mul", f"r = a·b {where}", "ab", operator.mul)
        self.sqr = self.kernel("sqr", f"r = a² {where}", "a", lambda a: a.square())

    @abstractmethod
    def shape_within(self, bound: int | None) -> Shape:
        """The shape of an element whose numbers keep a bound, by default the prime's."""

    @abstractmethod
    def load(self, ref: Ref) -> E: ...

    @abstractmethod
    def integer(self, b: Builder, value: int) -> E:
        """An integer as an element, whose limbs are constants in the instructions."""

    def constant(self, b: Builder, name: str, value: Known) -> E:
        """An element in read-only data."""
        return self.load(self.table(b, name, self.canonical_shape, [value]))

    def table(self, b: Builder, name: str, shape: Shape, values: Iterable[Known]) -> Ref:
        """Read-only data that holds these elements, one after another."""
        residues = (x for value in values for x in (value.re, value.im)[: self.degree])
        return b.constant(name, shape, *(self.prime.constant_form(x, b.traits) for x in residues))

    def read(self, kind: type[T], ref: Ref) -> T:
        """A dataclass of elements, such as a point, from the struct's members of the same names."""
        wanted = (x for x in fields(kind) if x.default is MISSING or ref.has(x.name))  # type: ignore[arg-type]
        return kind(**{x.name: self.load(ref.member(x.name)) for x in wanted})

    def kernel(
        self, name: str, summary: str, inputs: str, function: Callable[..., E], **properties: Any
    ) -> Kernel:
        """The kernel r = function(inputs), where each letter names an input and r may be any."""

        def describe(b: Builder, r: Ref, *operands: Ref) -> None:
            with b.quoting(summary):
                function(*map(self.load, operands)).store(r)

        r, operands = Output("r", self.shape, tuple(inputs)), [Input(x, self.shape) for x in inputs]
        properties = self.properties | properties
        return Kernel(f"{self.stem}_{name}", summary, (r, *operands), describe, **properties)

    def calls(self, b: Builder, operation: FieldOperation) -> bool:
        """Whether the schedule has the operation called. Its own kernel always inlines it."""
        return operation in b.choices.call and not b.is_building(getattr(self, operation))


class FieldElement(Symbolic, ABC):
    """An element of a prime field or of an extension, within one kernel."""

    b: Builder
    field: FiniteField[Any]
    _home: Snapshot | None

    @property
    def home(self) -> Ref | None:
        """Where it lies in memory, if it does."""
        return None if self._home is None else self._home.place(needed=not self._is_held())

    @home.setter
    def home(self, ref: Ref | None) -> None:
        self._home = None if ref is None else Snapshot(ref)

    def _is_held(self) -> bool:
        """Whether it can do without its home. One with parts can, since each checks its own."""
        return True

    @abstractmethod
    def settle(self, place: Ref) -> None:
        """Bring it within the bounds of the place, reducing no further than that needs.

        Afterwards it is in limbs or in the frame, so the kernel's inputs may be overwritten.
        """

    @abstractmethod
    def write(self, place: Ref) -> None:
        """Put it in the place for which it has been settled."""

    def _moves_to(self, place: Ref) -> bool:
        """Have the callee that made it write it to the place instead. Says whether that is safe."""
        if moved := self.home is not None and self.b.redirect(self.home, place):
            self.home = place
        return moved

    def store(self, ref: Ref) -> None:
        store(ref, self)

    def in_memory(self) -> Ref:
        """Its place in RAM, so that it can be passed to a kernel."""
        home = self.home
        in_flash = home is not None and home.address.region.kind == "constant"
        if home is None or (in_flash and self.b.traits.separate_flash):
            self.store(home := self.b.scratch(self.field.shape))
            self.home = home
        return home

    def apply(self, kernel: Kernel, *others: FieldElement | Ref | int) -> Self:
        """Call kernel(r, self, *others), and give the element r."""
        arguments = [x.in_memory() if isinstance(x, FieldElement) else x for x in (self, *others)]
        result: Self = self.field.load(self.b.apply(kernel, *arguments))
        return result

    def _operate(self, name: FieldOperation, inline: Callable[[], Self], *others: Self) -> Self:
        self._require_like(*others)
        called = self.field.calls(self.b, name)
        return self.apply(getattr(self.field, name), *others) if called else inline()

    def _require_like(self, *others: object) -> None:
        for other in others:
            if not isinstance(other, type(self)) or other.field.prime != self.field.prime:
                self.b.fail(
                    "both operands must be elements of one field: "
                    "write field.element(x) for a number, and put a constant factor first"
                )


def _places(ref: Ref, value: object) -> list[tuple[Ref, Any]]:
    """Each element of a dataclass or a dict, with the member of its name, in memory's order."""
    if isinstance(value, Symbolic):
        return [(ref, value)]
    members = value if isinstance(value, dict) else vars(value)
    found = (x for name, part in members.items() for x in _places(ref.member(name), part))
    return sorted(found, key=lambda x: x[0].address.offset)


def store(ref: Ref, value: object, element: Callable[[Any], FieldElement] = lambda x: x) -> None:
    """Write a point, or any dataclass or dict of elements, to the members of the same names.

    The inputs may share the buffer, so nothing is written while they are still to be read.
    """
    found = [(place, element(part)) for place, part in _places(ref, value)]
    for place, x in found:
        x.settle(place)
    for place, x in found:
        x.write(place)
