"""An odd modulus as one machine sees it: its limbs, and what makes its multiples cheap."""

from dataclasses import dataclass
from hashlib import sha256

from ..dsl.builder import Builder
from ..dsl.numbers import Number, limbs_for
from ..dsl.program import Traits
from ..dsl.signature import aligned_number, struct

PRODUCT_COST = 4  # in additions of a limb, on a machine whose products take no addends


def _split(value: int, bits: int) -> list[int]:
    return [value >> shift & (1 << bits) - 1 for shift in range(0, value.bit_length(), bits)]


@dataclass(frozen=True)
class Modulus:
    p: int
    traits: Traits

    @property
    def limbs(self) -> int:
        return limbs_for(self.p, self.traits.bits)

    @property
    def radix(self) -> int:
        """Montgomery's R."""
        return 1 << self.limbs * self.traits.bits

    def _zero_limbs(self, value: int) -> int:
        return ((value & -value).bit_length() - 1) // self.traits.bits

    @property
    def low_ones(self) -> int:
        """How many of the low limbs are all ones. So many quotient digits are the limbs that they
        clear, and adding q·p is to drop those limbs and add q·(p + 1)."""
        return self._zero_limbs(self.p + 1)

    @property
    def low_unit(self) -> int:
        """How many of the low limbs come to 1. So many quotient digits are found by a negation."""
        return self._zero_limbs(self.p - 1)

    @property
    def stride(self) -> int:
        """How many quotient digits can be found at once."""
        return max(self.low_ones, self.low_unit, 1)

    @property
    def multiplicand(self) -> int:
        """What the quotient is multiplied by."""
        return self.p + 1 if self.low_ones else self.p

    @property
    def inverse(self) -> int:
        """−1/p modulo the radix of a limb."""
        return pow(-self.p, -1, 1 << self.traits.bits)

    def _cost(self, digits: list[int]) -> int:
        """Of multiplying one limb by all of them. The negative ones share its complement."""
        product = 1 if self.traits.free_addends else PRODUCT_COST
        return sum(product if abs(x) > 1 else abs(x) for x in digits) + (min(digits, default=0) < 0)

    @property
    def signed_digits(self) -> list[int]:
        """The cheapest digits for the multiplicand. The lowest is never negative."""
        radix = 1 << self.traits.bits
        plain = lowest, *higher = _split(self.multiplicand, self.traits.bits)
        best = {0: [lowest]}  # by what they carry
        for limb in higher:
            ways = [
                (out, [*digits, limb + carry - out * radix])
                for carry, digits in best.items()
                for out in (0, 1)
                if abs(limb + carry - out * radix) < radix
            ]
            # The complement is left out of the price until the end, as a later digit may need it.
            best = dict(sorted(ways, key=lambda way: -self._cost([*way[1], -1])))
        found = ([*digits, 1] if carry else digits for carry, digits in best.items())
        return min(plain, *found, key=self._cost)

    def constant(self, b: Builder, value: int) -> Number:
        """The multiplicand, the inverse or R modulo p, from where the schedule keeps them."""
        known, bits = b.number(value), b.bits
        if b.choices.modulus == "immediate" or not any(x.max > 1 for x in known.limbs):
            return known
        values = self.multiplicand, self.inverse, self.radix % self.p
        words = list(dict.fromkeys(x for each in values for x in _split(each, bits) if x > 1))
        # A word's bound is its value, so sums have the same bounds as with immediates.
        cells = {f"w{n}": aligned_number(bits // 8, word) for n, word in enumerate(words)}
        name = f"modulus_{sha256(str(self.p).encode()).hexdigest()[:12]}"
        table = b.constant(name, struct("ls_limb", **cells), *words).cells
        limbs = (table[words.index(x.max)].load().limb(0) if x.max > 1 else x for x in known.limbs)
        return Number(b, limbs)
