"""Montgomery's reduction: it takes t to (t + q·p)/R, for the q < R that makes this exact.

Each digit of the quotient q clears the lowest limb that is left. The schedule says in what order
the products of q and p are made, and whether they come after those of t or among them.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add

from ..dsl.builder import Builder
from ..dsl.lemmas import Lemma
from ..dsl.numbers import Number, Sum, limbs_for
from ..dsl.program import Limb
from ..dsl.signature import aligned_number, limb_array
from .modulus import Modulus
from .multiplication import is_squaring, multiply
from .sweep import columns, sweep

Pairs = Sequence[tuple[Number, Number]]


def reduced_products(b: Builder, pairs: Pairs, modulus: Modulus) -> Number:
    """A number that is congruent to Σ x·y/R, and at most Σ x·y/R + p."""
    choices = b.choices
    is_apart = choices.montgomery == "apart"
    most = _bound(sum(x.max * y.max for x, y in pairs), modulus, modulus.limbs)
    # An algorithm for squares does not work a block of one factor at a time.
    if choices.quotient != "columns" and not (is_apart or any(is_squaring(*x) for x in pairs)):
        b.method(f"Montgomery multiplication, interleaved in {_rows_in_words(b)}")
        return _interleaved(b, pairs, modulus).assume(Lemma.MONTGOMERY, most)
    total = reduce(add, (multiply(x, y) for x, y in pairs))
    if choices.quotient == "columns":
        b.method(f"Montgomery reduction by columns, {choices.montgomery}")
        return _by_columns(Sum.of(sweep(total)) if is_apart else total, modulus, most)
    b.method(f"Montgomery reduction in {_rows_in_words(b)}")
    whole = sweep(total)
    low = _by_rows(whole[: modulus.limbs], modulus)
    with b.comment("add the high half"):
        high = Sum.of(low) + Sum.of(whole[modulus.limbs :])
        return high.assume(Lemma.MONTGOMERY, most).total()


def _rows_in_words(b: Builder) -> str:
    return "a loop" if b.choices.quotient == "rolled" else "rows"


def _bound(most: int, modulus: Modulus, digits: int) -> int:
    """Of what is left of a number up to `most`, after so many digits."""
    radix = 1 << digits * modulus.traits.bits
    return (most + (radix - 1) * modulus.p) // radix


def _digits(low: Number, count: int, modulus: Modulus, inverse: Number) -> Number:
    """Those that clear the lowest `count` limbs, which are no more than the modulus's stride."""
    if modulus.low_ones or not low[:count].max:
        return low[:count]
    if modulus.low_unit:
        return Builder.of(low).number(0).wrapping_minus(low[:count], count)[0]
    return Sum.product(low[:1], inverse).modulo(1)


def _rows(x: Number, block: Number) -> Sum:
    """A row for each limb of x, so that the block can stay in registers.

    Where a product takes addends, a limb that is the constant 1 is multiplied like any other. That
    costs no more than an addition, needs no carry flag, and does not overwrite the other factor.
    """
    rows = Sum.product(x, block)
    if not x.b.traits.free_addends:
        return rows
    one = Limb(1, constant=True)
    return replace(rows, terms=tuple(replace(term, y=term.y or one) for term in rows.terms))


def _step(t: Number, count: int, modulus: Modulus) -> Number:
    """Clear `count` limbs of t, and drop them.

    The digits depend on only as many limbs of p. They are found first, and then they multiply the
    rest of p together. Where a product takes two addends, a row's first has only one. The limb that
    the row before has cleared serves as the other, so that no register need be zeroed.
    """
    b = Builder.of(t)
    multiplicand, inverse = (
        modulus.constant(b, x) for x in (modulus.multiplicand, modulus.inverse)
    )
    window, zero, quotient = t[:count], b.number(0), b.number(0).limbs
    with b.comment("quotient digits"):
        for start in range(0, count, modulus.stride):
            width = min(modulus.stride, count - start)
            digits = _digits(window, width, modulus, inverse)
            quotient += digits.padded(width)
            if modulus.low_ones:
                window = (_rows(multiplicand[width:count], digits) + Sum.of(window[width:])).total()
                continue
            row = (_rows(multiplicand[:count], digits) + Sum.of(window) + Sum.of(zero)).total()
            window = row[width:]
            if b.traits.free_addends:
                zero = row[:1]
    with b.comment("times the modulus"):
        rest = _rows(multiplicand[count:], Number(b, quotient)) + Sum.of(t[count:]) + Sum.of(window)
        return rest.assume(Lemma.MONTGOMERY, _bound(t.max, modulus, count)).total()


def _blocks(b: Builder, modulus: Modulus) -> tuple[list[range], int]:
    """The blocks of digits that are made in line, and how many whole ones a loop makes after."""
    limbs, size = modulus.limbs, b.choices.digits
    passes = limbs // size if b.choices.quotient == "rolled" and limbs >= 2 * size else 0
    stop = limbs - passes * size
    return [range(start, min(start + size, stop)) for start in range(0, stop, size)], passes


def _by_rows(low: Number, modulus: Modulus) -> Number:
    """For a number below R. What is left of it never needs more limbs."""
    b = Builder.of(low)
    blocks, passes = _blocks(b, modulus)
    for block in blocks:
        low = _step(low, len(block), modulus)
    if not passes:
        return low
    place = b.scratch(aligned_number(modulus.limbs * b.bits // 8))
    place.store(low)
    with b.loop(passes):
        place.store(_step(place.load(), b.choices.digits, modulus))
    return place.load().assume(Lemma.MONTGOMERY, modulus.p)


def _interleaved(b: Builder, pairs: Pairs, modulus: Modulus) -> Number:
    """Each block of an x multiplies its y, and a step then clears as many limbs.

    If most of a block would be left over for the code before a loop, the loop makes that too, with
    zeros below the x. They raise the product by as many limbs as the longer loop drops.
    """
    (blocks, passes), size, limbs = _blocks(b, modulus), b.choices.digits, modulus.limbs

    def plus_products(t: Number, parts: Sequence[Number]) -> Number:
        with b.comment("times a block"):
            products = (_rows(y, part) for (_, y), part in zip(pairs, parts, strict=True))
            return reduce(add, products, Sum.of(t)).total()

    if passes and limbs % size > size // 2:
        blocks, passes = [], passes + 1
    t = b.number(0)
    for block in blocks:
        parts = [x[block.start : block.stop] for x, _ in pairs]
        t = _step(plus_products(t, parts), len(block), modulus)
    if passes:
        most, width = sum(y.max for _, y in pairs) + modulus.p, size * b.bits // 8
        place = b.scratch(aligned_number(limbs_for(most, b.bits) * b.bits // 8, most))
        place.store(t)
        arrays = [b.scratch(limb_array(width, passes)) for _ in pairs]
        for array, (x, _) in zip(arrays, pairs, strict=True):
            taken = map(x.limb, range(limbs - passes * size, limbs))
            array.view(aligned_number(passes * width)).store(Number(b, taken))
        with b.loop(passes) as loop:
            walked = [loop.walk(array).load() for array in arrays]
            place.store(_step(plus_products(place.load(), walked), size, modulus))
        t = place.load()
    beyond = [x[limbs:] for x, _ in pairs]
    return plus_products(t, beyond) if any(x.max for x in beyond) else t


def _add_up(part: Sum, width: int) -> tuple[Number, Sum]:
    """Its low limbs, and what they carry.

    Where a product takes two addends, the high limbs of one column's products are best left apart,
    to be the addends of the next column's.
    """
    b, carried = part.b, Sum.of(Builder.of(part).number(0))
    if not (b.traits.free_addends and width == 1):
        found = part.by_column().total()
        return found[:width], Sum.of(found[width:])
    waiting = tuple(term for term in part.terms if not term.y)
    products = [term for term in part.terms if term.y]
    while products or waiting[1:]:
        count = 2 if products else 3
        taken = (products.pop(0), *waiting[:count]) if products else waiting[:count]
        found = columns(Sum(b, taken, part.max), 0).total()
        waiting = Sum.of(found[:1]).terms + waiting[count:]
        carried += Sum.of(found[1:])
    return Number(b, (term.x for term in waiting)), carried


def _by_columns(total: Sum, modulus: Modulus, most: int) -> Number:
    """No column is added up before all its terms are known, so each carry travels only once.

    The negative digits of p, which come to −c, multiply the complement of q. That is R − 1 − q, so
    c is added at the start, and c·R is taken away at the end.
    """
    b, limbs, signed = Builder.of(total), modulus.limbs, modulus.signed_digits
    c = sum(-digit << b.bits * j for j, digit in enumerate(signed) if digit < 0)
    stride = 1 if b.traits.free_addends and modulus.low_ones else modulus.stride
    total = Sum(b, total.terms, total.max) + Sum.of(b.number(c))  # no lemma holds of a part of it
    with b.comment("quotient digits"):
        for start in range(0, limbs, stride):
            width = min(stride, limbs - start)
            low, carry = _add_up(columns(total, start, start + width), width)
            digits = _digits(low, width, modulus, b.number(modulus.inverse))
            if not modulus.low_ones:
                carry += _add_up(Sum.of(digits, signed[0]) + Sum.of(low), width)[1]
            total += carry.shifted(start + width)
            flipped = digits ^ (1 << width * b.bits) - 1 if c else digits
            for j, digit in enumerate(signed[1:], 1):
                row = _rows(b.number(abs(digit)), flipped if digit < 0 else digits)
                total += row.shifted(start + j)
    with b.comment("times the modulus"):
        high, length = columns(total, limbs), limbs_for(most, b.bits)
        if not c:
            return sweep(high.by_column().assume(Lemma.MONTGOMERY, most))
        high += Sum.of(b.number(-c % (1 << length * b.bits)))
        return sweep(high.by_column())[:length].assume(Lemma.MONTGOMERY, most)
