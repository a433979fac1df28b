"""Fits a kernel's contract to a machine."""

from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Kernel


def fit_kernel(kernel: Kernel, traits: Traits) -> Kernel:
    return kernel
