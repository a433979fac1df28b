"""Adding up a long sum a few columns at a time.

A machine with one carry flag adds one row after another. Over a whole number that needs more
registers than there are, so each stretch of columns is finished before the next is begun.
"""

from dataclasses import replace

from ..dsl.numbers import Number, Sum, limbs_for


def comes_by_columns(total: Sum) -> bool:
    """Whether it has products of two variables, and each column's come before the next's."""
    products = _products(total)
    return bool(products) and products == sorted(products)


def _products(total: Sum) -> list[int]:
    return [term.column for term in total.terms if term.y and not term.y.constant]


def columns(total: Sum, start: int, stop: int | None = None, carry: Number | None = None) -> Sum:
    """Some of its columns as a sum of their own, with any carry from those below."""
    bits = total.b.bits
    inside = (t for t in total.terms if start <= t.column and (stop is None or t.column < stop))
    terms = tuple(replace(term, column=term.column - start) for term in inside)
    most = sum(t.x.max * (t.y.max if t.y else 1) << bits * t.column for t in terms)
    part = Sum(total.b, terms, most)
    part = part if carry is None else part + Sum.of(carry)
    for lemma in total.lemmas if stop is None else ():
        part = part.assume(lemma, total.max >> bits * start)
    return part


def sweep(total: Sum) -> Number:
    """The total. Products that do not come by columns keep their order, and are added up whole."""
    b, width = total.b, total.b.choices.sweep
    length = limbs_for(total.max, b.bits)
    apart = len({term.column for term in total.terms if not term.y}) == len(total.terms)
    if not 0 < width < length or apart or (_products(total) and not comes_by_columns(total)):
        return total.total()
    carry = Number.constant(b, 0)
    limbs = carry.limbs
    *starts, last = range(0, length, width)
    for start in starts:
        found = columns(total, start, start + width, carry).total()
        limbs, carry = limbs + found.padded(width), found[width:]
    return Number(b, limbs + columns(total, last, None, carry).total().limbs, total.max)
