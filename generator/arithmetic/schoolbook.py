"""Schoolbook multiplication: one row for each limb of a."""

from limbsmith.generator.dsl.numbers import Number, Sum


def multiply(a: Number, b: Number, block: int) -> Sum:
    """a·b, taking b in strips of `block` limbs, so that a strip can stay in registers."""
    order = [
        (i, j, f"row {i}" if len(b) <= block else f"strip {strip // block}, row {i}")
        for strip in range(0, len(b), block)
        for i in range(len(a))
        for j in range(strip, min(strip + block, len(b)))
    ]
    return Sum.product(a, b, order)
