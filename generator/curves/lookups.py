"""Table lookups: r = ±table[digit >> 1], negated if the digit is odd.

Negating a cached point exchanges its sum with its difference, and negates t2d.
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import partial
from typing import Any, Literal

from limbsmith.generator.arithmetic.scan import scan
from limbsmith.generator.arithmetic.selection import exchange
from limbsmith.generator.curves.edwards import Cached
from limbsmith.generator.curves.edwards_curve import Curve, Shapes
from limbsmith.generator.curves.fixed_base import Comb, comb_table
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Count, Input, Kernel, Output, byte_string

Lookup = Literal["scan", "direct"]
SUM, DIFFERENCE, T2D = range(3)  # coordinates


def negated_if(curve: Curve, negative: Number, x: Number) -> Number:
    """For x ≤ p = 2^k − c, p − x is x with its k bits flipped, less c − 1."""
    prime, mask = curve.prime, negative.mask().repeated(len(x))
    flipped = x ^ mask & (1 << prime.k) - 1
    if prime.c == 1:
        return flipped
    return flipped.wrapping_minus(mask & prime.c - 1, len(x))[0].assume(Lemma.SELECTION, prime.p)


def _direct(curve: Curve, b: Builder, r: Ref, table: Ref, digit: Ref) -> None:
    b.method("direct: the addresses depend on the digit")
    value, degree = digit.load(), curve.degree
    negative = value.low(1)
    entry = table.at(value >> 1, len(r), secret_address=True)
    for coordinate, choice in (SUM, negative), (DIFFERENCE, negative ^ 1):
        source = entry[: T2D * degree].at(choice, degree, secret_address=True)
        for part in range(degree):
            r[coordinate * degree + part].store(source[part].load())
    for cell in range(T2D * degree, len(r)):
        x = entry[cell].load()
        r[cell].store(negated_if(curve, negative, x) if cell // degree == T2D else x)


def _scan(curve: Curve, b: Builder, r: Ref, table: Ref, digit: Ref) -> None:
    value = digit.load()
    negative = value.low(1)
    scan(b, r, table, value >> 1)
    coordinates = [coordinate.split() for coordinate in r.split(curve.degree)]
    for first, second in zip(coordinates[SUM], coordinates[DIFFERENCE], strict=True):
        x, y = exchange(negative, first.load(), second.load())
        first.store(x)
        second.store(y)
    for cell in coordinates[T2D]:
        cell.store(negated_if(curve, negative, cell.load()))


_METHODS = {"scan": _scan, "direct": _direct}


def _digit(entries: int, secret: bool = True) -> Input:
    return Input("digit", byte_string(1, 2 * entries - 1), secret)


def _stored(shapes: Shapes, b: Builder, name: str, points: Sequence[Cached[Any]]) -> Ref:
    cells = (cell for point in points for x in astuple(point)[:3] for cell in x)
    shape = shapes.affine_cached.repeat(len(points))
    return b.constant(f"{shapes.curve.stem}_{name}", shape, *cells)


def lookup_kernel(shapes: Shapes, entries: int, lookup: Lookup) -> Kernel:
    curve, table = shapes.curve, Input("table", shapes.cached.repeat(entries))
    parameters = (Output("r", shapes.cached), table, _digit(entries))
    summary = "R = table[digit >> 1], negated if the digit is odd"
    describe = partial(_METHODS[lookup], curve)
    name = f"{curve.stem}_lookup"
    return Kernel(name, summary, parameters, describe, secret_addresses=lookup == "direct")


def comb_lookup_kernel(shapes: Shapes, comb: Comb, lookup: Lookup) -> Kernel:
    """The table belongs to the kernel, so C never needs a pointer into flash."""
    curve = shapes.curve

    def describe(b: Builder, r: Ref, digit: Ref, block: Number) -> None:
        table = _stored(shapes, b, "comb_table", comb_table(curve, comb))
        _METHODS[lookup](curve, b, r, table.at(block, comb.entries * len(r)), digit)

    block = Count("block", comb.blocks - 1, min=0)
    parameters = (Output("r", shapes.affine_cached), _digit(comb.entries), block)
    summary = "R = entry digit >> 1 of one block of the comb, negated if the digit is odd"
    name = f"{curve.stem}_lookup_comb"
    return Kernel(name, summary, parameters, describe, secret_addresses=lookup == "direct")


def public_lookup_kernels(
    shapes: Shapes, entries: int, points: Callable[[], Sequence[Cached[Any]]]
) -> list[Kernel]:
    """For a signature's digits, which are public: from one point, and from a stored table."""
    curve = shapes.curve

    def stored(b: Builder, r: Ref, digit: Ref) -> None:
        _direct(curve, b, r, _stored(shapes, b, "odd_multiples", points()), digit)

    return [
        Kernel(
            f"{curve.stem}_signed",
            "R = Q, negated if the digit is 1",
            (Output("r", shapes.cached), Input("q", shapes.cached, False), _digit(1, False)),
            partial(_direct, curve),
        ),
        Kernel(
            f"{curve.stem}_base_multiple",
            "R = entry digit >> 1 of the generator's odd multiples, negated if the digit is odd",
            (Output("r", shapes.affine_cached), _digit(entries, False)),
            stored,
        ),
    ]
