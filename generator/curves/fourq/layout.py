"""How FourQ's elements and points lie in memory, and how descriptions read them."""

from __future__ import annotations

from collections.abc import Callable

from limbsmith.generator.curves.edwards import Extended
from limbsmith.generator.curves.edwards_curve import Curve, Shapes
from limbsmith.generator.curves.fourq.constants import BASE_X, BASE_Y, ORDER, D
from limbsmith.generator.curves.fourq.plain import PRIME, Constant, P
from limbsmith.generator.dsl.builder import Builder
from limbsmith.generator.dsl.memory import Ref
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import struct
from limbsmith.generator.fields.field import Field
from limbsmith.generator.fields.quadratic import Fp2, pair


def field(b: Builder) -> Field:
    return Field(b, PRIME, "fp")


def small(b: Builder, value: int) -> Fp2:
    return Fp2(field(b).element(value), field(b).element(0))


FOURQ = Curve(
    "fourq",
    PRIME,
    ORDER,
    D,
    Extended(BASE_X, BASE_Y, Constant(1), BASE_X, BASE_Y),
    lambda traits, bound: pair(PRIME.shape(traits, "ls_fp", bound)),
    lambda b, ref: Fp2.load(field(b), ref),
    small,
)
constant: Callable[[Builder, str, Constant], Fp2] = FOURQ.constant
load: Callable[[Builder, Ref], list[Fp2]] = FOURQ.load


class Layout(Shapes):
    def __init__(self, traits: Traits) -> None:
        super().__init__(FOURQ, traits)
        self.fp = PRIME.shape(traits, "ls_fp")
        self.fp2 = fp2 = pair(self.fp)
        canonical = FOURQ.shape(traits, P - 1)
        self.affine = struct("ls_fourq_affine", x=canonical, y=canonical)
        self.projective = struct("ls_fourq_projective", x=fp2, y=fp2, z=fp2)
