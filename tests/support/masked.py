"""The kernels on shares by themselves, with no C."""

from functools import cache

from limbsmith.generator.catalogue import load_schedule
from limbsmith.generator.contents import CURVES
from limbsmith.generator.library import ASSEMBLY, Library
from limbsmith.generator.pipeline import compile_kernels
from limbsmith.generator.primitives.masked.sha512 import KERNELS
from limbsmith.verify.harness.toolchain import Objects
from tests.support.libraries import MEMOS
from tests.support.proofs import resolved


@cache
def functions(target):
    chip, settings, isa = resolved(target)
    schedule = load_schedule(chip, settings, CURVES)
    return compile_kernels(KERNELS, isa, schedule, {}, MEMOS[target])


def link(target, compiled):
    chip, settings, isa = resolved(target)
    assembly = Library(chip, settings, CURVES, isa, compiled).files[ASSEMBLY]
    symbols = [f"ls_{name}" for name in compiled]
    return Objects(chip, {"kernels.S": f"{assembly}\n.global {', '.join(symbols)}\n"}).link(symbols)


@cache
def image(target):
    return link(target, functions(target))
