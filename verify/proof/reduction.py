"""Proofs of the kernels that reduce a scalar by estimating a quotient, in words that wrap round."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import gcd

from generator.curves.fourq.constants import BASIS, OFFSET, ROUNDING
from verify.proof.algebra import polynomial
from verify.proof.bounds import Bounder
from verify.proof.correctness import Proof, Symbolic
from verify.proof.cpu import HOME
from verify.proof.execution import Execution, Inputs
from verify.proof.modular import expand, is_floor, unwrapped
from verify.proof.places import Loop, Places, results, settled
from verify.proof.relaxation import Relaxation
from verify.proof.residues import Residue, Ring
from verify.proof.scalars import EIGENVALUES, PART, part_range
from verify.proof.values import Unproved, Value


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
    size, most = proof.subject.limb_bits // 8, 2 * order - 1

    def guess(inputs: Inputs, done: int) -> list[set[int]]:
        rest = (inputs["wide"][0] >> 8 * size * (loop.passes - done)) % order
        return [{rest, rest + order}]

    places = Places(proof, loop.stops, guess, bits := _padded(most, 8 * proof.left.word))
    (inputs,) = proof.cases([])
    run, rest = Symbolic(proof, inputs), 0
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
    (run := Symbolic(proof, inputs)).run()
    (words,), ((name, cell, _, at),) = results(run), run.outputs()
    assert specification.function
    x = specification.function(*(number for (number,) in inputs.values()))
    settled(proof, words, x)
    whole, lost = unwrapped(
        algebra, words, bits := _padded(cell.max, proof.subject.limb_bits), x, order
    )
    z, total = Relaxation(algebra, [words, whole, lost], proof.deadline), words + lost
    if not z.holds(z.less(total, whole + 2**bits), z.less(whole, total + 2**bits)):
        raise (
            Unproved(f"{name} may have wrapped round", at) if lost == 0 else _lost(proof, lost, at)
        )
    z.assume(z.at_most(total, whole), z.at_most(whole, total))
    if lost != 0 and not z.holds(z.less(lost, gcd(*polynomial(lost).values()))):
        raise _lost(proof, lost, at)
    if not z.holds(
        z.less(words, min(order, cell.max + 1) if specification.reduced else cell.max + 1)
    ):
        raise Unproved(f"{name} is not shown to be within its bound", at)
    if odd and not z.holds(z.odd(words)):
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
            yield (
                (0 if j else k)
                + OFFSET[j]
                - sum(t * b for t, b in zip(floors, column, strict=True))
            )

    places = Places(proof, _first_output, guess, 64)
    k = sum(algebra.atom(("k", n), 0, 255) * 256**n for n in range(32))
    run = Symbolic(proof, {"k": [k]})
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
