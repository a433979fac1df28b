"""The interface between a field and the representation of its residues.

A residue is held as a number, its form, which fills whole limbs. A representation may choose any
forms that are linear: those of x and y add up to one of x + y, and forms that differ by p stand for
the same residue. The residue itself will do, and so will Montgomery's x·R.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from ..arithmetic.selection import select
from ..dsl.builder import Builder
from ..dsl.numbers import Number, limbs_for
from ..dsl.program import Traits
from .expression import write_number

Parts = Sequence[tuple[Number, int]]  # the sum of each number times a small positive constant
Pairs = Iterable[tuple[Number, Number]]  # each is loaded only when the iteration reaches it

LARGE_BITS = 256  # a schedule's [when.large] applies to a longer prime
SHORT_BITS = 160  # and its [when.short] to one that is no longer than this
# What a schedule may ask of a prime. Each one's tables override those of the ones before it.
CONDITIONS = ("wide", "montgomery", "sparse", "large", "short")


class Prime(ABC):
    """An odd prime in one representation. Make each a frozen dataclass, so that they compare."""

    @property
    @abstractmethod
    def p(self) -> int: ...

    def __str__(self) -> str:
        return write_number(self.p)

    @property
    def bits(self) -> int:
        return self.p.bit_length()

    @property
    def bytes(self) -> int:
        return -(-self.bits // 8)

    @property
    def conditions(self) -> tuple[str, ...]:
        """Those of `CONDITIONS` that hold of it."""
        if self.bits > LARGE_BITS:
            return ("large",)
        return ("short",) if self.bits <= SHORT_BITS else ()

    def limbs(self, limb_bits: int) -> int:
        """How many limbs a form takes in memory."""
        return limbs_for(self.p, limb_bits)

    def size(self, traits: Traits) -> int:
        """How many bytes those limbs take."""
        return self.limbs(traits.bits) * traits.bits // 8

    @abstractmethod
    def explain(self, traits: Traits) -> str:
        """The representation and the reasons for it, in words, with no full stop at the end."""

    @abstractmethod
    def bound(self, traits: Traits) -> int:
        """The largest form that may lie in memory. It is at least p."""

    @abstractmethod
    def constant_form(self, residue: int, traits: Traits) -> int:
        """The form below p of a residue that is known while generating."""

    @abstractmethod
    def canonical(self, x: Number) -> Number:
        """The form below p that is congruent to x."""

    @abstractmethod
    def reduce_sum(self, parts: Parts) -> Number:
        """A form within the bound that is congruent to the sum."""

    @abstractmethod
    def dot(self, b: Builder, pairs: Pairs, factor: int) -> Number:
        """A form within the bound for factor·Σ x·y, given the forms of each x and y.

        It may reduce between the limb products, or after `multiplication.multiply` has made them.
        """

    # The rest are right for any representation. One that has a shorter way may override them.

    def multiply_add(self, x: Number, y: Number, start: Number, more: Parts) -> Number:
        """A form within the bound for x·y plus `start` and `more`.

        `start` has just been made, so the limb products are best added to it where it is.
        """
        product = self.dot(Builder.of(x), [(x, y)], 1)
        return self.reduce_sum([(product, 1), (start, 1), *more])

    def subtracts_by_borrow(self, traits: Traits) -> bool:
        """Whether `subtract` is the faster way even where products take addends for free."""
        return self.bound(traits) + 1 >= 2 * self.p

    def subtract(self, x: Number, y: Number) -> Number | None:
        """x − y within the bound, or None to have y taken from a multiple of p and added to x."""
        return None

    def negated_if(self, bit: Number, x: Number) -> Number:
        """For x ≤ p: p − x if the bit is set, and otherwise x."""
        return select(bit, x, self.p - x)
