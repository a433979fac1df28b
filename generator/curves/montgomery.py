"""Formulas for y² = x³ + A·x² + x: on its x-line (Montgomery, Math. Comp. 1987), and whole points.

Like those of `edwards`, they are written for any ring. `a24` is the small constant (A + 2)/4.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from .edwards import Projective, R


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


def _plus_a_times(x: R, y: R, a24: int) -> R:
    """x + A·y, since A is 4·a24 − 2."""
    twice = 2 * y
    return x - twice + a24 * (2 * twice)


def cubic(p: XZ[R], a24: int) -> R:
    """x³ + A·x²z + xz², which is y²z on the curve."""
    return _plus_a_times(p.x.square() + p.z.square(), p.x * p.z, a24) * p.x


def add(p: Projective[R], q: Projective[R], a24: int) -> Projective[R]:
    """P + Q, by a slope that serves for P = Q too (Brier and Joye, PKC 2002).

    If their y add up to 0, so that Q is −P or one of two other points, z is 0.
    """
    xz = p.x * q.z
    zx = q.x * p.z
    yz = p.y * q.z
    zz = p.z * q.z
    both = xz + zx
    rest = _plus_a_times(both, zz, a24)
    rise = both * rest - xz * zx + zz.square()
    run = (q.y * p.z + yz) * zz
    square = run.square()
    t = rise.square() * zz - square * rest
    cube = square * run
    y = rise * (square * xz - t) - cube * yz
    return Projective(run * t, y, cube * zz)


def _quadratic(p: XZ[R], u: XZ[R], a24: int) -> tuple[R, R, R]:
    """(a, b, c), where the x of P + U and that of P − U are the roots of a·x² − 2b·x + c."""
    xz = p.x * u.z
    zx = p.z * u.x
    a = (xz - zx).square()
    xx = p.x * u.x
    zz = p.z * u.z
    b = _plus_a_times((xz + zx) * (xx + zz), 2 * (xx * zz), a24)
    return a, b, (xx - zz).square()


def ladder_error(p: XZ[R], q: XZ[R], u: XZ[R], a24: int) -> R:
    """Zero if Q is P ± U, on the curve or on its twist."""
    a, b, c = _quadratic(p, u, a24)
    return (a * q.x - 2 * (b * q.z)) * q.x + c * q.z.square()


def recover(p: XZ[R], q: XZ[R], u: Projective[R], a24: int) -> Projective[R]:
    """P with its y, where Q is P + U (Okeya and Sakurai, CHES 2001)."""
    a, b, _ = _quadratic(p, XZ(u.x, u.z), a24)
    y = b * q.z - a * q.x
    scale = 2 * (u.y * u.z * p.z * q.z)
    return Projective(scale * p.x, y, scale * p.z)
