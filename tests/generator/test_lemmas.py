"""Each lemma's bound holds wherever it is used, on edge cases and at every limb width."""

import itertools

import pytest
from hypothesis import given, settings

from limbsmith.generator.arithmetic.multiplication import MULTIPLY
from limbsmith.generator.contents import CURVES, Contents, feature_kernels
from limbsmith.generator.dsl.builder import build
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Input, Kernel, Output, byte_string
from limbsmith.generator.fields.kernels import field_kernels
from limbsmith.generator.fields.mersenne import Mersenne
from limbsmith.generator.fields.montgomery import Montgomery
from limbsmith.generator.fields.pseudo_mersenne import PseudoMersenne
from limbsmith.generator.settings import Settings
from limbsmith.verify.builds.firmware import pack, unpack
from limbsmith.verify.checks.kernels import inputs
from limbsmith.verify.specs.integers import fault_in
from limbsmith.verify.specs.kernel import EXACT, Specification
from limbsmith.verify.specs.kernels import specifications_of
from tests.support.interpreter import MACHINES, BrokenBound, Interpreter


def interpret(kernel, traits, choices, specification):
    machine = Interpreter(build(kernel, traits, choices))
    output, *others = kernel.parameters

    @settings(max_examples=25, deadline=None, database=None, derandomize=True)
    @given(inputs(kernel, traits.bits, specification))
    def run(drawn):
        results = unpack(output.shape, machine.run(*(pack(x.shape, drawn[x.name]) for x in others)))
        assert fault_in(specification, kernel, drawn, results, traits.bits) is None

    run()
    return machine.lemmas


def field_lemmas(prime, traits, choices, names):
    stated = specifications_of(Settings(), Contents(prime), traits)
    kernels = [k for k in field_kernels(prime, traits) if k.name.removeprefix("field_") in names]
    return set().union(*(interpret(k, traits, choices, stated[k.name]) for k in kernels))


def test_every_lemma_is_used_and_holds():
    used, names = set(), ("add", "sub", "mul", "sqr", "to_bytes", "from_bytes", "combine")
    for traits in MACHINES:
        for prime in Mersenne(127), PseudoMersenne(64, 59), PseudoMersenne(130, 5):
            used |= field_lemmas(prime, traits, Choices(multiply="karatsuba-2"), names)
        used |= field_lemmas(Montgomery(2**64 - 2**32 + 1), traits, Choices(), ("mul",))
        folded = Choices(multiply="refined-karatsuba", reduce="mersenne")
        used |= field_lemmas(Mersenne(127), traits, folded, ("mul",))
        stated = specifications_of(Settings(), CURVES, traits)
        for kernel in feature_kernels(traits, Settings(features=("fourq-ecdh",))):
            if kernel.name in ("fourq_odd_residue", "fourq_lookup"):
                used |= interpret(kernel, traits, Choices(), stated[kernel.name])
    assert used == set(Lemma)


@pytest.mark.parametrize("multiply", MULTIPLY)
def test_each_algorithm_multiplies_any_number_of_limbs(multiply):
    for m, n, block in itertools.product((1, 2, 3, 5, 8), (1, 4, 7), (1, 3)):

        def describe(b, r, x, y, block=block):
            r.store(MULTIPLY[multiply](x.load(), y.load(), block).total())

        x, y = Input("x", byte_string(m)), Input("y", byte_string(n))
        kernel = Kernel("product", "", (Output("r", byte_string(m + n)), x, y), describe)
        interpret(kernel, Traits(8), Choices(), Specification(EXACT, lambda x, y: x * y, near=251))


def test_a_false_lemma_is_caught():
    def describe(b, r, x):
        r.store((x.load() + 1).assume(Lemma.LAST_FOLD, 255))

    kernel = Kernel("next", "", (Output("r", byte_string(1)), Input("x", byte_string(1))), describe)
    machine = Interpreter(build(kernel, Traits(8), Choices()))
    assert machine.run(b"\xfe") == b"\xff"
    with pytest.raises(BrokenBound):
        machine.run(b"\xff")


def test_refined_karatsuba_with_every_carry_into_its_top_quarter():
    def describe(b, r, x, y):
        r.store(MULTIPLY["refined-karatsuba"](x.load(), y.load(), 1).total())

    parameters = (Output("r", byte_string(4)), *(Input(name, byte_string(2)) for name in "xy"))
    machine = Interpreter(build(Kernel("product", "", parameters, describe), Traits(8), Choices()))
    for limbs in itertools.product((0, 1, 2, 127, 128, 254, 255), repeat=4):
        x, y = bytes(limbs[:2]), bytes(limbs[2:])
        product = int.from_bytes(x, "little") * int.from_bytes(y, "little")
        assert int.from_bytes(machine.run(x, y), "little") == product


def test_sweeps_keep_their_bounds_for_any_prime():
    used, primes = set(), ((64, 59, 1), (130, 5, 3), (127, 1, 2), (255, 19, 4))
    for traits, (k, c, sweep) in itertools.product(MACHINES, primes):
        choices = Choices(sweep=sweep, square="sbd-rows", block=3)
        used |= field_lemmas(PseudoMersenne(k, c), traits, choices, ("add", "sqr"))
    assert Lemma.WHOLE_PRODUCT in used
