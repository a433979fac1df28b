"""Each lemma's bound holds wherever it is used, on edge cases and at every limb width."""

import itertools

import pytest
from hypothesis import given, settings
from limbsmith.generator.catalogue import feature_kernels
from limbsmith.generator.curves.fourq.method import method_of
from limbsmith.generator.dsl.builder import build
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Input, Kernel, Output, byte_string
from limbsmith.generator.fields.field import MULTIPLY
from limbsmith.generator.fields.kernels import field_kernels
from limbsmith.generator.fields.prime import Prime
from limbsmith.generator.settings import Settings
from limbsmith.verify.checks.kernels import inputs
from limbsmith.verify.harness.firmware import pack, unpack
from limbsmith.verify.specs.common.kernel_tests import field_tests
from limbsmith.verify.specs.fourq.kernel_tests import fourq_tests
from limbsmith.verify.specs.fourq.reference import P
from limbsmith.verify.specs.function import Protocol

from tests.support.interpreter import BrokenBound, Interpreter

MACHINES = [Traits(8), Traits(16), Traits(32), Traits(32, free_addends=True)]


def interpret(kernel, traits, choices, test, p):
    machine = Interpreter(build(kernel, traits, choices, {}))
    output, *others = kernel.parameters

    @settings(max_examples=25, deadline=None, database=None, derandomize=True)
    @given(inputs(kernel, traits.bits, Protocol(modulus=p)))
    def run(arguments):
        packed = (pack(x.shape, value) for x, value in zip(others, arguments, strict=True))
        assert test(unpack(output.shape, machine.run(*packed)), *arguments)

    run()
    return machine.lemmas


def field_lemmas(prime, traits, choices, names):
    tests = field_tests("field", prime.p)
    kernels = [k for k in field_kernels(prime, traits) if k.name.removeprefix("field_") in names]
    return set().union(*(interpret(k, traits, choices, tests[k.name], prime.p) for k in kernels))


def test_every_lemma_is_used_and_holds():
    used, names = set(), ("add", "sub", "mul", "sqr", "to_bytes", "from_bytes")
    for traits in MACHINES:
        for prime in Prime(127, 1), Prime(64, 59), Prime(130, 5):
            used |= field_lemmas(prime, traits, Choices(multiply="karatsuba-2"), names)
        folded = Choices(multiply="refined-karatsuba", reduce="mersenne")
        used |= field_lemmas(Prime(127, 1), traits, folded, ("mul",))
        tests = fourq_tests(method_of(Settings()))
        for kernel in feature_kernels(traits, Settings(features=("fourq-ecdh",))):
            if kernel.name in ("fourq_odd_residue", "fourq_lookup"):
                used |= interpret(kernel, traits, Choices(), tests[kernel.name], P)
    assert used == set(Lemma)


@pytest.mark.parametrize("multiply", MULTIPLY)
def test_each_algorithm_multiplies_any_number_of_limbs(multiply):
    for m, n, block in itertools.product((1, 2, 3, 5, 8), (1, 4, 7), (1, 3)):

        def describe(b, r, x, y, block=block):
            r.store(MULTIPLY[multiply](x.load(), y.load(), block).total())

        x, y = Input("x", byte_string(m)), Input("y", byte_string(n))
        kernel = Kernel("product", "", (Output("r", byte_string(m + n)), x, y), describe)
        interpret(kernel, Traits(8), Choices(), lambda r, x, y: r[0] == x[0] * y[0], 251)


def test_a_false_lemma_is_caught():
    def describe(b, r, x):
        r.store((x.load() + 1).assume(Lemma.LAST_FOLD, 255))

    kernel = Kernel("next", "", (Output("r", byte_string(1)), Input("x", byte_string(1))), describe)
    machine = Interpreter(build(kernel, Traits(8), Choices(), {}))
    assert machine.run(b"\xfe") == b"\xff"
    with pytest.raises(BrokenBound):
        machine.run(b"\xff")
