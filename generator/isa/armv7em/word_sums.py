"""Adds several numbers of one or two words, as a hash does, and drops the carries out of them.

With a factor of 1, UMAAL adds three words where ADD adds two. So three, four or five numbers of two
words take as many instructions, where carry chains take four, six or eight.
"""

from collections.abc import Callable

from limbsmith.generator.dsl.program import Add
from ..lowering import Lowering, Words
from . import instructions as op


def is_double_word_sum(add: Add) -> bool:
    """Whether it wraps round, and its terms are each number's low and high word in turn."""
    count = len(add.terms) // 2
    shape = [(term.column, term.y) for term in add.terms]
    wraps = add.max is None and len(add.outs) == 2
    return wraps and count >= 3 and shape == [(0, None), (1, None)] * count


def add_double_words(lowering: Lowering, alu: Callable[..., Words], add: Add) -> None:
    """High words are added as soon as three of them wait, so that few registers are held."""
    one = lowering.constant(1)
    low, first, *rest = (lowering.register(term.x) for term in add.terms)
    lows, highs = [low], [first]
    if len(rest) // 2 % 2:  # UMAAL takes low words two at a time, and one is left over
        lows[0], highs[0] = lowering.emit(op.UMLAL, low, first, rest[0], one)
        highs.append(rest[1])
        rest = rest[2:]
    for index, word in enumerate(rest):
        (highs if index % 2 else lows).append(word)
        if len(lows) == 3:
            total, carry = lowering.emit(op.UMAAL, *lows, one)
            lows, highs = [total], [carry, *highs]
        if len(highs) == 3:
            highs = [lowering.emit(op.UMAAL, *highs, one)[0]]
    lowering.define(add.outs[0], *lows)
    lowering.define(add.outs[1], *(alu("add", *highs) if len(highs) == 2 else highs))


def is_long_word_sum(add: Add) -> bool:
    """Whether it wraps round, and has enough single words to pay for the register that holds 1."""
    words = [term for term in add.terms if term.column == 0 and not term.y]
    return add.max is None and len(add.outs) == 1 and len(words) == len(add.terms) >= 4


def add_words(lowering: Lowering, alu: Callable[..., Words], add: Add) -> None:
    """The first words are added one by one, since ADD can take a rotation in with them."""
    total, *words, last_but_one, last = (lowering.register(term.x) for term in add.terms)
    for word in words:
        (total,) = alu("add", total, word)
    low, _ = lowering.emit(op.UMAAL, total, last_but_one, last, lowering.constant(1))
    lowering.define(add.outs[0], low)
