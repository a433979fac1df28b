"""Product scanning (Comba): each column of the result is finished before the next begins."""

from limbsmith.generator.dsl.numbers import Number, Sum


def multiply(a: Number, b: Number, block: int) -> Sum:
    """a·b. There are no blocks: every limb is wanted again in the next column."""
    order = [(i, j, f"column {i + j}") for i in range(len(a)) for j in range(len(b))]
    return Sum.product(a, b, order).by_column()
