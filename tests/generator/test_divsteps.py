"""Inversion by division steps: its results on every kind of machine, and what it costs."""

import pytest

from limbsmith.generator.contents import feature_kernels
from limbsmith.generator.dsl.choices import Choices
from limbsmith.generator.dsl.linking import build_all
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.fields.kernels import field_kernels
from limbsmith.generator.fields.registry import parse_prime
from limbsmith.generator.settings import Settings
from tests.support.interpreter import MACHINES, Interpreter
from tests.support.libraries import FR5969, M4, MEGA, firmware, library

P25519 = 2**255 - 19


@pytest.mark.parametrize("traits", MACHINES, ids=lambda x: f"{x.bits}-{x.free_addends}")
@pytest.mark.parametrize(
    ("prime", "choices"),
    [
        ("2^64-59", {"block": 1, "steps_per_pass": 2}),  # it fills its limbs
        ("2^89-1", {"block": 5, "steps_per_pass": 5}),
        ("2^130-5", {"block": 2, "multiply": "rolled"}),  # the loops leave a limb over
    ],
)
def test_it_inverts(traits, prime, choices):
    prime = parse_prime(prime)
    kernel = next(x for x in field_kernels(prime, traits) if x.name == "field_inv")
    *callees, program = build_all([kernel], traits, lambda _: Choices(invert="divsteps", **choices))
    assert "division steps" in program.methods
    for a in 0, prime.p, prime.bound(traits), 2**63, 3**90 % prime.p:
        inverse = Interpreter(program, callees).run(a.to_bytes(prime.size(traits), "little"))
        assert int.from_bytes(inverse, "little") % prime.p == pow(a, prime.p - 2, prime.p)


@pytest.mark.slow
@pytest.mark.parametrize(("target", "cycles"), [(M4, 17_200), (MEGA, 270_000), (FR5969, 115_000)])
def test_its_cycles_modulo_2_255_19(target, cycles):
    (inverse,), run = firmware(target, features="x25519").run_kernel("fp25519_fast_inv", [3**160])
    assert inverse * 3**160 % P25519 == 1 and run.cycles <= cycles


@pytest.mark.slow
def test_it_is_compact_on_the_cortex_m4():
    listings = library(M4, features="x25519").listings
    repeated = ("divsteps", "fp25519_combine", "fp25519_combine_exactly")
    assert sum(listings[name].size for name in repeated) <= 1024
    assert listings["fp25519_fast_inv"].size <= 420


def test_the_protected_forms_and_verification_keep_the_power():
    traits, settings = Traits(32), Settings(features=("x25519-protected", "ed25519-verify"))
    kernels = {kernel.name: kernel for kernel in feature_kernels(traits, settings)}
    programs = build_all([kernels["fp25519_inv"]], traits, lambda _: Choices(invert="divsteps"))
    assert "divsteps" not in {*kernels, *(program.kernel.name for program in programs)}
