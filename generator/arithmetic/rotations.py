"""The XOR of several rotations of one word, as SHA-2 has it. The key `rotate` says how."""

from functools import reduce
from operator import xor

from ..dsl.numbers import Number


def xor_of_rotations(x: Number, bits: int, counts: tuple[int, ...], shift: int = 0) -> Number:
    """The word `x` has so many bits. Each count is of a rotation to the right.

    With a `shift`, the word shifted right by that much is one more term.
    """
    method = x.b.choices.rotate
    if method == "nested":
        total = _nested(x, bits, counts)
        return total ^ _shift_by_doubling(x, shift) if shift else total
    if method == "halves" and bits == 2 * x.b.bits:
        total = _by_halves(x, counts)
    elif method == "halves" and bits == x.b.bits and not shift:
        # The last rotation can be made by the instruction that takes the result.
        first, *others = counts
        rest = (_rotate(x, bits, (count - first) % bits) for count in others)
        total = _rotate(reduce(xor, rest, x), bits, first)
    else:
        total = reduce(xor, (_rotate(x, bits, count) for count in counts))
    return total ^ x >> shift if shift else total


def _rotate(x: Number, bits: int, right: int) -> Number:
    """A rotation is a shift of the word laid twice end to end."""
    width = bits // x.b.bits
    whole, within = divmod(right, x.b.bits)
    return (Number(x.b, x.padded(width) * 2)[whole : whole + width + 1] >> within)[:width]


def _by_halves(x: Number, counts: tuple[int, ...]) -> Number:
    """Rotates each of two limbs by itself, and exchanges the bits that are then in the wrong one.

    Those bits have the same places in both limbs, so one correction serves the two. It is made of
    shifts of their XOR. Three rotations thus take nine shifted operands, and not twelve.
    """
    b, halves = x.b, (x[:1], x[1:])
    difference, correction = halves[0] ^ halves[1], Number.constant(b, 0)
    for count in counts:
        if count < b.bits:
            correction ^= (difference << b.bits - count)[:1]
        else:
            correction ^= difference >> count - b.bits
    limbs = []
    for half in halves:
        rotations = (_rotate(half, b.bits, count % b.bits) for count in counts)
        limbs.append(reduce(xor, rotations, correction).limb(0))
    return Number(b, limbs)


def _nested(x: Number, bits: int, counts: tuple[int, ...]) -> Number:
    """Horner's rule, for a machine that shifts by one bit at a time.

    Each rotation is one by whole limbs, which is free, and one to the left by less than a limb.
    The terms share the doublings that those take.
    """
    b, width = x.b, bits // x.b.bits
    terms = sorted(((-count % b.bits, count) for count in counts), reverse=True)
    lefts, total = [left for left, _ in terms], Number.constant(b, 0)
    for (left, count), following in zip(terms, [*lefts[1:], 0], strict=True):
        total = _double(total ^ _rotate(x, bits, (count + left) % bits), left - following)
        total = total[:width] ^ total[width:]
    return total


def _shift_by_doubling(x: Number, right: int) -> Number:
    left = -right % x.b.bits
    return _double(x, left) >> right + left


def _double(x: Number, times: int) -> Number:
    for _ in range(times):
        x += x
    return x
