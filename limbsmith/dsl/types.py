"""What every type provides. A value of any type is a row of leaves: integers and elements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NoReturn

from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.program import Limb, Logic, Traits
from limbsmith.generator.dsl.signature import Shape
from limbsmith.generator.statement import Reading
from .errors import describe, fail
from .trace import Step, Symbolic, step_of

MAX_LEAVES = 1024  # of one type, whose values are handled a leaf at a time


class Type(ABC):
    """Make each a frozen dataclass, so that they compare. Its `str` is as a user writes it."""

    @property
    @abstractmethod
    def leaves(self) -> tuple[Leaf, ...]: ...

    @property
    @abstractmethod
    def shape(self) -> Shape: ...

    @abstractmethod
    def reading(self, traits: Traits) -> Reading:
        """What a specification makes of it."""

    @abstractmethod
    def refs(self, ref: Ref) -> list[Ref]:
        """The place of each leaf in a buffer of its shape."""

    @abstractmethod
    def build(self, steps: Iterator[Step]) -> Any:
        """The value whose leaves the next steps give."""

    @abstractmethod
    def _steps(self, value: object, what: str) -> list[Step]: ...

    def steps(self, value: object, what: str) -> list[Step]:
        """The leaves of a value, which must be of this type. `what` names it in an error."""
        if isinstance(value, Holder):
            fail(f"{what} is {value!r}: write `.value` after its name to read what it holds")
        return self._steps(value, what)

    def chosen(self, bit: Any, if_true: object, if_false: object) -> Any:
        """One of two values of this type, by an integer that is a bit."""
        x, y = self.steps(if_true, "if_true"), self.steps(if_false, "if_false")
        leaves = zip(self.leaves, x, y, strict=True)
        return self.build(leaf.select(step_of(bit), *steps) for leaf, *steps in leaves)

    def convert(self, value: object, what: str) -> Any:
        return self.build(iter(self.steps(value, what)))

    def parts(self) -> Iterator[Type]:
        """Itself, and every type within it."""
        yield self

    def refuse(self, value: object, what: str, cure: str) -> NoReturn:
        if isinstance(value, float):
            cure = "a kernel has no floats, so write an int, and // to divide ints"
        fail(f"{what} must be {self}, and is {describe(value)}: {cure}")


class Leaf(Type):
    @property
    def leaves(self) -> tuple[Leaf, ...]:
        return (self,)

    def refs(self, ref: Ref) -> list[Ref]:
        return [ref]

    @abstractmethod
    def select(self, bit: Step, if_true: Step, if_false: Step) -> Step: ...

    @abstractmethod
    def load(self, ref: Ref) -> Ref | Number:
        """What the place holds now, safe from later writes."""

    @abstractmethod
    def store(self, ref: Ref, value: Ref | Number) -> None: ...


class Holder(Symbolic):
    """Memory that a kernel may write, as against a value."""

    __slots__ = ()


def masked(x: Number) -> Number:
    """The same number of n bits, even if a C caller has set higher ones.

    The builder would leave out an `&` that the contract makes needless, so this records its own.
    """
    b, top = x.b, x.limbs[-1]
    if top.max == b.ones:
        return x
    b.record(Logic(kept := b.limb(top.max, [top]), "and", top, Limb(top.max, constant=True)))
    return Number(b, [*x.limbs[:-1], kept])


def number(value: Ref | Number) -> Number:
    """What an integer's step gives, in limbs."""
    if not isinstance(value, Ref):
        return value
    is_callers = value.address.region.kind == "argument" and value.shape.aligned
    return masked(value.load()) if is_callers else value.load()
