"""Primes 2^k − c, for a small c. A residue is its own form.

To reduce a number is to fold it: whatever lies above bit k comes back in, times c.
"""

from dataclasses import dataclass
from functools import reduce
from operator import add

from ..arithmetic import corrections
from ..arithmetic.multiplication import multiply
from ..arithmetic.sweep import columns, comes_by_columns, sweep
from ..dsl.builder import Builder
from ..dsl.lemmas import Lemma
from ..dsl.numbers import Number, Sum
from ..dsl.program import ZERO, Traits
from ..dsl.recorder import Recorder
from ..errors import InputError
from .prime import Pairs, Parts, Prime


def _sum(parts: Parts) -> Sum:
    return reduce(add, (Sum.of(x, factor) for x, factor in parts)).by_column()


def _head_limbs(b: Recorder) -> int:
    """How many of the top limbs may be added first. A longer factor carries into more of them."""
    if b.traits.free_addends:
        return 1
    return 32 // b.bits if b.choices.sweep else 0


@dataclass(frozen=True)
class PseudoMersenne(Prime):
    k: int
    c: int

    @property
    def p(self) -> int:
        return (1 << self.k) - self.c

    def explain(self, traits: Traits) -> str:
        return f"Plain residues; 2^{self.k} is {self.c} modulo p, so a product is folded"

    def spare(self, bits: int) -> int:
        """How many bits of the top limb lie above bit k − 1."""
        return -self.k % bits

    def bound(self, traits: Traits) -> int:
        """The slack above p lets a reduction stop after one sweep.

        Below 2p, a subtraction needs only a correction for its borrow. Where products take addends
        for free, 2^k − 1 gains by being tighter: a product then stays below 2^(2k + 1), and can be
        an addend of the next.
        """
        if not self.spare(traits.bits):
            return (1 << self.k) - 1
        is_tight = traits.free_addends and (self.c == 1 or self.spare(traits.bits) > 1)
        return (5 << self.k - 2) - 1 if is_tight else 2 * self.p - 1

    def constant_form(self, residue: int, traits: Traits) -> int:
        return residue % self.p

    def dot(self, b: Builder, pairs: Pairs, factor: int) -> Number:
        if b.choices.reduce == "mersenne":
            raise InputError(f'reduce = "mersenne" needs a prime 2^k-1, and this one is {self}')
        if b.kernel.private and "first" in b.choices.in_registers:
            # A product keeps its second factor in registers, a strip at a time.
            pairs = ((y, x) for x, y in pairs)
        total = reduce(add, (multiply(x, y) for x, y in pairs))
        b.method("pseudo-mersenne reduction")
        folded = self._fold_by_columns(total) if factor == 1 else None
        return self.reduce_sum([(sweep(total), factor)]) if folded is None else folded

    def _fold_by_columns(self, total: Sum) -> Number | None:
        """Fold products that come by columns, as a square's do, or give None if they do not suit.

        The high half is added up first, while its terms are still in registers. The low half is
        never made by itself: all but its top two columns go straight into the fold.
        """
        b, limbs = total.b, self.limbs(total.b.bits)
        wrap, edge = self.c << self.spare(b.bits), limbs - 2
        # Beyond this, the fold may carry more into the top limb than the bound leaves room for.
        room = (self.bound(b.traits) - (1 << self.k)) >> (limbs - 1) * b.bits
        fits = total.max >> 2 * limbs * b.bits == 0 and wrap + limbs + 4 <= room
        if not (fits and edge > 0 and b.choices.sweep and comes_by_columns(total)):
            return None
        high = sweep(columns(total, limbs))
        with b.comment("fold"):
            upper = Number(b, (ZERO,) * edge + columns(total, edge, limbs).total().limbs)
            parts = [(upper, 1), (high, wrap)]
            return self._fold_top_first(parts, limbs - 1, columns(total, 0, edge))

    def reduce_sum(self, parts: Parts) -> Number:
        """It folds only if the sum may pass the bound."""
        b = parts[0][0].b
        limbs, bound = self.limbs(b.bits), self.bound(b.traits)
        if _sum(parts).max <= bound:
            return _sum(parts).total()
        with b.comment("fold"):
            parts = [piece for x, factor in parts for piece in self._shorten(x, factor)]
            short = all(len(x) <= limbs for x, _ in parts)
            for top in range(limbs - 1, limbs - 1 - _head_limbs(b), -1):
                if short and self._top_first_bound(parts, top) <= bound:
                    return self._fold_top_first(parts, top)
            x = _sum(parts).total()
            while x.max > bound:
                x = self._fold_once(x)
            return x

    def _shorten(self, x: Number, factor: int) -> Parts:
        """Split a double-length number. If its factor fits a limb, that takes no shift."""
        bits = x.b.bits
        limbs, wrap = self.limbs(bits), self.c << self.spare(bits)
        if len(x) <= limbs:
            return [(x, factor)]
        if wrap * factor <= x.b.ones:
            return [(x[:limbs], factor), (x[limbs:], factor * wrap)]
        return [(x.low(self.k), factor), (x >> self.k, factor * self.c)]

    def _top_first_bound(self, parts: Parts, top: int) -> int:
        overflow = _sum(parts).max >> self.k
        return (1 << self.k) + _sum([(x[:top], f) for x, f in parts]).max + overflow * self.c

    def _fold_top_first(self, parts: Parts, top: int, more: Sum | None = None) -> Number:
        """Add the top limbs first, so that their overflow can join the only sweep over the rest.

        Where products are cheap they are scaled, to bring bit k onto a limb boundary. What the
        sweep then carries into the top limb is left there: that is the slack in the prime's bound.
        """
        b = parts[0][0].b
        scale = self.spare(b.bits) if b.traits.free_addends else 0
        head = _sum([(x[top:], factor << scale) for x, factor in parts]).total()
        width = self.k - top * b.bits + scale
        rest = _sum([(head >> width, self.c)] + [(x[:top], factor) for x, factor in parts])
        if more is not None:
            rest = (more + rest).by_column() if b.traits.free_addends else more + rest
        return sweep(rest + Sum.of(head.low(width) >> scale).shifted(top))

    def _fold_once(self, x: Number) -> Number:
        k, c = self.k, self.c
        high, low = divmod(x.max, 1 << k)
        # Either the high part is at its largest and the low part at most `low`, or it is smaller.
        bound = max(high * c + low, (high - 1) * c + (1 << k) - 1)
        return _sum([(x.low(k), 1), (x >> k, c)]).assume(Lemma.LAST_FOLD, bound).total()

    def subtract(self, x: Number, y: Number) -> Number | None:
        """x − y by a correction for the borrow, or None where the bounds do not allow that.

        A difference that wraps round is too large by the radix. Taking the radix modulo p away
        again cannot wrap a second time, provided y is below the largest multiple of p that fits.
        """
        b, limbs = x.b, self.limbs(x.b.bits)
        largest, excess = self.p << self.spare(b.bits), self.c << self.spare(b.bits)
        if not max(x.max, y.max) < largest <= self.bound(b.traits) + 1:
            return None
        difference, borrow = x.wrapping_minus(y, limbs)
        corrected = difference.wrapping_minus(borrow.repeated(limbs) & excess, limbs)[0]
        return corrected.assume(Lemma.BORROW_FOLD, largest - 1)

    def canonical(self, x: Number) -> Number:
        """x + c reaches bit k exactly when x ≥ p."""
        if x.max < self.p:
            return x
        while x.max >= 2 * self.p:
            x = self._fold_once(x)
        with x.b.comment("below p"):
            over = (x + self.c) >> self.k
            lowered = _sum([(x, 1), (over, self.c)]).modulo(self.limbs(x.b.bits)).low(self.k)
            return lowered.assume(Lemma.CANONICAL, self.p - 1)

    def negated_if(self, bit: Number, x: Number) -> Number:
        """p − x is x with its k bits flipped, less c − 1."""
        mask = bit.mask().repeated(len(x))
        flipped = x ^ mask & (1 << self.k) - 1
        if self.c == 1:
            return flipped
        return flipped.wrapping_minus(mask & self.c - 1, len(x))[0].assume(Lemma.SELECTION, self.p)


@dataclass(frozen=True)
class WidePseudoMersenne(PseudoMersenne):
    """c may take several limbs. A carry or a borrow is then corrected by a mask, not a product."""

    @property
    def conditions(self) -> tuple[str, ...]:
        return "wide", *super().conditions

    def _fold_once(self, x: Number) -> Number:
        b = Builder.of(x)
        if x.max >> self.k > corrections.MOST_CASES:
            return _sum([(x.low(self.k), 1), (x >> self.k, self.c)]).total()
        if self.spare(b.bits) or x.max >> self.k > 1:
            return super()._fold_once(x)
        return corrections.fold(x, self.limbs(b.bits), b.number(self.c))

    def subtracts_by_borrow(self, traits: Traits) -> bool:
        return not self.spare(traits.bits) or super().subtracts_by_borrow(traits)

    def subtract(self, x: Number, y: Number) -> Number | None:
        traits, most = x.b.traits, max(x.max, y.max)
        if most > self.bound(traits):
            return None
        if not self.spare(traits.bits):
            return corrections.difference_within(x, y, self.limbs(traits.bits), self.c)
        if self.spare(traits.bits) > 1 and self.bound(traits) == 2 * self.p - 1:
            return corrections.difference_below(x, y, 2 * self.p)
        return super().subtract(x, y)
