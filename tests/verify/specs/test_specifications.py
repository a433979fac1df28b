"""Every kernel has one specification, which says something, and which both checks read."""

import random
import subprocess
import sys
from dataclasses import replace

import pytest

from limbsmith.generator.configuration import resolve
from limbsmith.generator.contents import CURVES, Contents
from limbsmith.generator.curves.registry import FEATURES, TRADEOFFS
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.dsl.signature import Count, Input, Kernel
from limbsmith.generator.fields.pseudo_mersenne import PseudoMersenne
from limbsmith.generator.targets import find_target
from limbsmith.verify.checks import kernels as kernel_checks
from limbsmith.verify.errors import Fault
from limbsmith.verify.proof.mutants import code_of
from limbsmith.verify.proof.prover import Prover
from limbsmith.verify.specs.common import kernels as common
from limbsmith.verify.specs.integers import fault_in
from limbsmith.verify.specs.kernel import COPY, Specification, arguments, gives
from limbsmith.verify.specs.kernels import specifications_of
from tests.support.libraries import EVERYTHING, M4, firmware


def settings_with(**choices):
    return resolve(find_target(M4), {"features": FEATURES, **choices})


@pytest.mark.parametrize("prime", [None, PseudoMersenne(130, 5)], ids=str)
def test_every_kernel_has_a_specification_and_none_is_left_over(prime):
    changes = [{key: value} for key, values in TRADEOFFS.items() for value in values]
    kernels, stated = set(), set()
    for change in *changes, {"profile": "small"}, {"lookup": "direct"}:
        settings = settings_with(**change)
        names = {kernel.name for kernel in Contents(prime).kernels(Traits(32), settings)}
        specified = specifications_of(settings, Contents(prime), Traits(32)).keys()
        assert names - specified == set()
        kernels, stated = kernels | names, stated | specified
    assert stated - kernels == set()


def test_two_specifications_of_one_kernel_are_refused(monkeypatch):
    monkeypatch.setattr(common, "specifications", lambda _: [{"fp_add": COPY}])
    with pytest.raises(AssertionError, match="fp_add"):
        specifications_of(settings_with(), CURVES, Traits(32))


def test_the_test_needs_neither_z3_nor_the_prover():
    script = """
import sys
from limbsmith.generator.contents import CURVES
from limbsmith.generator.dsl.program import Traits
from limbsmith.generator.settings import Settings
from limbsmith.verify.checks.kernels import specifications_of
specifications_of(Settings(), CURVES, Traits(32))
print([name for name in sys.modules if name.startswith(("z3", "limbsmith.verify.proof"))])"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("fp25519_add", {"function": lambda a, b: a + b + 1}),
        ("fourq_odd_residue", {"reduced": True}),
        ("ed25519_clamp", {"claim": lambda _, r, a: r[0] == a[0] % 2**254 - a[0] % 8}),
        ("guard_step", {"equations": gives(lambda c, n: [c.wrapped(n[0] + 2, 32)])}),
    ],
    ids=["function", "reduced", "claim", "equations"],
)
def test_a_wrong_specification_fails_the_test_and_the_proof(monkeypatch, name, change):
    built = firmware(M4, features=EVERYTHING)
    code = code_of(built)
    assert Prover(code).verdict(name).passed
    kernel_checks.check_kernel(built, name)

    code.specifications[name] = replace(code.specifications[name], **change)
    monkeypatch.setattr(kernel_checks, "specifications_of", lambda *_: code.specifications)
    assert Prover(code).verdict(name).status == "refuted"
    with pytest.raises(Fault, match="the result is wrong"):
        kernel_checks.check_kernel(built, name)


def test_a_returned_bit_must_be_specified():
    kernel = Kernel("test", "", (), print, returns="it is so")
    stated = Specification(claim=lambda _, r: r[0] != 0)
    assert fault_in(stated, kernel, {}, [1], 32) is None
    assert "not a bit" in fault_in(stated, kernel, {}, [2], 32)
    assert "says nothing" in fault_in(Specification(function=list), kernel, {}, [1], 32)


def draw(kernel, specification, source):
    inputs = {}
    for x in kernel.parameters:
        if isinstance(x, Count):
            inputs[x.name] = [source.randint(x.min, x.max)]
        elif isinstance(x, Input):
            inputs[x.name] = [source.randint(0, cell.max) for cell in x.shape.cells]
    if specification.rare:
        inputs[next(iter(inputs))] = source.choice(specification.rare)
    if specification.proviso and specification.cases:  # drawn inputs seldom meet the proviso
        cases = specification.narrowed(kernel, inputs, lambda _, top: source.randint(0, top), 32)
        return source.choice(list(cases))
    return inputs


@pytest.mark.slow
def test_each_specification_notices_a_change_to_each_of_its_results():
    """On one input of a few: a proviso leaves the results of the others free."""
    fast, source = firmware(M4, features=EVERYTHING), random.Random(0)
    small = firmware(M4, features="schnorrq-verify,ed25519-verify,p256-verify", profile="small")
    unnoticed = {}
    stated = specifications_of(fast.library.settings, CURVES, fast.library.traits)
    for name, specification in stated.items():
        built = fast if name in fast.library.programs else small
        kernel, places = built.library.programs[name].kernel, None
        for _ in range(20):
            inputs = draw(kernel, specification, source)
            results, _ = built.run_kernel(name, *arguments(kernel, inputs))
            assert fault_in(specification, kernel, inputs, results, 32) is None
            changed = {
                n: [*results[:n], results[n] ^ 1, *results[n + 1 :]]
                for n in places or range(len(results))
            }
            places = [
                n for n in changed if not fault_in(specification, kernel, inputs, changed[n], 32)
            ]
            if not places:
                break
        else:
            unnoticed[name] = places
    assert unnoticed == {}
