"""Divides a kernel's counts into cases that cover them all, and proves each case."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod

from limbsmith.generator.dsl.signature import Count, Kernel
from limbsmith.verify.specs.plain.flow import OtherBlocks
from limbsmith.verify.specs.plain.terms import Unfollowed
from limbsmith.verify.specs.plain.tracing import check_trace, trace, varying_of
from ...execution.budget import Budget
from ...execution.image import LinkedCode, counts_of
from ...execution.run import count_choices, footprint
from ...execution.values import Inconclusive, Refuted, Unproved
from .invariants import MAX_BLOCK
from .lengths import Lengths
from .loops import Again, Induction, Loops
from .runs import Case, StatedProof, Way

FEW = 64  # values of a count, which are then taken one at a time
MAX_CASES = 5000
DEPTH = 50_000  # of Python's calls: a term's operands are translated by recursion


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
    _way: Way = field(default_factory=Way)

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
        """In the way that last worked, and then in each other that might."""
        ways, first = [self._way], None
        for way in ways:
            try:
                self._attempt(case, way, ways)
            except Refuted:
                raise
            except Unproved as failure:
                first = first or failure
            else:
                self._way = way
                self.failed.clear()
                return
        assert first
        if case:
            first.args = (f"for {', '.join(f'{name} = {x}' for name, x in case.items())}, {first}",)
        raise first

    def _attempt(self, case: Case, way: Way, ways: list[Way]) -> None:
        while True:
            proof = StatedProof(self.code, self.kernel, case, way, self.budget)
            self.failed.append((case, proof))
            try:
                traced = trace(self.kernel, proof.terms, proof.inputs)
                check_trace(traced, proof.terms, proof.inputs)
                (induction := Induction(proof, traced, self._loops)).run()
            except Again:
                self.failed.pop()
                continue
            except OtherBlocks as other:
                self.failed.pop()
                self._lengthen(next(x for x, y in proof.blocks.items() if y is other.blocks), other)
                raise _OtherCases from None
            except Unfollowed as error:
                raise Inconclusive(f"the prover cannot follow its specification\n{error}") from None
            break
        others = [replace(way, rank=n) for n in range(induction.ranks)]
        others += (replace(way, modulus=m) for m in (0, *proof.moduli))
        others += [replace(way, runs_callees=True)] if proof.has_used_statements else []
        others += [replace(way, runs_callees=False)]
        ways += [x for x in dict.fromkeys(others) if x not in ways]
        proof.discharge()
        self.callees |= proof.callees
        sampled = count_choices(self.code, self.kernel)
        if induction.stack > max(footprint(self.code, self.kernel, x).stack for x in sampled):
            raise Inconclusive("it takes more stack at some lengths than at the short ones")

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
