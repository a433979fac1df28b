"""The kernels of points."""

from functools import partial
from typing import Any

from limbsmith.generator.arithmetic.selection import Selector
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Input, Output, kernel, struct
from limbsmith.generator.fields.decisions import is_zero
from limbsmith.generator.fields.field import Element
from limbsmith.generator.fields.finite_field import store
from limbsmith.generator.fields.formula import Formula
from limbsmith.generator.primitives.copying import copy_in_a_loop
from ..group import Group
from . import formulas
from .constants import BASE, ORDER, B, Constant
from .fields import FP, half, negated
from .formulas import Affine, Jacobian

AFFINE = struct("ls_p256_affine", x=FP.shape, y=FP.shape)
POINT = struct("ls_p256_point", xy=AFFINE, z=FP.shape)
_R, _P, _Q = Output("r", POINT, ("p",)), Input("p", POINT), Input("q", AFFINE)


class _Curve(Group):
    """Every table is affine."""

    stem, field, base, order = "p256", FP, BASE, ORDER
    cached = affine_cached = AFFINE

    def twice(self, p: Jacobian[Constant]) -> Jacobian[Constant]:
        return formulas.double(p, lambda x: x * Constant(2).inverse())

    def sum(self, p: Jacobian[Constant], q: Jacobian[Constant]) -> Jacobian[Constant]:
        return formulas.add(p, self.stored(q))

    def stored(self, p: Jacobian[Constant]) -> Affine[Constant]:
        return formulas.scale(p, p.z.inverse())

    def copy_signed(self, r: Ref, entry: Ref, negative: Number) -> None:
        copy_in_a_loop(Builder.of(r), r, entry)
        self.negate_if(r, negative)

    def negate_if(self, r: Ref, negative: Number) -> None:
        b, y = Builder.of(r), FP.load(r.y)
        if FP.calls(b, "neg"):
            _choose(b, r.y, r.y, negated(y).in_memory(), negative)
        else:
            y.unless(negative, -y).store(r.y)


CURVE = _Curve()


def _choose(b: Builder, r: Ref, x: Ref, y: Ref, bit: Number) -> None:
    """r = x, or y if the bit is set, a word at a time."""
    arrays = [ref.numbers(4) for ref in (r, x, y)]
    with b.loop(len(arrays[0])) as loop:
        place, first, second = map(loop.walk, arrays)
        place.store(Selector(bit).pick(first.load(), second.load()))


def _read(p: Ref) -> Jacobian[Element]:
    return Jacobian(FP.load(p.xy.x), FP.load(p.xy.y), FP.load(p.z))


def _members(p: Jacobian[Any]) -> dict[str, object]:
    return {"xy": Affine(p.x, p.y), "z": p.z}


@kernel("p256_double", "R = 2P", _R, _P)
def double(b: Builder, r: Ref, p: Ref) -> None:
    formula = Formula(b)
    halve = partial(formula.step, lambda x: x.apply(half))
    formula.store(r, _members(formulas.double(formula.given(_read(p)), halve)))


@kernel("p256_add", "R = P + Q, unless P is Q or infinity; then R's z is 0", _R, _P, _Q)
def add(b: Builder, r: Ref, p: Ref, q: Ref) -> None:
    formula = Formula(b)
    points = _read(p), FP.read(Affine, q)
    formula.store(r, _members(formulas.add(*map(formula.given, points))))


@kernel("p256_from_affine", "R = Q", Output("r", POINT, ("q",)), _Q)
def from_affine(b: Builder, r: Ref, q: Ref) -> None:
    copy_in_a_loop(b, r.xy, q)
    FP.integer(b, 1).store(r.z)


@kernel(
    "p256_scale",
    "r = q's x times factor², and its y times factor³",
    Output("r", AFFINE, ("q",)),
    _Q,
    Input("factor", FP.shape),
)
def scale(b: Builder, r: Ref, q: Ref, factor: Ref) -> None:
    store(r, formulas.scale(FP.read(Affine, q), FP.load(factor)))


@kernel(
    "p256_replace_if_zero",
    "R = P, or the other point if the test is 0 modulo p",
    Output("r", POINT, ("p", "other")),
    _P,
    Input("other", POINT),
    Input("test", FP.shape),
)
def replace_if_zero(b: Builder, r: Ref, p: Ref, other: Ref, test: Ref) -> None:
    _choose(b, r, p, other, is_zero(FP.load(test)))


@kernel("p256_base", "r = the base point", Output("r", AFFINE))
def base(b: Builder, r: Ref) -> None:
    copy_in_a_loop(b, r, FP.table(b, "p256_const_base", AFFINE, (BASE.x, BASE.y)))


right_side = FP.kernel(
    "right_side",
    "r = a³ − 3a + b",
    "a",
    lambda x: formulas.right_side(x, FP.constant(x.b, "p256_const_b", B)),
    private=False,
)


@kernel("p256_is_on_curve", "tests the curve's equation", _Q, returns="q meets it")
def is_on_curve(b: Builder, q: Ref) -> Number:
    return is_zero(FP.load(q.x).apply(right_side) - FP.load(q.y).square()).reveal()


POINT_KERNELS = [double, add, from_affine, scale, right_side, is_on_curve]
