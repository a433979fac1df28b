"""Applies a kernel's specification to its inputs, which are symbols."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

import z3
from limbsmith.generator.dsl.signature import Count, Input, Kernel
from limbsmith.verify.proof.algebra.claims import Claims, Conditions
from limbsmith.verify.proof.algebra.forms import polynomial
from limbsmith.verify.proof.algebra.residues import Residue, Ring
from limbsmith.verify.proof.algebra.solver import Term
from limbsmith.verify.proof.execution.image import LinkedCode
from limbsmith.verify.proof.execution.run import Inputs
from limbsmith.verify.proof.execution.values import Secret, Unproved, Value
from limbsmith.verify.specs.kernel import CASE, EXACT, Specification, arguments


def narrowed(
    code: LinkedCode, kernel: Kernel, inputs: Inputs, unknown: Callable[..., Value]
) -> Iterator[Inputs]:
    return code.specifications[kernel.name].narrowed(kernel, inputs, unknown, code.limb_bits)


def _names(specification: Specification, kernel: Kernel) -> list[str]:
    names = [x.name for x in kernel.parameters if isinstance(x, Input | Count)]
    return [*names, CASE] if specification.cases else names


def specified_arguments(
    specification: Specification, kernel: Kernel, inputs: Inputs
) -> list[Sequence[Value]]:
    if specification.cases and CASE not in inputs:
        raise Unproved(f"{kernel.name} is proved only {specification.proviso}")
    given = specification.with_bits(kernel, inputs)
    return [given[name] for name in _names(specification, kernel)]


def evaluate(
    specification: Specification, kernel: Kernel, given: Sequence[Sequence[Value]], ring: Ring
) -> list[Residue]:
    def residue(value: Value) -> Residue:
        if isinstance(value, Secret):
            raise Unproved(f"{kernel.name} is given an undefined value")
        return ring.normal(polynomial(value))

    inputs = dict(zip(_names(specification, kernel), given, strict=True))
    return [ring.lift(x) for x in specification.values(kernel, inputs, residue)]


def meets_claim(
    specification: Specification, claims: Claims, results: Sequence[Value], inputs: Inputs
) -> bool:
    """`results` are the numbers of the output, and then any returned bit."""
    assert specification.claim
    r, *given = ([*map(claims.term, xs)] for xs in (results, *inputs.values()))
    below = (z3.Or(r[-1] != 0, x < specification.modulus) for x in r[: specification.accepted])
    return all(map(claims.holds, [specification.claim(claims, r, *given), *below]))


def statement(
    specification: Specification,
    kernel: Kernel,
    results: Sequence[Term],
    inputs: Mapping[str, Sequence[Term]],
) -> Term:
    """The whole of a specification that uses no residue or bit, as one formula on Z3's integers."""
    assert not (specification.equations or specification.bits or specification.cases)
    p, parts = specification.modulus, []
    output = results[:-1] if kernel.returns else results
    if specification.function:
        pairs = zip(output, specification.values(kernel, inputs, lambda x: x), strict=True)
        parts += (x == y if p == EXACT else (x - y) % p == 0 for x, y in pairs)
    if specification.reduced:
        parts += (x < p for x in output)
    if specification.claim:
        parts.append(specification.claim(Conditions(), results, *arguments(kernel, inputs)))
    parts += (z3.Or(results[-1] != 0, x < p) for x in output[: specification.accepted])
    return z3.And(*parts)
