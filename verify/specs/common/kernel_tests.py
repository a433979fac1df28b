"""What the tests of all kernels share. Each says whether a kernel's output is right.

A test gets the numbers in the output, and then each input: a list of numbers, or a count. One for
a kernel that returns a bit gets that bit as the output's last number. The point formulas are
compared as polynomials, so they can be given any limbs, on the curve or not.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from limbsmith.generator.curves.fixed_base import Comb
from limbsmith.verify.specs.fourq.reference import Gaussian

Numbers = Sequence[int]
Test = Callable[..., bool]
Element = TypeVar("Element", int, Gaussian)


def field_tests(stem: str, p: int) -> dict[str, Test]:
    def congruent(function: Callable[..., int]) -> Test:
        return lambda r, *xs: (
            (r[0] - function(*(x if isinstance(x, int) else x[0] for x in xs))) % p == 0
        )

    tests: dict[str, Test] = {
        "add": congruent(lambda a, b: a + b),
        "sub": congruent(lambda a, b: a - b),
        "neg": congruent(lambda a: -a),
        "canonical": lambda r, a: r[0] == a[0] % p,
        "mul": congruent(lambda a, b: a * b),
        "sqr": congruent(lambda a: a * a),
        "sqr_n": congruent(lambda a, n: pow(a, 2**n, p)),
        "inv": congruent(lambda a: pow(a, -1, p) if a % p else 0),
        "inverse_root": congruent(lambda a: pow(a, (p - 3) // 4, p)),
        "from_bytes": congruent(lambda a: a),
        "to_bytes": lambda r, a: r[0] == a[0] % p,
    }
    return {f"{stem}_{name}": test for name, test in tests.items()}


def rows(digits: Numbers, count: int) -> list[int]:
    """The numbers that sign-aligned digits stand for. In the first, every bit is set."""
    return [
        sum((-1) ** (d & 1) * ((d | 1) >> row & 1) << n for n, d in enumerate(digits))
        for row in range(count)
    ]


def edwards_double(x: Element, y: Element, z: Element, *_: Element) -> Sequence[Element]:
    sigma, delta, e = y * y + x * x, y * y - x * x, (x + x) * y
    f = (z + z) * z - delta
    return e * f, sigma * delta, delta * f, e, sigma


def edwards_add(*coordinates: Element) -> Sequence[Element]:
    """An extended point, and then a cached one. An affine one has no fourth coordinate."""
    x, y, z, ta, tb, c1, c2, t2d = coordinates[:8]
    w = z * coordinates[8] if len(coordinates) > 8 else z
    u, v, k = (y + x) * c1, (y - x) * c2, ta * tb * t2d
    return (u - v) * (w - k), (u + v) * (w + k), w * w - k * k, u - v, u + v


def signed(entry: Sequence[Element], digit: int) -> list[Element]:
    """A cached point, negated if the digit is odd."""
    point = list(entry)
    if digit & 1:
        point[:3] = entry[1], entry[0], -entry[2]
    return point


def comb_multiple(comb: Comb, block: int, digit: int) -> int:
    """Which multiple of the base point a digit selects, before its sign."""
    teeth = sum((digit >> n & 1) << n * comb.columns for n in range(1, comb.teeth))
    return (1 + teeth) << block * comb.spacing


def comb_tests(stem: str, order: int, comb: Comb) -> dict[str, Test]:
    """Of the kernels that turn a scalar into a comb's digits."""

    def recodes(digits: Numbers, k: Numbers) -> bool:
        total = sum(row << n * comb.columns for n, row in enumerate(rows(digits, comb.teeth)))
        return (total - k[0]) % order == 0

    return {
        f"{stem}_odd_residue": lambda r, k: r[0] % 2 == 1 and (r[0] - k[0]) % order == 0,
        f"{stem}_recode_comb": recodes,
    }
