"""The specifications that all curves −x² + y² = 1 + d·x²y² share.

The formulas are compared as polynomials, so they hold of any coordinates, on the curve or not. An
extended point is x, y, z, and two factors of t. A cached one is y + x, y − x, 2d·t and 2z.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from limbsmith.generator.curves.fixed_base import Comb
from ..kernel import Number, Numbers, Specification
from .combs import comb_multiplier, comb_recoding

Coordinates = Sequence[Any]


def _double(x: Any, y: Any, z: Any, *_: Any) -> Coordinates:
    sigma, delta, e = y * y + x * x, y * y - x * x, (x + x) * y
    f = (z + z) * z - delta
    return e * f, sigma * delta, delta * f, e, sigma


def _add(*coordinates: Any) -> Coordinates:
    """An extended point, and then a cached one. An affine one has no fourth coordinate."""
    x, y, z, ta, tb, c1, c2, t2d = coordinates[:8]
    w = z * coordinates[8] if len(coordinates) > 8 else z
    u, v, k = (y + x) * c1, (y - x) * c2, ta * tb * t2d
    return (u - v) * (w - k), (u + v) * (w + k), w * w - k * k, u - v, u + v


@dataclass(frozen=True)
class EdwardsCurve:
    stem: str
    p: int
    d: Any
    element: Callable[..., Any]  # a coordinate, from its numbers or from a small constant
    numbers: Callable[[Any], Numbers]  # and back
    multiple: Callable[[int], tuple[Any, Any]]  # of the base point: its affine x and y

    def unpack(self, numbers: Numbers) -> list[Any]:
        degree = len(self.numbers(self.d))
        return [self.element(*numbers[at : at + degree]) for at in range(0, len(numbers), degree)]

    def pack(self, coordinates: Coordinates) -> list[Number]:
        return [number for x in coordinates for number in self.numbers(x)]

    def formula(self, function: Callable[..., Coordinates]) -> Specification:
        """The function gets the coordinates of all the inputs, one after another."""

        def on_numbers(*inputs: Numbers) -> Numbers:
            return self.pack(function(*(x for numbers in inputs for x in self.unpack(numbers))))

        return Specification(self.p, on_numbers)

    def signed(self, cached: Coordinates, digit: Number) -> Numbers:
        """An odd digit negates the point."""
        plus, minus, t2d, *rest = cached
        return self.pack([minus, plus, -t2d, *rest] if int(digit) % 2 else cached)

    def stored(self, x: Any, y: Any) -> Coordinates:
        """As a table holds an affine point: half of its cached form, so that its 2z is 1."""
        half = self.element((self.p + 1) // 2)
        return (y + x) * half, (y - x) * half, self.d * x * y

    def lookup(self, entry: Callable[..., Coordinates]) -> Specification:
        """Of a table of constants. `entry` gets digit >> 1 and any count, and gives x and y."""

        def function(digit: Number, *counts: int) -> Numbers:
            return self.signed(self.stored(*entry(int(digit) >> 1, *counts)), digit)

        return Specification(self.p, function, indices=("digit",))

    def specifications(self, comb: Comb) -> dict[str, Specification]:
        zero, one, two = map(self.element, range(3))

        def cache(x: Any, y: Any, z: Any, ta: Any, tb: Any) -> Coordinates:
            return y + x, y - x, two * self.d * ta * tb, two * z

        table = {
            "neutral": self.formula(lambda: (zero, one, one, zero, zero)),
            "uncache_affine": self.formula(lambda s, d, _: (s - d, s + d, one, s - d, s + d)),
            "cache": self.formula(cache),
            "cached_base": self.formula(lambda: cache(*self.multiple(1), one, *self.multiple(1))),
            "double": self.formula(_double),
            "add": self.formula(_add),
            "add_affine": self.formula(_add),
            "signed": Specification(
                self.p, lambda q, digit: self.signed(self.unpack(q), digit), indices=("digit",)
            ),
            "lookup_comb": self.lookup(lambda *at: self.multiple(comb_multiplier(comb, *at))),
            "recode_comb": comb_recoding(self.stem, comb),
        }
        return {f"{self.stem}_{name}": specification for name, specification in table.items()}
