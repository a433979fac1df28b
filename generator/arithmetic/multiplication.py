"""The algorithms for products and squares, by the names that a schedule knows them by."""

from collections.abc import Callable
from functools import partial

from limbsmith.generator.arithmetic import (
    karatsuba,
    operand_caching,
    product_scanning,
    refined_karatsuba,
    rolled,
    sbd,
    schoolbook,
)
from limbsmith.generator.dsl.numbers import Number, Sum

MULTIPLY: dict[str, karatsuba.Multiply] = {
    "schoolbook": schoolbook.multiply,
    "product-scanning": product_scanning.multiply,
    "operand-caching": operand_caching.multiply,
    "karatsuba": karatsuba.over(operand_caching.multiply),
    "karatsuba-2": karatsuba.over(karatsuba.over(operand_caching.multiply)),
    "refined-karatsuba": refined_karatsuba.over(schoolbook.multiply),
    "refined-karatsuba-2": refined_karatsuba.over(refined_karatsuba.over(schoolbook.multiply)),
    "rolled": rolled.multiply,
}
SQUARE: dict[str, Callable[[Number, int], Sum]] = {
    "sbd": sbd.square,
    "sbd-rows": partial(sbd.square, by_rows=True),
}


def multiply(x: Number, y: Number) -> Sum:
    """x·y by the algorithm that the schedule names."""
    choices = x.b.choices
    x.b.method(f"{choices.multiply} multiplication")
    return MULTIPLY[choices.multiply](x, y, choices.block)


def square(x: Number) -> Sum:
    """x² by the algorithm that the schedule names, which must be one of `SQUARE`."""
    choices = x.b.choices
    x.b.method(f"{choices.square.replace('sbd', 'SBD')} squaring")
    return SQUARE[choices.square](x, choices.block)
