"""P-256's formulas against the group law, in SymPy, and the search for the comb's exceptions."""

from itertools import product

import pytest
from sympy import Rational

from limbsmith.generator.curves.fixed_base import Comb
from limbsmith.generator.curves.p256 import constants, formulas
from limbsmith.generator.curves.p256.exceptions import additions, first_collision
from limbsmith.generator.curves.p256.formulas import Affine, Jacobian
from limbsmith.verify.specs.p256 import reference
from tests.support.polynomials import X1, X2, Y1, Y2, Z1, Symbol

P, Q = Jacobian(*map(Symbol, (X1 * Z1**2, Y1 * Z1**3, Z1))), Affine(Symbol(X2), Symbol(Y2))


def half(x):
    return Symbol(x.value * Rational(1, 2))


def is_third_point(r, rise, run, x2):
    """Whether r is the mirror image of where the line through (x1, y1) meets the curve again."""
    x, y, z = r.x.value, r.y.value, r.z.value
    has_x = (x + (X1 + x2) * z**2) * run**2 == rise**2 * z**2
    return z != 0 and has_x and (y + Y1 * z**3) * run == rise * (X1 * z**2 - x) * z


def test_doubling_follows_the_tangent():
    twice = formulas.double(P, half)
    assert is_third_point(twice, 3 * X1**2 - 3, 2 * Y1, X1)
    assert not is_third_point(twice, 3 * X1**2 + 3, 2 * Y1, X1)


def test_addition_follows_the_chord():
    total = formulas.add(P, Q)
    assert is_third_point(total, Y2 - Y1, X2 - X1, X2)
    assert not is_third_point(total, Y2 + Y1, X2 - X1, X2)


def test_the_exceptions_show_in_the_result():
    """The C tells them apart by these: z vanishes with z1 or x2 − x1, and x then with y2 − y1."""
    assert formulas.add(P, Q).z.value == Z1**3 * (X2 - X1)
    assert formulas.add(P, Affine(Symbol(X1), Q.y)).x.value == Z1**6 * (Y2 - Y1) ** 2
    assert formulas.double(P, half).z.value == Z1**4 * Y1


def test_scaling_keeps_the_point():
    assert formulas.scale(Affine(Symbol(X1), Symbol(Y1)), Symbol(Z1)) == Affine(P.x, P.y)


def test_the_constants():
    base = constants.BASE.x.re, constants.BASE.y.re
    assert (constants.P, constants.B.re, constants.ORDER) == (
        reference.P,
        reference.B,
        reference.ORDER,
    )
    assert reference.decode(reference.octets(*base)) == reference.BASE
    assert reference.add(reference.multiply(constants.ORDER - 1), base) is None


def by_brute_force(comb):
    """By trying every value of every digit."""
    sums, previous = {0}, comb.spacing - 1
    for round_, column in additions(comb):
        rows = product(*((0, 1 << row * comb.columns) for row in range(1, comb.teeth)))
        entries = [1 + sum(bits) << column - round_ for bits in rows]
        doubled = (x << previous - round_ for x in sums)
        sums = {(x + sign * y) % comb.order for x in doubled for y in entries for sign in (1, -1)}
        if 0 in sums:
            return round_, column
        previous = round_
    return 0, comb.columns


@pytest.mark.parametrize("order", [251, 509, 1021, 4093, 8191, 8209])
def test_the_search_agrees_with_brute_force_in_small_groups(order):
    combs = [Comb(teeth, blocks, order) for teeth in (2, 3, 4) for blocks in (1, 2, 3)]
    found = [first_collision(comb) for comb in combs]
    assert found == [*map(by_brute_force, combs)]
    assert any(at in additions(comb) for at, comb in zip(found, combs, strict=True))
