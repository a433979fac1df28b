"""Reduction modulo any number, by long division with Barrett's estimate of each quotient limb."""

from ..dsl.lemmas import Lemma
from ..dsl.numbers import Number, Sum, limbs_for


def shorten(x: Number, modulus: int) -> Number:
    """A number below twice the modulus that is congruent to x.

    The estimate is short by less than a half for the limbs of x that it leaves out, by less than a
    half for the rounding of the reciprocal, and by less than one for its own rounding.
    """
    bits = x.b.bits
    dropped, limbs = (modulus.bit_length() - 2) // bits, limbs_for(2 * modulus, bits)
    top = x[dropped:]
    precision = limbs_for(2 * top.max, bits)
    quotient = Sum.of(top, (1 << bits * (dropped + precision)) // modulus).total()[precision:]
    rest = (Sum.of(quotient, -modulus % 2 ** (bits * limbs)) + Sum.of(x)).by_column()
    return rest.modulo(limbs).assume(Lemma.BARRETT, 2 * modulus - 1)


def below(x: Number, modulus: int) -> Number:
    """x < 2·modulus, brought below the modulus."""
    difference, borrow = x.wrapping_minus(modulus, len(x))
    restored = Sum.of(difference) + Sum.of(borrow.repeated(len(x)) & modulus)
    return restored.modulo(len(x)).assume(Lemma.CANONICAL, modulus - 1)
