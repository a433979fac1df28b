"""Operand caching (Hutter and Wenger, CHES 2011).

The square of limb products is cut into nested L-shaped rows, each `block` products thick. A row
is scanned by columns. Along one leg it keeps `block` limbs of a and slides over b; round the
corner it keeps the limbs of b that it has just loaded, and slides over a. So a column loads one
new operand limb, however long the operands are.
"""

from limbsmith.generator.dsl.numbers import Number, Sum


def multiply(a: Number, b: Number, block: int) -> Sum:
    """a·b, from the innermost row, which is the paper's initial block, outwards."""

    def row(i: int, j: int) -> int:
        return min(i, len(b) - 1 - j) // block

    pairs = [(i, j) for i in range(len(a)) for j in range(len(b))]
    pairs.sort(key=lambda pair: (-row(*pair), sum(pair)))
    return Sum.product(a, b, [(i, j, f"row {row(i, j)}, column {i + j}") for i, j in pairs])
