"""The steps of integers, on the builder's numbers. None of these is negative."""

from limbsmith.generator.arithmetic.multiplication import multiply
from limbsmith.generator.dsl.numbers import Number, Sum, limbs_for


def within(x: Number, bound: int) -> Number:
    """The same number, with the bound that the trace has found for it."""
    return Number(x.b, x.limbs, bound)


def _is_constant(x: Number) -> bool:
    return all(limb.constant for limb in x.limbs)


def add(x: Number, y: Number) -> Number:
    return x + y if x.max and y.max else x if x.max else y


def product(x: Number, y: Number) -> Number:
    if not x.max or not y.max:
        return Number.constant(x.b, 0)
    if _is_constant(y):
        return Sum.of(x, y.max).total()
    return (Sum.product(x, y) if min(len(x), len(y)) == 1 else multiply(x, y)).total()


def wrapped_difference(x: Number, y: Number, bits: int) -> Number:
    """x − y modulo 2^bits."""
    return x.wrapping_minus(y, -(-bits // x.b.bits))[0].low(bits)


def difference(x: Number, y: Number, bound: int) -> Number:
    """x − y, which is known to lie from 0 to the bound."""
    return x.wrapping_minus(y, limbs_for(bound, x.b.bits))[0]


def is_less(x: Number, y: Number) -> Number:
    return x.wrapping_minus(y, max(len(x), len(y), 1))[1] & 1


def is_equal(x: Number, y: Number) -> Number:
    return (x ^ y).is_zero()


def byte(x: Number, index: int) -> Number:
    limb, shift = divmod(8 * index, x.b.bits)
    return (x[limb : limb + 1] >> shift).low(8)
