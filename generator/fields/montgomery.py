"""Any odd prime, in Montgomery's form: x is held as x·R, where R is the radix of a whole form.

A product of two forms has a factor R too many, which arithmetic/montgomery.py divides away. That
leaves at most p more than the product over R. So if 4p < R, forms below 2p stay below 2p, and a
product needs no correction. Otherwise a form may fill its limbs, and only a carry out of them is
corrected. Neither way compares a product with p.
"""

from dataclasses import dataclass
from functools import reduce
from operator import add

from ..arithmetic import barrett, corrections
from ..arithmetic.modulus import Modulus
from ..arithmetic.montgomery import reduced_products
from ..dsl.builder import Builder
from ..dsl.numbers import Number, Sum
from ..dsl.program import Traits
from .prime import Pairs, Parts, Prime

SPARSE_DIGITS = 8  # the most bytes that are not zero in a sparse prime, when they may be negative
MOST_FOLDS = 2  # beyond these, an estimate of the quotient is cheaper


def _is_lazy(modulus: Modulus) -> bool:
    return 4 * modulus.p < modulus.radix


def _sum(parts: Parts) -> Number:
    """Numbers that share a factor are added before they are multiplied."""
    shared: dict[int, list[Sum]] = {}
    for x, factor in parts:
        shared.setdefault(factor, []).append(Sum.of(x))
    sums = shared.pop(1, [])
    sums += (Sum.of(reduce(add, each).total(), factor) for factor, each in shared.items())
    return reduce(add, sums).by_column().total()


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
        x = _sum(parts)
        b = Builder.of(x)
        modulus, bound = Modulus(self.p, b.traits), self.bound(b.traits)
        if x.max <= bound:
            return x
        with b.comment("within the bound"):
            if _is_lazy(modulus):
                if x.max < 4 * self.p:
                    return corrections.below(x, 2 * self.p)
                return barrett.shorten(x, self.p)
            wrap, most = modulus.radix % self.p, x.max
            for _ in range(MOST_FOLDS):
                most = corrections.folded_bound(most, modulus.radix, wrap)
            if most > bound:
                x = barrett.shorten(x, self.p)
            while x.max > bound:
                x = corrections.fold(x, modulus.limbs, modulus.constant(b, wrap))
            return x

    def subtracts_by_borrow(self, traits: Traits) -> bool:
        return True

    def subtract(self, x: Number, y: Number) -> Number | None:
        modulus = Modulus(self.p, x.b.traits)
        if max(x.max, y.max) > self.bound(x.b.traits):
            return None
        if _is_lazy(modulus):
            return corrections.difference_below(x, y, 2 * self.p)
        return corrections.difference_within(x, y, modulus.limbs, modulus.radix % self.p)

    def canonical(self, x: Number) -> Number:
        with x.b.comment("below p"):
            if x.max >= 4 * self.p:
                x = barrett.shorten(x, self.p)
            for multiple in 2 * self.p, self.p:
                if x.max >= multiple:
                    x = corrections.below(x, multiple)
            return x
