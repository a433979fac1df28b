"""Formulas over any prime, compiled with everything inlined, and their proofs."""

import random
from dataclasses import replace

from limbsmith.generator.contents import CURVES
from limbsmith.generator.dsl.fitting import fit_kernel
from limbsmith.generator.dsl.signature import aligned_number
from limbsmith.generator.fields.field import Field
from limbsmith.generator.fields.representation import representation_of
from limbsmith.generator.library import ASSEMBLY, Library
from limbsmith.generator.pipeline import compile_kernels
from limbsmith.generator.schedule import Layer, Schedule
from limbsmith.verify.harness.toolchain import Objects
from limbsmith.verify.proof.execution.image import LinkedCode
from limbsmith.verify.specs.kernel import Specification
from tests.support.proofs import resolved

NAME = "own_formula"


class Stored:
    """A number that stands for itself over `one`, with the operations of an element."""

    def __init__(self, number, undo):
        self.number, self.undo = number, undo

    def __add__(self, other):
        return Stored(self.number + other.number, self.undo)

    def __sub__(self, other):
        return Stored(self.number - other.number, self.undo)

    def __mul__(self, other):
        return Stored(self.number * other.number * self.undo, self.undo)

    def __rmul__(self, factor):
        return Stored(self.number * factor, self.undo)

    def __neg__(self):
        return -1 * self

    def square(self):
        return self * self


def formula_code(target, p, formula, most=None, **keys):
    """An image of r = formula(a, b) modulo p, under these keys of a schedule.

    With `most`, the code is the same, and its contract claims that bound of r.
    """
    chip, settings, isa = resolved(target)
    prime = representation_of(p)
    kernel = Field(prime, "own").kernel("formula", "r = a formula", "ab", formula)
    kernel = fit_kernel(kernel, isa.traits)
    functions = compile_kernels([kernel], isa, Schedule(layers=(Layer(keys, {}),)), {})
    assembly = Library(chip, settings, CURVES, isa, functions).files[ASSEMBLY]
    objects = Objects(chip, {"kernels.S": f"{assembly}\n.global ls_{NAME}\n"})
    if most:
        r, *inputs = kernel.parameters
        r = replace(r, shape=aligned_number(r.shape.size, most))
        kernel = replace(kernel, parameters=(r, *inputs))
    code = LinkedCode(objects.link([f"ls_{NAME}"]), [kernel], settings, CURVES)
    undo = pow(prime.constant_form(1, isa.traits), -1, p)
    stated = Specification(p, lambda *xs: formula(*(Stored(x, undo) for x in xs)).number)
    code.specifications = {NAME: stated}
    return code


def drawn_formula(seed, steps):
    """A function of two elements. Each step uses the one before it, and perhaps an earlier one."""

    def formula(a, b):
        source, values = random.Random(seed), [a, b, a * b]
        for _ in range(steps):
            x, y = values[-1], source.choice(values[:-1])
            factor = source.choice((2, 3, 4, 8, 121665))
            match source.choice("++--*sk~"):
                case "+":
                    values.append(x + y)
                case "-":
                    values.append(x - y if factor % 2 else y - x)
                case "*":
                    values.append(x * y)
                case "s":
                    values.append(x.square())
                case "k":
                    values.append(factor * x + y)
                case "~":
                    values.append(-x)
        return values[-1]

    return formula


def drawn_keys(seed):
    """Keys of a schedule that choose how a product is made and reduced."""
    source = random.Random(seed)
    values = {
        "multiply": (
            *("schoolbook", "product-scanning", "operand-caching", "rolled"),
            *("karatsuba", "karatsuba-2", "refined-karatsuba", "refined-karatsuba-2"),
        ),
        "square": ("sbd", "sbd-rows", "karatsuba", "multiply"),
        "montgomery": ("apart", "interleaved"),
        "quotient": ("rows", "columns", "rolled"),
        "digits": (1, 2, 3, 4, 8),
        "modulus": ("immediate", "table"),
        "block": (2, 3, 4, 8),
        "sweep": (0, 0, 4),
    }
    return {key: source.choice(options) for key, options in values.items()}
