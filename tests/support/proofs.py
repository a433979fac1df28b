"""Small images for the tests of the prover, and a task for its workers."""

import re
from functools import cache

import z3

from limbsmith.generating import Request
from limbsmith.generator.contents import CURVES, feature_kernels
from limbsmith.generator.library import ASSEMBLY, Library
from limbsmith.generator.pipeline import compile_kernels
from limbsmith.generator.schedule import Schedule
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.proof.algebra.solver import Solver
from limbsmith.verify.proof.execution.budget import Budget
from limbsmith.verify.proof.execution.image import LinkedCode
from limbsmith.verify.proof.execution.interrupts import interrupts_noted
from limbsmith.verify.proof.execution.verdicts import Verdict
from limbsmith.verify.proof.mutants import instructions, patched
from limbsmith.verify.proof.prover import Prover
from tests.support.libraries import MEMOS

FEATURES = "fourq-ecdh,schnorrq,x25519-protected"


@cache
def resolved(target, **settings):
    chip, settings, _ = Request(target, {"features": FEATURES} | settings).resolve()
    return chip, settings, settings.isa(chip)


def code_with(target, *names, extra=(), **settings):
    """An image of these kernels alone, as the generator describes them just now."""
    chip, settings, isa = resolved(target, **settings)
    kernels = {x.name: x for x in (*feature_kernels(isa.traits, settings), *extra)}
    functions = compile_kernels(map(kernels.get, names), isa, Schedule(), {}, MEMOS[target])
    assembly = Library(chip, settings, CURVES, isa, functions).files[ASSEMBLY]
    symbols = [f"ls_{name}" for name in names]  # the gates are dropped, as they need the C
    objects = Objects(chip, {"kernels.S": f"{assembly}\n.global {', '.join(symbols)}\n"})
    return LinkedCode(objects.link(symbols), kernels.values(), settings, CURVES)


def verdict_of(code, name):
    """Its callees are taken as proved."""
    prover = Prover(code)
    prover.verdicts = {x: Verdict(x, "proved") for x in code.kernels if x != name}
    return prover.verdict(name)


@interrupts_noted()
def factorise(seconds):
    """Z3 would take years."""
    x, y = z3.BitVecs("x y", 128)
    solver = Solver(Budget(seconds))
    solver.add(x * y == 2**127 - 1, x >> 64 == 0, y >> 64 == 0)
    return solver.allows()


def changed(code, name, pattern, mask):
    """With some bits flipped in the first instruction of that kind."""
    address, found = next(x for x in instructions(code, name) if re.match(pattern, x[1].text))
    image = patched(code.image, address, found.size, lambda code: code ^ mask)
    return LinkedCode(image, code.kernels.values(), code.settings, CURVES)
