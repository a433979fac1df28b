"""Table lookups: r = ±table[digit >> 1], negated if the digit is odd.

Negating a cached point exchanges its sum with its difference, and negates t2d.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

from ..arithmetic.scan import scan
from ..arithmetic.selection import exchange
from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number
from ..dsl.signature import Count, Input, Kernel, Output, byte_string, kernel
from .edwards import Cached
from .edwards_curve import Curve
from .fixed_base import Comb, comb_table

Lookup = Literal["scan", "direct"]


def _copy(target: Ref, source: Ref) -> None:
    for place, cell in zip(target.cells, source.cells, strict=True):
        place.store(cell.load())


def _negate_if(curve: Curve, negative: Number, target: Ref, source: Ref) -> None:
    for place, cell in zip(target.cells, source.cells, strict=True):
        with negative.b.comment(str(place)):
            place.store(curve.field.prime.negated_if(negative, cell.load()))


def _direct(curve: Curve, b: Builder, r: Ref, table: Ref, digit: Ref) -> None:
    b.method("direct: the addresses depend on the digit")
    value = digit.load()
    negative = value.low(1)
    entry = table.at(value >> 1, secret_address=True)
    either = entry.sum.beside(entry.difference)
    for place, choice in (r.sum, negative), (r.difference, negative ^ 1):
        _copy(place, either.at(choice, secret_address=True))
    _negate_if(curve, negative, r.t2d, entry.t2d)
    if r.has("z2"):
        _copy(r.z2, entry.z2)


def _scan(curve: Curve, b: Builder, r: Ref, table: Ref, digit: Ref) -> None:
    value = digit.load()
    negative = value.low(1)
    scan(b, r, table, value >> 1)
    for first, second in zip(r.sum.cells, r.difference.cells, strict=True):
        x, y = exchange(negative, first.load(), second.load())
        first.store(x)
        second.store(y)
    _negate_if(curve, negative, r.t2d, r.t2d)


_METHODS = {"scan": _scan, "direct": _direct}


def _digit(entries: int, secret: bool = True) -> Input:
    return Input("digit", byte_string(1, 2 * entries - 1), secret)


def _stored(curve: Curve, b: Builder, name: str, points: Sequence[Cached[Any]]) -> Ref:
    values = (x for q in points for x in (q.sum, q.difference, q.t2d))
    shape = curve.affine_cached.repeat(len(points))
    return curve.field.table(b, f"{curve.stem}_{name}", shape, values)


def lookup_kernel(curve: Curve, entries: int, lookup: Lookup) -> Kernel:
    return Kernel(
        f"{curve.stem}_lookup",
        "R = table[digit >> 1], negated if the digit is odd",
        (Output("r", curve.cached), Input("table", curve.cached.repeat(entries)), _digit(entries)),
        partial(_METHODS[lookup], curve),
        secret_addresses=lookup == "direct",
    )


def comb_lookup_kernel(curve: Curve, comb: Comb, lookup: Lookup) -> Kernel:
    """The table belongs to the kernel, so C never needs a pointer into flash."""

    @kernel(
        f"{curve.stem}_lookup_comb",
        "R = entry digit >> 1 of one block of the comb, negated if the digit is odd",
        Output("r", curve.affine_cached),
        _digit(comb.entries),
        Count("block", comb.blocks - 1, min=0),
        secret_addresses=lookup == "direct",
    )
    def lookup_comb(b: Builder, r: Ref, digit: Ref, block: Number) -> None:
        table = _stored(curve, b, "comb_table", comb_table(curve, comb))
        _METHODS[lookup](curve, b, r, table.at(block, comb.entries), digit)

    return lookup_comb


def public_lookup_kernels(
    curve: Curve, entries: int, points: Callable[[], Sequence[Cached[Any]]]
) -> list[Kernel]:
    """The lookups for a signature's digits, which are public: of one point, and of a table."""

    @kernel(
        f"{curve.stem}_signed",
        "R = Q, negated if the digit is 1",
        Output("r", curve.cached),
        Input("q", curve.cached, secret=False),
        _digit(1, secret=False),
    )
    def signed(b: Builder, r: Ref, q: Ref, digit: Ref) -> None:
        _direct(curve, b, r, q.view(curve.cached.repeat(1)), digit)

    @kernel(
        f"{curve.stem}_base_multiple",
        "R = entry digit >> 1 of the generator's odd multiples, negated if the digit is odd",
        Output("r", curve.affine_cached),
        _digit(entries, secret=False),
    )
    def base_multiple(b: Builder, r: Ref, digit: Ref) -> None:
        _direct(curve, b, r, _stored(curve, b, "odd_multiples", points()), digit)

    return [signed, base_multiple]
