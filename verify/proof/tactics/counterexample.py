"""Looks for an input that shows a kernel wrong, once its proof has failed."""

from __future__ import annotations

import random

from limbsmith.generator.dsl.signature import Cell, Kernel
from limbsmith.verify.proof.algebra.claims import Claims
from limbsmith.verify.proof.algebra.forms import Algebra
from limbsmith.verify.proof.algebra.residues import Ring
from limbsmith.verify.proof.budget import Budget
from limbsmith.verify.proof.execution.image import Subject, counts_of
from limbsmith.verify.proof.execution.run import Execution, Inputs, count_choices, inputs_of
from limbsmith.verify.proof.execution.values import Unproved
from limbsmith.verify.proof.tactics.meaning import (
    evaluate,
    meets_claim,
    narrowed,
    specified_arguments,
)

STEPS = 400_000  # instructions to spend
SECONDS = 60.0  # for a specification on plain numbers, which takes far less


def _draw(source: random.Random, cell: Cell, modulus: int, word: int) -> int:
    """Carries go wrong at words of zeros and of ones, and near the bound and the modulus."""
    if source.random() < 0.3:
        number = source.choice((0, modulus, cell.max)) + source.randint(-2, 2)
    else:
        ones, share = 256**word - 1, source.random()
        words = (
            source.choice((0, 1, ones, ones))
            if source.random() < share
            else source.randint(0, ones)
            for _ in range(0, cell.size, word)
        )
        number = sum(x << 8 * word * n for n, x in enumerate(words))
    return number % (cell.max + 1)


def find_counterexample(subject: Subject, kernel: Kernel) -> str | None:
    specification, source = subject.specifications.get(kernel.name), random.Random(0)
    choices, steps, word = count_choices(subject, kernel), 0, subject.cpu({}).word
    while specification and steps < STEPS:
        inputs = {
            c.name: [n] for c, n in zip(counts_of(kernel), source.choice(choices), strict=True)
        }
        for buffer in inputs_of(kernel):
            inputs[buffer.name] = [
                _draw(source, cell, specification.modulus, word) for cell in buffer.shape.cells
            ]
        cases = narrowed(subject, kernel, inputs, lambda _, high: source.randint(0, high))
        run = Execution(subject, kernel, case := source.choice(list(cases)))
        try:
            run.run()
        except Unproved:
            return None
        if wrong := _wrong_output(run, case):
            given = (f"{name} = {', '.join(map(hex, xs))}" for name, xs in case.items())
            return f"for {'; '.join(given)}\nit gives {wrong}"
        steps += run.cpu.steps + 100
    return None


def _wrong_output(run: Execution, inputs: Inputs) -> str | None:
    specification, outputs = run.subject.specifications[run.kernel.name], list(run.outputs())
    p, wanted = specification.modulus, None
    ring = Ring(Algebra(), p, Budget(SECONDS))
    if specification.function:
        arguments = specified_arguments(specification, run.kernel, inputs)
        wanted = list(map(int, evaluate(specification, run.kernel, arguments, ring)))
    for n, (name, cell, value, _) in enumerate(outputs):
        if type(value) is not int:
            continue
        if wanted and value % p != wanted[n]:
            return f"{name} = {value:#x}, which should be congruent to {wanted[n]:#x}"
        if value > cell.max or (specification.reduced and value >= p):
            return f"{name} = {value:#x}, which is beyond its bound"
    results = [value for _, _, value, _ in outputs]
    results += [run.cpu.gather(run.cpu.result)] * bool(run.kernel.returns)
    checked = specification.claim and all(type(x) is int for x in results)
    if checked and not meets_claim(specification, Claims(ring), results, inputs):
        return f"{', '.join(map(hex, results))}, which its specification does not allow"
    return None
