"""A curve −x² + y² = 1 + d·x²y² over some field, and the kernels of its points."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import astuple, dataclass, fields
from functools import partial
from typing import Any

from limbsmith.generator.curves import edwards
from limbsmith.generator.curves.edwards import Cached, Extended, Projective
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.formula import Formula, Step
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Input, Kernel, Output, Shape, struct
from limbsmith.generator.fields.field import store as store_all
from limbsmith.generator.fields.prime import Prime


@dataclass(frozen=True)
class Curve:
    """Its constants are dataclasses of residues, with a ring's operators and an `inverse`."""

    stem: str  # of the names of its kernels and its C types
    prime: Prime
    order: int  # of the base point
    d: Any
    base: Extended[Any]
    # A coordinate: its shape when no residue is above a bound; the one in a buffer; a small one.
    shape: Callable[[Traits, int | None], Shape]
    element: Callable[[Builder, Ref], Any]
    small: Callable[[Builder, int], Any]

    @property
    def degree(self) -> int:
        """The residues in a coordinate."""
        return len(astuple(self.d))

    def load(self, b: Builder, ref: Ref) -> list[Any]:
        """The coordinates of a point."""
        return [self.element(b, part) for part in ref.split(self.degree)]

    def constant(self, b: Builder, name: str, value: Any) -> Any:
        shape = self.shape(b.traits, self.prime.p - 1)
        return self.element(b, b.constant(f"{self.stem}_const_{name}", shape, *astuple(value)))


class Shapes:
    """A curve's points on one machine. Its header in c_runtime/ declares the same structs."""

    def __init__(self, curve: Curve, traits: Traits) -> None:
        self.curve, name = curve, f"ls_{curve.stem}"
        # A lookup negates t2d by taking it from p, so it must be no more than that.
        x, t2d = curve.shape(traits, None), curve.shape(traits, curve.prime.p)
        self.extended = struct(f"{name}_extended", x=x, y=x, z=x, ta=x, tb=x)
        self.affine_cached = struct(f"{name}_affine_cached", sum=x, difference=x, t2d=t2d)
        self.cached = struct(f"{name}_cached", sum=x, difference=x, t2d=t2d, z2=x)


def _coordinates(point: Projective[Any] | Cached[Any]) -> list[Any]:
    return [getattr(point, member.name) for member in fields(point)]


def store(ref: Ref, point: Projective[Any] | Cached[Any]) -> None:
    store_all(_coordinates(point), ref)


def _uncache_affine(curve: Curve, b: Builder, r: Ref, q: Ref) -> None:
    store(r, edwards.uncache_affine(Cached(*curve.load(b, q)), curve.small(b, 1)))


def _double(curve: Curve, b: Builder, r: Ref, p: Ref) -> None:
    formula = Formula(b)
    given: Projective[Step] = Projective(*formula.given(curve.load(b, p)[:3]))
    formula.store(_coordinates(edwards.double(given)), r)


def _add(curve: Curve, b: Builder, r: Ref, p: Ref, q: Ref) -> None:
    formula = Formula(b)
    first, second = (formula.given(curve.load(b, ref)) for ref in (p, q))
    formula.store(_coordinates(edwards.add(Extended(*first), Cached(*second))), r)


def _cache(curve: Curve, b: Builder, r: Ref, p: Ref) -> None:
    store(r, edwards.cache(Extended(*curve.load(b, p)), curve.constant(b, "2d", 2 * curve.d)))


def _neutral(curve: Curve, b: Builder, r: Ref) -> None:
    store(r, Extended(*(curve.small(b, value) for value in (0, 1, 1, 0, 0))))


def _kernel(
    curve: Curve, name: str, summary: str, describe: Callable[..., None], *buffers: Input | Output
) -> Kernel:
    return Kernel(f"{curve.stem}_{name}", summary, buffers, partial(describe, curve))


def group_kernels(shapes: Shapes) -> list[Kernel]:
    kernel = partial(_kernel, shapes.curve)
    r, p = Output("r", shapes.extended, may_alias=("p",)), Input("p", shapes.extended)
    q, affine_q = Input("q", shapes.cached), Input("q", shapes.affine_cached)
    return [
        kernel("uncache_affine", "R = Q", _uncache_affine, Output("r", shapes.extended), affine_q),
        kernel("double", "R = 2P; it reads only x, y and z", _double, r, p),
        kernel("add", "R = P + Q", _add, r, p, q),
        kernel("add_affine", "R = P + Q", _add, r, p, affine_q),
        kernel("cache", "R = P, ready to be added", _cache, Output("r", shapes.cached), p),
    ]


def neutral_kernel(shapes: Shapes) -> Kernel:
    r = Output("r", shapes.extended)
    return _kernel(shapes.curve, "neutral", "R = the neutral point", _neutral, r)
