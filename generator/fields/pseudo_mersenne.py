"""Reduction modulo 2^k − c: whatever lies above bit k comes back in, times c."""

from collections.abc import Iterable
from functools import reduce
from operator import add

from limbsmith.generator.arithmetic.sweep import columns, comes_by_columns, sweep
from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.numbers import Number, Sum
from limbsmith.generator.dsl.program import ZERO
from limbsmith.generator.dsl.recorder import Recorder
from limbsmith.generator.fields.prime import Prime

Parts = list[tuple[Number, int]]  # the sum of each number times a small constant


def _sum(parts: Parts) -> Sum:
    return reduce(add, (Sum.of(x, factor) for x, factor in parts)).by_column()


def reduce_products(prime: Prime, products: Iterable[Sum], factor: int) -> Number:
    """factor times the sum of the products, within the prime's bound."""
    total = reduce(add, products)
    folded = _fold_by_columns(prime, total) if factor == 1 else None
    return fold(prime, [(sweep(total), factor)]) if folded is None else folded


def _fold_by_columns(prime: Prime, total: Sum) -> Number | None:
    """For products that come by columns, as a square's do. None if the sum or the prime is unfit.

    The high half is added up first, while its terms are still in registers. The low half is
    never made by itself: all but its top two columns go straight into the fold.
    """
    b, limbs = total.b, prime.limbs(total.b.bits)
    wrap, edge = prime.c << prime.spare(b.bits), limbs - 2
    # Beyond this, the fold may carry more into the top limb than the bound leaves room for.
    room = (prime.bound(b.traits) - (1 << prime.k)) >> (limbs - 1) * b.bits
    fits = total.max >> 2 * limbs * b.bits == 0 and wrap + limbs + 4 <= room
    if not (fits and edge > 0 and b.choices.sweep and comes_by_columns(total)):
        return None
    high = sweep(columns(total, limbs))
    with b.comment("fold"):
        upper = Number(b, (ZERO,) * edge + columns(total, edge, limbs).total().limbs)
        return _fold_top_first(
            prime, [(upper, 1), (high, wrap)], limbs - 1, columns(total, 0, edge)
        )


def fold(prime: Prime, parts: Parts) -> Number:
    """A number within the prime's bound that is congruent to the sum. It folds only if it must."""
    b = parts[0][0].b
    limbs, bound = prime.limbs(b.bits), prime.bound(b.traits)
    if _sum(parts).max <= bound:
        return _sum(parts).total()
    with b.comment("fold"):
        parts = [piece for x, factor in parts for piece in _shorten(prime, x, factor)]
        short = all(len(x) <= limbs for x, _ in parts)
        for top in range(limbs - 1, limbs - 1 - _head_limbs(b), -1) if short else ():
            if _top_first_bound(prime, parts, top) <= bound:
                return _fold_top_first(prime, parts, top)
        x = _sum(parts).total()
        while x.max > bound:
            x = _fold_once(prime, x)
        return x


def _shorten(prime: Prime, x: Number, factor: int) -> Parts:
    """Split a double-length number: between limbs, with no shift, if its factor fits a limb."""
    bits = x.b.bits
    limbs, wrap = prime.limbs(bits), prime.c << prime.spare(bits)
    if len(x) <= limbs:
        return [(x, factor)]
    if wrap * factor <= x.b.ones:
        return [(x[:limbs], factor), (x[limbs:], factor * wrap)]
    return [(x.low(prime.k), factor), (x >> prime.k, factor * prime.c)]


def _head_limbs(b: Recorder) -> int:
    """How many of the top limbs may be added first. A longer factor carries into more of them."""
    if b.traits.free_addends:
        return 1
    return 32 // b.bits if b.choices.sweep else 0


def _top_first_bound(prime: Prime, parts: Parts, top: int) -> int:
    overflow = _sum(parts).max >> prime.k
    return (1 << prime.k) + _sum([(x[:top], f) for x, f in parts]).max + overflow * prime.c


def _fold_top_first(prime: Prime, parts: Parts, top: int, more: Sum | None = None) -> Number:
    """Add the top limbs first, so that their overflow can join the only sweep over the rest.

    Where products are cheap they are scaled, to bring bit k onto a limb boundary. What the sweep
    then carries into the top limb is left there: that is the slack in the prime's bound.
    """
    b = parts[0][0].b
    scale = prime.spare(b.bits) * b.traits.free_addends
    head = _sum([(x[top:], factor << scale) for x, factor in parts]).total()
    width = prime.k - top * b.bits + scale
    rest = _sum([(head >> width, prime.c)] + [(x[:top], factor) for x, factor in parts])
    if more is not None:
        rest = (more + rest).by_column() if b.traits.free_addends else more + rest
    return sweep(rest + Sum.of(head.low(width) >> scale).shifted(top))


def _fold_once(prime: Prime, x: Number) -> Number:
    k, c = prime.k, prime.c
    high, low = divmod(x.max, 1 << k)
    # Either the high part is at its largest and the low part at most `low`, or it is smaller.
    bound = max(high * c + low, (high - 1) * c + (1 << k) - 1)
    return _sum([(x.low(k), 1), (x >> k, c)]).assume(Lemma.LAST_FOLD, bound).total()


def subtract(prime: Prime, x: Number, y: Number) -> Number | None:
    """x − y by a correction for the borrow, or None where the bounds do not allow that.

    A difference that wraps round is too large by the radix. Taking the radix modulo p away again
    cannot wrap a second time, provided y is below the largest multiple of p that fits.
    """
    b, limbs = x.b, prime.limbs(x.b.bits)
    largest, excess = prime.p << prime.spare(b.bits), prime.c << prime.spare(b.bits)
    if not max(x.max, y.max) < largest <= prime.bound(b.traits) + 1:
        return None
    difference, borrow = x.wrapping_minus(y, limbs)
    corrected = difference.wrapping_minus(borrow.repeated(limbs) & excess, limbs)[0]
    return corrected.assume(Lemma.BORROW_FOLD, largest - 1)


def canonical(prime: Prime, x: Number) -> Number:
    """The residue of x that is below p. x + c reaches bit k exactly when x ≥ p."""
    if x.max < prime.p:
        return x
    while x.max >= 2 * prime.p:
        x = _fold_once(prime, x)
    with x.b.comment("below p"):
        over = (x + prime.c) >> prime.k
        lowered = _sum([(x, 1), (over, prime.c)]).modulo(prime.limbs(x.b.bits)).low(prime.k)
        return lowered.assume(Lemma.CANONICAL, prime.p - 1)
