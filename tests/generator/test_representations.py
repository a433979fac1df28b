"""What is built on a field needs nothing but the interface `Prime`, so Montgomery's form serves."""

import itertools

import pytest

from limbsmith.generator.curves.edwards import Cached
from limbsmith.generator.curves.edwards_curve import Curve
from limbsmith.generator.curves.lookups import public_lookup_kernels
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.linking import build_all
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.fields.field import Field
from limbsmith.generator.fields.kernels import field_kernels
from limbsmith.generator.fields.known import Known
from limbsmith.generator.fields.montgomery import Montgomery
from limbsmith.generator.fields.quadratic import QuadraticField
from limbsmith.verify.specs.common.fields import bare_field_specifications
from limbsmith.verify.specs.integers import fault_in
from tests.support.interpreter import MACHINES, Interpreter

P = 0xB7E151628AED2A6B  # a prime that is 3 modulo 4, and near no power of two
SIZE, R = 8, 2**64
RESIDUES = 0, 1, P - 1, 3**40 % P


def interpreted(kernels, traits, **choices):
    programs = build_all(kernels, traits, lambda _: Choices(**choices))
    return {x.kernel.name: Interpreter(x, programs).run for x in programs}


def packed(*numbers):
    return b"".join(x.to_bytes(SIZE, "little") for x in numbers)


def forms(*residues):
    return packed(*(x * R % P for x in residues))


def check_bare_field(prime, traits, **choices):
    run = interpreted(field_kernels(prime, traits), traits, **choices)

    def result(name, *numbers):
        operands = (run["field_from_bytes"](packed(x)) for x in numbers)
        return int.from_bytes(run["field_to_bytes"](run[f"field_{name}"](*operands)), "little")

    for x, y in itertools.product(RESIDUES, (*RESIDUES, R - 1)):
        found = [result(name, x, y) for name in ("add", "sub", "mul")]
        assert found == [(x + y) % P, (x - y) % P, x * y % P]
    for x in RESIDUES:
        assert [result(name, x) for name in ("neg", "sqr", "canonical")] == [-x % P, x * x % P, x]
    assert result("inv", 12345) == pow(12345, -1, P)
    assert run["field_canonical"](run["field_from_bytes"](packed(5))) == forms(5)


@pytest.mark.parametrize("traits", MACHINES, ids=lambda x: f"{x.bits}-{x.free_addends}")
def test_the_bare_field(traits):
    check_bare_field(Montgomery(P), traits, call=("mul",))
    check_bare_field(Montgomery(P), traits, invert="divsteps")


def test_the_specifications_hold_of_its_forms_and_not_of_plain_residues():
    traits, prime = Traits(32), Montgomery(P)
    run = interpreted(kernels := field_kernels(prime, traits), traits, call=("mul", "sqr"))
    names = "add", "sub", "neg", "mul", "sqr", "sqr_n", "inv", "from_bytes", "to_bytes"

    def failing(one):
        stated = bare_field_specifications(P, one)
        for kernel in (x for x in kernels if x.name.removeprefix("field_") in names):
            inputs = {x.name: [3 + n] for n, x in enumerate(kernel.parameters[1:])}
            passed = (x if name == "n" else packed(x) for name, (x,) in inputs.items())
            result = int.from_bytes(run[kernel.name](*passed), "little")
            if fault_in(stated[kernel.name], kernel, inputs, [result], traits.bits):
                yield kernel.name.removeprefix("field_")

    assert not [*failing(prime.constant_form(1, traits))]
    assert {*failing(1)} == {"mul", "sqr", "sqr_n", "inv", "from_bytes", "to_bytes"}


def test_a_representation_that_forgets_to_convert_is_caught():
    class Forgetful(Montgomery):
        def constant_form(self, residue, traits):
            return residue

    with pytest.raises(AssertionError):
        check_bare_field(Forgetful(P), Traits(32))


@pytest.mark.parametrize("choices", [{}, {"fp2_products": 3}, {"call": ("mul", "add")}], ids=str)
def test_its_quadratic_extension_with_constants(choices):
    fp2 = QuadraticField(Field(Montgomery(P), "fp"), "fp2")

    def formula(x, y):
        return (x * y).square() - fp2.constant(x.b, "c", Known(2, 3)) + fp2.integer(x.b, 7)

    run = interpreted([fp2.kernel("formula", "", "ab", formula)], Traits(32), **choices)
    exact = (complex(5, -6) * complex(-7, 8)) ** 2 - complex(2, 3) + 7
    found = run["fp2_formula"](forms(5, -6), forms(-7, 8))
    halves = (int.from_bytes(half, "little") % P for half in (found[:SIZE], found[SIZE:]))
    assert packed(*halves) == forms(int(exact.real), int(exact.imag))


def test_a_stored_table_and_its_negated_entries():
    curve = Curve("curve", Field(Montgomery(P), "fp"), d=None, base=None, order=0)
    points = [Cached(*map(Known, residues)) for residues in ((1, 2, 3), (4, 5, 6))]
    run = interpreted(public_lookup_kernels(curve, 2, lambda: points), Traits(16))
    found = [run["curve_base_multiple"](bytes([digit])) for digit in range(4)]
    assert found == [forms(1, 2, 3), forms(2, 1, -3), forms(4, 5, 6), forms(5, 4, -6)]
