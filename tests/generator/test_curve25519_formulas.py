"""Curve25519's formulas against the group law, in SymPy, and its constants."""

from limbsmith.generator.curves import montgomery
from limbsmith.generator.curves.curve25519 import constants
from limbsmith.generator.curves.montgomery import XZ
from limbsmith.verify.specs.curve25519 import reference as curve25519
from tests.support.polynomials import X1, X2, Y1, Y2, Z1, Z2, D, Symbol

A = D  # the ring's last symbol serves as the Montgomery curve's constant
CURVE = [y**2 - x**3 - A * x**2 - x for x, y in ((X1, Y1), (X2, Y2))]
P, Q = XZ(Symbol(X1 * Z1), Symbol(Z1)), XZ(Symbol(X2 * Z2), Symbol(Z2))


class A24:
    """(A + 2)/4, as the factor that the formulas expect."""

    def __init__(self, offset=2):
        self.value = (A + offset) / 4

    def __mul__(self, other):
        return Symbol(self.value * other.value)


def chord(rise, run, x1, x2):
    """The x of the third point on a line of that slope, as a fraction."""
    return rise**2 - (A + x1 + x2) * run**2, run**2


def on_curve(polynomial):
    """With each y² replaced: the ring's own order would replace x³ instead."""
    for y, equation in zip((Y1, Y2), CURVE, strict=True):
        while (degree := polynomial.degree(y)) >= 2:
            polynomial -= polynomial.coeff_wrt(y, degree) * y ** (degree - 2) * equation
    return polynomial


def has_x(p, above, below):
    return p.z.value != 0 and on_curve(p.x.value * below - p.z.value * above) == 0


def tangent(x, y):
    return chord(3 * x**2 + 2 * A * x + 1, 2 * y, x, x)


def test_the_ladder_step_follows_the_group_law():
    above, below = chord(Y1 + Y2, X1 - X2, X1, X2)  # of P − Q
    for choose, doubled in (lambda a, _: a, (X1, Y1)), (lambda _, b: b, (X2, Y2)):
        twice, total = montgomery.ladder_step(P, Q, Symbol(above), A24(), choose)
        total = XZ(total.x * Symbol(below), total.z)
        assert has_x(twice, *tangent(*doubled)) and has_x(total, *chord(Y1 - Y2, X1 - X2, X1, X2))


def test_doubling_needs_the_right_constant():
    assert has_x(montgomery.double(P, A24()), *tangent(X1, Y1))
    assert not has_x(montgomery.double(P, A24(-2)), *tangent(X1, Y1))


def test_the_constants():
    x, y = base = constants.BASE.x.re, constants.BASE.y.re
    published = curve25519.BASE, curve25519.D, curve25519.ORDER
    assert (base, constants.D.re, constants.ORDER) == published
    assert curve25519.multiply(constants.ORDER, base) == curve25519.NEUTRAL and x % 2 == 0
    assert curve25519.divide(1 + y, 1 - y) == 9
    assert constants.ROOT_OF_MINUS_ONE.re**2 % constants.P == constants.P - 1
