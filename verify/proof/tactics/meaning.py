"""Applies a kernel's specification to symbols: to forms, or to Z3's integers."""

from __future__ import annotations

from collections.abc import Sequence

import z3
from limbsmith.generator.dsl.signature import Kernel
from limbsmith.verify.proof.algebra.claims import Claims, Conditions
from limbsmith.verify.proof.algebra.forms import polynomial
from limbsmith.verify.proof.algebra.residues import Residue, Ring
from limbsmith.verify.proof.algebra.solver import Term
from limbsmith.verify.proof.execution.run import Inputs, inputs_of
from limbsmith.verify.proof.execution.values import Inconclusive, Secret, Unproved, Value
from limbsmith.verify.specs.kernel import EXACT, Specification, arguments


def evaluate(
    specification: Specification, kernel: Kernel, inputs: Inputs, ring: Ring
) -> list[Residue]:
    """The specification's function, of inputs that already have their `bits` beside them."""

    def residue(value: Value) -> Residue:
        if isinstance(value, Secret):
            raise Unproved(f"{kernel.name} is given an undefined value")
        return ring.normal(polynomial(value))

    return [ring.lift(x) for x in specification.values(kernel, inputs, residue)]


def meets_claim(
    specification: Specification,
    kernel: Kernel,
    claims: Claims,
    results: Sequence[Value],
    inputs: Inputs,
) -> bool:
    """`results` are the numbers of the output, and then any returned bit."""
    assert specification.claim
    r = [*map(claims.term, results)]
    terms = {x.name: [*map(claims.term, inputs[x.name])] for x in inputs_of(kernel)}
    claim = specification.claim(claims, r, *arguments(kernel, {**inputs, **terms}))
    below = (z3.Or(r[-1] != 0, x < specification.modulus) for x in r[: specification.accepted])
    return all(map(claims.holds, [claim, *below]))


def statement(
    specification: Specification, kernel: Kernel, output: Sequence[Term], inputs: Inputs
) -> Term:
    """The whole specification of a kernel that returns no bit, as one formula on Z3's integers."""
    if kernel.returns or specification.equations or specification.bits or specification.cases:
        raise Inconclusive(f"the specification of {kernel.name} is not one formula on integers")
    p, parts = specification.modulus, list[Term]()
    if specification.function:
        pairs = zip(output, specification.values(kernel, inputs, lambda x: x), strict=True)
        parts += (x == y if p == EXACT else (x - y) % p == 0 for x, y in pairs)
    if specification.reduced:
        parts += (x < p for x in output)
    if specification.claim:
        parts.append(specification.claim(Conditions(), output, *arguments(kernel, inputs)))
    return z3.And(*parts)
