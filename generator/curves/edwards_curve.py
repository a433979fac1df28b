"""A curve −x² + y² = 1 + d·x²y² over some field, and the kernels of its points."""

from typing import Any

from ..arithmetic.selection import exchange
from ..dsl.builder import Builder
from ..dsl.memory import Ref
from ..dsl.numbers import Number
from ..dsl.signature import Input, Kernel, Output, kernel, struct
from ..fields.finite_field import FiniteField, store
from ..fields.formula import Formula
from ..fields.known import Known
from ..primitives.copying import copy_in_a_loop
from . import edwards
from .edwards import Cached, Extended, Projective
from .group import Group


def _copy(target: Ref, source: Ref) -> None:
    for place, cell in zip(target.cells, source.cells, strict=True):
        place.store(cell.load())


class Curve(Group):
    """Negating a cached point exchanges its sum with its difference, and negates t2d."""

    def __init__(
        self, stem: str, field: FiniteField[Any], d: Known, base: Extended[Any], order: int
    ) -> None:
        self.stem, self.field, self.d, self.base, self.order = stem, field, d, base, order
        # A lookup negates t2d by taking it from p, so it must be no more than that.
        x, t2d = field.shape, field.shape_within(field.prime.p)
        self.extended = struct(f"ls_{stem}_extended", x=x, y=x, z=x, ta=x, tb=x)
        self.affine_cached = struct(f"ls_{stem}_affine_cached", sum=x, difference=x, t2d=t2d)
        self.cached = struct(f"ls_{stem}_cached", sum=x, difference=x, t2d=t2d, z2=x)

    def constant(self, b: Builder, name: str, value: Known) -> Any:
        return self.field.constant(b, f"{self.stem}_const_{name}", value)

    def twice(self, p: Extended[Any]) -> Extended[Any]:
        return edwards.double(p)

    def sum(self, p: Extended[Any], q: Extended[Any]) -> Extended[Any]:
        return edwards.add(p, self.stored(q))

    def stored(self, p: Extended[Any]) -> Cached[Any]:
        """The point is scaled so that 2z is 1. Then t is 2xy."""
        inverse = (2 * p.z).inverse()
        x, y = p.x * inverse, p.y * inverse
        return Cached(y + x, y - x, 4 * self.d * x * y)

    def _negate_t2d(self, negative: Number, target: Ref, source: Ref) -> None:
        for place, cell in zip(target.t2d.cells, source.t2d.cells, strict=True):
            with negative.b.comment(str(place)):
                place.store(self.field.prime.negated_if(negative, cell.load()))

    def copy_signed(self, r: Ref, entry: Ref, negative: Number) -> None:
        either = entry.sum.beside(entry.difference)
        for place, choice in (r.sum, negative), (r.difference, negative ^ 1):
            _copy(place, either.at(choice, secret_address=True))
        self._negate_t2d(negative, r, entry)
        if r.has("z2"):
            _copy(r.z2, entry.z2)

    def negate_if(self, r: Ref, negative: Number) -> None:
        for first, second in zip(r.sum.cells, r.difference.cells, strict=True):
            x, y = exchange(negative, first.load(), second.load())
            first.store(x)
            second.store(y)
        self._negate_t2d(negative, r, r)


def _operands(curve: Curve) -> tuple[Output, Input]:
    return Output("r", curve.extended, may_alias=("p",)), Input("p", curve.extended)


def _add(curve: Curve, b: Builder, r: Ref, p: Ref, q: Ref) -> None:
    formula = Formula(b)
    points = curve.field.read(Extended, p), curve.field.read(Cached, q)
    formula.store(r, edwards.add(*map(formula.given, points)))


def group_kernels(curve: Curve) -> list[Kernel]:
    """Those that any multiplication of a point needs."""
    stem, field, (r, p) = curve.stem, curve.field, _operands(curve)

    @kernel(f"{stem}_double", "R = 2P; it reads only x, y and z", r, p)
    def double(b: Builder, r: Ref, p: Ref) -> None:
        formula = Formula(b)
        formula.store(r, edwards.double(formula.given(field.read(Projective, p))))

    @kernel(f"{stem}_add", "R = P + Q", r, p, Input("q", curve.cached))
    def add(b: Builder, r: Ref, p: Ref, q: Ref) -> None:
        _add(curve, b, r, p, q)

    @kernel(f"{stem}_cache", "R = P, ready to be added", Output("r", curve.cached), p)
    def cache(b: Builder, r: Ref, p: Ref) -> None:
        store(r, edwards.cache(field.read(Extended, p), curve.constant(b, "2d", 2 * curve.d)))

    return [double, add, cache]


def affine_addition_kernel(curve: Curve) -> Kernel:
    """It adds an entry of a stored table."""
    q = Input("q", curve.affine_cached)

    @kernel(f"{curve.stem}_add_affine", "R = P + Q", *_operands(curve), q)
    def add_affine(b: Builder, r: Ref, p: Ref, q: Ref) -> None:
        _add(curve, b, r, p, q)

    return add_affine


def affine_uncaching_kernel(curve: Curve) -> Kernel:
    field, q = curve.field, Input("q", curve.affine_cached)

    @kernel(f"{curve.stem}_uncache_affine", "R = Q", Output("r", curve.extended), q)
    def uncache_affine(b: Builder, r: Ref, q: Ref) -> None:
        store(r, edwards.uncache_affine(field.read(Cached, q), field.integer(b, 1)))

    return uncache_affine


def neutral_kernel(curve: Curve) -> Kernel:
    @kernel(f"{curve.stem}_neutral", "R = the neutral point", Output("r", curve.extended))
    def neutral(b: Builder, r: Ref) -> None:
        """It is (0, 1, 1, 0, 0). A loop clears it all, and then the limbs of 1 are put in."""
        size = b.bits // 8
        one = b.number(curve.field.prime.constant_form(1, b.traits))
        with b.loop(r.shape.size // size) as loop:
            loop.walk(r.numbers(size)).store(0)
        for coordinate in r.y, r.z:
            for index in range(len(one)):
                coordinate.numbers(size)[index].store(one[index : index + 1])

    return neutral


def base_kernel(curve: Curve) -> Kernel:
    summary = "R = the base point, ready to be added"

    @kernel(f"{curve.stem}_cached_base", summary, Output("r", curve.cached))
    def cached_base(b: Builder, r: Ref) -> None:
        q = edwards.cache(curve.base, 2 * curve.d)
        name, values = f"{curve.stem}_const_base", vars(q).values()
        copy_in_a_loop(b, r, curve.field.table(b, name, curve.cached, values))

    return cached_base
