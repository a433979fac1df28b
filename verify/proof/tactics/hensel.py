"""Proves Hensel's division of x, of n bits, by an odd number a: quotient·a = x + rest·2^n.

The normal form of quotient·a − rest·2^n is a sum of the words that the passes drop. Each pass
chooses its digit so that the limb which it drops is that of x, and this is checked modulo a limb.
"""

import z3

from limbsmith.verify.specs.kernel import EXACT
from ..algebra.forms import polynomial
from ..algebra.modular import expand
from ..algebra.residues import Ring
from ..execution.values import Unproved, Value, field
from .checkpoints import Loop, results
from .obligations import Proof, SymbolicRun
from .theorems import as_odd, conclude, numbers_of


def prove_hensel_division(proof: Proof) -> None:
    length, a_bits, quotient_bits, rest_bits = numbers_of(proof, 2, 2)
    algebra, loop, bits = proof.algebra, Loop(proof), proof.code.limb_bits
    if 2 ** (quotient_bits + a_bits) + 2 ** (length + rest_bits) >= EXACT or length % bits:
        raise Unproved("its numbers are too long to compare, or are not whole limbs")
    run = SymbolicRun(proof, inputs := proof.whole_inputs())
    starts = [2 * len(algebra.nodes) for _ in loop.stops(run)]  # the first atom of each pass
    run.run()
    (quotient, rest), ((x,), (a,)) = results(run), inputs.values()
    limbs = [field(x, at, bits) for at in range(0, length, bits)]
    proof.settled(quotient, rest, a | 1, *limbs)
    ring = Ring(algebra, EXACT, proof.budget)
    q, r, divisor = (ring.normal(polynomial(value)) for value in (quotient, rest, a | 1))
    dropped: list[Value] = [0] * len(limbs)
    for powers, factor in (q * divisor - r * 2**length).terms.items():
        if [exponent for _, exponent in powers] != [1] or factor >> length or factor & factor - 1:
            at = algebra.blame(atom for atom, _ in powers)
            raise Unproved("its rest is not shown to be what its quotient leaves", at or loop.tail)
        n = (factor.bit_length() - 1) // bits
        dropped[n] += algebra.form({powers[0][0]: factor >> bits * n})
    for n, (low, limb) in enumerate(zip(dropped, limbs, strict=True)):
        # A digit is right whatever the earlier passes have left, so their words are kept whole.
        earlier = range(starts[0], starts[min(n, loop.passes)])
        kept = {atom for atom in earlier if algebra.nodes[atom >> 1].kind == "cut"}
        difference = expand(algebra, low - limb, bits, proof.budget, kept)
        if difference or algebra.span(polynomial(low))[1] >> bits:
            raise Unproved("a digit is not shown to cancel a limb of x", loop.tail)

    x, a, quotient, rest = z3.Ints("x a quotient rest")
    conclude(proof, [x, a], [quotient, rest], quotient * as_odd(a) == x + rest * 2**length)
