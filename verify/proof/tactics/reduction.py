"""Proves a reduction that estimates a quotient, such as Barrett's, for any odd modulus m.

The code computes only the low words of x − q·m, since it knows that the remainder is short, and so
it drops carries that are not 0. Those words are shown to be congruent, modulo a power of two, to a
whole number x − q·m that fits them. So they are that number. The run then goes on with a new atom
in their place, of which the proof knows the interval and that it is congruent to x.

Which words hold the remainder is a guess. A wrong guess gives a number that does not fit.
"""

from collections.abc import Collection, Iterable, Sequence

from limbsmith.verify.specs.kernel import EXACT
from ..algebra.carries import settle
from ..algebra.forms import Form, polynomial
from ..algebra.modular import expand, lifted
from ..algebra.residues import Ring
from ..execution.image import counts_of
from ..execution.run import Inputs, inputs_of
from ..execution.values import SECRET, Unproved, Value
from .checkpoints import Loop, results, state, write
from .obligations import Inapplicable, Proof, SymbolicRun


def prove_long_division(proof: Proof) -> None:
    """Each pass of a loop brings down one limb of the only input, and leaves a remainder."""
    inputs, size, buffers = _only_case(proof), proof.code.limb_bits // 8, inputs_of(proof.kernel)
    loop, run = Loop(proof), SymbolicRun(proof, inputs)
    if len(buffers) != 1 or (head := buffers[0].shape.size - size * loop.passes) <= 0:
        raise Inapplicable
    region = run.regions[buffers[0].name]
    limbs = [region.get(size * n, size) for n in range(loop.passes)]
    rest, start = region.get(size * loop.passes, head), 0
    for done in loop.stops(run):
        if done:
            rest = rest * 256**size + limbs[-done]
            held = {place: x for place, x in state(run) if type(x) is Form}
            atoms = {max(x.terms) for x in held.values() if max(x.terms) >> 1 >= start}
            # An early pass has no such words if its quotient is certainly 0.
            if words := _remainder_words(proof, sorted(atoms, reverse=True), atoms):
                rest, renamed = _name_remainder(proof, words, rest)
                for place, x in held.items():
                    if x in renamed:
                        write(run, place, renamed[x])
                    elif proof.algebra.redefined & x.terms.keys():  # a carry taken as dropped
                        write(run, place, SECRET)
        start = len(proof.algebra.nodes)
    if not proof.meanings:
        raise Inapplicable
    run.run()
    proof.expect(run)


def prove_short_division(proof: Proof) -> None:
    """One estimate leaves the remainder of what the specification computes, which is linear."""
    inputs, algebra = _only_case(proof), proof.algebra
    x, run = _linear_specification(proof, inputs), SymbolicRun(proof, inputs)
    start = len(algebra.nodes)
    run.run()
    bounder = proof.bounder(*results(run))
    intervals = [*zip(algebra.low, algebra.high, strict=True)]
    tops = [2 * index + 1 for index in settle(bounder)]
    used = {atom for atom in bounder.live if atom >> 1 >= start}
    if not (words := _remainder_words(proof, tops, used)):
        raise Inapplicable
    algebra.rename_remainders(_name_remainder(proof, words, x)[1])
    # With the intervals that the first run had, the second makes the same cuts, and so meets them.
    for atom, (low, high) in enumerate(intervals):
        algebra.low[atom] = min(algebra.low[atom], low)
        algebra.high[atom] = max(algebra.high[atom], high)
    (run := SymbolicRun(proof, inputs)).run()
    proof.expect(run)


def _only_case(proof: Proof) -> Inputs:
    specification = proof.specification
    if counts_of(proof.kernel) or not specification.function or specification.modulus == EXACT:
        raise Inapplicable
    inputs, *others = proof.cases([])
    if others:
        raise Inapplicable
    return inputs


def _linear_specification(proof: Proof, inputs: Inputs) -> Value:
    """The first number of the specification's function as a form, with its least factors."""
    algebra, m = proof.algebra, proof.specification.modulus
    residue, x = proof.meaning(proof.kernel, inputs)(Ring(algebra, m, proof.budget))[0], 0
    for powers, factor in residue.terms.items():
        if sum(exponent for _, exponent in powers) > 1:
            raise Inapplicable
        x += algebra.form(dict(powers), 1 - len(powers)) * ((factor + m // 2) % m - m // 2)
    return x


def _remainder_words(proof: Proof, tops: Iterable[int], used: Collection[int]) -> list[int]:
    """The words of the first number that ends in one of these atoms and is as long as the modulus.

    A lower word is one whose carry leads to the top word, although the word itself does not.
    """
    algebra, least = proof.algebra, proof.specification.modulus.bit_length()
    most = least + 1 + -(least + 1) % proof.code.limb_bits  # twice the modulus, in whole limbs
    for top in (atom for atom in tops if atom % 2 and algebra.nodes[atom >> 1].kind == "cut"):
        cone = algebra.cone([{(top,): 1}])
        lower = (x + 1 for x in cone if x % 2 == 0 and x + 1 in used and x + 1 not in cone)
        words = [top, *sorted(lower, reverse=True)][: most // algebra.nodes[top >> 1].bits]
        if sum(algebra.nodes[atom >> 1].bits for atom in words) >= least:
            return words[::-1]
    return []


def _name_remainder(
    proof: Proof, words: Sequence[int], x: Value
) -> tuple[Value, dict[Value, Value]]:
    """Shows that the words hold x − q·m. Gives a new atom for that, and its word for each."""
    algebra, m = proof.algebra, proof.specification.modulus
    sizes = {algebra.form({atom: 1}): algebra.nodes[atom >> 1].bits for atom in words}
    number, bits, at = 0, 0, algebra.blame(words)
    for word, size in sizes.items():
        number, bits = number + word * (1 << bits), bits + size
    bounder = proof.settled(number, x)
    low, high = bounder.span(polynomial(lifted(algebra, number, bits, x, m, proof.budget)))
    if low < 0 or high >> bits:
        raise Unproved("its quotient may be too large, or too small", at)
    # The new atom is half of the remainder if that is always odd, so that a claim can see it.
    odd = int(not expand(algebra, number - 1, 1, proof.budget))
    atom = algebra.atom(("remainder", number), 0, high >> odd)
    factor = pow(2, -odd, m)
    proof.meanings[(*atom.terms,)] = lambda ring: [ring.normal(polynomial((x - odd) * factor))]
    rest = above = atom * (1 << odd) + odd
    renamed = {}
    for word, size in sizes.items():
        above, renamed[word] = divmod(above, 1 << size)
    return rest, renamed
