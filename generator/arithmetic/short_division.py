"""Division modulo a long prime n by a short odd number a, in constant time.

x/a is (x + n·y)/a over the integers, where y = −x/n modulo a. So the only gcd is one of short
numbers, and the long ones are passed over three times, a limb at a time.
"""

from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number, Sum
from .multiplication import product_scanning


def _reciprocal(a: Number) -> Number:
    """The inverse of an odd limb modulo the radix.

    An odd number is its own inverse to three bits, and each step of Newton's doubles those.
    """
    y, right = a, 3
    while right < a.b.bits:
        error = Number.constant(a.b, 2).wrapping_minus(product_scanning(a, y).modulo(1), 1)[0]
        y, right = product_scanning(y, error).modulo(1), 2 * right
    return y


def hensel_divide(b: Builder, quotient: Ref, x: Ref, a: Number) -> Number:
    """Divide from the low end, and give the rest < a in quotient·a = x + rest·2^(x's bits)."""
    limbs, digits = x.chunks(b.bits // 8), quotient.chunks(b.bits // 8)
    reciprocal = _reciprocal(a[:1])
    with b.loop(len(limbs)) as loop:
        rest = loop.carry(0, a.max)
        here, there = loop.walk(limbs), loop.walk(digits)
        lowest = here.load().wrapping_minus(rest.value[:1], 1)[0]
        digit = product_scanning(lowest, reciprocal).modulo(1)
        there.store(digit)
        rest.value = (product_scanning(digit, a) + Sum.of(rest.value)).total()[1:]
    return rest.value


def ratio(b: Builder, numerator: Number, denominator: Number, a: Number) -> Number:
    """numerator/denominator modulo a, by the binary gcd. The numerator is below a.

    g and h are u and v times denominator/numerator. Each pass takes a bit from the sum of the
    lengths of g and h, until g is 0 and h is 1.
    """
    n = len(a)

    def masked(mask: Number, x: Number) -> Number:
        return x & mask.repeated(n)

    with b.loop(2 * n * b.bits - 1) as loop:
        g, h, u, v = (loop.carry(x, a.max) for x in (denominator, a, numerator, 0))
        odd = g.value.bit(0).mask()
        less = g.value.wrapping_minus(h.value, n)[1] & odd
        for x, y in (g, h), (u, v):
            difference = masked(less, x.value ^ y.value)
            y.value ^= difference
            x.value, borrow = (x.value ^ difference).wrapping_minus(masked(odd, y.value), n)
            if x is u:
                u.value = (Sum.of(u.value) + Sum.of(masked(borrow, a))).modulo(n)
                u.value += masked(u.value.bit(0).mask(), a)
            x.value >>= 1
    return v.value
