"""Subtractive Karatsuba: three half-size products instead of four.

The differences of the halves, unlike their sums, need no extra limb.
"""

from collections.abc import Callable

from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.numbers import Number, Sum

Multiply = Callable[[Number, Number, int], Sum]


def distance(x: Number, y: Number, limbs: int) -> tuple[Number, Number]:
    """|x − y|, and a mask that is set if x < y."""
    difference, below = x.wrapping_minus(y, limbs)
    mask = below.repeated(limbs)
    return (difference ^ mask).wrapping_minus(mask, limbs)[0], below


def over(inner: Multiply) -> Multiply:
    """One level of Karatsuba, whose three products are made by `inner`."""

    def multiply(a: Number, b: Number, block: int) -> Sum:
        half = (max(len(a), len(b)) + 1) // 2
        if min(len(a), len(b)) <= half:
            return inner(a, b, block)
        note = a.b.comment
        a0, a1, b0, b1 = a[:half], a[half:], b[:half], b[half:]
        with note("low halves"):
            low = inner(a0, b0, block).total()
        with note("high halves"):
            high = inner(a1, b1, block).total()
        with note("differences"):
            (da, a_below), (db, b_below) = distance(a0, a1, half), distance(b1, b0, half)
            cross = inner(da, db, block).total()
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

    return multiply
