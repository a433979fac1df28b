"""Finds the specification of each kernel of a library."""

from __future__ import annotations

from limbsmith.generator.fields.prime import Prime
from limbsmith.generator.settings import Settings
from limbsmith.verify.specs.common import bit_kernels, guards, scalars
from limbsmith.verify.specs.curve25519 import kernels as curve25519
from limbsmith.verify.specs.curve25519 import protected_kernels as x25519_protected
from limbsmith.verify.specs.fourq import kernels as fourq
from limbsmith.verify.specs.kernel import COMMON, Specification, field_specifications


def specifications_of(settings: Settings, prime: Prime | None) -> dict[str, Specification]:
    if prime:
        return field_specifications("field", prime.p)
    curves = fourq.specifications(settings) | curve25519.specifications(settings)
    fixed = (
        COMMON | guards.SPECIFICATIONS | x25519_protected.SPECIFICATIONS | scalars.SPECIFICATIONS
    )
    return curves | fixed | bit_kernels.specifications(settings)
