"""Looks for an input that shows a kernel wrong, once its proof has failed."""

import random

from limbsmith.generator.dsl.signature import Cell, Kernel
from limbsmith.verify.specs.integers import fault_in
from limbsmith.verify.specs.kernel import sized_for
from ..execution.image import LinkedCode
from ..execution.run import Execution, count_choices, inputs_of, named_counts
from ..execution.values import Unproved

STEPS = 400_000  # instructions to spend


def draw(source: random.Random, cell: Cell, modulus: int, word: int) -> int:
    """Carries go wrong at words of zeros and of ones, and near the bound and the modulus."""
    if source.random() < 0.3:
        number = source.choice((0, modulus, cell.max)) + source.randint(-2, 2)
    else:
        ones, share = 256**word - 1, source.random()
        number = 0
        for at in range(0, 8 * cell.size, 8 * word):
            edge = source.random() < share
            number += (source.choice((0, 1, ones, ones)) if edge else source.randint(0, ones)) << at
    return number % (cell.max + 1)


def find_counterexample(code: LinkedCode, kernel: Kernel) -> str | None:
    specification, source = code.specifications.get(kernel.name), random.Random(0)
    choices, steps, word = count_choices(code, kernel), 0, code.cpu({}).word
    while specification and steps < STEPS:
        inputs = named_counts(kernel, source.choice(choices))
        near = specification.near or specification.modulus
        for buffer in inputs_of(sized_for(kernel, inputs)):
            inputs[buffer.name] = [draw(source, cell, near, word) for cell in buffer.shape.cells]
        cases = specification.narrowed(
            kernel, inputs, lambda _, high: source.randint(0, high), code.limb_bits
        )
        run = Execution(code, kernel, case := source.choice(list(cases)))
        try:
            run.run()
        except Unproved:
            return None
        results = [value for _, _, value, _ in (*run.outputs(), *run.returned())]
        known = all(type(x) is int for x in results)
        if known and (wrong := fault_in(specification, kernel, case, results, code.limb_bits)):
            given = (f"{name} = {', '.join(map(hex, xs))}" for name, xs in case.items())
            return f"for {'; '.join(given)}\nit gives {wrong}"
        steps += run.cpu.steps + 100
    return None
