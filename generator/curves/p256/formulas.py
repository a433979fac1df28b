"""Point formulas for y² = x³ − 3x + b, in Jacobian coordinates.

They are written for any ring. Where it can, each step takes the result of the one before as its
first operand, which a schedule may then leave in registers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from ..edwards import R


@dataclass(frozen=True)
class Affine(Generic[R]):
    x: R
    y: R


@dataclass(frozen=True)
class Jacobian(Affine[R]):
    """The point (x/z², y/z³), or infinity if z is 0."""

    z: R


def double(p: Jacobian[R], half: Callable[[R], R]) -> Jacobian[R]:
    """2P: four multiplications and four squarings. It has no exception.

    The result is scaled by 1/2, which leaves one small factor where there would be five.
    """
    zz = p.z.square()
    total = zz + p.x
    product = (zz - p.x) * total
    slope = half(product) + product  # times −y·z
    z = p.z * p.y
    yy = p.y.square()
    t = yy * p.x
    quartic = yy.square()
    x = slope.square() - t - t
    y = (x - t) * slope - quartic
    return Jacobian(x, y, z)


def add(p: Jacobian[R], q: Affine[R]) -> Jacobian[R]:
    """P + Q: eight multiplications and three squarings. It does not use the curve's equation.

    The result's z is 0 exactly if P is infinity, Q or −Q. Of those it is right only for −Q. If P is
    not infinity and z is 0, then x is 0 exactly if P is Q.
    """
    zz = p.z.square()
    rise = zz * p.z * q.y - p.y
    run = zz * q.x - p.x
    z = run * p.z
    square = run.square()
    t = square * p.x
    cube = square * run
    lower = cube * p.y
    x = rise.square() - cube - t - t
    y = (t - x) * rise - lower
    return Jacobian(x, y, z)


def scale(q: Affine[R], factor: R) -> Affine[R]:
    """The x and y of the same point, once its z has been multiplied by the factor."""
    square = factor.square()
    return Affine(square * q.x, square * factor * q.y)


def right_side(x: R, b: R) -> R:
    """What y² is for a point of the curve."""
    return x.square() * x - x - x - x + b
