"""Proofs of the kernels that divide a scalar by a short odd number.

Here the code is shown to take the steps of a method. number_theory.py shows the method right.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from limbsmith.generator.dsl.signature import Kernel
from limbsmith.verify.proof.algebra.equations import Algebra
from limbsmith.verify.proof.algebra.forms import polynomial
from limbsmith.verify.proof.algebra.modular import expand
from limbsmith.verify.proof.algebra.relaxation import Relaxation
from limbsmith.verify.proof.algebra.residues import Ring
from limbsmith.verify.proof.execution.image import cells
from limbsmith.verify.proof.execution.run import Inputs, inputs_of, outputs_of
from limbsmith.verify.proof.execution.values import Secret, Unproved, Value, as_data, field
from limbsmith.verify.proof.tactics import number_theory
from limbsmith.verify.proof.tactics.checkpoints import Loop, NumberLocations, results, settled
from limbsmith.verify.proof.tactics.number_theory import GCD_STEPS, LONG, SHORT
from limbsmith.verify.proof.tactics.obligations import Proof, SymbolicRun
from limbsmith.verify.specs.curve25519.reference import ORDER
from limbsmith.verify.specs.kernel import EXACT


def _is_word_of(algebra: Algebra, atoms: range, atom: int, _: int) -> bool:
    return atom in atoms and algebra.nodes[atom >> 1].kind == "cut"


def prove_hensel_division(proof: Proof) -> None:
    """quotient·a − rest·2^256 is made of the limbs that the passes drop, and those are x's."""
    algebra, loop, bits = proof.algebra, Loop(proof), proof.code.limb_bits
    (inputs,) = proof.cases([])
    run = SymbolicRun(proof, inputs)
    starts = [2 * len(algebra.nodes) for _ in loop.stops(run)]  # the first atom of each pass
    run.run()
    (quotient, rest), (x,), a = results(run), inputs["x"], inputs["a"][0] | 1
    limbs = [field(x, at, bits) for at in range(0, 256, bits)]
    settled(proof, quotient, rest, a, *limbs)
    ring = Ring(algebra, EXACT, proof.budget)
    q, r, divisor = (ring.normal(polynomial(value)) for value in (quotient, rest, a))
    dropped: list[Value] = [0] * len(limbs)
    for powers, factor in (q * divisor - r * LONG).terms.items():
        if [exponent for _, exponent in powers] != [1] or factor >= LONG or factor.bit_count() > 1:
            at = algebra.blame(atom for atom, _ in powers)
            raise Unproved("its rest is not shown to be what its quotient leaves", at or loop.tail)
        n = (factor.bit_length() - 1) // bits
        dropped[n] += algebra.form({powers[0][0]: factor >> bits * n})
    for n, (low, limb) in enumerate(zip(dropped, limbs, strict=True)):
        # What earlier passes left is not looked into: a digit is right whatever that is.
        earlier = range(starts[0], starts[min(n, loop.passes)])
        difference = expand(algebra, low - limb, bits, partial(_is_word_of, algebra, earlier))
        if difference or algebra.span(polynomial(low))[1] >> bits:
            raise Unproved("a digit is not shown to cancel a limb of x", loop.tail)


def _gcd_states(inputs: Inputs, passes: int) -> list[set[int]]:
    (u,), (g,), a = inputs["x"], inputs["y"], inputs["a"][0] | 1
    h, v = a, 0
    for _ in range(passes):
        step = GCD_STEPS[g % 2 * (1 + (g < h))]
        (g, h), (u, v) = step(g, h), step(u, v)
        u = (u + a * (u < 0)) % SHORT
        g, u = g // 2, (u + u % 2 * a) // 2
    return [{g}, {h}, {u}, {v}]


def prove_negated_ratio(proof: Proof) -> None:
    """Every pass starts from the same four unknowns, so passes that end alike share a proof."""
    algebra, loop = proof.algebra, Loop(proof)
    places = NumberLocations(proof, loop.stops, _gcd_states, 64)
    (inputs,) = proof.cases([])
    run, (x,), (y,), a = SymbolicRun(proof, inputs), inputs["x"], inputs["y"], inputs["a"][0] | 1
    ends = []
    for _ in loop.stops(run):
        ends.append(tuple(places.numbers(run)))
        places.rename(run, unknowns := [algebra.atom(name, 0, SHORT - 1) for name in "ghuv"])
    run.run()
    (r,), (_, h, u, v) = results(run), unknowns

    z = Relaxation(algebra, [*ends[0], x, y, a], proof.budget)
    if not z.holds(*map(z.equal, ends[0], (y, a, x, 0))):
        raise Unproved("its gcd does not start from y and a", loop.head)
    for end in dict.fromkeys(ends[1:]):
        z = Relaxation(algebra, [*end, *unknowns, a, r], proof.budget)
        z.assume(z.odd(h), z.at_most(u, a - 1), z.at_most(v, a - 1))
        ways = number_theory.gcd_step(z.equal, unknowns, end, a)
        if not z.holds(ways, z.odd(end[1]), z.less(end[2], a), z.less(end[3], a)):
            raise Unproved("a pass is not shown to be a step of the binary gcd", loop.tail)
        if not z.holds(z.equal(r, a - v)):
            raise Unproved("r is not shown to be the negative of what its gcd gives", run.cpu.at)
    if not number_theory.gcd_gives_ratio(loop.passes):
        raise Unproved(f"its gcd may not be done in {loop.passes} passes", loop.tail)


class _Calls(SymbolicRun):
    """Keeps the numbers that go into each callee, and those that come out."""

    def __init__(self, proof: Proof, inputs: Inputs) -> None:
        super().__init__(proof, inputs)
        self._algebra = proof.algebra
        self._made: list[tuple[str, list[Value], list[Value]]] = []

    def use_contract(self, callee: Kernel, arguments: dict[str, Value]) -> None:
        def numbers(buffers: Sequence[Value]) -> list[Value]:
            places = ((arguments[x.name], *at) for x in buffers for at in cells(x.shape))
            return [self._number(address + offset, cell.size) for address, offset, cell in places]

        given = numbers(inputs_of(callee))
        super().use_contract(callee, arguments)
        self._made.append((callee.name, given, numbers(outputs_of(callee))))

    def _number(self, address: Value, size: int) -> Value:
        if self.cpu.in_flash(address):
            return self.cpu.flash(address, size)
        name, offset = self.cpu.memory.locate(address)
        return as_data(self.regions[name].get(offset, size))

    def result_of(self, callee: str, *wanted: Value) -> list[Value]:
        for name, given, returned in self._made:
            if name == callee and all(map(self.equal, given, wanted)):
                return returned
        raise Unproved(f"it is not seen to call {callee} on what it should", self.cpu.at)

    def equal(self, x: Value, y: Value) -> bool:
        """Of two numbers of up to 64 bytes."""
        return not isinstance(x - y, Secret) and not expand(self._algebra, x - y, 512)


def prove_reblinding(proof: Proof) -> None:
    (inputs,) = proof.cases([])
    (run := _Calls(proof, inputs)).run()
    (x,), (divisor,), (factor,) = inputs.values()
    _, x_rest = run.result_of("x25519_hensel_divide", x, divisor)
    _, order_rest = run.result_of("x25519_hensel_divide", ORDER, divisor)
    (multiple,) = run.result_of("x25519_negated_ratio", x_rest, order_rest, divisor)
    (whole,) = run.result_of("scalar_product", multiple, ORDER, x)
    quotient, _ = run.result_of("x25519_hensel_divide", field(whole, 0, 256), divisor)
    (wanted,) = run.result_of("ed25519_scalar_muladd", quotient, factor, 0)
    if not run.equal(results(run)[0], wanted):
        raise Unproved("r is not shown to be the quotient times the factor", run.cpu.at)
    if not number_theory.divides_modulo(ORDER):
        raise Unproved("its method is not shown to divide", run.cpu.at)
