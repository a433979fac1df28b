"""Specifications that are false of their kernel, each in a way that a tactic could overlook."""

from dataclasses import replace

import pytest
import z3

from limbsmith.verify.proof.algebra.claims import Conditions
from limbsmith.verify.proof.execution.run import count_choices
from limbsmith.verify.proof.prover import Prover
from limbsmith.verify.proof.tactics.theorems import follows
from limbsmith.verify.specs.kernel import EXACT
from tests.support.libraries import M4
from tests.support.proofs import code_with


def code_under(name, *callers, **changes):
    code = code_with(M4, name, *callers)
    changed = replace(code.specifications[name], **changes)
    code.specifications = code.specifications | {name: changed}
    return code


def verdict_under(name, **changes):
    return Prover(code_under(name, **changes), 5, search=False).on_premise(name)[0]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"function": lambda a, n: a ** (2 * n)}, "n = 3 is not its step repeated"),
        ({"claim": lambda c, r, a, n: c.all(n == 1)}, "only a function"),
    ],
)
def test_induction_checks_the_specification_for_each_count(changes, complaint):
    assert complaint in verdict_under("fp25519_sqr_n", **changes).detail


@pytest.mark.slow
def test_congruent_is_not_taken_for_equal():
    assert verdict_under("scalar_product").passed
    verdict = verdict_under("scalar_product", function=lambda a, b, c: a * b + c + EXACT)
    assert "too long to compare exactly" in verdict.detail


def test_no_part_of_a_claim_is_lost_to_python():
    verdict = verdict_under("fp25519_add", claim=lambda c, r, *_: r[0] + 0 == r[0] and r[0] < 0)
    assert "must use c.all" in verdict.detail


def test_a_congruence_that_is_not_shown_is_not_taken_for_false():
    def claim(c, r, a, b):
        return c.implies(c.congruent(a, [c.residue(b[0])]), r[0] < 0)

    assert "not shown to meet" in verdict_under("fp25519_add", claim=claim).detail


def test_two_coprime_pairs_do_not_share_their_factors():
    x, y = z3.Ints("x y")
    both = Conditions.coprime(x, y), Conditions.coprime(x + y, y)
    assert not follows(z3.BoolVal(False), *both, x == 2, y == 3)


def test_equations_do_not_pass_for_a_reduction():
    verdict = verdict_under("fourq_recode", reduced=True, modulus=3)
    assert "stand alone" in verdict.detail


@pytest.mark.slow
def test_a_contract_for_some_cases_is_not_used_for_all():
    caller, other = "ed25519_scalar_muladd", "ed25519_scalar_reduce"
    code = code_under("scalar_product", other, caller, modulus=3, cases=lambda *_: [{}])
    assert "is proved only" in Prover(code, search=False).on_premise(caller)[0].detail


def test_the_calls_and_the_path_are_checked_for_every_count():
    code = code_under("fp25519_sqr_n", iterated=False)
    kernel = code.kernels["fp25519_sqr_n"]
    assert len(count_choices(code, kernel)) == kernel.parameters[-1].max
