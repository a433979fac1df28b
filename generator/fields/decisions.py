"""Compares elements, and chooses between them. The bit between the two stays in memory."""

from typing import Any

from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number
from ..dsl.signature import Input, Kernel, Output, aligned_number
from .field import Element, Field

BIT = aligned_number(4, 1, "uint32_t")


class Decisions:
    """Two private kernels. Whatever calls them has no arithmetic of its own to prove."""

    def __init__(self, field: Field) -> None:
        self.field = field
        properties: dict[str, Any] = field.properties | {"private": True, "scrub": "nothing"}
        x, y = Input("x", field.shape), Input("y", field.shape)
        self.compare = Kernel(
            f"{field.stem}_compare",
            f"bit = 1 if x = y modulo {field.prime}, and otherwise 0",
            (Output("bit", BIT), x, y),
            self._compare,
            **properties,
        )
        self.choose = Kernel(
            f"{field.stem}_choose",
            "r = x, or y if the bit is set",
            (Output("r", field.shape, ("x", "y")), x, y, Input("bit", BIT)),
            self._choose,
            **properties,
        )
        self.kernels = [self.compare, self.choose]

    def _compare(self, b: Builder, bit: Ref, x: Ref, y: Ref) -> None:
        bit.store(is_zero(self.field.load(b.apply(self.field.sub, x, y))))

    def _choose(self, b: Builder, r: Ref, x: Ref, y: Ref, bit: Ref) -> None:
        self.field.load(x).unless(bit.load(), self.field.load(y)).store(r)


def is_zero(x: Element) -> Number:
    """The form below p is made by a call, whatever the schedule says."""
    return x.b.apply(x.field.canonical, x.in_memory()).load().is_zero()
