"""How FourQ's elements and points lie in memory, and how descriptions read them."""

from __future__ import annotations

from collections.abc import Callable

from generator.curves.edwards import Extended
from generator.curves.edwards_curve import Curve, Shapes
from generator.curves.fourq.constants import BASE_X, BASE_Y, ORDER, D
from generator.curves.fourq.plain import PRIME, Constant, P
from generator.dsl.builder import Builder
from generator.dsl.field import Field
from generator.dsl.memory import Ref
from generator.dsl.program import Traits
from generator.dsl.quadratic import Fp2, pair
from generator.dsl.signature import struct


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
