"""Divides a kernel's counts into cases that cover them all, and proves each case."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, product
from math import prod

from limbsmith.generator.dsl.signature import Count, Kernel
from limbsmith.verify.specs.plain.flow import OtherBlocks
from limbsmith.verify.specs.plain.integers import statement_of
from limbsmith.verify.specs.plain.source import at_line, first_line
from limbsmith.verify.specs.plain.terms import Unfollowed
from limbsmith.verify.specs.plain.tracing import check_trace, trace, varying_of
from ...algebra.forms import ends_of
from ...execution.budget import Budget
from ...execution.image import LinkedCode, counts_of
from ...execution.run import count_choices, footprint
from ...execution.values import Inconclusive, Refuted, Unproved
from ..choice import needs_numbers
from .invariants import MAX_BLOCK
from .lengths import Lengths
from .loops import Again, Induction, Loops
from .runs import Case, StatedProof, Way
from .translation import Untranslated

FEW = 64  # values of a count, which are then taken one at a time
PATIENCE = 10.0  # seconds of work for one question to Z3, when less has not been enough
MAX_MODULI = 3  # that are tried as a way's
UNFOLLOWED = "the prover cannot follow its specification"
MAX_CASES = 5000
DEPTH = 8000  # of Python's calls: a term's operands are translated by recursion


@dataclass
class Blocks:
    """A count is taken as size·n + left, with n unknown from `least` up."""

    size: int = 1
    least: int = 1


@dataclass
class Cases:
    code: LinkedCode
    kernel: Kernel
    budget: Budget
    callees: set[str] = field(default_factory=set)
    failed: list[tuple[Case, StatedProof]] = field(default_factory=list)  # for the search
    blocks: dict[str, Blocks] = field(default_factory=dict)
    _loops: Loops = field(default_factory=dict)
    _way: Way | None = None  # the one that last worked

    def prove(self) -> None:
        """Raises `Unproved` unless it meets its specification whenever its callees meet theirs."""
        counts = counts_of(self.kernel)
        self.blocks = {x.name: Blocks() for x in counts}
        with deep_recursion():
            while True:
                choices = [[*self._values(x)] for x in counts]
                if prod(map(len, choices)) > MAX_CASES:
                    raise Inconclusive("its lengths make too many cases: split it into kernels")
                try:
                    for values in product(*choices):
                        self._prove_case(dict(zip(self.blocks, values, strict=True)))
                except _OtherCases:
                    self._loops.clear()
                else:
                    return

    @property
    def scope(self) -> str:
        """What a proof has covered, in words."""
        names = [x.name for x in counts_of(self.kernel)]
        return f"for every {' and '.join(names)}" if names else ""

    def _first_way(self, case: Case) -> Way:
        """The fields that are just below a power of two are the ones that need no whole numbers."""
        fields = {x.modulus for x in self.code.specifications.values()}
        moduli = self._gather(case, Way())[0].moduli[::-1]
        self.failed.clear()
        return Way(next((m for m in moduli if m not in fields or needs_numbers(m)), 0))

    def _values(self, count: Count) -> Iterator[int | Lengths]:
        """Each value of the count is in just one of these. A buffer fits the address space."""
        size, least = self.blocks[count.name].size, self.blocks[count.name].least
        entries = [x.entry.size for x in varying_of(self.kernel).values() if x.length == count.name]
        most = (
            min(count.max, (self.code.cpu({}).space - 1) // max(entries)) if entries else count.max
        )
        least = max(least, -(-count.min // size))
        if most < FEW or most // size < least + 8:
            yield from range(count.min, most + 1)
            return
        yield from (Lengths(size, left, least, (most - left) // size) for left in range(size))
        yield from range(count.min, size * least)

    def _prove_case(self, case: Case) -> None:
        """In the way that last worked, and then in each other that might. Patience comes last."""
        ways = [self._way or self._first_way(case)]
        failures, patient = list[Unproved](), list[Way]()
        for way in chain(ways, patient):
            try:
                self._attempt(case, way, ways)
            except Refuted:
                raise
            except Unproved as failure:
                failures.append(failure)
                if way.patience < PATIENCE and self.failed[-1][1].matching.gave_up:
                    patient.append(replace(way, patience=PATIENCE))
            else:
                self._way = way
                return self.failed.clear()
        if isinstance(failures[0], Untranslated):
            line = first_line(statement_of(self.kernel).function)
            failures[0].args = (f"{UNFOLLOWED}\n{at_line(*line, str(failures[0]))}",)
        if case:
            counts = ", ".join(f"{name} = {x}" for name, x in case.items())
            failures[0].args = (f"for {counts}: {failures[0]}",)
        raise failures[0]

    def _attempt(self, case: Case, way: Way, ways: list[Way]) -> None:
        """It adds to `ways` those that might do better."""
        proof, induction = self._gather(case, way)
        others = [replace(way, rank=n) for n in range(induction.ranks)]
        if not case and statement_of(self.kernel).body:
            others.append(replace(way, by_body=True))
        others += (replace(way, modulus=m) for m in (0, *proof.moduli[-MAX_MODULI:]))
        if proof.has_used_statements or way.runs_callees:
            others.append(replace(way, runs_callees=not way.runs_callees))
        ways += [x for x in dict.fromkeys(others) if x not in ways and x.patience < PATIENCE]
        proof.discharge()
        if way.by_body:
            self._compare_body(way)
        self.callees |= proof.callees
        sampled = count_choices(self.code, self.kernel)
        if induction.stack > max(footprint(self.code, self.kernel, x).stack for x in sampled):
            raise Inconclusive("it takes more stack at some lengths than at the short ones")

    def _gather(self, case: Case, way: Way) -> tuple[StatedProof, Induction]:
        while True:
            proof = StatedProof(self.code, self.kernel, case, way, self.budget)
            self.failed.append((case, proof))
            try:
                traced = trace(self.kernel, proof.terms, proof.inputs, way.by_body)
                if not way.by_body:
                    check_trace(traced, proof.terms, proof.inputs)
                (induction := Induction(proof, traced, self._loops)).run()
            except Again:
                self.failed.pop()
            except OtherBlocks as other:
                self.failed.clear()
                self._lengthen(next(x for x, y in proof.blocks.items() if y is other.blocks), other)
                raise _OtherCases from None
            except Unfollowed as error:
                raise Inconclusive(f"{UNFOLLOWED}\n{error}") from None
            else:
                return proof, induction

    def _compare_body(self, way: Way) -> None:
        """The code gives what the body's terms do. Those must be what the specification's are."""
        proof = StatedProof(self.code, self.kernel, {}, replace(way, modulus=0), self.budget)
        self.failed.append(({}, proof))
        body, stated = (trace(self.kernel, proof.terms, proof.inputs, x) for x in (True, False))
        check_trace(stated, proof.terms, proof.inputs)
        for name, numbers in stated.results.items():
            for ours, wanted in zip(body.results[name], numbers, strict=True):
                value = proof.matching.form(ours.value)
                proof.want(value, wanted, ends_of(value)[1], -1)
        proof.requirements += stated.requirements
        proof.discharge()

    def _lengthen(self, name: str, other: OtherBlocks) -> None:
        blocks = self.blocks[name]
        longer = Blocks(blocks.size * other.longer, max(blocks.least, other.least))
        if longer == blocks or longer.size * longer.least > 2 * MAX_BLOCK:
            raise Inconclusive(
                f"no size of block suits both its loops over {name} and its specification's"
            )
        self.blocks[name] = longer


class _OtherCases(Exception):
    """The counts must be divided afresh."""


@contextmanager
def deep_recursion() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, DEPTH))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
