"""Builds the kernels of a library, with whatever they call."""

from collections.abc import Callable, Iterable

from limbsmith.generator.dsl.builder import build
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.program import Program, Traits
from limbsmith.generator.dsl.signature import Kernel


def build_all(
    kernels: Iterable[Kernel],
    traits: Traits,
    choices: Callable[[str], Choices],
    earlier: Iterable[Kernel] = (),
) -> list[Program]:
    known, programs = {kernel.name: kernel for kernel in earlier}, []
    for kernel in kernels:
        programs.append(build(kernel, traits, choices(kernel.name), known))
        known[kernel.name] = kernel
    return programs
