"""Adding a multiple of p, or not, as a carry or a borrow says. The multiple may be of any shape."""

from ..dsl.builder import Builder
from ..dsl.lemmas import Lemma
from ..dsl.numbers import Number, Sum, limbs_for

MOST_CASES = 7  # a bound may rest on the cases of a high part up to this, which the prover tries


def _by_products(b: Builder, value: int) -> bool:
    """Whether a bit times each limb beats a mask, which gives 0, 1 and all ones for nothing."""
    limbs = b.number(value).limbs
    return b.traits.free_addends and 2 * sum(x.max in (0, 1, b.ones) for x in limbs) <= len(limbs)


def _masked(flag: Number, value: int) -> Number:
    b = Builder.of(flag)
    bit, mask = flag & 1, flag.mask() if flag.max == 1 else flag
    limbs = (bit if x.max == 1 else mask & x.max for x in b.number(value).limbs)
    return Number(b, (x.limb(0) for x in limbs), value)


def _gated(flag: Number, constant: Number) -> Sum:
    """The constant if the flag is set, and otherwise 0. The flag is a bit, or a borrow's mask."""
    if _by_products(Builder.of(flag), constant.max):
        return Sum.product(flag & 1, constant)
    return Sum.of(_masked(flag, constant.max))


def _restored(difference: Number, borrow: Number, multiple: int) -> Number:
    """The difference, with the multiple added if it has wrapped round."""
    constant = Builder.of(borrow).number(multiple)
    return (_gated(borrow, constant) + Sum.of(difference)).modulo(len(constant))


def below(x: Number, multiple: int) -> Number:
    """x < 2·multiple, brought below the multiple."""
    difference, borrow = x.wrapping_minus(multiple, len(x))
    return _restored(difference, borrow, multiple).assume(Lemma.CANONICAL, multiple - 1)


def difference_below(x: Number, y: Number, multiple: int) -> Number:
    """x − y, where both are below the multiple, and so is the result."""
    difference, borrow = x.wrapping_minus(y, limbs_for(multiple, x.b.bits))
    return _restored(difference, borrow, multiple).assume(Lemma.BORROW_FOLD, multiple - 1)


def difference_within(x: Number, y: Number, limbs: int, wrap: int) -> Number:
    """x − y, where both may fill their limbs, and the radix of those is `wrap` modulo p.

    A difference that wraps round is too large by the radix, so `wrap` is taken away. That may wrap
    round once more, and no more, as it is less than half the radix.
    """
    b = Builder.of(x)
    difference, borrow = x.wrapping_minus(y, limbs)
    multiple = (1 << limbs * b.bits) - wrap
    if y.max <= multiple:
        return _restored(difference, borrow, multiple)
    if _by_products(b, multiple) and _by_products(b, wrap):
        bit = borrow & 1
        once = (_gated(bit, b.number(multiple)) + Sum.of(difference)).total()
        return _restored(once[:limbs], bit ^ once[limbs:], multiple)
    once, again = difference.wrapping_minus(_masked(borrow, wrap), limbs)
    return once.wrapping_minus(_masked(again, wrap), limbs)[0]


def folded_bound(most: int, radix: int, wrap: int) -> int:
    """Either the high part is at its largest and the low part is not, or it is smaller."""
    high, low = divmod(most, radix)
    if high > MOST_CASES:
        return high * wrap + radix - 1
    return max(high * wrap + low, (high - 1) * wrap + radix - 1) if high else most


def fold(x: Number, limbs: int, wrap: Number) -> Number:
    """What lies above the limbs comes back in, times their radix modulo p."""
    high, most = x[limbs:], folded_bound(x.max, 1 << limbs * x.b.bits, wrap.max)
    folded = _gated(high, wrap) if high.max == 1 else Sum.product(high, wrap)
    return (folded + Sum.of(x[:limbs])).total().assume(Lemma.LAST_FOLD, most)
