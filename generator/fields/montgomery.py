"""Any odd prime, in Montgomery's form: x is held as x·R, where R is the radix of a whole form.

A product of two forms has a factor R too many, which arithmetic/montgomery.py divides away. That
leaves at most p more than the product over R. So if 4p < R, forms below 2p stay below 2p, and a
product needs no correction. Otherwise a form may fill its limbs, and only a carry out of them is
corrected. Neither way compares a product with p.
"""

from dataclasses import dataclass
from functools import reduce
from operator import add

from ..arithmetic import barrett
from ..arithmetic.modulus import Modulus
from ..arithmetic.montgomery import reduced_products
from ..dsl.builder import Builder
from ..dsl.lemmas import Lemma
from ..dsl.numbers import Number, Sum
from ..dsl.program import Traits
from .prime import Pairs, Parts, Prime

SPARSE_DIGITS = 8  # the most bytes that are not zero in a sparse prime, when they may be negative
MOST_FOLDS = 2  # beyond these, an estimate of the quotient is cheaper


def _is_lazy(modulus: Modulus) -> bool:
    return 4 * modulus.p < modulus.radix


def _has_plain_limbs(b: Builder, value: int) -> bool:
    """Whether most of its limbs are 0, 1 or all ones, which a mask gives for nothing."""
    limbs = b.number(value).limbs
    return 2 * sum(x.max in (0, 1, b.ones) for x in limbs) > len(limbs)


def _times(flag: Number, constant: Number, value: int) -> Sum:
    """A constant, or zero. The flag is a bit, or a borrow's mask."""
    b, is_bit = Builder.of(flag), flag.max == 1
    if b.traits.free_addends and not _has_plain_limbs(b, value):
        return Sum.product(flag & 1, constant)
    return Sum.of((flag.mask() if is_bit else flag).repeated(len(constant)) & value)


@dataclass(frozen=True)
class Montgomery(Prime):
    modulus: int

    @property
    def p(self) -> int:
        return self.modulus

    @property
    def is_sparse(self) -> bool:
        digits = sum(map(bool, Modulus(self.p, Traits(8)).signed_digits))
        return digits <= min(SPARSE_DIGITS, self.bytes // 2)

    @property
    def conditions(self) -> tuple[str, ...]:
        own = ("montgomery", "sparse") if self.is_sparse else ("montgomery",)
        return own + super().conditions

    def explain(self, traits: Traits) -> str:
        modulus = Modulus(self.p, traits)
        facts = [f"Montgomery form with R = 2^{modulus.limbs * traits.bits}"]
        low = f"the low {modulus.stride * traits.bits} bits of p"
        if modulus.low_ones or modulus.low_unit:
            shape = "are all ones" if modulus.low_ones else "come to 1"
            facts.append(f"{low} {shape}, so a quotient digit takes no multiplication")
        if self.is_sparse:
            terms = sum(map(bool, modulus.signed_digits))
            facts.append(f"p is sparse, so a multiple of it has only {terms} terms")
        if _is_lazy(modulus):
            facts.append("4p is below R, so a product needs no final subtraction")
        return "; ".join(facts)

    def bound(self, traits: Traits) -> int:
        modulus = Modulus(self.p, traits)
        return 2 * self.p - 1 if _is_lazy(modulus) else modulus.radix - 1

    def constant_form(self, residue: int, traits: Traits) -> int:
        return residue * Modulus(self.p, traits).radix % self.p

    def dot(self, b: Builder, pairs: Pairs, factor: int) -> Number:
        if b.kernel.private and "first" in b.choices.in_registers:
            # A product keeps its second factor in registers, a strip at a time.
            pairs = ((y, x) for x, y in pairs)
        product = reduced_products(b, list(pairs), Modulus(self.p, b.traits))
        return self.reduce_sum([(product, factor)])

    def reduce_sum(self, parts: Parts) -> Number:
        (x, factor), *more = parts
        if more or factor != 1:
            x = reduce(add, (Sum.of(*part) for part in parts)).by_column().total()
        b = Builder.of(x)
        modulus, bound = Modulus(self.p, b.traits), self.bound(b.traits)
        if x.max <= bound:
            return x
        with b.comment("within the bound"):
            if _is_lazy(modulus):
                is_near = x.max < 4 * self.p
                return self._below(x, 2 * self.p) if is_near else barrett.shorten(x, self.p)
            if reduce(_folded_bound, [modulus] * MOST_FOLDS, x.max) > bound:
                x = barrett.shorten(x, self.p)
            while x.max > bound:
                x = _fold(x, modulus)
            return x

    def _below(self, x: Number, multiple: int) -> Number:
        """x < 2·multiple, brought below the multiple."""
        difference, borrow = x.wrapping_minus(multiple, len(x))
        return _restored(difference, borrow, multiple).assume(Lemma.CANONICAL, multiple - 1)

    def subtracts_by_borrow(self, traits: Traits) -> bool:
        return True

    def subtract(self, x: Number, y: Number) -> Number | None:
        """If the difference is negative, a multiple of p is added.

        Where forms fill their limbs, that multiple is only above R/2, and may be needed twice.
        """
        b = Builder.of(x)
        modulus, bound = Modulus(self.p, b.traits), self.bound(b.traits)
        if max(x.max, y.max) > bound:
            return None
        difference, borrow = x.wrapping_minus(y, modulus.limbs)
        if _is_lazy(modulus):
            return _restored(difference, borrow, 2 * self.p).assume(Lemma.BORROW_FOLD, bound)
        wrap = modulus.radix % self.p
        for _ in range(1 if y.max <= modulus.radix - wrap else 2):
            excess = borrow.repeated(modulus.limbs) & wrap
            difference, borrow = difference.wrapping_minus(excess, modulus.limbs)
        return difference

    def canonical(self, x: Number) -> Number:
        with x.b.comment("below p"):
            if x.max >= 4 * self.p:
                x = barrett.shorten(x, self.p)
            for multiple in 2 * self.p, self.p:
                if x.max >= multiple:
                    x = self._below(x, multiple)
            return x


def _restored(difference: Number, borrow: Number, multiple: int) -> Number:
    """A difference that may have wrapped round, with the multiple added if it has."""
    b = Builder.of(difference)
    total = _times(borrow, b.number(multiple), multiple) + Sum.of(difference)
    return total.modulo(len(b.number(multiple)))


def _folded_bound(most: int, modulus: Modulus) -> int:
    """Either the high part is at its largest and the low part is not, or it is smaller."""
    wrap, (high, low) = modulus.radix % modulus.p, divmod(most, modulus.radix)
    return max(high * wrap + low, (high - 1) * wrap + modulus.radix - 1) if high else most


def _fold(x: Number, modulus: Modulus) -> Number:
    """What lies above the limbs of a form comes back in, times R modulo p."""
    high, wrap = x[modulus.limbs :], modulus.radix % modulus.p
    constant = modulus.constant(Builder.of(x), wrap)
    folded = _times(high, constant, wrap) if high.max == 1 else Sum.product(high, constant)
    total = folded + Sum.of(x[: modulus.limbs])
    return total.assume(Lemma.LAST_FOLD, _folded_bound(x.max, modulus)).total()
