"""Runs a kernel to its return, and takes each loop of run-time length by induction on its passes.

Let S(k) be a state at the loop's head in which each counter has moved k steps from where it began,
each number that the loop carries stands for a variable of the specification's loop after k passes,
all else that a pass changes is unknown, and the rest is as it was when the run first came there.

1. The state in which the run first comes to the head is an S(0).
2. If another pass follows pass k, then pass k leads from any S(k) to an S(k + 1), and gives the
   block that it writes its specified value.
3. So the last pass begins in an S(passes − 1). The run goes on from any such state.

A length with no whole block is a case of its own, and is run as it is.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from limbsmith.generator.dsl.signature import Cell
from limbsmith.verify.specs.plain.flow import Fold, Requirement
from limbsmith.verify.specs.plain.integers import statement_of
from limbsmith.verify.specs.plain.readings import Wanted
from limbsmith.verify.specs.plain.sequences import numbers_among
from limbsmith.verify.specs.plain.source import at_line, first_line
from limbsmith.verify.specs.plain.terms import Number, Term, lies_in, parts_of, within
from limbsmith.verify.specs.plain.tracing import Trace
from ...algebra.forms import Form
from ...execution.cpu import HOME
from ...execution.image import cells
from ...execution.values import SECRET, Inconclusive, Refuted, Unproved, Value, same
from .invariants import (
    Carried,
    Invariant,
    Location,
    Loop,
    bits_in,
    changes,
    find_invariant,
    find_loop,
    next_block,
    number_in,
    state_of,
    write,
)
from .lengths import Buffer, Unsteady, Window
from .runs import StatedProof, StatedRun

Loops = dict[object, Loop]  # by the head, and the calls that lead to it
_CARRIED = "what its loop carries"


class Again(Exception):
    """More has been guessed of the loops, so the proof starts afresh."""


class Induction:
    def __init__(self, proof: StatedProof, trace: Trace, loops: Loops) -> None:
        self._proof, self._trace, self._loops = proof, trace, loops
        self._terms, self._matching = proof.terms, proof.matching
        self._folds = dict(enumerate(trace.folds))  # those that no loop has stood for yet
        self._finals: dict[Term, Number] = {}
        # For each buffer's last window: its entries, and the variables of the loop's last pass.
        self._ends: dict[str, tuple[list[list[Wanted]], dict[Term, Number]]] = {}
        self._is_whole = True  # whether each invariant has all that its loop needs
        self.ranks = 1  # the most guesses at a bound
        self.stack = 0  # the most bytes that it takes

    def run(self) -> None:
        """Gathers the goals."""
        try:
            self._gather()
        except Unproved as failure:
            if self._is_whole or isinstance(failure, Refuted):
                raise
            line = first_line(statement_of(self._trace.kernel).function)
            advice = at_line(*line, "write a loop here that has the same variables as the kernel's")
            problem = "its loop keeps a value that its specification's does not"
            raise Inconclusive(f"{problem}\n{advice}", failure.at) from None

    def _gather(self) -> None:
        proof, run, done = self._proof, StatedRun(self._proof), set[object]()
        start = run.cpu.lowest
        while run.cpu.pc != HOME:
            try:
                run.run([x.head for key, x in self._loops.items() if key not in done])
            except Unsteady as branch:
                loop = find_loop(run, branch)
                if (key := _key(run)) in self._loops:
                    raise branch from None
                self._loops[key] = loop
                raise Again from None
            if run.memory.stray:
                raise run.memory.stray
            if run.cpu.pc != HOME and (key := _key(run)) in self._loops.keys() - done:
                done.add(key)
                if self._loops[key].length in proof.blocks:
                    self._pass_over(run, self._loops[key])
        self.stack = start - run.cpu.lowest
        for name, numbers in run.results():
            if name in proof.buffers:
                if name not in self._ends:
                    raise Inconclusive(f"no loop is seen to go through {name}")
                self._want_entries(run, proof.buffers[name], *self._ends[name])
                continue
            for (cell, value, at), wanted in zip(numbers, self._trace.results[name], strict=True):
                self._want(value, wanted, cell, at, {})
        if any(fold.requirements for fold in self._folds.values()):
            raise Inconclusive("no loop of the kernel is seen to go with its specification's")
        self._require(self._trace.requirements, {})

    def _of(self, values: Iterable[Number], variables: Mapping[Term, Number]) -> list[Number]:
        return self._terms.replaced(values, {**self._finals, **variables})

    def _want(
        self, value: Value, wanted: Wanted, cell: Cell, at: int, variables: Mapping[Term, Number]
    ) -> None:
        """Bytes are compared as the numbers that they were cut from."""
        pieces = [(value, wanted, cell.max)]
        if len(wanted.octets) > 1 and type(value) is Form and cell.max == 256**cell.size - 1:
            octets = [word for *_, word in self._matching.split(value, cell.size, 1)]
            pieces = [
                (
                    sum(octets[x] * 256**n for n, x in enumerate(places)),
                    Wanted(wanted.name, number),
                    cell.max,
                )
                for places, number in numbers_among(self._terms, wanted.octets)
            ]
        for ours, theirs, most in pieces:
            (number,) = self._of([theirs.value], variables)
            self._proof.want(ours, replace(theirs, value=number), most, at)

    def _require(self, more: Iterable[Requirement], variables: Mapping[Term, Number]) -> None:
        self._proof.requirements += (
            Requirement(self._of([x.bit], variables)[0], x.line) for x in more
        )

    def _pass_over(self, run: StatedRun, loop: Loop) -> None:
        """From the first arrival at the head, to any state in which the last pass begins."""
        proof, terms = self._proof, self._terms
        invariant, folds, passes = self._plan(run, loop)
        index, first = terms.index(passes), state_of(run)
        if index not in self._matching.forms:
            proof.steering.bind(index)
            self._matching.assumed.append(("negative", self._matching.form(index - passes)))
        for x in invariant.numbers:
            self._want_number(run, x, self._of([folds[x.fold].start[x.variable]], {})[0])
        counters = [(x, number_in(run, x), step) for x, step in invariant.counters]
        written = [x for x in proof.buffers.values() if self._is_walked(x, loop)]

        def enter(run: StatedRun, done: Number) -> dict[Term, Number]:
            """Makes its state any S(done), and gives the value of each variable of the folds."""
            for place in (x for x in first if x in invariant.changed):
                write(run, place, SECRET)
            for places, start, step in counters:
                bits = sum(bits_in(run, places))
                value = proof.steering.simplified(start + self._matching.form(done) * step, bits)
                _put(run, places, divmod(value, 1 << bits)[1])
            for buffer in written:
                size, count = buffer.shape.entry.size, _per_pass(buffer)
                count = count if done is index else buffer.length - done * count
                run.memory.windows[buffer.name] = Window(
                    done * _per_pass(buffer) * size, count * size
                )
            state = {
                folds[x.fold].state[x.variable]: self._put(run, x, folds) for x in invariant.numbers
            }
            state[index] = done
            for fold in folds.values():
                self._require(fold.requirements, state)
            return state

        with terms.inside(passes):
            blocks = {x.name: self._entries(x, index * _per_pass(x), _per_pass(x)) for x in written}
        state = enter(step := run.fork(), index)
        proof.steering.assumed = [("negative", self._matching.form(index + 1 - passes))]
        with terms.inside(passes, later=1):
            next_block(step, loop)
            self._check_control(run, step, counters, index, written)
            if more := changes(step, first) - invariant.changed:
                invariant.changed |= more
                raise Again
            for x in invariant.numbers:
                self._want_number(
                    step, x, self._of([folds[x.fold].following[x.variable]], state)[0]
                )
            for buffer in written:
                self._want_entries(step, buffer, blocks[buffer.name], state)
        proof.steering.assumed, run.cpu.lowest = [], step.cpu.lowest

        state = enter(run, passes - 1)
        for fold in folds.values():
            self._finals |= zip(fold.final, self._of(fold.following, state), strict=True)
        for buffer in written:
            start = passes * _per_pass(buffer)
            rest = self._entries(buffer, start, buffer.length - start)
            self._ends[buffer.name] = blocks[buffer.name] + rest, state

    def _plan(self, run: StatedRun, loop: Loop) -> tuple[Invariant, dict[int, Fold], Term]:
        """The guess at the invariant, the folds that this loop stands for, and their passes."""
        blocks, later = (
            self._proof.blocks[loop.length],
            {x for y in self._folds.values() for x in y.final},
        )
        ready = {
            n: replace(x, start=self._of(x.start, {}), following=self._of(x.following, {}))
            for n, x in self._folds.items()
            if x.blocks is blocks and later.isdisjoint(within([*x.start, *x.following]))
        }
        key = tuple((n, x.line, len(x.state)) for n, x in ready.items())
        if key not in loop.invariants:
            results = [x for each in self._trace.results.values() for x in each]
            loop.invariants[key] = find_invariant(run, loop, ready, results)
            raise Again
        numbers = loop.invariants[key].numbers
        used = {x.fold for x in numbers}
        folds = {n: x for n, x in ready.items() if n in used or not x.state}
        passes, *others = {x.passes for x in folds.values()} or [blocks]
        if others:
            raise Inconclusive("one loop of the kernel stands for two that differ in length")
        self._folds = {n: x for n, x in self._folds.items() if n not in folds}
        self._is_whole &= loop.invariants[key].is_whole
        self.ranks = max([self.ranks, *(len(x.bounds) for x in numbers)])
        return loop.invariants[key], folds, passes

    def _is_walked(self, buffer: Buffer, loop: Loop) -> bool:
        is_ours = buffer.is_writable and buffer.shape.length == loop.length
        return is_ours and buffer.name not in self._ends

    def _entries(self, buffer: Buffer, start: Number, count: int) -> list[list[Wanted]]:
        return [self._trace.entry(buffer.name, start + n) for n in range(count)]

    def _want_entries(
        self,
        run: StatedRun,
        buffer: Buffer,
        entries: Sequence[Sequence[Wanted]],
        variables: Mapping[Term, Number],
    ) -> None:
        window, entry = run.memory.windows[buffer.name], buffer.shape.entry
        assert len(entries) * entry.size == window.size
        for n, wanted in enumerate(entries):
            for (offset, cell), x in zip(cells(entry), wanted, strict=True):
                at = n * entry.size + offset
                value = run.memory.read(buffer, window.start + at, cell.size)
                self._want(value, x, cell, window.written.writers.get(at, run.cpu.at), variables)

    def _bound(self, x: Carried) -> int:
        return x.bounds[min(self._proof.way.rank, len(x.bounds) - 1)]

    def _want_number(self, run: StatedRun, x: Carried, variable: Number) -> None:
        """That the number which the run holds stands for this value of the variable."""
        value, most = number_in(run, x.places), self._bound(x)
        if x.if_zero is None:
            wanted = Wanted(_CARRIED, variable * x.one, x.modulus)
            return self._proof.want(value, wanted, most, run.cpu.at)
        self._proof.want(value, Wanted(_CARRIED, None), most, run.cpu.at)
        bit = _bit(self._terms.zero(self._matching.variable(value, 0, most)), x.if_zero)
        return self._proof.want(0, Wanted(_CARRIED, bit - variable), 0, run.cpu.at)

    def _put(self, run: StatedRun, x: Carried, folds: Mapping[int, Fold]) -> Number:
        """Gives the run any number within the bound, and gives the variable that it stands for."""
        terms, most, m = self._terms, self._bound(x), x.modulus
        form = self._proof.algebra.atom(object(), 0, most)
        self._matching.note_whole(_put(run, x.places, form), form)
        number = self._matching.variable(form, 0, most)
        if x.if_zero is not None:
            return _bit(terms.zero(number), x.if_zero)
        if not m:
            return number
        residue = number * pow(x.one, -1, m)
        if lies_in(folds[x.fold].state[x.variable], 0, m - 1):
            return residue % m
        return residue + terms.variable("a multiple", None) * m

    def _check_control(
        self,
        first: StatedRun,
        step: StatedRun,
        counters: Iterable[tuple[Sequence[Location], Value, int]],
        index: Term,
        written: Sequence[Buffer],
    ) -> None:
        """That a pass has moved each counter by its step, and has kept all that no place holds."""
        steering, at = self._proof.steering, step.cpu.at
        for places, start, stride in counters:
            bits = sum(bits_in(step, places))
            gap = number_in(step, places) - start - self._matching.form(index + 1) * stride
            gap = divmod(steering.simplified(gap, bits), 1 << bits)[1]
            if gap != 0 and steering.allows(("nonzero", gap)):
                raise Unproved("a pass is not seen to move a counter or a pointer evenly", at)
        buffers, memory = self._proof.buffers.values(), step.memory
        if memory.stray:
            raise memory.stray
        for name in memory.windows.keys() - {x.name for x in written}:
            if name in memory.stored:
                raise Inconclusive(f"two of its loops write to {name}")
        if any(memory.is_overwritten(x) != first.memory.is_overwritten(x) for x in buffers):
            raise Unproved("its loop writes a result that may be the buffer that it reads", at)
        if not same(step.cpu.sp, first.cpu.sp) or step.cpu.is_midway or first.cpu.is_midway:
            raise Unproved("a pass does not leave the stack as it finds it", at)


def _key(run: StatedRun) -> object:
    return run.cpu.pc, *(at for depth, at in run.sites if depth >= run.depth)


def _per_pass(buffer: Buffer) -> int:
    """The entries in a block."""
    (count,) = parts_of(buffer.length)[1].values()
    return count


def _bit(is_zero: Number, if_zero: int) -> Number:
    return is_zero if if_zero else 1 - is_zero


def _put(run: StatedRun, places: Sequence[Location], value: Value) -> Value:
    """Writes a number that fits them, and gives it as the sum of its words."""
    for place, bits in zip(places, bits_in(run, places), strict=True):
        value, word = divmod(value, 1 << bits)
        write(run, place, word)
    return number_in(run, places)
