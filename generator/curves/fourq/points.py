"""The kernels of Fp² and of points."""

from __future__ import annotations

import operator
from collections.abc import Callable

from limbsmith.generator.curves import edwards
from limbsmith.generator.curves.edwards import Cached, Projective
from limbsmith.generator.curves.edwards_curve import group_kernels, store
from limbsmith.generator.curves.fourq import endomorphisms
from limbsmith.generator.curves.fourq.layout import Layout, constant, field, load
from limbsmith.generator.curves.fourq.plain import P
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.numbers import Number
from limbsmith.generator.dsl.signature import Input, Kernel, Output, Shape
from limbsmith.generator.fields.kernels import operation_kernel
from limbsmith.generator.fields.quadratic import Fp2


def fp2_kernels(shapes: Layout) -> list[Kernel]:
    def kernel(name: str, formula: str, inputs: str, function: Callable[..., Fp2]) -> Kernel:
        def describe(b: Builder, r: Ref, *operands: Ref) -> None:
            with b.quoting(f"r = {formula}"):
                function(*(Fp2.load(field(b), operand) for operand in operands)).store(r)

        return operation_kernel(
            f"fp2_{name}", f"r = {formula} in Fp²", shapes.fp2, inputs, describe
        )

    def inverse_root(b: Builder, r: Ref, a: Ref) -> None:
        field(b).load(a).power((P - 3) // 4).store(r)

    summary = "r = a^((p − 3)/4), which is ±1/√a if a is a square"
    return [
        operation_kernel("fp_inverse_root", summary, shapes.fp, "a", inverse_root),
        kernel("add", "a + b", "ab", operator.add),
        kernel("sub", "a − b", "ab", operator.sub),
        kernel("mul", "a·b", "ab", operator.mul),
        kernel("sqr", "a²", "a", Fp2.square),
    ]


def _uncache(b: Builder, r: Ref, q: Ref) -> None:
    store(r, edwards.uncache(Cached(*load(b, q))))


def _to_affine(b: Builder, r: Ref, p: Ref) -> None:
    x, y, z, *_ = load(b, p)
    norm = z.norm()
    inverse_norm = field(b).apply("inverse_root", norm).squares(2) * norm
    inverse_z = z.conjugate().scaled(inverse_norm)
    (x * inverse_z).store(r[:2])
    (y * inverse_z).store(r[2:])


def _map(name: str, summary: str, result: Shape, source: Shape) -> Kernel:
    formula = getattr(endomorphisms, name)

    def describe(b: Builder, r: Ref, p: Ref) -> None:
        def named(key: str) -> Fp2:
            return constant(b, key, endomorphisms.CONSTANTS[key])

        store(r, formula(Projective(*load(b, p)[:3]), named))

    parameters = (Output("r", result), Input("p", source))
    return Kernel(f"fourq_{name}", summary, parameters, describe)


def point_kernels(shapes: Layout) -> list[Kernel]:
    p, q = Input("p", shapes.extended), Input("q", shapes.cached)
    return [
        Kernel("fourq_uncache", "R = Q", (Output("r", shapes.projective), q), _uncache),
        *group_kernels(shapes),
        Kernel(
            "fourq_to_affine", "R = (X/Z, Y/Z)", (Output("r", shapes.affine, ("p",)), p), _to_affine
        ),
    ]


def endomorphism_kernels(shapes: Layout) -> list[Kernel]:
    extended, projective = shapes.extended, shapes.projective
    return [
        _map("tau", "R = τ(P), on the isogenous curve", projective, extended),
        _map("phi_hat", "R = φ̂(P), on the isogenous curve", projective, projective),
        _map("psi_hat", "R = ψ̂(P), on the isogenous curve", projective, projective),
        _map("tau_dual", "R = τ̂(P), back on FourQ", extended, projective),
    ]


def zero_test_kernel(shapes: Layout) -> Kernel:
    def describe(b: Builder, a: Ref) -> Number:
        return load(b, a)[0].is_zero().reveal()

    return Kernel("fourq_is_zero", "tests a", (Input("a", shapes.fp2),), describe, "a is zero")
