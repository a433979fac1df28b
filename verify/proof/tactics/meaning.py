"""Applies a kernel's specification to its inputs, which may be forms or plain numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import z3
from limbsmith.generator.dsl.signature import Count, Input, Kernel
from limbsmith.verify.proof.algebra.claims import Claims
from limbsmith.verify.proof.algebra.forms import polynomial
from limbsmith.verify.proof.algebra.residues import Residue, Ring
from limbsmith.verify.proof.execution.image import Subject, counts_of
from limbsmith.verify.proof.execution.run import Inputs, inputs_of
from limbsmith.verify.proof.execution.values import Secret, Unproved, Value, field
from limbsmith.verify.specs.kernel import Specification

CASE = "the case"  # among the inputs


def narrowed(
    subject: Subject, kernel: Kernel, inputs: Inputs, unknown: Callable[..., Value]
) -> Iterator[Inputs]:
    """The inputs, or if the specification has cases of its own, the inputs within each."""
    cases, bits = subject.specifications[kernel.name].cases, subject.limb_bits
    if not cases:
        yield inputs
    for index, case in enumerate(cases(unknown, bits) if cases else ()):
        numbers = {name: list(values) for name, values in inputs.items()}
        for buffer in inputs_of(kernel):
            for n, cell in enumerate(buffer.shape.cells):
                numbers[buffer.name][n] = case.get((buffer.name, cell.name), inputs[buffer.name][n])
        yield numbers | {CASE: [index]}


def specified_arguments(
    specification: Specification, kernel: Kernel, inputs: Inputs
) -> list[Sequence[Value]]:
    counts = [inputs[count.name][0] for count in counts_of(kernel)]
    arguments = []
    for parameter in kernel.parameters:
        if parameter.name in specification.bits:
            (number,), at = inputs[parameter.name], specification.bits[parameter.name](*counts)
            arguments.append([number, field(number, at, 1)])
        elif isinstance(parameter, Input | Count):
            arguments.append(list(inputs[parameter.name]))
    if specification.cases and CASE not in inputs:
        raise Unproved(f"{kernel.name} is proved only {specification.proviso}")
    return [*arguments, *[inputs.get(CASE, ())] * bool(specification.cases)]


def evaluate(
    specification: Specification, kernel: Kernel, arguments: Sequence[Sequence[Value]], ring: Ring
) -> list[Residue]:
    def residue(value: Value) -> Residue:
        if isinstance(value, Secret):
            raise Unproved(f"{kernel.name} is given an undefined value")
        return ring.normal(polynomial(value))

    given = []
    parameters = [x for x in kernel.parameters if isinstance(x, Input | Count)]
    parameters += [Count(CASE, 0)] * bool(specification.cases)
    for parameter, values in zip(parameters, arguments, strict=True):
        numbers = values if isinstance(parameter, Count) else list(map(residue, values))
        given.append(numbers[0] if len(numbers) == 1 else numbers)
    assert specification.function
    result = specification.function(*given)
    return [ring.lift(x) for x in (result if isinstance(result, Sequence) else [result])]


def meets_claim(
    specification: Specification, claims: Claims, results: Sequence[Value], inputs: Inputs
) -> bool:
    """`results` are the numbers of the output, and then any returned bit."""
    assert specification.claim
    r, *given = ([*map(claims.term, xs)] for xs in (results, *inputs.values()))
    below = (z3.Or(r[-1] != 0, x < specification.modulus) for x in r[: specification.accepted])
    return all(map(claims.holds, [specification.claim(claims, r, *given), *below]))
