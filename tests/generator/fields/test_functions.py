"""A bare field's roots and powers in each of their forms, and the checks that watch over them."""

from dataclasses import replace
from itertools import count

import pytest
from sympy import isprime

from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.fields import roots
from limbsmith.generator.fields.kernels import bare_field, field_kernels
from limbsmith.generator.fields.powers import fixed_power
from limbsmith.generator.fields.representation import representation_of
from limbsmith.verify.checks.kernels import check_kernel
from limbsmith.verify.errors import Fault
from limbsmith.verify.specs.common.fields import bare_field_specifications
from tests.support.libraries import library
from tests.support.own_kernels import CHIPS, Own, built
from tests.support.primes import NAMED

GOLDILOCKS = 2**64 - 2**32 + 1


def with_adicity(s):
    """A prime of 64 bits, for which 2^s is the greatest power of two that divides p − 1."""
    return next(p for q in count(2**63 >> s | 1, 2) if isprime(p := q * 2**s + 1))


def only(name, p, describe=None):
    """One kernel of the field and its callees, for limbs of 32 bits."""
    prime, traits = representation_of(p), Traits(32, free_addends=True)
    (kernel,) = (x for x in field_kernels(prime, traits) if x.name == name)
    stated = bare_field_specifications(p, prime.constant_form(1, traits))
    return built("m4", Own((replace(kernel, describe=describe or kernel.describe),), stated))


@pytest.mark.parametrize(
    "p",
    [
        *map(with_adicity, (2, 3, 4, 5, 8, 9, 19)),
        GOLDILOCKS,
        pytest.param(3 * 2**276 + 1, marks=pytest.mark.slow),
    ],
    ids=lambda p: f"s={((p - 1) & (1 - p)).bit_length() - 1}",
)
def test_roots_for_each_layout_of_blocks(p):
    check_kernel(firmware := only("field_sqrt", p), "field_sqrt", 48 if p < 2**64 else 16)
    run = firmware.run_kernel("field_sqrt", [4])[1]
    assert run.cycles == firmware.library.functions["field_sqrt"].cycles()


def test_a_missing_round_is_caught(monkeypatch):
    block = roots._Rounds._block
    monkeypatch.setattr(roots._Rounds, "_block", lambda self, u, n: block(self, u, max(n - 1, 1)))
    with pytest.raises(Fault, match="the result is wrong"):
        check_kernel(only("field_sqrt", GOLDILOCKS), "field_sqrt")


def _compares_forms(b, x, y):
    return (x.load() ^ y.load()).is_zero().reveal()


def _compares_a_part(b, x, y):
    field = bare_field(representation_of(NAMED["bn254"]))
    return b.apply(field.canonical, b.apply(field.sub, x, y)).load()[:-1].is_zero().reveal()


def _ignores_the_high_half(b, r, condition, x, y):
    field = bare_field(representation_of(NAMED["bn254"]))
    field.load(x).unless(condition.low(16).is_zero(), field.load(y)).store(r)


@pytest.mark.parametrize(
    ("name", "describe"),
    [
        ("field_equal", _compares_forms),
        ("field_equal", _compares_a_part),
        ("field_select", _ignores_the_high_half),
    ],
)
def test_a_fault_that_random_inputs_miss_is_caught(name, describe):
    with pytest.raises(Fault, match="the result is wrong"):
        check_kernel(only(name, NAMED["bn254"], describe), name)


@pytest.mark.parametrize("machine", CHIPS)
def test_fixed_powers_by_a_chain_and_by_a_loop(machine):
    """The long exponents leave different numbers of digits over, and one ends in zeros."""
    p, exponents = 2**64 - 59, (1, 2**61 - 1, 3**150, 3**152, 5**101 << 300)
    field = bare_field(representation_of(p))
    kernels = [
        field.kernel(f"power{n}", "", "a", lambda a, e=e: fixed_power(a, e))
        for n, e in enumerate(exponents)
    ]
    firmware = built(machine, Own(tuple(kernels)))
    for kernel, exponent in zip(kernels, exponents, strict=True):
        assert firmware.run_kernel(kernel.name, [3**40])[0][0] % p == pow(3**40, exponent, p)
        assert bool(firmware.library.programs[kernel.name].methods) == (exponent > 2**64)


@pytest.mark.slow
def test_the_further_functions_do_not_crowd_a_field_out_of_a_small_chip():
    made = library("atmega328p", "2^521-1")
    assert made.counted_size <= made.target.flash.size < made.assembly_size
    assert "Not all of it may fit" in made.files["limbsmith-report.md"]
