"""Montgomery's form under every schedule, against plain integers, with every bound checked."""

import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import nextprime, prevprime

from limbsmith.generating import Request
from limbsmith.generator.dsl.builder import build
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.signature import Input, Kernel, Output, aligned_number
from limbsmith.generator.fields.field import Field
from limbsmith.generator.fields.montgomery import Montgomery
from limbsmith.generator.fields.pseudo_mersenne import WidePseudoMersenne
from limbsmith.generator.fields.representation import representation_of
from limbsmith.generator.library import make_library
from limbsmith.generator.portable.library import make_portable_library
from limbsmith.verify.builds.firmware import Firmware
from limbsmith.verify.checks import suite
from limbsmith.verify.isa.portable.library import HostLibrary
from tests.support.interpreter import MACHINES, Interpreter
from tests.support.libraries import sample, schedule_file
from tests.support.own_kernels import MACHINES as BACK_ENDS
from tests.support.primes import NAMED, primes

VARIANTS = [
    {"montgomery": montgomery, "quotient": quotient}
    for montgomery in ("apart", "interleaved")
    for quotient in ("rows", "columns", "rolled")
]
FORMULAS = {  # each with the same on integers, where `down` is 1/R
    "mul": (lambda f, x, y: x * y, lambda x, y, down: x * y * down),
    "sqr": (lambda f, x, y: x.square(), lambda x, y, down: x * x * down),
    "add": (lambda f, x, y: x + y, lambda x, y, down: x + y),
    "sub": (lambda f, x, y: x - y, lambda x, y, down: x - y),
    "neg": (lambda f, x, y: -x, lambda x, y, down: -x),
    "triple": (lambda f, x, y: 3 * x - y, lambda x, y, down: 3 * x - y),
    "scaled": (lambda f, x, y: x + 121666 * y, lambda x, y, down: x + 121666 * y),
    "dot": (
        lambda f, x, y: f.dot((x, x), (-y, x), factor=2),
        lambda x, y, down: 2 * (x * x - y * x) * down,
    ),
    "constants": (
        lambda f, x, y: x * f.integer(x.b, 0) + f.element(x.b.number(1)).square() * y,
        lambda x, y, down: y * down * down,
    ),
    "plain": (lambda f, x, y: f.element(x.to_number()), lambda x, y, down: x * down),
    "canonical": (lambda f, x, y: f.element(x.canonical()), lambda x, y, down: x),
}


def edges(prime, traits):
    """Forms at the ends of their range, and those whose carries ripple through every limb."""
    p, most = prime.p, prime.bound(traits)
    top = 1 << most.bit_length() - 1
    source = random.Random(p)
    return [0, 1, p - 1, p, most, most - p, top, top - 1, source.randrange(most)]


def check(prime, traits, names, pairs=None, **choices):
    field, p, size = Field(prime, "f"), prime.p, prime.size(traits)
    down = pow(prime.constant_form(1, traits), -1, p)
    for name in names:
        formula, plain = FORMULAS[name]
        kernel = field.kernel(name, "", "ab", lambda x, y, formula=formula: formula(field, x, y))
        run = Interpreter(build(kernel, traits, Choices(**choices))).run
        for x, y in pairs or itertools.product(edges(prime, traits), repeat=2):
            found = int.from_bytes(run(*(z.to_bytes(size, "little") for z in (x, y))), "little")
            assert (found - plain(x, y, down)) % p == 0, (name, hex(x), hex(y))
            assert found <= (p - 1 if name in ("plain", "canonical") else prime.bound(traits))


def few_pairs(prime, traits):
    values = edges(prime, traits)
    return [*zip(values, values, strict=True), (1, values[4]), (values[4], values[-1])]


def machine_name(traits):
    return f"{traits.bits}-{traits.free_addends}"


@pytest.mark.parametrize("name", NAMED)
def test_each_reduction_of_a_named_prime(name):
    prime, traits = Montgomery(NAMED[name]), MACHINES[-1]
    for variant, modulus in zip(
        VARIANTS, itertools.cycle(("table", "immediate", "table", "table"))
    ):
        pairs = few_pairs(prime, traits)
        check(prime, traits, ("mul", "sqr"), pairs, modulus=modulus, **variant)


@pytest.mark.parametrize("traits", MACHINES, ids=machine_name)
@pytest.mark.parametrize("name", NAMED)
def test_sums_and_multiples_of_a_named_prime(name, traits):
    prime = Montgomery(NAMED[name])
    check(prime, traits, ("add", "sub") if traits.bits == 32 else ())
    names = "add", "sub", "neg", "triple", "scaled", "canonical"
    check(prime, traits, names, few_pairs(prime, traits))


@pytest.mark.parametrize("traits", MACHINES, ids=machine_name)
@pytest.mark.parametrize(("k", "c"), [(256, 2**32 + 900), (128, 2**31), (127, 2**16), (90, 2**21)])
def test_a_fold_by_several_limbs(k, c, traits):
    prime = representation_of(prevprime(2**k - c))
    assert isinstance(prime, WidePseudoMersenne)
    check(prime, traits, ("add", "sub"))
    check(prime, traits, FORMULAS, few_pairs(prime, traits))


@pytest.mark.parametrize(
    ("p", "words"),
    [
        (2**255 - 19, ["Plain residues", "2^255 is 19"]),
        (NAMED["secp256k1"], ["Plain residues", "folded"]),
        (NAMED["p256"], ["R = 2^256", "low 96 bits of p are all ones", "sparse"]),
        (NAMED["p224"], ["R = 2^224", "low 96 bits of p come to 1", "sparse"]),
        (NAMED["bn254"], ["R = 2^256", "no final subtraction"]),
        (NAMED["sike434"], ["R = 2^448", "low 192 bits", "no final subtraction"]),
        (NAMED["shapeless"], ["Montgomery form with R = 2^256"]),
    ],
)
def test_the_choice_is_explained(p, words):
    said = representation_of(p).explain(MACHINES[-1])
    assert all(word in said for word in words) and said.count(";") == len(words) - 1


def drawn_cases(sizes, machines, examples):
    @settings(max_examples=examples, deadline=None, database=None, derandomize=True)
    @given(
        primes(sizes),
        st.sampled_from(machines),
        st.sampled_from(VARIANTS),
        st.sampled_from((1, 2, 3, 4, 5, 8, 66)),
        st.sampled_from(("immediate", "table")),
        st.sampled_from(({}, {"multiply": "karatsuba", "sweep": 4}, {"square": "multiply"})),
    )
    def run(p, traits, variant, digits, modulus, more):
        prime, choices = Montgomery(p), variant | more
        pairs = few_pairs(prime, traits)
        check(prime, traits, FORMULAS, pairs, digits=digits, modulus=modulus, **choices)

    run()


def test_drawn_primes():
    drawn_cases((64, 65, 127), MACHINES, 24)
    drawn_cases((255, 256, 257, 521), MACHINES[2:], 6)


@pytest.mark.exhaustive
def test_many_drawn_primes():
    drawn_cases((64, 65, 126, 127, 128, 254, 255, 256, 257, 521), MACHINES, 600)


@pytest.mark.parametrize("traits", MACHINES, ids=machine_name)
@pytest.mark.parametrize("p", [2**64 - 2**32 + 1, nextprime(2**64), prevprime(2**127 - 2**100)])
def test_a_number_of_any_length_becomes_a_form(p, traits):
    prime = Montgomery(p)
    field, size = Field(prime, "f"), prime.size(traits)
    for length in 4, size + -size % 4, 36:
        parameters = Output("r", field.shape), Input("x", aligned_number(length))
        kernel = Kernel("f", "", parameters, lambda b, r, x: field.from_number(x.load()).store(r))
        run = Interpreter(build(kernel, traits, Choices())).run
        for x in 0, 1, 256**length - 1, 3**200 % 256**length:
            found = int.from_bytes(run(x.to_bytes(length, "little")), "little")
            assert (found - x * 256**size) % p == 0


def test_a_wrong_inverse_is_caught(monkeypatch):
    monkeypatch.setattr("limbsmith.generator.arithmetic.modulus.Modulus.inverse", 3)
    with pytest.raises(AssertionError):
        check(Montgomery(NAMED["bn254"]), MACHINES[-1], ["mul"])


DENSE, SPARSE = prevprime(3**80), 2**192 - 2**64 - 1  # the first has one bit to spare


@pytest.mark.slow
@pytest.mark.parametrize(
    ("machine", "montgomery", "p"),
    [
        (machine, *case)
        for machine in BACK_ENDS
        for case in sample(itertools.product(("apart", "interleaved"), (DENSE, SPARSE)), 2, machine)
    ],
)
def test_each_reduction_on_each_back_end(machine, montgomery, p, tmp_path):
    target, given = BACK_ENDS[machine]
    kernels = {"field_mul": "rolled", "field_sqr": "rows", "field_sqr_n": "columns"}
    tables = [
        f'[default]\nmontgomery = "{montgomery}"\nsquare = "multiply"\ndigits = 2\n[kernel]',
        *(f'{name} = {{ quotient = "{way}", call = [] }}' for name, way in kernels.items()),
    ]
    given = given | {"schedule": schedule_file(tmp_path, target, "\n".join(tables))}
    chip, chosen, contents = Request(target, given, prime=hex(p)).resolve()
    if machine == "portable":
        built = HostLibrary(library := make_portable_library(chosen, contents))
    else:
        built = Firmware(library := make_library(chip, chosen, contents))
    assert len({library.programs[name].methods[-1] for name in kernels}) == 3
    checks = suite.kernel_checks(built, 10, 0, kernels)
    assert [fault for _, fault in suite.run(checks) if fault] == []
