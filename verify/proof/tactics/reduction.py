"""Proofs of the kernels that reduce a scalar by estimating a quotient, in words that wrap round."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import product
from math import gcd

from limbsmith.generator.curves.fourq.constants import BASIS, OFFSET, ROUNDING
from limbsmith.verify.proof.algebra.bounds import Bounder
from limbsmith.verify.proof.algebra.forms import polynomial
from limbsmith.verify.proof.algebra.modular import expand, is_floor, unwrapped
from limbsmith.verify.proof.algebra.residues import Residue, Ring
from limbsmith.verify.proof.execution.cpu import HOME
from limbsmith.verify.proof.execution.run import Execution, Inputs
from limbsmith.verify.proof.execution.values import Unproved, Value
from limbsmith.verify.proof.tactics.checkpoints import Loop, NumberLocations, results, settled
from limbsmith.verify.proof.tactics.obligations import Proof, SymbolicRun
from limbsmith.verify.specs.common.scalars import EIGENVALUES, PART, part_range

MAX_MASKS = 2  # bits that a proof is split on


def _padded(most: int, unit: int) -> int:
    """The bits that a number takes up, in whole units."""
    return -(-most.bit_length() // unit) * unit


def _lost(proof: Proof, lost: Value, otherwise: int) -> Unproved:
    at = proof.algebra.blame(atom for term in polynomial(lost) for atom in term)
    return Unproved("it is not shown to take away a multiple of the order", at or otherwise)


def _within(bounder: Bounder, value: Value, least: int, most: int) -> bool:
    return bounder.at_most(polynomial(-value), -least) and bounder.at_most(polynomial(value), most)


def _residue(value: Value, ring: Ring) -> list[Residue]:
    return [ring.normal(polynomial(value))]


def prove_long_division(proof: Proof) -> None:
    """Each pass brings down a limb, and leaves a congruent number below twice the order."""
    algebra, order, loop = proof.algebra, proof.specification.modulus, Loop(proof)
    size, most = proof.code.limb_bits // 8, 2 * order - 1

    def guess(inputs: Inputs, done: int) -> list[set[int]]:
        rest = (inputs["wide"][0] >> 8 * size * (loop.passes - done)) % order
        return [{rest, rest + order}]

    places = NumberLocations(proof, loop.stops, guess, bits := _padded(most, 8 * proof.left.word))
    (inputs,) = proof.cases([])
    run, rest = SymbolicRun(proof, inputs), 0
    wide = [run.regions["wide"].get(size * n, size) for n in range(loop.passes)]
    for done in loop.stops(run):
        (words,) = places.numbers(run)
        if done:
            x = rest * 256**size + wide[-done]
            bounder = settled(proof, words, x)
            whole, lost = unwrapped(algebra, words, bits, x, order)
            if lost != 0:
                raise _lost(proof, lost, loop.tail)
            if not _within(bounder, whole, 0, most):
                raise Unproved("its quotient may be too large, or too small", loop.tail)
            places.rename(run, [words := algebra.atom(("rest", done), 0, most)])
            proof.calls[(*words.terms,)] = partial(_residue, x)
        rest = words
    run.run()
    proof.expect(run)


def prove_short_division(proof: Proof, odd: bool = False) -> None:
    """One estimate, and then the order is added or not, under a mask."""
    algebra, specification, order = proof.algebra, proof.specification, proof.specification.modulus
    (inputs,) = proof.cases([])
    (run := SymbolicRun(proof, inputs)).run()
    (words,), ((name, cell, _, at),) = results(run), run.outputs()
    assert specification.function
    x = specification.function(*(number for (number,) in inputs.values()))
    bounder, bits = settled(proof, words, x), _padded(cell.max, proof.code.limb_bits)
    whole, lost = unwrapped(algebra, words, bits, x, order)
    most = min(cell.max, order - 1) if specification.reduced else cell.max
    # All that may be lost is bytes above those that it stores. The bound shows that they are 0.
    unit = gcd(2**bits, *polynomial(lost).values())
    if unit <= max(most, algebra.span(polynomial(words))[1]):
        raise _lost(proof, lost, at)
    masks = [atom for term in polynomial(whole) for atom in term if atom in algebra.masks]
    for case in product((0, 1), repeat=len(masks[:MAX_MASKS])):
        span = partial(bounder.span, assumed=dict(zip(masks, case, strict=False)))
        (low, high), (least, greatest) = span(polynomial(words + lost)), span(polynomial(whole))
        low, high = low % 2**bits, high - (low >> bits << bits)  # less a carry that is certain
        if max(high - least, greatest - low) >= 2**bits:
            raise Unproved(f"{name} may have wrapped round", at)
        if min(high, greatest) > most:
            raise Unproved(f"{name} is not shown to be within its bound", at)
    if odd and expand(algebra, words - 1, 1):
        raise Unproved(f"{name} is not shown to be odd", at)


def _first_output(run: Execution) -> Iterator[int]:
    with run.blaming():
        while not run.regions["parts"].bytes and run.cpu.pc != HOME:
            run.cpu.step()
    yield 0


def prove_decomposition(proof: Proof) -> None:
    """Babai's rounding. The code has only the low 64 bits of each floor, and of each sum."""
    algebra = proof.algebra

    def guess(inputs: Inputs, _: int) -> list[set[int]]:
        return [{(inputs["k"][0] * factor >> 256) % PART} for factor in ROUNDING]

    def parts(floors: list[Value]) -> Iterator[Value]:
        for j, column in enumerate(zip(*BASIS, strict=True)):
            near = sum(t * b for t, b in zip(floors, column, strict=True))
            yield (0 if j else k) + OFFSET[j] - near

    places = NumberLocations(proof, _first_output, guess, 64)
    # An atom for each byte, so that the products that it leaves out are whole multiples of 2^320.
    k = sum(algebra.atom(("k", n), 0, 255) * 256**n for n in range(32))
    run = SymbolicRun(proof, {"k": [k]})
    algebra.here = lambda: run.cpu.at
    next(_first_output(run))
    short, at = places.numbers(run), run.cpu.at
    run.run()
    words = results(run)
    floors = [divmod(k * factor, 2**256)[0] for factor in ROUNDING]
    whole = list(parts(floors))
    bounder = settled(proof, *words, *short, *whole)
    if not all(is_floor(algebra, t, 64, k * x, 256) for t, x in zip(short, ROUNDING, strict=True)):
        raise Unproved("a floor is not shown to be that of its product", at)
    if any(expand(algebra, x - y, 64) for x, y in zip(words, parts(short), strict=True)):
        raise Unproved("a part is not shown to be its sum over the basis", run.cpu.at)
    error = sum(x * n for x, n in zip(whole, EIGENVALUES, strict=True)) - k
    congruent = not any(n % proof.specification.modulus for n in polynomial(error).values())
    if not congruent or not all(_within(bounder, x, *part_range(j)) for j, x in enumerate(whole)):
        raise Unproved("its constants are not shown to decompose every scalar", run.cpu.at)
