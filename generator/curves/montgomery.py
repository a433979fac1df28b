"""Formulas on the x-line of y² = x³ + A·x² + x (Montgomery, Math. Comp. 1987).

Like those of `edwards`, they are written for any ring. `a24` is the small constant (A + 2)/4.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from limbsmith.generator.curves.edwards import R


@dataclass(frozen=True)
class XZ(Generic[R]):
    """The points ±P whose x is x/z. The neutral point has z = 0."""

    x: R
    z: R


def _double(plus: R, minus: R, a24: int) -> XZ[R]:
    """2P from x + z and x − z."""
    aa = plus.square()
    bb = minus.square()
    e = aa - bb
    z = (bb + a24 * e) * e
    x = aa * bb
    return XZ(x, z)


def double(p: XZ[R], a24: int) -> XZ[R]:
    """2P: two multiplications and two squarings."""
    return _double(p.x + p.z, p.x - p.z, a24)


def ladder_step(
    p: XZ[R], q: XZ[R], u: R, a24: int, choose: Callable[[R, R], R] = lambda ours, _: ours
) -> tuple[XZ[R], XZ[R]]:
    """2P and P + Q, where u is the x of P − Q: five multiplications and four squarings.

    The sum is the same for Q and P as for P and Q. So a ladder need not exchange the two: where
    `choose` takes its second argument, Q is doubled instead.
    """
    a = p.x + p.z
    d = q.x - q.z
    da = d * a
    c = q.x + q.z
    plus = choose(a, c)
    b = p.x - p.z
    cb = c * b
    minus = choose(b, d)
    x = (da + cb).square()
    z = (da - cb).square() * u
    return _double(plus, minus, a24), XZ(x, z)
