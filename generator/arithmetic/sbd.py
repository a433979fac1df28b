"""Squaring by sliding block doubling (Seo, Liu, Choi and Kim, Indocrypt 2013).

Each product a[i]·a[j] with i < j is made once. A block of limbs stays in registers while the
limbs above it slide past. The sum is then doubled as a whole, in the same sweep that adds the
squares a[i]².
"""

from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.numbers import Number, Sum


def square(a: Number, block: int, by_rows: bool = False) -> Sum:
    pairs = [(i, j) for j in range(len(a)) for i in range(j)]
    if by_rows:  # the block is of the higher limbs, and each lower one makes a row with it
        pairs.sort(key=lambda pair: ((pair[1] - len(a)) // block, pair))
        order = [(i, j, f"row {i}") for i, j in pairs]
    else:
        pairs.sort(key=lambda pair: (pair[0] // block, sum(pair)))
        order = [(i, j, f"block {i // block}, column {i + j}") for i, j in pairs]
    with a.b.comment("off the diagonal"):
        upper = Sum.product(a, a, order).total()
    diagonal = Sum.product(a, a, [(i, i, "") for i in range(len(a))])
    # Column 0 of the upper triangle is empty.
    doubled = Sum.of(upper[1:], 2).shifted(1)
    return (diagonal + doubled).by_column().assume(Lemma.WHOLE_PRODUCT, a.max**2)
