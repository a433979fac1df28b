"""Karatsuba's multiplication: three half-size products instead of four.

They are L = a0·b0, H = a1·b1 and M = (a0 − a1)(b1 − b0). The differences of the halves, unlike
their sums, need no extra limb. B is the weight of the high halves.
"""

from collections.abc import Callable
from itertools import chain

from ..dsl.lemmas import Lemma
from ..dsl.numbers import Number, Sum

Multiply = Callable[[Number, Number, int], Sum]
Product = Callable[[Number, Number], Sum]
Square = Callable[[Number], Sum]


def distance(x: Number, y: Number, limbs: int) -> tuple[Number, Number]:
    """|x − y|, and a mask that is set if x < y."""
    difference, below = x.wrapping_minus(y, limbs)
    mask = below.repeated(limbs)
    return (difference ^ mask).wrapping_minus(mask, limbs)[0], below


def _is_lopsided(a: Number, b: Number, half: int) -> bool:
    """Whether the high halves are so short that the product has no fourth quarter.

    Three products then save nothing. The top of the cross product would also go as dead code, and
    the prover needs the whole of it.
    """
    return a.max * b.max >> 3 * half * a.b.bits == 0


def over(level: Callable[[Number, Number, int, Product], Sum], inner: Multiply) -> Multiply:
    """One level, `subtractive` or `refined`, whose three products are made by `inner`."""

    def multiply(a: Number, b: Number, block: int) -> Sum:
        half = (max(len(a), len(b)) + 1) // 2
        if min(len(a), len(b)) <= half:
            return inner(a, b, block)
        return level(a, b, half, lambda x, y: inner(x, y, block))

    return multiply


def subtractive(a: Number, b: Number, half: int, product: Product) -> Sum:
    """L + B·(L + H + M) + B²·H."""
    a0, a1, b0, b1, note = a[:half], a[half:], b[:half], b[half:], a.b.comment
    with note("low halves"):
        low = product(a0, b0).total()
    with note("high halves"):
        high = product(a1, b1).total()
    with note("differences"):
        (da, a_below), (db, b_below) = distance(a0, a1, half), distance(b1, b0, half)
        cross = product(da, db).total()
    with note("middle term"):
        # The cross product is taken away when the two differences differ in sign.
        width = 2 * half + 1
        negate = a_below ^ b_below
        signed = Sum.of(cross ^ negate.repeated(width)) + Sum.of(negate & 1)
        middle = (signed + Sum.of(low) + Sum.of(high)).modulo(width)
        # It keeps its width even if the high halves are short. Otherwise the top of the cross
        # product would go as dead code, and the prover needs the whole of it.
        bound = max(a0.max * b1.max + a1.max * b0.max, 1 << 2 * half * a.b.bits)
        middle = middle.assume(Lemma.KARATSUBA_MIDDLE, bound)
    whole = Sum.of(low) + Sum.of(middle).shifted(half) + Sum.of(high).shifted(2 * half)
    return whole.assume(Lemma.WHOLE_PRODUCT, a.max * b.max)


def refined(a: Number, b: Number, half: int, product: Product) -> Sum:
    """(1 + B)(L + B·H) + B·M (Bernstein, Crypto 2009).

    H and M each start from an addend of half their length, which a product takes in for nothing.
    """
    if _is_lopsided(a, b, half):
        return product(a, b)
    a0, a1, b0, b1, note = a[:half], a[half:], b[:half], b[half:], a.b.comment
    with note("differences"):
        (da, a_below), (db, b_below) = distance(a0, a1, half), distance(b1, b0, half)
        negative = Number.constant(a.b, 0).wrapping_minus(a_below & 1 ^ b_below & 1, 1)[1]
    with note("low halves"):
        low = product(a0, b0).total()
    with note("high halves"):
        high = (product(a1, b1) + Sum.of(low[half:])).total()
    with note("middle term"):
        # x − |M| is the complement of the sum of |M| and the complement of x.
        cross, lower = product(da, db), low[:half] + high[:half]
        middle = (cross + Sum.of(lower[:half] ^ negative.repeated(half))).total()
        signed = middle[half:] ^ negative.repeated(half + 1)
        upper = Sum.of(signed) + Sum.of(high[:half]) + Sum.of(high[half:])
        third = (upper + Sum.of(negative & 1) + Sum.of(lower[half:])).modulo(half + 1)
        # What it carries is from −1 to 2.
        carry = third[half:]
        sign = Number.constant(a.b, a.b.ones >> 1).wrapping_minus(carry, 1)[1]
        extended = Number(a.b, carry.padded(1) + sign.limbs * (half - 1))
        fourth = (Sum.of(high[half:]) + Sum.of(extended)).modulo(half)
        second = middle[:half] ^ negative.repeated(half)
    quarters = (quarter.padded(half) for quarter in (low, second, third, fourth))
    return Sum.of(Number(a.b, chain(*quarters)).assume(Lemma.WHOLE_PRODUCT, a.max * b.max))


def squaring(a: Number, square: Square) -> Sum:
    """L + B·(L + H − D) + B²·H, where D is the square of the halves' distance, and has no sign."""
    half, note = (len(a) + 1) // 2, a.b.comment
    if half < 2 or _is_lopsided(a, a, half):
        return square(a)
    a0, a1, width = a[:half], a[half:], 2 * half + 1
    with note("differences"):
        cross = square(distance(a0, a1, half)[0]).total()
    with note("low halves"):
        low = square(a0).total()
    with note("high halves"):
        high = square(a1).total()
    with note("middle term"):
        middle = (low + high).wrapping_minus(cross, width)[0]
        bound = max(2 * a0.max * a1.max, 1 << 2 * half * a.b.bits)  # as in `subtractive`
        middle = middle.assume(Lemma.KARATSUBA_MIDDLE, bound)
    whole = Sum.of(low) + Sum.of(middle).shifted(half) + Sum.of(high).shifted(2 * half)
    return whole.assume(Lemma.WHOLE_PRODUCT, a.max**2)
