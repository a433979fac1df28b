"""What the specifications of any curve's tables of multiples share."""

from collections.abc import Callable
from typing import Any

from limbsmith.generator.curves.fixed_base import Comb
from ..kernel import Specification
from .fields import recoding


def comb_multiplier(comb: Comb, index: int, block: int) -> int:
    """The multiple of the base point that one entry of the comb is."""
    teeth = sum((index >> n - 1 & 1) << n * comb.columns for n in range(1, comb.teeth))
    return (1 + teeth) << block * comb.spacing


def comb_recoding(stem: str, comb: Comb) -> Specification:
    columns = comb.columns
    return recoding(stem, comb.order, count=columns, rows=comb.teeth, weight=columns, step=1)


def multiples(add: Callable[[Any, Any], Any], base: Any) -> Callable[[int], Any]:
    """k ↦ k·base for k > 0, by a reference's group law. Tables share most of their sums."""
    known = {1: base}

    def multiple(k: int) -> Any:
        for power in (1 << n for n in range(1, k.bit_length())):
            if power not in known:
                known[power] = add(known[power >> 1], known[power >> 1])
        if k not in known:
            top = 1 << k.bit_length() - 1
            known[k] = add(known[top], multiple(k - top))
        return known[k]

    return multiple
