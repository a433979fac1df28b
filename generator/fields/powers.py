"""Powers by a fixed exponent of any shape, and by a secret one. Both are small loops of calls."""

from collections.abc import Sequence

from ..arithmetic.power import power
from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number
from ..dsl.signature import limb_array
from .decisions import BIT, Decisions
from .field import Element, Field

MAX_CHAIN = 32  # products. The powers for a prime 2^k − c, with c below 2^16, have no more.


def fixed_power(x: Element, exponent: int, called: bool = False) -> Element:
    """x^exponent. A few long runs of bits make a chain, and any other exponent a loop.

    A chain's products are inlined if the schedule says so, unless they must be `called`.
    """
    if exponent < 1 or _products_in_chain(exponent) <= MAX_CHAIN:
        if called:
            return power(x, exponent, Element.squares, lambda y, z: y.apply(x.field.mul, z))
        return x.power(exponent)
    zeros = (exponent & -exponent).bit_length() - 1
    return x.field.load(_by_windows(x.field, x.in_memory(), exponent >> zeros)).squares(zeros)


def _products_in_chain(exponent: int) -> int:
    products: list[None] = []
    power(None, exponent, lambda x, _: x, lambda x, _: products.append(x))
    return len(products)


def _packed(digits: Sequence[int], window: int) -> int:
    return sum(digit << window * n for n, digit in enumerate(digits))


def _by_windows(field: Field, x: Ref, exponent: int) -> Ref:
    """Each digit of the exponent, from the top, picks a power of x. The digits are public."""
    b = Builder.of(x)
    window = b.choices.window
    b.method(f"a fixed window of {window} bits")
    powers = b.scratch(field.shape.repeat(2**window))
    field.integer(b, 1).store(powers[0])
    b.call(field.canonical, powers[1], x)
    for n in range(2, len(powers)):
        if n % 2:
            b.call(field.mul, powers[n], powers[n - 1], powers[1])
        else:
            b.call(field.sqr, powers[n], powers[n // 2])
    shifts = reversed(range(0, exponent.bit_length(), window))
    first, *digits = ((exponent >> shift) % len(powers) for shift in shifts)
    b.call(field.canonical, result := b.scratch(field.shape), powers[first])

    def take(limb: Number, count: int) -> None:
        with b.loop(count) as loop:
            left = loop.carry(limb, b.ones, secret=False)
            b.call(field.sqr_n, result, result, window)
            b.call(field.mul, result, result, powers.at(left.value.low(window)))
            left.value = left.value >> window

    # The digits are instructions' constants, so that the dataflow check can follow the addresses.
    each = b.bits // window
    whole, rest = divmod(len(digits), each)
    limbs = b.scratch(limb_array(b.bits // 8, whole))
    for n, place in enumerate(limbs):
        place.store(_packed(digits[n * each :][:each], window))
    with b.loop(whole) as outer:
        take(outer.walk(limbs).load().reveal(), each)
    if rest:
        take(b.number(_packed(digits[-rest:], window)), rest)
    return result


def secret_power(b: Builder, decisions: Decisions, r: Ref, a: Ref, exponent: Ref) -> None:
    """r = a^exponent. Each two bits, from the top, choose among 1, a, a² and a³."""
    field, choose = decisions.field, decisions.choose
    b.method("a fixed window of 2 bits")
    square = b.apply(field.sqr, a)
    cube = b.apply(field.mul, square, a)
    one, high, low = field.integer(b, 1).in_memory(), b.scratch(BIT), b.scratch(BIT)
    b.call(field.canonical, result := b.scratch(field.shape), one)
    size = exponent.shape.size
    with b.loop(size) as outer:
        byte = exponent.chunks(1).at(size - 1 - outer.index()).load()
        with b.loop(4) as inner:
            bits = inner.carry(byte, 255)
            high.store(bits.value.bit(7))
            low.store(bits.value.bit(6))
            bits.value = bits.value.low(6) << 2
            factor = b.apply(choose, one, a, low)
            b.call(choose, factor, factor, b.apply(choose, square, cube, low), high)
            b.call(field.sqr_n, result, result, 2)
            b.call(field.mul, result, result, factor)
    b.call(field.canonical, r, result)
