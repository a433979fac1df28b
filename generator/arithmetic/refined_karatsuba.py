"""Refined Karatsuba (Bernstein, Crypto 2009), on the differences of the halves.

With L = a0·b0, H = a1·b1 and M = (a0 − a1)(b1 − b0), the product is (1 + B)(L + B·H) + B·M, where
B is the weight of the high halves. H and M each start from an addend of half their length, which
a product takes in for nothing.
"""

from collections.abc import Iterator
from itertools import chain

from limbsmith.generator.arithmetic.karatsuba import Multiply, distance
from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.numbers import Number, Sum


def _join(products: Iterator[Sum], negative: Number, half: int) -> Number:
    """The product from L, H and |M|, each made when it is due. The mask is set if M < 0."""
    b = negative.b

    def signed(x: Number, limbs: int) -> Number:
        return x ^ negative.repeated(limbs)

    with b.comment("low halves"):
        low = next(products).total()
    with b.comment("high halves"):
        high = (next(products) + Sum.of(low[half:])).total()
    with b.comment("middle term"):
        # x − |M| is the complement of the sum of |M| and the complement of x.
        cross, lower = next(products), low[:half] + high[:half]
        middle = (cross + Sum.of(signed(lower[:half], half))).total()
        upper = Sum.of(signed(middle[half:], half + 1)) + Sum.of(high[:half]) + Sum.of(high[half:])
        third = (upper + Sum.of(negative & 1) + Sum.of(lower[half:])).modulo(half + 1)
        # What it carries is from −1 to 2.
        carry = third[half:]
        sign = Number.constant(b, b.ones >> 1).wrapping_minus(carry, 1)[1]
        extended = Number(b, carry.padded(1) + sign.limbs * (half - 1))
        fourth = (Sum.of(high[half:]) + Sum.of(extended)).modulo(half)
        second = signed(middle[:half], half)
    quarters = (quarter.padded(half) for quarter in (low, second, third, fourth))
    return Number(b, chain(*quarters))


def over(inner: Multiply) -> Multiply:
    """One level, whose three products are made by `inner`."""

    def multiply(a: Number, b: Number, block: int) -> Sum:
        half = (max(len(a), len(b)) + 1) // 2
        if min(len(a), len(b)) <= half:
            return inner(a, b, block)
        a0, a1, b0, b1 = a[:half], a[half:], b[:half], b[half:]
        with a.b.comment("differences"):
            (da, a_below), (db, b_below) = distance(a0, a1, half), distance(b1, b0, half)
            negative = Number.constant(a.b, 0).wrapping_minus(a_below & 1 ^ b_below & 1, 1)[1]
        products = (inner(x, y, block) for x, y in ((a0, b0), (a1, b1), (da, db)))
        return Sum.of(_join(products, negative, half).assume(Lemma.WHOLE_PRODUCT, a.max * b.max))

    return multiply
