"""Table lookups: r = ±table[digit >> 1], negated if the digit is odd."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

from ..arithmetic.scan import scan
from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number
from ..dsl.signature import Count, Input, Kernel, Output, byte_string, kernel
from .fixed_base import Comb, comb_table
from .group import Group

Lookup = Literal["scan", "direct"]


def _direct(curve: Group, b: Builder, r: Ref, table: Ref, digit: Ref) -> None:
    b.method("direct: the addresses depend on the digit")
    value = digit.load()
    negative = value.low(1)
    curve.copy_signed(r, table.at(value >> 1, secret_address=True), negative)


def _scan(curve: Group, b: Builder, r: Ref, table: Ref, digit: Ref) -> None:
    value = digit.load()
    negative = value.low(1)
    scan(b, r, table, value >> 1)
    curve.negate_if(r, negative)


_METHODS = {"scan": _scan, "direct": _direct}


def _digit(entries: int, secret: bool = True) -> Input:
    return Input("digit", byte_string(1, 2 * entries - 1), secret)


def _stored(curve: Group, b: Builder, name: str, points: Sequence[Any]) -> Ref:
    values = (getattr(q, name) for q in points for name, _ in curve.affine_cached.members)
    shape = curve.affine_cached.repeat(len(points))
    return curve.field.table(b, f"{curve.stem}_{name}", shape, values)


def lookup_kernel(curve: Group, entries: int, lookup: Lookup) -> Kernel:
    return Kernel(
        f"{curve.stem}_lookup",
        "R = table[digit >> 1], negated if the digit is odd",
        (Output("r", curve.cached), Input("table", curve.cached.repeat(entries)), _digit(entries)),
        partial(_METHODS[lookup], curve),
        secret_addresses=lookup == "direct",
    )


def comb_lookup_kernel(curve: Group, comb: Comb, lookup: Lookup) -> Kernel:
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
    curve: Group, entries: int, points: Callable[[], Sequence[Any]]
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
