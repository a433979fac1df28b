"""The specifications that FourQ and Ed25519 share, as curves −x² + y² = 1 + d·x²y²."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from limbsmith.generator.curves.fixed_base import Comb
from limbsmith.verify.specs.common.kernel_tests import (
    comb_multiple,
    edwards_add,
    edwards_double,
    signed,
)
from limbsmith.verify.specs.kernel import Specification

Coordinates = Sequence[Any]


@dataclass(frozen=True)
class Curve:
    stem: str
    p: int
    d: Any
    element: Callable[..., Any]  # a coordinate, from its numbers or from a small constant
    numbers: Callable[[Any], Sequence[Any]]  # and back
    multiple: Callable[[int], Coordinates]  # of the base point: its affine x and y

    def unpack(self, numbers: Sequence[Any]) -> list[Any]:
        degree = len(self.numbers(self.d))
        return [self.element(*numbers[at : at + degree]) for at in range(0, len(numbers), degree)]

    def pack(self, coordinates: Coordinates) -> list[Any]:
        return [number for x in coordinates for number in self.numbers(x)]

    def formula(self, function: Callable[..., Coordinates]) -> Specification:
        """The function gets the coordinates of all the inputs, one after another."""

        def on_numbers(*inputs: Sequence[Any]) -> list[Any]:
            return self.pack(function(*(x for numbers in inputs for x in self.unpack(numbers))))

        return Specification(self.p, on_numbers)

    def lookup(self, entry: Callable[..., Coordinates]) -> Specification:
        """`entry` gets digit >> 1 and the other inputs. An odd digit negates the cached point."""

        def on_numbers(*inputs: Any) -> list[Any]:
            (digit,) = (int(x) for x in inputs if not isinstance(x, list | int))
            q = entry(digit >> 1, *(x for x in inputs if isinstance(x, list | int)))
            return self.pack(signed(q, digit))

        return Specification(self.p, on_numbers, indices=("digit",))

    def stored(self, x: Any, y: Any) -> Coordinates:
        """Half of a point's cached form, so that its 2z is 1."""
        half = self.element((self.p + 1) // 2)
        return (y + x) * half, (y - x) * half, self.d * x * y

    def specifications(self, comb: Comb) -> dict[str, Specification]:
        zero, one, two = map(self.element, range(3))

        def comb_entry(index: int, block: int) -> Coordinates:
            return self.stored(*self.multiple(comb_multiple(comb, block, 2 * index)))

        table = {
            "neutral": self.formula(lambda: (zero, one, one, zero, zero)),
            "uncache": self.formula(lambda s, d, _, z2: (s - d, s + d, z2)),
            "uncache_affine": self.formula(lambda s, d, _: (s - d, s + d, one, s - d, s + d)),
            "cache": self.formula(
                lambda x, y, z, a, b: (y + x, y - x, two * self.d * a * b, two * z)
            ),
            "double": self.formula(edwards_double),
            "add": self.formula(edwards_add),
            "add_affine": self.formula(edwards_add),
            "lookup": self.lookup(lambda index, table: self.unpack(table)[4 * index :][:4]),
            "signed": self.lookup(lambda _, q: self.unpack(q)),
            "lookup_comb": self.lookup(comb_entry),
            "base_multiple": self.lookup(lambda index: self.stored(*self.multiple(2 * index + 1))),
        }
        return {f"{self.stem}_{name}": specification for name, specification in table.items()}


def multiples(add: Callable[[Any, Any], Any], base: Any) -> Callable[[int], Any]:
    """k ↦ k·base for k > 0, by an oracle's group law. Tables share most of their sums."""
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
