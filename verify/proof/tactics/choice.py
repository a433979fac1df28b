"""Chooses the tactic for a kernel, by the form of its specification and of its code."""

from contextlib import suppress

from limbsmith.generator.dsl.signature import Kernel
from limbsmith.verify.specs.common.divsteps import Batch
from limbsmith.verify.specs.common.fields import Power, SquareRoot
from limbsmith.verify.specs.hints import BinaryGcd, Deduction, HenselDivision, LatticeRounding
from ..bits.bitwise import BitProof
from ..execution.budget import Budget
from ..execution.image import LinkedCode
from ..execution.run import count_choices, inputs_of
from ..execution.values import Inconclusive, Unproved
from .binary_gcd import prove_binary_gcd
from .deduction import prove_by_deduction
from .divsteps.batch import prove_batch
from .divsteps.inversion import calls_batches, prove_inversion
from .exponents import prove_power, prove_square_root
from .hensel import prove_hensel_division
from .induction import prove_by_induction
from .lattice import prove_rounding
from .obligations import CarryLost, Inapplicable, Proof, SymbolicRun
from .reduction import prove_long_division, prove_short_division

MAX_GAP = 2**16


def prove_specification(code: LinkedCode, kernel: Kernel, budget: Budget) -> None:
    """Raises `Unproved` unless the kernel meets it whenever its callees meet theirs."""
    if not (specification := code.specifications.get(kernel.name)):
        raise Inconclusive("it has no specification")
    if specification.equations:
        if specification.reduced or specification.accepted:
            raise Inconclusive("its equations must stand alone")
        return BitProof(code, kernel, budget).prove()
    if kernel.returns and not specification.claim:
        raise Inconclusive("the bit that it returns has no specification")
    if specification.modulus % 2 == 0:
        raise Inconclusive("the prover needs an odd modulus")
    only_calls = isinstance(specification.claim, Power | SquareRoot)
    by_numbers = not (specification.hint or only_calls) and needs_numbers(specification.modulus)
    if by_numbers and specification.reduced and _has_long_input(kernel, specification.modulus):
        with suppress(Inapplicable, Unproved):  # whole numbers would take many times as long
            prove_long_division(proof := Proof(code, kernel, budget))
            return proof.discharge()
    proof = Proof(code, kernel, budget, by_numbers)
    try:
        _follow_specification(proof)
    except Inapplicable:
        raise Unproved("its code does not have the form that its hint needs") from None
    except CarryLost as failure:
        multiplies = any(node.kind == "product" for node in proof.algebra.nodes)
        if multiplies and by_numbers:
            raise  # the tactics for divisions take only linear functions
        if multiplies and proof.algebra.selectors and not specification.hint:
            return _follow_specification(Proof(code, kernel, budget, by_numbers=True))
        _try_divisions(code, kernel, budget, failure)
    return None


def needs_numbers(modulus: int) -> bool:
    """Just below a power of two, a modulus leaves the bounds to the intervals of single words."""
    return (1 << modulus.bit_length()) - modulus > MAX_GAP


def _has_long_input(kernel: Kernel, modulus: int) -> bool:
    """Whether its only input is at least half as long again as the modulus."""
    inputs = inputs_of(kernel)
    return len(inputs) == 1 and 2 * 8 * inputs[0].shape.size >= 3 * modulus.bit_length()


def _follow_specification(proof: Proof) -> None:
    claim = proof.specification.claim
    match proof.specification.hint:
        case LatticeRounding() as hint:
            prove_rounding(proof, hint)
        case HenselDivision():
            prove_hensel_division(proof)
        case BinaryGcd():
            prove_binary_gcd(proof)
        case Deduction() as hint:
            prove_by_deduction(proof, hint)
        case None if isinstance(claim, Batch):
            prove_batch(proof, claim)
        case None if isinstance(claim, Power):
            prove_power(proof, claim)
        case None if isinstance(claim, SquareRoot):
            prove_square_root(proof, claim)
        case None if calls_batches(proof):
            prove_inversion(proof)
        case None if proof.specification.iterated:
            prove_by_induction(proof)
        case None:
            for counts in count_choices(proof.code, proof.kernel, every=True):
                for inputs in proof.cases(counts):
                    (run := SymbolicRun(proof, inputs)).run()
                    proof.expect(run)
    proof.discharge()


def _try_divisions(code: LinkedCode, kernel: Kernel, budget: Budget, first: Unproved) -> None:
    """The code may drop its carries on purpose. Each tactic starts from nothing."""
    reasons = []
    for tactic in prove_long_division, prove_short_division:
        try:
            tactic(proof := Proof(code, kernel, budget))
            return proof.discharge()
        except Inapplicable:
            continue
        except Unproved as failure:
            reasons.append(f"; and if it is a division, {failure}")
    raise Unproved("".join([str(first), *reasons[:1]]), first.at)
