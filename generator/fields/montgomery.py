"""Any odd prime, in Montgomery's form: x is held as x·R, where R is the radix of a whole form.

A product of two forms has a factor R too many. Adding the multiple of p that clears its low half,
and dropping that half, divides it by R.
"""

from dataclasses import dataclass
from functools import reduce
from operator import add

from ..arithmetic import barrett
from ..arithmetic.multiplication import multiply
from ..dsl.builder import Builder
from ..dsl.lemmas import Lemma
from ..dsl.numbers import Number, Sum
from ..dsl.program import Traits
from .prime import Pairs, Parts, Prime


@dataclass(frozen=True)
class Montgomery(Prime):
    modulus: int

    @property
    def p(self) -> int:
        return self.modulus

    def radix(self, bits: int) -> int:
        """R, on a machine with limbs of so many bits."""
        return 1 << bits * self.limbs(bits)

    def is_lazy(self, bits: int) -> bool:
        """Whether a product of forms below 2p is below 2p again, with no final subtraction."""
        return 4 * self.p < self.radix(bits)

    def bound(self, traits: Traits) -> int:
        """With no bits to spare, a form may fill its limbs: then only a carry needs correcting."""
        return 2 * self.p - 1 if self.is_lazy(traits.bits) else self.radix(traits.bits) - 1

    def explain(self, traits: Traits) -> str:
        return f"Montgomery form with R = 2^{self.radix(traits.bits).bit_length() - 1}"

    def constant_form(self, residue: int, traits: Traits) -> int:
        return residue * self.radix(traits.bits) % self.p

    def to_form(self, x: Number) -> Number:
        square = self.radix(x.b.bits) ** 2 % self.p
        return self._divided(Sum.of(x, square).total())

    def from_form(self, x: Number) -> Number:
        return self.canonical(self._divided(x))

    def dot(self, b: Builder, pairs: Pairs, factor: int) -> Number:
        total = reduce(add, (multiply(x, y) for x, y in pairs)).total()
        b.method("Montgomery reduction")
        return self.reduce_sum([(self._divided(total), factor)])

    def _divided(self, x: Number) -> Number:
        """A number that is congruent to x/R, and at most x/R + p."""
        limbs, radix = self.limbs(x.b.bits), x.b.ones + 1
        low = x[:limbs]
        for _ in range(limbs):
            digit = Sum.of(low[:1], pow(-self.p, -1, radix)).modulo(1)
            low = (Sum.of(digit, self.p) + Sum.of(low)).total()[1:]
        return low + x[limbs:]

    def reduce_sum(self, parts: Parts) -> Number:
        x = reduce(add, (Sum.of(x, factor) for x, factor in parts)).by_column().total()
        bits, bound = x.b.bits, self.bound(x.b.traits)
        if x.max > 2 * bound + 1:
            x = barrett.shorten(x, self.p)
        while x.max > bound:
            x = barrett.below(x, 2 * self.p) if self.is_lazy(bits) else self._fold(x)
        return x

    def _fold(self, x: Number) -> Number:
        """What lies above the limbs of a form comes back in, times R modulo p."""
        limbs, radix = self.limbs(x.b.bits), self.radix(x.b.bits)
        wrap, (high, low) = radix % self.p, divmod(x.max, radix)
        bound = max(high * wrap + low, (high - 1) * wrap + radix - 1)
        return (Sum.of(x[:limbs]) + Sum.of(x[limbs:], wrap)).assume(Lemma.LAST_FOLD, bound).total()

    def canonical(self, x: Number) -> Number:
        if x.max >= 4 * self.p:
            x = barrett.shorten(x, self.p)
        for multiple in 2 * self.p, self.p:
            if x.max >= multiple:
                x = barrett.below(x, multiple)
        return x
