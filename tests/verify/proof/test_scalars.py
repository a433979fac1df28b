"""The proofs of scalar arithmetic, and faults that they must not let by."""

import re
from dataclasses import replace

import pytest

from limbsmith.generator.arithmetic import barrett, short_division
from limbsmith.generator.curves.curve25519 import static_key
from limbsmith.generator.curves.fourq import protected, scalars
from limbsmith.generator.curves.fourq.lattices import ALIGNED, PLAIN
from limbsmith.generator.dsl.lemmas import Lemma
from limbsmith.generator.dsl.numbers import Number, Sum
from limbsmith.verify.proof.prover import Prover
from limbsmith.verify.proof.tactics import binary_gcd
from limbsmith.verify.specs.curve25519 import reblinding
from limbsmith.verify.specs.curve25519.reference import ORDER
from limbsmith.verify.specs.hints import BinaryGcd, Deduction, HenselDivision
from tests.support.libraries import FR5969, M4, MEGA
from tests.support.proofs import changed, code_with, verdict_of

FEATURES = "fourq-ecdh,schnorrq,fourq-protected,ed25519,x25519-protected"
KERNELS = (
    "scalar_product",
    *(
        f"{x}_{y}"
        for x in ("fourq", "ed25519")
        for y in ("scalar_reduce", "scalar_muladd", "odd_residue")
    ),
    *(f"fourq_{x}" for x in ("scalar_negate", "scalar_over_56", "share_sub", "decompose")),
    *("fourq_mask_parts", "fourq_remove_offset", "fourq_decompose_aligned"),
    *(f"x25519_{x}" for x in ("eighth", "refresh_factor", "small_factor", "hensel_divide")),
    *("x25519_negated_ratio", "x25519_reblind"),
)
CALLEES = {
    "x25519_reblind": (
        *("scalar_product", "ed25519_scalar_reduce", "ed25519_scalar_muladd"),
        *("x25519_hensel_divide", "x25519_negated_ratio"),
    )
}


def code(target, *names):
    return code_with(target, *CALLEES.get(names[0], ()), *names, features=FEATURES)


@pytest.mark.parametrize(
    ("target", "names"),
    [
        (M4, KERNELS),
        (FR5969, ("fourq_scalar_reduce", "x25519_hensel_divide")),
        (MEGA, ("x25519_small_factor", "x25519_hensel_divide")),
    ],
)
def test_the_kernels_are_proved(target, names):
    prover = Prover(code(target, *names))
    assert [x for x in map(prover.verdict, names) if x.status != "proved"] == []


def never_subtracts(x, modulus):
    return x.assume(Lemma.CANONICAL, modulus - 1)


def keeps_the_modulus(x, modulus):
    """Wrong only if x is the modulus."""
    _, borrow = x.wrapping_minus(modulus + 1, len(x))
    taken = (borrow ^ x.b.ones).repeated(len(x)) & modulus
    return never_subtracts(x.wrapping_minus(taken, len(x))[0], modulus)


def estimate(change):
    def shorten(x, modulus):
        quotient = Sum.of(x[7:], change(2**288 // modulus)).total()[2:]
        rest = Sum.of(quotient, -modulus % 2**256) + Sum.of(x)
        return rest.modulo(8).assume(Lemma.BARRETT, 2 * modulus - 1)

    return shorten


def one_short(x, modulus, shorten=barrett.shorten):
    return (shorten(x, modulus) + modulus).assume(Lemma.BARRETT, 2 * modulus - 1)


def too_few_newton_steps(a):
    y = a
    for _ in range(3):
        error = Number.constant(a.b, 2).wrapping_minus(Sum.product(a, y, [(0, 0, "")]).modulo(1), 1)
        y = Sum.product(y, error[0], [(0, 0, "")]).modulo(1)
    return y


def test_another_good_estimate_is_proved(monkeypatch):
    monkeypatch.setattr(barrett, "shorten", estimate(lambda reciprocal: reciprocal - 1))
    name = "fourq_scalar_reduce"
    assert verdict_of(code(M4, name), name).status == "proved"


ROUNDING = (PLAIN.rounding[0] - 1, *PLAIN.rounding[1:])
BASIS = (*protected.POSITIVE_BASIS[:3], protected.POSITIVE_BASIS[0])


@pytest.mark.parametrize(
    ("name", "owner", "attribute", "wrong", "complaint"),
    [
        ("ed25519_scalar_reduce", barrett, "below", never_subtracts, "r is not shown to be"),
        ("fourq_scalar_reduce", barrett, "below", keeps_the_modulus, "r is not shown to be"),
        (
            "fourq_share_sub",
            barrett,
            "below",
            keeps_the_modulus,
            "r is not shown to be [<≤]",
        ),
        (
            "fourq_scalar_reduce",
            barrett,
            "shorten",
            one_short,
            "r is not shown to be [<≤]",
        ),
        ("fourq_scalar_reduce", barrett, "shorten", estimate(lambda x: x + 1), "too large"),
        ("x25519_hensel_divide", short_division, "_reciprocal", too_few_newton_steps, "cancel"),
        ("x25519_reblind", static_key, "ORDER", ORDER - 2, "call x25519_hensel_divide"),
        (
            "fourq_decompose",
            scalars,
            "PLAIN",
            replace(PLAIN, rounding=ROUNDING),
            "does not hold|a floor",
        ),
        ("fourq_decompose_aligned", scalars, "ALIGNED", replace(ALIGNED, unit=PLAIN.unit), "part"),
        ("fourq_mask_parts", protected, "POSITIVE_BASIS", BASIS, "congruent"),
    ],
)
def test_a_planted_fault_is_not_proved(monkeypatch, name, owner, attribute, wrong, complaint):
    monkeypatch.setattr(owner, attribute, wrong)
    monkeypatch.setattr("limbsmith.verify.proof.tactics.counterexample.STEPS", 0)
    verdict = verdict_of(code(M4, name), name)
    assert not verdict.passed and f"\nat ls_{name}+" in verdict.detail
    assert re.search(complaint, verdict.detail)


@pytest.mark.parametrize(
    ("name", "pattern", "mask", "complaint"),
    [
        (
            "fourq_odd_residue",
            r"eor\S* \w+, \w+, #1$",
            1 << 16,
            "not shown to meet its specification",
        ),
        ("x25519_negated_ratio", r"movs \w+, #0x7f", 8, "in 119 passes"),
        ("x25519_negated_ratio", r"sbcs", 0xC0, "step of the binary gcd"),  # compares top words
    ],
)
def test_a_changed_instruction_is_not_proved(monkeypatch, name, pattern, mask, complaint):
    monkeypatch.setattr("limbsmith.verify.proof.tactics.counterexample.STEPS", 0)
    verdict = verdict_of(changed(code(M4, name), name, pattern, mask), name)
    assert not verdict.passed and complaint in verdict.detail


def test_a_missing_subtraction_is_refuted_with_an_input(monkeypatch):
    monkeypatch.setattr(barrett, "below", never_subtracts)
    verdict = verdict_of(code(M4, name := "ed25519_scalar_reduce"), name)
    assert verdict.status == "refuted" and "for wide = " in verdict.detail


def test_the_argument_for_the_gcd_can_fail(monkeypatch):
    monkeypatch.setattr(binary_gcd, "STEPS", (*binary_gcd.STEPS[:2], lambda g, h: (h + g, g)))
    assert not binary_gcd.gives_ratio.__wrapped__(127, 64)


def verdict_under(name, **changes):
    """With some fields of its specification changed."""
    built = code(M4, name)
    built.specifications = built.specifications | {
        name: replace(built.specifications[name], **changes)
    }
    return Prover(built, 5, search=False).on_premise(name)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "claim"),
    [
        ("fourq_odd_residue", lambda c, r, k: r[0] % 4 == 1),
        ("fourq_decompose", lambda c, r, k: r[0] < 2**63),
        ("x25519_hensel_divide", lambda c, r, x, a: r[1] == 0),
        ("x25519_negated_ratio", lambda c, r, *_: r[0] >= 1),
        ("x25519_reblind", lambda c, r, *_: r[0] > 0),
    ],
)
def test_a_tactic_does_not_stand_in_for_the_specification(name, claim):
    verdict = verdict_under(name, claim=claim)
    assert not verdict.passed and re.search(
        "not follow from|meet its spec|Z3|no proof", verdict.detail
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("x25519_hensel_divide", BinaryGcd()),
        ("x25519_small_factor", HenselDivision()),
        ("x25519_hensel_divide", Deduction(lambda d, x, a: ([x, a], []))),
    ],
)
def test_a_wrong_hint_only_makes_the_proof_fail(name, hint):
    assert verdict_under(name, hint=hint).status == "unproved"


def asserts_the_result(d, x, divisor, factor):
    outputs, _ = reblinding.argument(d, x, divisor, factor)
    return outputs, [x != x + 0 * divisor]


def supposes_too_much(d, x, divisor, factor):
    d.suppose(divisor > 5)
    return reblinding.argument(d, x, divisor, factor)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("argument", "complaint"),
    [
        (lambda d, x, *_: d.follows(x > 0, d.bounds(x)), "does not follow"),
        (lambda d, x, *_: d.follows(x > 0, x > 1), "what it has not shown"),
        (lambda d, x, *_: d.bezout({2: 1}, x), "does not follow"),
        (lambda d, x, *_: d.bezout({9: 1}, x, d.suppose(x == 3)), "takes 9 for a prime"),
        (lambda d, x, a, _: d.call("x25519_hensel_divide", 5, a), "not seen to call"),
        (lambda d, x, *_: ([x], []), "not what its argument says"),
        (asserts_the_result, "what it has not shown"),
        (supposes_too_much, "not follow from|Z3|no proof"),
    ],
)
def test_each_step_of_an_argument_is_checked(argument, complaint):
    verdict = verdict_under("x25519_reblind", hint=Deduction(argument))
    assert not verdict.passed and re.search(complaint, verdict.detail)
